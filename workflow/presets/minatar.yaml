# A DQN for the MinAtar games, on a budget of steps. It needs gvflab's `minatar` extra.
# task_defaults.minatar in the defaults has the games' network and cells.
report:
  title: Auxiliary tasks on MinAtar
  question: On harder tasks, does the greedy policy make the best auxiliary task?
  contrasts:
    - [greedy, random]
    - [greedy, sticky]
    - [greedy, main_task]
    - [greedy, scratch]
    - [greedy, untrained]
    - [random, scratch]
    - [random, untrained]
    - [sticky, scratch]
    - [sticky, untrained]
    - [main_task, scratch]
    - [main_task, untrained]
studies: [auxiliary]
environments:
  - MinAtar/Asterix-v1
  - MinAtar/Breakout-v1
  - MinAtar/Freeway-v1
  - MinAtar/Seaquest-v1
  - MinAtar/SpaceInvaders-v1
cumulants: [difference]
controls: []

# One agent serves both phases.
optimiser: adam
update_period: 4
target_period: 250
replay_capacity: 100000
warm_up: 5000
epsilon_start: 1
epsilon_steps: 45000
pretrain_step_sizes: [2.5e-4]
step_sizes: [2.5e-4]  # List several to have each condition pick its own.

task_defaults:
  minatar:
    steps: 400000
    pretrain_steps: 200000
    # This makes at least 1,000 episodes, so `greedy` follows each of Seaquest's 250 GVFs four times.
    pretrain_step_limit: 200
