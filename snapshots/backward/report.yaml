# What this snapshot's report opens with. It was added after the run, and is not sealed.
report:
  title: Backward GVFs
  question: Do predecessors make better auxiliary tasks than successors?
  contrasts:
    - [random_backward, random_forward]
    - [sticky_backward, sticky_forward]
    - [main_task_backward, main_task_forward]
