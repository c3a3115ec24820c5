# A backward GVF sums the cumulants that came before a state, which are its predecessor features.
# The forward conditions and the baselines have the default study's own encoders.
report:
  title: Backward GVFs
  question: Do predecessors make better auxiliary tasks than successors?
  contrasts:
    - [random_backward, random_forward]
    - [sticky_backward, sticky_forward]
    - [main_task_backward, main_task_forward]
studies: [auxiliary]
policies: []
seeds: 15  # The default study's first 15 encoders, to save time.
tasks:
  door_key: {episodes: 1000}  # This saves time too.
conditions:
  random_forward: {policy: random, cumulant: observation}
  random_backward: {policy: random, cumulant: observation, gvf_direction: backward}
  sticky_forward: {policy: sticky, cumulant: observation}
  sticky_backward: {policy: sticky, cumulant: observation, gvf_direction: backward}
  main_task_forward: {policy: main_task, cumulant: observation}
  main_task_backward: {policy: main_task, cumulant: observation, gvf_direction: backward}
