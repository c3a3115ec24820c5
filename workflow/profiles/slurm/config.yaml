# snakemake results/figures/fig2.html --profile workflow/profiles/slurm
# Needs the `slurm` extra, and a folder that the nodes share. See docs/cluster.md.
executor: slurm
jobs: 100
latency-wait: 30
keep-going: true

# Most jobs take seconds, so each submission gets one core and several of a stage's jobs in turn.
# A job that needs a GPU, or may take over half an hour, is submitted alone all the same.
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
  - diagnostics=25
  - combination=25
  - cartpole=10
  - table=25
  - figure=25

# default-resources:
#   slurm_account: my-account
#   slurm_partition: my-partition
