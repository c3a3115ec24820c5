# snakemake results/figures/fig2.html --profile workflow/profiles/slurm
# Needs the `slurm` extra, and a folder that the nodes share. See docs/cluster.md.
executor: slurm
jobs: 100
latency-wait: 30
keep-going: true

# Most jobs take seconds, so each submission gets one core and up to ten of a stage's jobs in turn.
cores: 1
groups:
  - teacher=teacher
  - encoder=encoder
  - tuning=tuning
  - run=run
  - diagnostics=diagnostics
  - combination=combination
  - cartpole=cartpole
  - table=table
  - figure=figure
group-components:
  - teacher=10
  - encoder=10
  - tuning=4
  - run=10
  - diagnostics=100
  - combination=100
  - cartpole=10
  - table=100
  - figure=100

# default-resources:
#   slurm_account: my-account
#   slurm_partition: my-partition
