# snakemake results/figures/conditions.html -j 8 --configfile examples/checkpoint.yaml
# Write the checkpoints first, with `python examples/checkpoint.py`.
studies: [auxiliary]
environments: [mountain_car]
policies: []
conditions:
  loaded_frozen: {policy: untrained, encoder: examples/checkpoint.py}
  loaded_end_to_end: {policy: scratch, encoder: examples/checkpoint.py}
seeds: 6
