# Do the results survive our own choices? The same encoders, with the main task learned otherwise.
# The measure is each claim's verdict and effect under each variant, in variant_claims.parquet.
# The encoders and the unswept runs are the default study's own.
studies: [auxiliary]
controls: []
seeds: 20  # On its first ten encoders, to save time. Leave this out for all 15.
sweep:
  centring: [false]
  # Near what public code for such studies uses.
  main_task_learning: [{optimiser: adam, target_period: 128}]
