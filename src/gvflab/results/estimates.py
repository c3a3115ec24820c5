"""How long a job will take, from the most similar ones that have run."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from gvflab.plan import costs
from gvflab.specs.auxiliary import ExperimentSpec
from gvflab.specs.stages import spec_of
from gvflab.store.manifest import Manifest

TYPICAL_SHARE_OF_LIMIT = 0.15
START_UP_SECONDS = 0.6


class Job(NamedTuple):
    """What an estimate needs to know of a job."""

    kinds: list[tuple[Any, ...]]
    size: int
    longest_seconds: float

    @classmethod
    def of(cls, order: Manifest, longest_seconds: float = 0.0) -> "Job":
        return cls(_kinds(order), costs.workload(spec_of(order)).size, longest_seconds)


class Estimate(NamedTuple):
    seconds: float
    measured: bool
    """Whether a similar job has run."""


class Estimates:
    def __init__(self, finished: Iterable[Manifest] = ()) -> None:
        self._seconds: dict[tuple[Any, ...], float] = defaultdict(float)
        self._sizes: dict[tuple[Any, ...], int] = defaultdict(int)
        for manifest in finished:
            self.include(manifest)

    def include(self, finished: Manifest) -> None:
        job = Job.of(finished)
        for kind in job.kinds:
            self._seconds[kind] += finished["provenance"]["seconds"]
            self._sizes[kind] += job.size

    def of(self, job: Job) -> Estimate:
        for kind in job.kinds:
            if kind in self._sizes:
                seconds = self._seconds[kind] * job.size / self._sizes[kind]
                return Estimate(START_UP_SECONDS + seconds, measured=True)
        guess = TYPICAL_SHARE_OF_LIMIT * job.longest_seconds
        return Estimate(START_UP_SECONDS + guess, measured=False)


def _kinds(order: Manifest) -> list[tuple[Any, ...]]:
    """Ever wider sets of jobs whose episodes, or steps, cost about the same."""
    spec = spec_of(order)
    if not isinstance(spec, ExperimentSpec):
        return [(order["stage"],)]
    identity = spec.identity
    workload = costs.workload(spec)
    wide = (
        "run" if spec.stage == "tuning" else spec.stage,
        identity.environment,
        costs.on_torch(order["code"]),
        identity.policy in ("scratch", "untrained"),
        workload.step_limit,
        workload.steps is None,
        workload.episodes is None,
    )
    return [(*wide, identity.policy, identity.cumulant, identity.control), wide]


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    if seconds < 5400:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h"
