# Where the rules meet gvflab's plan. The store says which jobs are needed; timestamps never do.

import gc
import sys

from gvflab.cli.build_display import BuildDisplay
from gvflab.layout import order_file, stamps
from gvflab.plan.snakemake_internals import attach, without_traceback

gc.set_threshold(200_000)  # Else a quarter of the planning goes on looking for garbage in the DAG.

build = attach(workflow, BuildDisplay)

# -P keeps a user's file from standing in for a library of the same name.
PYTHON = [sys.executable, "-P", "-m"]
JOB = "{PYTHON:q} gvflab.stages.job {params.order:q} {log:q}"
MESSAGE = "{rule} {wildcards.artifact} (log: {log})"
ORDER = str(order_file("{artifact}"))
RESOURCES = {
    "mem_mb": lambda wildcards: build.resources(wildcards.artifact).get("mem_mb"),
    "runtime": lambda wildcards: build.resources(wildcards.artifact).get("runtime"),
}


def needs(role):
    """The stamps of the artifacts that a job reads in this role."""
    return lambda wildcards: stamps(build.job(wildcards.artifact)["needs"].get(role, ()))


wildcard_constraints:
    artifact=r"[\w.]+-[0-9a-f]{16}",
