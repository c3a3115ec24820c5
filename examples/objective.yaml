# snakemake results/figures/objective_next_state.html -j 8 --configfile examples/objective.yaml
environments: [mountain_car]
policies: [sticky]
objectives: [examples/next_state.py]
baselines: [untrained]
