batch_size: 32
replay_capacity: 10000
target_lag: 15.0
target_period: null
epsilon: 0.1
epsilon_start: null
epsilon_steps: null
warm_up: null
update_period: 1
loss: squared
n_step: 1
double_q: false
optimiser: rmsprop
rmsprop_decay: 0.99
rmsprop_epsilon: 1.0e-08
studies: [auxiliary, predecessor]
environments: [mountain_car, acrobot, empty, door_key]
conditions: {}
policies: [random, sticky, main_task, greedy]
objectives: []
cumulants: [observation, difference]
baselines: [scratch, untrained]
controls: [equal_steps, action_values]
encoders: []
files: []
sweep: {}
cross_sweep: false
transfer: frozen
auxiliary_weight: 1.0
behaviour: null
gvf_direction: forward
seeds: 30
seeds_per_encoder: 1
tuning_seeds: 6
step_sizes: [1.5625e-05, 6.25e-05, 0.00025, 0.001, 0.004, 0.016]
pretrain_step_sizes: [3.125e-05, 0.000125, 0.0005]
stream: reference-4
confidence: 0.95
backend: auto
device: cpu
head: [100, 100]
main_task_learning: {}
stickiness: 0.9
centring: true
probe_size: 10000
teacher_step_size: 0.00025
teacher_restarts: 3
plinko:
  seeds: 30
  episodes: 6000
  trials: 30
  alpha: 0.01
  beta: 0.1
  lambda: 0.9
  gamma: 1.0
  sweep:
    alpha: [0.01, 0.05, 0.1]
    beta: [0.01, 0.1, 0.5]
    lambda: [0.5, 0.9, 1.0]
    gamma: [0.5, 0.9, 1.0]
chains: {}
cartpole:
  environment: null
  reward_scale: 0.01
  seeds: 30
  tuning_seeds: 10
  episodes: 500
  alphas: [0.7, 1.0, 1.4, 2.0, 2.8, 4.0]
  beta: 0.1
  other_betas: [0.01, 0.5]
  lambda: 0.9
  gamma: 0.99
  epsilon: 0.05
  width: 32
combination:
  episodes: 1000
  alphas: [0.003, 0.01, 0.03, 0.1, 0.3, 1.0]
  beta: 0.1
  lambda: 0.9
  epsilon: 0.1
tasks:
  mountain_car:
    episodes: 400
    steps: null
    evaluation: null
    step_limit: 1000
    discount: 1.0
    metric: steps
    step_size_scale: 1.0
    tuning_episodes: null
    tuning_steps: null
    solved_at: 150.0
    learned_at: null
    stream: null
    pretrain_on: null
    pretrain_episodes: 500
    pretrain_steps: null
    pretrain_step_limit: 500
    pretrain_step_size: null
    pretrain_step_size_scale: 0.25
    gvf_discounts: [0.0, 0.5, 0.75, 0.8, 0.9, 0.99]
    gvf_head: []
    crop: 0
    cell: 4
    convolutions:
    - [8, 8, 16]
    - [2, 1, 32]
    - [2, 1, 32]
    dense: [100, 100]
    layer_norm: false
    feature_norm: 0.3
    probe_step_limit: 500
    arguments: {}
    layout: null
    bounds: null
    view: grid
    ignore_mission: false
  acrobot:
    episodes: 200
    steps: null
    evaluation: null
    step_limit: 1000
    discount: 1.0
    metric: steps
    step_size_scale: 1.0
    tuning_episodes: null
    tuning_steps: null
    solved_at: 150.0
    learned_at: null
    stream: null
    pretrain_on: null
    pretrain_episodes: 500
    pretrain_steps: null
    pretrain_step_limit: 500
    pretrain_step_size: null
    pretrain_step_size_scale: 1.0
    gvf_discounts: [0.0, 0.5, 0.75, 0.8, 0.9, 0.99]
    gvf_head: []
    crop: 0
    cell: 4
    convolutions:
    - [8, 8, 16]
    - [2, 1, 32]
    - [2, 1, 32]
    dense: [100, 100]
    layer_norm: false
    feature_norm: 3.0
    probe_step_limit: 500
    arguments: {}
    layout: null
    bounds: null
    view: grid
    ignore_mission: false
  empty:
    episodes: 200
    steps: null
    evaluation: null
    step_limit: 100
    discount: 0.99
    metric: steps
    step_size_scale: 1.0
    tuning_episodes: null
    tuning_steps: null
    solved_at: null
    learned_at: null
    stream: null
    pretrain_on: null
    pretrain_episodes: 500
    pretrain_steps: null
    pretrain_step_limit: 100
    pretrain_step_size: null
    pretrain_step_size_scale: 8.0
    gvf_discounts: [0.9]
    gvf_head: []
    crop: walls
    cell: 4
    convolutions:
    - [8, 8, 16]
    dense: [64]
    layer_norm: false
    feature_norm: 0.3
    probe_step_limit: 100
    arguments: {}
    layout: null
    bounds: null
    view: grid
    ignore_mission: false
  door_key:
    episodes: 5000
    steps: null
    evaluation: null
    step_limit: 250
    discount: 0.99
    metric: steps
    step_size_scale: 1.0
    tuning_repeats: 3
    tuning_episodes: null
    tuning_steps: null
    solved_at: null
    learned_at: null
    stream: null
    pretrain_on: null
    pretrain_episodes: 2000
    pretrain_steps: null
    pretrain_step_limit: 250
    pretrain_step_size: null
    pretrain_step_size_scale: 0.5
    gvf_discounts: [0.9]
    gvf_head: []
    crop: walls
    cell: 4
    convolutions:
    - [8, 8, 16]
    - [2, 1, 32]
    - [2, 1, 32]
    dense: [32]
    layer_norm: false
    feature_norm: 1.0
    probe_step_limit: 250
    arguments: {}
    layout: null
    bounds: null
    view: grid
    ignore_mission: false
options: {}
labels: {}
figure:
  title: null
  width: null
  height: null
  colours: {}
  x_axis: null
  curves: null
  notes: true
  smoothing: null
report:
  title: null
  question: null
  contrasts: []
  apart: []
