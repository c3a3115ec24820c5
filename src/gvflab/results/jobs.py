"""The jobs of the latest build, as its files in `results/jobs/` tell of them."""

import json
from collections.abc import Container, Iterable
from dataclasses import dataclass
from datetime import datetime

import msgspec

from gvflab.layout import OVERVIEW, job_file, order_file
from gvflab.plan.workload import Play
from gvflab.results.estimates import Estimates, Job
from gvflab.store import job_log

LEAST_SHARE_LEFT = 0.1
"""Of a job that has run for longer than its estimate."""


@dataclass(frozen=True)
class Overview:
    started: float
    slots: int
    """How many jobs can run at once."""
    jobs: list[str]
    """The ids of the artifacts that the build set out to make, each after its inputs."""
    sound: list[str]
    """The ids of those that it needs and found in the store."""
    finished: bool | None = None
    """Whether it has built its targets."""

    @property
    def is_of_old_release(self) -> bool:
        """Such a build did not record its end, and its orders and logs have another form."""
        return self.finished is None

    @classmethod
    def read(cls) -> Overview:
        return cls(**json.loads(OVERVIEW.read_bytes()))


@dataclass(frozen=True)
class Health:
    findings: list[str]
    """A sentence for each thing that looks wrong."""
    summary: str | None
    """A sentence on the agent, once some run has finished."""


def stage_of(id: str) -> str:
    return id.partition("/")[0]


def cause_of_failure(id: str) -> str | None:
    return job_log.cause_of_failure(job_file(id, "log"))


def latest_progress(id: str) -> str | None:
    """The job's last word on how far it is, or None if it has not started."""
    return job_log.latest_progress(job_file(id, "log"))


def is_done(id: str) -> bool:
    return job_file(id, "done").exists() and not cause_of_failure(id)


def seconds_running(id: str) -> float:
    """The time since the first line of a job's log, or 0 if the job is still in a queue."""
    try:
        with job_file(id, "log").open(errors="replace") as log:
            started = datetime.strptime(log.readline().partition(",")[0], "%Y-%m-%d %H:%M:%S")
    except FileNotFoundError, ValueError:
        return 0.0
    return max((datetime.now() - started).total_seconds(), 0.0)


class TimeLeft:
    def __init__(self, estimates: Estimates, slots: int) -> None:
        self._estimates = estimates
        self._slots = slots
        self._ordered: dict[str, tuple[Job, list[str]]] = {}

    def seconds(self, left: Iterable[str], running: Container[str]) -> float:
        """The time for the jobs that are `left`, which must come after their inputs.

        They take as long as their share of the slots, or as their longest chain if that is more.
        """
        total = 0.0
        ends: dict[str, float] = {}
        for id in left:
            job, inputs = self._read(id)
            rest = self._estimates.of(job).seconds
            if id in running:
                rest = max(rest - seconds_running(id), LEAST_SHARE_LEFT * rest)
            total += rest
            ends[id] = rest + max((ends.get(each, 0) for each in inputs), default=0)
        return max([total / self._slots, *ends.values()])

    def _read(self, id: str) -> tuple[Job, list[str]]:
        if id not in self._ordered:
            told = json.loads(order_file(id).read_bytes())
            inputs = [each for some in told["needs"].values() for each in some]
            plays = msgspec.convert(told["plays"], list[Play])
            self._ordered[id] = Job.of(told["order"], plays, told["longest_seconds"]), inputs
        return self._ordered[id]
