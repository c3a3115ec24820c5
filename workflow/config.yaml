# gvflab's defaults: the papers' protocol. [paper] marks what a paper states, and docs/protocol.md
# gives the reasons for the rest.
# docs/configuration.md lists every setting, and docs/your-study.md shows how to add
# your own environment, policy, cumulant or encoder to these lists.

studies: [auxiliary, predecessor]  # What `snakemake` builds when it is given no target.

environments: [mountain_car, acrobot, empty, door_key]  # [paper]
policies: [random, sticky, main_task, greedy]           # [paper]
cumulants: [observation, difference]                    # [paper] Figures 2 and 3.
baselines: [scratch, untrained]          # End to end; and a frozen random encoder.
controls: [equal_steps, action_values]   # For controls.html and the report.
objectives: []  # Your own losses; each stands beside the cumulants.
conditions: {}  # Named bundles of settings, each a curve in conditions.html.
encoders: []  # Your own files; each adds a curve for every condition.
options: {}   # Keyword arguments for your files' classes, by name.
files: []     # Data that your code reads in a way that gvflab cannot see.
labels: {}    # The text that figures show for a name.
sweep: {}     # A list of values for each swept setting.
cross_sweep: false  # Or true, for every combination of them.
figure: {title: null, width: null, height: null, colours: {}, x_axis: null, curves: null, notes: true, smoothing: null}
report: {title: null, question: null, contrasts: [], apart: []}  # What the report opens with.

transfer: frozen        # [paper] Or: fine_tune, joint.
auxiliary_weight: 1     # Of the auxiliary loss, under joint.
behaviour: null         # [paper] Or the policy that collects the data, off-policy.
gvf_direction: forward  # [paper] Or backward.

seeds: 30              # [paper]
seeds_per_encoder: 1   # 30 gives the paper's one encoder for all seeds, and no verdicts.
stream: reference-4    # Any other text gives the reported runs fresh random numbers.
confidence: 0.95       # The level of every interval.

# Each condition picks a pre-training step size, and then a main-task one. List one to skip that.
pretrain_step_sizes: [3.125e-5, 1.25e-4, 5.0e-4]
step_sizes: [1.5625e-5, 6.25e-5, 2.5e-4, 1.0e-3, 4.0e-3, 1.6e-2]
tuning_seeds: 6  # They have encoders of their own, and are never reported.

backend: auto  # Compiled wherever that applies. Or: compiled, torch.
device: cpu    # Or cuda, which runs on torch.

# Both phases learn with replay, a target network and RMSProp [paper].
batch_size: 32
replay_capacity: 10000
target_lag: 15       # The target is an average over about this many updates,
target_period: null  # or else a hard copy this often.
epsilon: 0.1
epsilon_start: null  # Or where ε starts, to fall to epsilon
epsilon_steps: null  # over this many steps.
warm_up: null        # Steps before the first update; null is one batch.
update_period: 1     # Steps for each update.
loss: squared        # Or huber.
n_step: 1            # Of the main task's returns.
double_q: false
optimiser: rmsprop   # Or adam.
rmsprop_decay: 0.99
rmsprop_epsilon: 1.0e-8
main_task_learning: {}  # Any of this paragraph's settings, for phase 2 alone.

head: [100, 100]   # [paper] The main task's hidden layers.
stickiness: 0.9    # [paper]
centring: true     # Centre frozen features, and scale them to the task's feature_norm,
probe_size: 10000  # as measured on this many states.
teacher_step_size: 2.5e-4
teacher_restarts: 3

