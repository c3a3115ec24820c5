# snakemake results/figures/chain_walk.html results/figures/credit_loop.html -j 8 --configfile examples/chains.yaml
studies: [predecessor]
chains:
  walk: {file: examples/walk.py, episodes: 500}
  loop:
    transitions: [[0, 0.5, 0.5], [0.2, 0, 0.6], [0, 0.3, 0]]  # What a row lacks of 1 ends the episode.
    rewards: [0, 0, 1]
    start: [1, 0, 0]
options:
  walk: {states: 9}
