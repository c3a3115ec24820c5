# snakemake results/figures/sweep.html -j 8 --configfile examples/goals.yaml
# One set of encoders, pre-trained in a corridor of 12, serves goals at four distances.
studies: [auxiliary]
environments: [examples/corridor.py]
policies: [random]
cumulants: [observation]
baselines: [untrained]
seeds: 10
tasks:
  corridor:
    episodes: 100
    metric: steps
    step_limit: 200
    pretrain_episodes: 100
    arguments: {length: 12}
    pretrain_on: {arguments: {length: 12}}
sweep:
  tasks.corridor.arguments.length: [6, 9, 12, 15]
