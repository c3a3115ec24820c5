"""Work that Snakemake repeats for each of thousands of jobs, and can skip for gvflab's.

Nothing here changes what runs or what is printed. Like `snakemake_internals`, this module depends
on Snakemake's minor version.
"""

import inspect
from collections.abc import Callable
from typing import Any

from snakemake.common import overwrite_function_params
from snakemake.executors import dryrun
from snakemake.logging import logger
from snakemake_interface_logger_plugins.common import LogEvent

from gvflab.layout import id_of_stamp


def inspected_once[F: Callable[..., Any]](function: F) -> F:
    """Snakemake would inspect an input function's signature twice for each job."""
    overwrite_function_params(function, inspect.signature(function).parameters)
    return function


def remember_producers(dag: Any) -> None:
    """Snakemake would match a stamp against the rules again for each job that reads it."""
    update = dag.update

    async def update_and_remember(jobs: Any, file: str | None = None, **context: Any) -> Any:
        producer = await update(jobs, file, **context)
        if file and id_of_stamp(file) and "known_producers" in context:
            context["known_producers"][file] = [producer]
        return producer

    dag.update = update_and_remember


class QuickDryRun(dryrun.Executor):  # type: ignore[misc]
    """Prints a stage's job without working out the resources and the command, which go unshown."""

    def run_jobs(self, jobs: list[Any]) -> None:
        self.workflow.scheduler._free_resources = lambda job: None  # A dry run takes none.
        super().run_jobs(jobs)

    def printjob(self, job: Any) -> None:
        if job.is_group() or not (job.output and id_of_stamp(job.output[0])):
            super().printjob(job)
            return
        message = job.rule.message.format(rule=job.rule, wildcards=job.wildcards, log=job.log)
        shown = {"jobid": job.jobid, "rule_msg": message, "reason": self.dag.reason(job)}
        logger.info(message, extra={"event": LogEvent.JOB_INFO, **shown})
