# Do the results survive our own choices? The same encoders, with the main task learned otherwise.
studies: [auxiliary]
controls: []
sweep:
  centring: [false]
  # Near what public code for such studies uses.
  main_task_learning: [{optimiser: adam, target_period: 128}]
