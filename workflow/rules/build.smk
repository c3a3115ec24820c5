# Where the rules meet gvflab's plan. The store says which jobs are needed; timestamps never do.

import gc
import os
import sys
from functools import partial

from snakemake.utils import min_version

from gvflab.errors import UserError
from gvflab.layout import job_file, order_file
from gvflab.plan.build import Build, StartedBuild
from gvflab.plan.load_config import as_typed, read_config

min_version("9.27")
gc.set_threshold(200_000)  # Else a quarter of the planning goes on looking for garbage in the DAG.

# -P keeps a user's file from standing in for a library of the same name.
PYTHON = [sys.executable, "-P", "-m"]
JOB = "{PYTHON:q} gvflab.stages.job {params.order:q} {log:q}"
MESSAGE = "{rule} {wildcards.artifact} (log: {log})"


def plainly(action):
    """Snakemake would wrap the message in a traceback."""

    def attempt(argument):
        try:
            return action(argument)
        except (UserError, OSError) as error:
            sys.exit(str(error))

    return attempt


def planned(given):
    bases = workflow.configfiles[len(given.configfiles) :]
    return Build(read_config(given.configfiles, as_typed(given.config, sys.argv), bases))


build = plainly(planned)(workflow.config_settings) if workflow.is_main_process else StartedBuild()


def redo(path):
    if os.path.exists(path):
        workflow.dag.forcefiles.add(path)


def stamp(id):
    """A sound artifact triggers nothing, and one that is not is made even if its stamp is there."""
    path = str(job_file(id, "done"))
    if not build.is_pending(id):
        return ancient(path)
    redo(path)
    return path


def needs(role):
    """The stamps of the artifacts that a job reads in this role."""
    return lambda wildcards: list(map(stamp, build.job(wildcards.artifact)["needs"].get(role, ())))


ORDER = str(order_file("{artifact}"))
RESOURCES = {
    "mem_mb": lambda wildcards: build.resources(wildcards.artifact).get("mem_mb"),
    "runtime": lambda wildcards: build.resources(wildcards.artifact).get("runtime"),
}


def plan_and_start(build_dag):
    """Not `onstart`, which is skipped with --no-hooks and when there is nothing to do."""
    executing = workflow.executor_plugin and not (workflow.dryrun or workflow.touch)
    if executing:
        build.lock()
    build_dag()
    dag = workflow.dag
    dag.cleanup()
    # The jobs are chosen by now. Left set, these would hold back a chosen job that needs another.
    dag.untilrules, dag.untilfiles = set(), set()
    jobs = [job for job in dag.needrun_jobs() if "artifact" in job.wildcards.keys()]
    if sound := sum(not build.is_pending(f"{job.rule}/{job.wildcards.artifact}") for job in jobs):
        logger.warning(
            f"{sound} of the forced jobs will keep their artifact, since it is sound and would come "
            "out the same. `gvflab verify` trains artifacts again and compares them."
        )
    if executing:
        allowed = workflow.resource_settings
        slots = min(allowed.cores, os.cpu_count()) if workflow.local_exec else allowed.nodes
        build.start([job.wildcards.artifact for job in jobs], slots)
        workflow.iocache.deactivate()  # It still lists the stamps of the jobs to come.


def keep_going(build_dag):
    workflow.execution_settings.keep_going = True
    build_dag()


if workflow.is_main_process:
    workflow._build_dag = partial(plainly(plan_and_start), workflow._build_dag)
else:
    # Snakemake does not pass --keep-going on to a cluster group, whose sound jobs should finish.
    workflow._build_dag = partial(keep_going, workflow._build_dag)


wildcard_constraints:
    artifact=r"[\w.]+-[0-9a-f]{16}",


onstart:
    # Snakemake 9.27's rate limiter leaves one more polling loop behind after each job. By the
    # hundredth job they take a quarter of a core, and local jobs need no rate limit.
    if workflow.local_exec:
        workflow.scheduler.job_rate_limiter = None
