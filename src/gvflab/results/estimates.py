"""How long a job will take, from the most similar ones that have run."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean
from typing import Any

from gvflab.plan import costs
from gvflab.specs.auxiliary import ExperimentSpec
from gvflab.specs.stages import spec_of
from gvflab.store.manifest import Manifest

TYPICAL_SHARE_OF_LIMIT = 0.15
START_UP_SECONDS = 0.6


class Estimates:
    def __init__(self, finished: Iterable[Manifest]) -> None:
        self._rates: dict[tuple[Any, ...], list[float]] = defaultdict(list)
        for manifest in finished:
            rate = manifest["provenance"]["seconds"] / costs.workload(spec_of(manifest)).size
            for kind in _kinds(manifest):
                self._rates[kind].append(rate)

    def seconds(self, order: Manifest, longest: float) -> tuple[float, bool]:
        """The estimate, and whether a similar job has run. If not, it is a share of `longest`."""
        for kind in _kinds(order):
            if rates := self._rates.get(kind):
                return START_UP_SECONDS + fmean(rates) * costs.workload(spec_of(order)).size, True
        return START_UP_SECONDS + TYPICAL_SHARE_OF_LIMIT * longest, False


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