# [paper]: episodes, pretrain_episodes, discount, gvf_discounts, dense, crop, cell, and the
# number of convolutions. What a task leaves out comes from task_defaults.
tasks:
  mountain_car:
    episodes: 400
    discount: 1
    metric: steps
    solved_at: 150  # The score that a teacher must reach.
    pretrain_step_size_scale: 0.25  # docs/protocol.md says how the scales and norms were fixed.
  acrobot:
    episodes: 200
    discount: 1
    metric: steps
    solved_at: 150
    feature_norm: 3
  empty:
    episodes: 200
    metric: steps
    step_limit: 100
    pretrain_step_limit: 100
    probe_step_limit: 100
    pretrain_step_size_scale: 8  # Smaller steps do not fit the greedy GVFs here.
    convolutions: [[8, 8, 16]]
    dense: [64]
    feature_norm: 0.3
  door_key:
    episodes: 5000
    metric: steps
    tuning_repeats: 3  # At some step sizes a quarter of the runs fail, which six can miss.
    pretrain_episodes: 2000
    pretrain_step_size_scale: 0.5

task_defaults:
  any:
    episodes: 400
    steps: null       # A budget in steps, in place of episodes.
    evaluation: null  # Or such as {points: 20, episodes: 10, epsilon: 0}.
    step_limit: 1000  # A Gymnasium id's own limit replaces the three limits here,
    solved_at: null   # and its reward threshold this.
    learned_at: null  # Half the step limit, or the uniform policy's return.
    discount: 0.99
    metric: return
    stream: null
    step_size_scale: 1
    tuning_repeats: 1
    tuning_episodes: null
    tuning_steps: null
    pretrain_on: null
    pretrain_episodes: 500
    pretrain_steps: null
    pretrain_step_limit: 500
    pretrain_step_size: null
    pretrain_step_size_scale: 1
    gvf_discounts: [0, 0.5, 0.75, 0.8, 0.9, 0.99]
    gvf_head: []  # Hidden layers between the encoder and the GVFs.
    crop: 0  # Pixels off each side,
    cell: 4  # and the side of a cumulant's cell.
    convolutions: [[8, 8, 16], [2, 1, 32], [2, 1, 32]]  # Kernel, stride, channels. For images.
    dense: [100, 100]
    layer_norm: false
    feature_norm: 0.3
    probe_step_limit: 500
    arguments: {}
    layout: null
    bounds: null
    view: grid  # Of a MiniGrid id. Or agent.
    ignore_mission: false
  minigrid:  # On top of those, for empty, door_key and every MiniGrid id.
    step_limit: 250
    pretrain_step_limit: 250
    probe_step_limit: 250
    gvf_discounts: [0.9]
    crop: walls  # The outer tiles of the whole grid; nothing of the agent's view.
    dense: [32]
    feature_norm: 1
  minatar:  # On top of `any`, for MinAtar's ids.
    gvf_discounts: [0.9]
    cell: 2
    convolutions: [[3, 1, 16]]
    dense: [128]
    feature_norm: 3

# The predecessor-features study: see docs/predecessor.md.
plinko:
  seeds: 30
  episodes: 6000
  trials: 30   # Rewarded trials on the slider of pf_fig1.html.
  alpha: 0.01  # [paper]
  beta: 0.1    # [paper]
  lambda: 0.9  # [paper]
  gamma: 1     # [paper]
  sweep:       # One parameter at a time.
    alpha: [0.01, 0.05, 0.1]
    beta: [0.01, 0.1, 0.5]
    lambda: [0.5, 0.9, 1]
    gamma: [0.5, 0.9, 1]

chains: {}  # Your own finite processes, studied as Plinko is.

cartpole:
  environment: null   # Or any other with vector observations.
  reward_scale: 0.01  # Of the learner's rewards. At a gamma of 0.99, CartPole's values are then below 1.
  seeds: 30
  episodes: 500
  tuning_seeds: 10
  alphas: [0.7, 1, 1.4, 2, 2.8, 4]  # Each method picks one.
  beta: 0.1
  other_betas: [0.01, 0.5]  # The paper gives none, so its claim is judged at these too.
  lambda: 0.9
  gamma: 0.99
  epsilon: 0.05
  width: 32

# TD(λ) against TD-PF on Door & Key's frozen features.
combination:
  episodes: 1000
  alphas: [0.003, 0.01, 0.03, 0.1, 0.3, 1]  # Each method picks one, for each condition.
  beta: 0.1
  lambda: 0.9
  epsilon: 0.1  # Of the near-optimal policy that is evaluated.
