"""Every use of Snakemake's internals, each with its reason.

`pyproject.toml` pins Snakemake's minor version for this module. Before raising that, run
`test_snakemake.py`, `test_targets.py`, `test_own_rules.py` and `test_any_history.py`.
"""

import logging
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import wraps
from pathlib import Path
from typing import Any

from snakemake.jobs import Reason
from snakemake.logging import logger
from snakemake.settings.types import RerunTrigger

from gvflab.config.syntax import refuse_repeated_options
from gvflab.errors import UserError
from gvflab.layout import id_of_stamp
from gvflab.plan.build import Build, StartedBuild
from gvflab.plan.load_config import as_typed, read_config
from gvflab.plan.snakemake_shortcuts import QuickDryRun, remember_producers

PROFILE = Path("profiles/default/config.yaml")
OLD_TRIGGERS = "rerun-triggers: [mtime]  # Keys already cover code and settings."
OLD_METADATA = "drop-metadata: true"
"""Two lines of the profiles that `gvflab init` once copied into a study's folder."""

ROUTINE_MESSAGES = (
    "Building DAG of jobs",
    "Using shell",
    "Group jobs: inactive",
    "Select jobs to execute",
    "Job rate limit reached",
    r"Job \S+ has been submitted",
    "Touching output file results/jobs/",
    r"RuleException:.* gvflab\.stages\.job ",
    "Shutting down",
    "Exiting because a job execution failed",
    r"WorkflowError:\s+At least one job did not complete",
    "Elapsed time",
)
"""How the lines begin that Snakemake logs for any build or any failure, with no event to go by."""


@dataclass(frozen=True)
class Screen:
    """Where a build shows what it is doing."""

    handler: logging.StreamHandler[Any]
    """Snakemake's own, which is attached to its `logger`."""
    is_local: bool
    """Whether the jobs run on this machine, and so write to this screen themselves."""
    only_collects: Callable[[str], bool]
    """Whether the rule of this name runs nothing, as `all` does."""


Display = Callable[[Screen], AbstractContextManager[object]]
"""Takes the screen over for as long as the build runs."""


def without_traceback[**P, T](function: Callable[P, T]) -> Callable[P, T]:
    """Exit with a user error's message, which Snakemake would wrap in a traceback."""

    @wraps(function)
    def attempt(*arguments: P.args, **keywords: P.kwargs) -> T:
        try:
            return function(*arguments, **keywords)
        except (UserError, OSError) as error:
            sys.exit(str(error))

    return attempt


@without_traceback
def attach(workflow: Any, display: Display) -> StartedBuild:
    """Plan the build of a Snakefile's `workflow`, and let it choose and check its jobs."""
    if not workflow.is_main_process:
        _attach_to_node(workflow)
        return StartedBuild()
    refuse_repeated_options(sys.argv[1:])
    # The global `config` has lost the types of nested overrides, and which file said what.
    given = workflow.config_settings
    bases = [Path(path) for path in workflow.configfiles[len(given.configfiles) :]]
    build = Build(read_config(given.configfiles, as_typed(given.config, sys.argv), bases), bases)
    _MainProcess(workflow, build, display)
    return build


def is_routine(message: str) -> bool:
    return any(re.match(start, message, re.DOTALL) for start in ROUTINE_MESSAGES)


def has_other_producer(workflow: Any, path: str) -> bool:
    """Whether a rule of the user's makes this file. An input function has no public way to ask."""
    return any(rule.is_producer(path) for rule in workflow.rules if rule.name != "publish")


