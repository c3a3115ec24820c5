# Three behaviours (the data), crossed with the four target policies (the question).
# Every encoder of a task gets the same number of steps, and action-value heads.
# The measure is the share of the score's variance that each of the two has, in variance.parquet.
report:
  title: Data or question
  question: Is it the behaviour that collects the data, or the policy that the GVFs ask about?
studies: [auxiliary]
environments: [mountain_car, door_key]
policies: []
seeds: 15  # Each has its own encoder, and pre-training is most of the cost.
conditions:
  random_from_random: {policy: random, behaviour: random, cumulant: difference}
  sticky_from_random: {policy: sticky, behaviour: random, cumulant: difference}
  main_task_from_random: {policy: main_task, behaviour: random, cumulant: difference}
  greedy_from_random: {policy: greedy, behaviour: random, cumulant: difference}
  random_from_sticky: {policy: random, behaviour: sticky, cumulant: difference}
  sticky_from_sticky: {policy: sticky, behaviour: sticky, cumulant: difference}
  main_task_from_sticky: {policy: main_task, behaviour: sticky, cumulant: difference}
  greedy_from_sticky: {policy: greedy, behaviour: sticky, cumulant: difference}
  random_from_main_task: {policy: random, behaviour: main_task, cumulant: difference}
  sticky_from_main_task: {policy: sticky, behaviour: main_task, cumulant: difference}
  main_task_from_main_task: {policy: main_task, behaviour: main_task, cumulant: difference}
  greedy_from_main_task: {policy: greedy, behaviour: main_task, cumulant: difference}
tasks:
  mountain_car: {pretrain_steps: 200000}
  door_key: {pretrain_steps: 100000, episodes: 1000}  # Both are short, to save time.
