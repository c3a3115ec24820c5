# snakemake results/figures/cumulant_indicators.html -j 8 --configfile examples/indicators.yaml
environments: [door_key]
policies: [random]
cumulants: [examples/indicators.py]
baselines: [untrained]
options:
  indicators: {sets: 32, share: 0.1}
tasks:
  door_key: {gvf_head: [64]}
