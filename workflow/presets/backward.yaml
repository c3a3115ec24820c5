# Do predecessors make good auxiliary tasks? A backward GVF sums the cumulants that came before.
# The measure is each backward condition's contrast with its forward one, in contrasts.parquet.
# The forward ones and the baselines are the default study's own runs.
studies: [auxiliary]
policies: []
conditions:
  random_forward: {policy: random, cumulant: observation}
  random_backward: {policy: random, cumulant: observation, gvf_direction: backward}
  sticky_forward: {policy: sticky, cumulant: observation}
  sticky_backward: {policy: sticky, cumulant: observation, gvf_direction: backward}
  main_task_forward: {policy: main_task, cumulant: observation}
  main_task_backward: {policy: main_task, cumulant: observation, gvf_direction: backward}