class _MainProcess:
    """Starts and checks a build.

    `onstart` and `onsuccess` cannot: they are skipped with --no-hooks and when there is nothing to
    do, and a user's own would replace them. So this wraps two of the workflow's methods.
    """

    def __init__(self, workflow: Any, build: Build, display: Display) -> None:
        self.workflow = workflow
        self.build = build
        self.display = display
        self.started = False
        self._build_dag = workflow._build_dag
        self._execute = workflow.execute
        workflow._build_dag = self.build_dag
        workflow.execute = self.execute

    @without_traceback
    def build_dag(self) -> None:
        workflow = self.workflow
        dag = workflow.dag
        executing = workflow.executor_plugin and not (workflow.dryrun or workflow.touch)
        if executing:
            self.build.lock()
        _undo_old_profile(workflow)
        forced_files = set(dag.forcefiles)
        _choose_jobs(dag, self._reason_to_run, self._order_jobs)
        remember_producers(dag)
        for rule in workflow.rules:
            if rule.group and rule.output and id_of_stamp(rule.output[0]):
                _pack_only(rule, self.build.may_be_packed)
        self._build_dag()
        dag.cleanup()  # It drops the jobs beyond --until.
        dag._len = len(list(dag.needrun_jobs()))  # The count of progress still has them.
        # Left set, these would hold back a job that needs another of the same rule.
        dag.untilrules = set()
        dag.untilfiles = set()
        self._explain_flags(forced_files)
        if executing:
            self._start()

    @without_traceback
    def execute(self, executor_plugin: Any, **settings: Any) -> None:
        asked = self.workflow.output_settings
        if executor_plugin.name == "dryrun" and not (
            asked.printshellcmds or asked.log_handler_settings
        ):
            executor_plugin = replace(executor_plugin, executor=QuickDryRun)
        screen = _screen(self.workflow, executor_plugin.common_settings)
        with self.display(screen) if screen else nullcontext():
            self._execute(executor_plugin, **settings)  # It raises if a job fails.
            if self.started and not self.workflow.remote_execution_settings.immediate_submit:
                self.build.finish(_outputs(self.workflow.dag.jobs))

    def _reason_to_run(self, job: Any) -> str | None:
        if self.workflow.touch:
            return None  # A touched stamp or table would look current, though nothing was made.
        return self.build.reason_to_make(str(job.output[0]))

    def _start(self) -> None:
        workflow = self.workflow
        if workflow.local_exec:
            slots = min(workflow.resource_settings.cores, os.cpu_count() or 1)
            # The rate limiter leaves a polling loop behind after each job. By the hundredth job
            # they take a quarter of a core, and local jobs need no rate limit.
            workflow.scheduling_settings.max_jobs_per_timespan = None
        else:
            slots = workflow.resource_settings.nodes
        self.build.start(slots)
        self.started = True
        self._order_jobs()
        workflow.iocache.deactivate()  # It still lists the stamps that ordering deleted.

    def _order_jobs(self) -> None:
        """Order the jobs that are due. A user's checkpoint can add more while the build runs."""
        if self.started:
            self.build.order(_outputs(self.workflow.dag.needrun_jobs()))

    def _explain_flags(self, forced_files: set[str]) -> None:
        dag = self.workflow.dag
        if self.workflow.touch:
            if due := sum(map(self.build.must_make, _outputs(dag.jobs))):
                logger.warning(f"--touch skips {due} of gvflab's jobs, which are still to run.")
            return
        forced = (
            job
            for job in dag.jobs
            if job.rule in dag.forcerules or not forced_files.isdisjoint(job.output)
        )
        if sound := sum(not self.build.must_make(path) for path in _outputs(forced)):
            logger.warning(
                f"{sound} of the forced jobs will keep their artifact, since it is sound and would "
                "come out the same. `gvflab verify` trains artifacts again and compares them."
            )


def _screen(workflow: Any, executor: Any) -> Screen | None:
    """The screen, unless no job will be seen to run or the user asks for Snakemake's own output.

    A logger plug-in would have to be named in the profile, which a study's folder has its own copy
    of. It would also replace the output of dry runs.
    """
    asked = workflow.output_settings
    if asked.printshellcmds or asked.verbose or asked.quiet or asked.show_failed_logs:
        return None
    if executor.dryrun_exec or executor.touch_exec:
        return None
    if workflow.remote_execution_settings.immediate_submit:
        return None
    for handler in logger.handlers:
        if handler.name == "DefaultStreamHandler":  # A logger plug-in may have taken its place.
            return Screen(handler, executor.local_exec, lambda name: workflow.get_rule(name).norun)
    return None


