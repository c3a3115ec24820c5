# snakemake results/figures/objective_self_prediction.html -j 8 --configfile examples/self_prediction.yaml
environments: [mountain_car]
policies: [sticky]
objectives: [examples/self_prediction.py]
baselines: [untrained]
options:
  self_prediction: {momentum: 0.99}
tasks:
  mountain_car: {layer_norm: true}
