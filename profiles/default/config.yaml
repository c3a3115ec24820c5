# Snakemake reads this profile by itself, if it stands here beside the Snakefile.
scheduler: greedy  # The default solver costs more than many of the jobs.
# gvflab holds a lock that the system frees, so after a kill the same command just resumes.
nolock: true
rerun-incomplete: true
# Snakemake would fail on a --configfile that it cannot read without saying which, or why.
__use_yte__: true
__definitions__:
  - from gvflab.config.syntax import check_command_line; check_command_line()
