# A first look, in minutes: fewer seeds, shorter training and no tuning. Too small for verdicts.
report: {title: A first look}
seeds: 4
seeds_per_encoder: 2
pretrain_step_sizes: [1.25e-4]
step_sizes: [2.5e-4]
teacher_restarts: 0
tasks:
  mountain_car: {episodes: 220, pretrain_episodes: 80}
  acrobot: {episodes: 200, pretrain_episodes: 80, step_size_scale: 4}
  empty: {episodes: 200, pretrain_episodes: 250}
  door_key: {episodes: 1000, pretrain_episodes: 150, pretrain_step_size_scale: 2}
  others: {episodes: 150, pretrain_episodes: 100}
plinko: {seeds: 10, episodes: 2000, trials: 10}
cartpole: {seeds: 5, episodes: 300, tuning_seeds: 2, alphas: [1, 2, 4], other_betas: []}
