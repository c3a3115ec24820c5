# Where the rules meet gvflab's plan. The store says which jobs are needed; timestamps never do.

import gc
import sys

from gvflab.cli.build_display import BuildDisplay
from gvflab.layout import order_file, stamps
from gvflab.plan.snakemake_internals import attach, without_traceback
from gvflab.plan.snakemake_shortcuts import inspected_once

gc.set_threshold(200_000)  # Else a quarter of the planning goes on looking for garbage in the DAG.

build = attach(workflow, BuildDisplay)

# -P keeps a user's file from standing in for a library of the same name.
PYTHON = [sys.executable, "-P", "-m"]
ORDER = str(order_file("{wildcards.artifact}"))
JOB = "{PYTHON:q} gvflab.stages.job " + ORDER + " {log:q}"
MESSAGE = "{rule} {wildcards.artifact} (log: {log})"


def resource(name):
    return inspected_once(lambda wildcards: build.resources(wildcards.artifact).get(name))


def needs(role):
    """The stamps of the artifacts that a job reads in this role."""
    return inspected_once(lambda wildcards: stamps(build.needs(wildcards.artifact).get(role, ())))


RESOURCES = {name: resource(name) for name in ("mem_mb", "runtime", "gpu")}


wildcard_constraints:
    artifact=r"[\w.]+-[0-9a-f]{16}",
