"""How long a job will take, from the most similar ones that have run."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean
from typing import Any

from gvflab.plan import costs
from gvflab.store.manifest import Manifest

TYPICAL_SHARE_OF_LIMIT = 0.15
START_UP_SECONDS = 0.6


class Estimates:
    def __init__(self, finished: Iterable[Manifest]) -> None:
        self._rates: dict[tuple[Any, ...], list[float]] = defaultdict(list)
        for manifest in finished:
            per_episode = manifest["provenance"]["seconds"] / costs.episodes(manifest["settings"])
            for kind in _kinds(manifest):
                self._rates[kind].append(per_episode)

    def seconds(self, order: Manifest, longest: float) -> tuple[float, bool]:
        """And whether any similar job has run. If none has, it is a share of `longest`."""
        for kind in _kinds(order):
            if rates := self._rates.get(kind):
                return START_UP_SECONDS + fmean(rates) * costs.episodes(order["settings"]), True
        return START_UP_SECONDS + TYPICAL_SHARE_OF_LIMIT * longest, False


def _kinds(order: Manifest) -> list[tuple[Any, ...]]:
    """Ever wider sets of jobs whose episodes cost about the same."""
    identity, budget = order["settings"].get("identity", {}), costs.budget(order["settings"])
    policy, stage = identity.get("policy"), "run" if order["stage"] == "tuning" else order["stage"]
    wide: tuple[Any, ...] = (stage, identity.get("environment"), costs.on_torch(order["code"]))
    wide += (budget.get("step_limit"), policy in ("scratch", "untrained"), "episodes" in budget)
    return [(*wide, policy, identity.get("cumulant"), identity.get("control")), wide]


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
