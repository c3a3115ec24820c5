# For tests: every stage runs, and nothing learns.
report: {title: A test run in which nothing learns}
seeds: 4
seeds_per_encoder: 2
tuning_seeds: 1
step_sizes: [5.0e-4, 2.0e-3]
pretrain_step_sizes: [1.25e-4, 5.0e-4]
probe_size: 200
teacher_restarts: 0
tasks:
  mountain_car: &tiny
    episodes: 4
    step_limit: 40
    solved_at: 20
    learned_at: 20
    tuning_repeats: 1
    pretrain_episodes: 3
    pretrain_steps: null
    pretrain_step_limit: 40
  acrobot: *tiny
  empty: *tiny
  door_key: *tiny
  others: *tiny
plinko: {seeds: 3, episodes: 50, trials: 3}
cartpole: {seeds: 3, episodes: 10, tuning_seeds: 1, alphas: [1, 2], other_betas: [0.5]}
combination: {episodes: 20, alphas: [0.03, 0.1]}
