"""How long a job will take: from the most similar ones that have run, or else from its size."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from math import inf
from typing import Any, NamedTuple

from gvflab.plan import costs, workload
from gvflab.plan.workload import Play
from gvflab.specs import auxiliary
from gvflab.specs.base import JobSpec
from gvflab.specs.stages import spec_of
from gvflab.store.manifest import Manifest

START_UP_SECONDS = 1.0
TORCH_START_UP_SECONDS = 3.0
TYPICAL_SHARE_OF_LONGEST = 0.15
"""For a job that plays no environment of the auxiliary-task study."""

Kind = tuple[Any, ...]


class Basis(Enum):
    SIMILAR_JOBS = auto()
    TRIAL = auto()
    SIZE = auto()


class Estimate(NamedTuple):
    seconds: float
    basis: Basis


@dataclass(frozen=True)
class Job:
    """What an estimate needs to know of a job."""

    kinds: Sequence[Kind]
    """Ever wider sets of jobs whose episodes, or steps, cost about the same."""
    size: int
    environment: str | None
    on_torch: bool
    plays: Sequence[Play]
    longest_seconds: float

    @classmethod
    def of(cls, order: Manifest, plays: Sequence[Play] = (), longest_seconds: float = 0) -> Job:
        spec = spec_of(order)
        on_torch = costs.on_torch(order["code"])
        environment = spec.environment.name if isinstance(spec, auxiliary.ExperimentSpec) else None
        kinds = _kinds(spec, on_torch)
        return cls(kinds, workload.size(spec), environment, on_torch, plays, longest_seconds)


@dataclass
class _Times:
    """Those of the finished jobs of one kind."""

    seconds: float = 0.0
    size: int = 0
    start_up_seconds: float = inf
    """The least, since a job that compiled the kernels took longer than any other will."""


class Estimates:
    def __init__(self, finished: Iterable[Manifest] = ()) -> None:
        self._times: dict[Kind, _Times] = defaultdict(_Times)
        self._trials: dict[str, Manifest] = {}
        """The latest of each environment."""
        for manifest in finished:
            self.include(manifest)

    def include(self, finished: Manifest) -> None:
        job = Job.of(finished)
        made = finished["provenance"]
        for kind in job.kinds:
            times = self._times[kind]
            times.seconds += made["seconds"]
            times.size += job.size
            start_up = made.get("start_up_seconds") or START_UP_SECONDS
            times.start_up_seconds = min(times.start_up_seconds, start_up)
        if "waiting_share" in made:  # The trials of earlier releases timed nothing.
            for name in costs.environments_tried(spec_of(finished)):
                earlier = self._trials.setdefault(name, finished)
                if made["finished"] > earlier["provenance"]["finished"]:
                    self._trials[name] = finished

    def of(self, job: Job) -> Estimate:
        trial = self._trials.get(job.environment or "")
        # A job's recorded time is the processor's, so it misses what its environment waits for.
        mostly_waits = job.plays and trial and trial["provenance"]["waiting_share"] > 0.5
        similar = [self._times[kind] for kind in job.kinds if kind in self._times]
        if similar and not mostly_waits:
            times = similar[0]
            seconds = times.start_up_seconds + times.seconds * job.size / times.size
            return Estimate(seconds, Basis.SIMILAR_JOBS)
        start_up = TORCH_START_UP_SECONDS if job.on_torch else START_UP_SECONDS
        if not job.plays:
            return Estimate(start_up + TYPICAL_SHARE_OF_LONGEST * job.longest_seconds, Basis.SIZE)
        if trial:
            seconds = costs.likely_seconds(job.plays, costs.Measured.by(trial))
            return Estimate(start_up + seconds, Basis.TRIAL)
        assumed = costs.BUILT_IN.get(job.environment or "", costs.TYPICAL)
        return Estimate(start_up + costs.likely_seconds(job.plays, assumed), Basis.SIZE)


def _kinds(spec: JobSpec, on_torch: bool) -> list[Kind]:
    if not isinstance(spec, auxiliary.ExperimentSpec):
        return [(spec.stage,)]
    identity = spec.identity
    wide = (
        {"tuning": "run", "pretrain_tuning": "encoder"}.get(spec.stage, spec.stage),
        spec.environment.name,
        on_torch,
        identity.policy if identity.policy in ("scratch", "untrained") else None,
        *_budget(spec),
    )
    return [(*wide, identity.policy, identity.cumulant, identity.control), wide]


def _budget(spec: auxiliary.ExperimentSpec) -> Kind:
    """The step limit of its main loop, and what that is counted in."""
    budget: auxiliary.TaskSpec | auxiliary.PretrainingSpec | None = None
    if isinstance(spec, auxiliary.RunSpec | auxiliary.TuningSpec | auxiliary.TeacherSpec):
        budget = spec.task
    elif isinstance(spec, auxiliary.EncoderSpec | auxiliary.PretrainTuningSpec):
        budget = spec.encoder.pretraining
    if budget is None:
        return ()
    return budget.step_limit, budget.steps is None, budget.episodes is None


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    if seconds < 5400:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h"
