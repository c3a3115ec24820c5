# The same encoders as the default study's, with the main task learned otherwise.
# The measure is each claim's verdict and effect under each variant, in variant_claims.parquet.
report:
  title: Robustness
  question: Do the verdicts survive our own choices?
studies: [auxiliary]
controls: []
seeds: 15  # The default study's first 15 encoders, to save time.
tasks:
  door_key: {episodes: 1000}  # This saves time too. On the other tasks, the unswept runs are the default study's.
sweep:
  centring: [false]
  main_task_learning.optimiser: [adam]
