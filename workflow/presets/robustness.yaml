# The same encoders as the default study's, with the main task learned otherwise.
# The measure is each claim's verdict and effect under each variant, in variant_claims.parquet.
report:
  title: Robustness
  question: Do the verdicts survive our own choices?
studies: [auxiliary]
controls: []
seeds: 15  # The default study's first 15 encoders, to save time.
# The default grid with two smaller step sizes, since on Empty, Adam chooses that grid's smallest.
# Every variant is tuned on it, and so are the unswept runs.
step_sizes: [1.0e-6, 4.0e-6, 1.5625e-5, 6.25e-5, 2.5e-4, 1.0e-3, 4.0e-3, 1.6e-2]
sweep:
  centring: [false]
  main_task_learning.optimiser: [adam]