def _attach_to_node(workflow: Any) -> None:
    """Prepare the Snakemake that runs some of a build's jobs, as on a cluster's node."""
    build_dag = workflow._build_dag

    def build_node_dag() -> None:
        dag = workflow.dag
        # Snakemake does not pass --keep-going on to a group, whose other jobs should finish.
        workflow.execution_settings.keep_going = True
        _choose_jobs(dag, lambda job: "was submitted" if job in dag.targetjobs else None)
        build_dag()

    workflow._build_dag = build_node_dag


class _StoreReason(Reason):  # type: ignore[misc]
    """To Snakemake a job that is due is forced. This gives the store's reason in its place."""

    def __init__(self, fault: str) -> None:
        super().__init__()
        self.forced = True
        self.fault = fault

    def get_names(self) -> Iterator[str]:
        yield "the result is missing or outdated; see `gvflab why`"

    def __str__(self) -> str:
        return f"It {self.fault}"


def _choose_jobs(
    dag: Any, reason_to_run: Callable[[Any], str | None], then: Callable[[], None] = lambda: None
) -> None:
    """Of gvflab's jobs, run exactly those that have a reason. Snakemake judges the user's as usual.

    It has no public way to say that a job must not run. `ancient()` is not one: a job with ancient
    inputs still runs for -R, a changed rule or a killed job's marker. Snakemake then skips every
    job below that one and passes the rerun down, which stops at the next ancient input. So the jobs
    that are not due count as finished while it chooses. `then` is called after each choice.
    """
    update_needrun = dag.update_needrun
    incomplete_files = dag.incomplete_files
    finished = dag.finished

    async def choose(create_inventory: bool = False) -> None:
        due = {}
        settled = set()
        for job in filter(_is_gvflabs, dag.jobs):
            if reason := reason_to_run(job):
                dag.forcefiles.update(job.output)
                due[job] = reason
            else:
                settled.add(job)
        dag.finished = lambda job: job in settled or finished(job)
        await update_needrun(create_inventory)
        dag.finished = finished
        for job in due.keys() & dag.needrun_jobs():
            dag._reason[job] = _StoreReason(due[job])
        then()

    async def incomplete_files_of_users() -> list[Any]:
        # A killed job's marker says nothing of its artifact, and stays if that is sound.
        ours = set(_outputs(dag.jobs))
        return [path for path in await incomplete_files() if path not in ours]

    dag.update_needrun = choose
    dag.incomplete_files = incomplete_files_of_users


def _pack_only(rule: Any, may_be_packed: Callable[[str], bool]) -> None:
    """Take the other jobs out of the rule's group. A profile can only name a group for them all."""
    group_of = rule.expand_group

    def group_if_packed(wildcards: dict[str, str]) -> Any:
        return group_of(wildcards) if may_be_packed(wildcards["artifact"]) else None

    rule.expand_group = group_if_packed


def _undo_old_profile(workflow: Any) -> None:
    """Ignore the lines of an old profile that keep edits to a user's rules from being noticed.

    A workflow has no public way to overrule its profile. The command line still has the last word.
    """
    candidates = (Path(folder) / PROFILE for folder in (workflow.workdir_init, workflow.basedir))
    profile = next(filter(Path.exists, candidates), None)
    lines = profile.read_text().splitlines() if profile else []

    def is_typed(start_of_option: str) -> bool:
        return any(word.startswith(start_of_option) for word in sys.argv)

    if OLD_TRIGGERS in lines:
        if not is_typed("--rerun-t"):
            workflow.dag_settings.rerun_triggers = RerunTrigger.all()
        if OLD_METADATA in lines and not is_typed("--drop-m"):
            workflow.execution_settings.keep_metadata = True


def _is_gvflabs(job: Any) -> bool:
    if job.rule.name == "publish":
        return True
    return len(job.output) == 1 and id_of_stamp(str(job.output[0])) is not None


def _outputs(jobs: Iterable[Any]) -> list[str]:
    """The stamp or fixed name that each of gvflab's jobs among these makes."""
    return [str(job.output[0]) for job in jobs if _is_gvflabs(job)]
