"""One run of Snakemake. The store decides which jobs are needed, and Snakemake schedules them.

A job's output, for Snakemake, is a stamp in this build's own folder. So Snakemake neither judges
artifacts by their timestamps nor ever deletes one.
"""

import fcntl
import json
import os
import sys
import tempfile
import uuid
from collections.abc import Iterable, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

import yaml

from gvflab.config.parsing import parse
from gvflab.errors import UserError
from gvflab.layout import BUILDS, LATEST, OVERVIEW, RESULTS, RUNNING, STORE
from gvflab.plan import costs
from gvflab.plan.curves import Curve
from gvflab.plan.outputs import Plan, config_path
from gvflab.plan.publishing import is_published
from gvflab.store import files, provenance
from gvflab.store.artifacts import Store
from gvflab.store.freshness import Survey
from gvflab.store.recipe import Recipe

STAGES = ["grid", "teacher", "pretrain_tuning", "encoder", "tuning", "run"]
STAGES += ["diagnostics", "combination"]
STAGES += ["plinko", "plinko_trials", "cartpole_tuning", "cartpole_choice", "cartpole"]
STAGES += ["table", "inference", "figure", "export"]


class StartedBuild:
    """What a cluster node knows: the orders that the build wrote when it started."""

    def job(self, build: str, id: str) -> Mapping[str, Any]:
        return dict(json.loads((BUILDS / build / f"{id}.json").read_bytes()))


class Build(StartedBuild):
    def __init__(self, given: Mapping[str, Any]) -> None:
        self.plan, self.survey = Plan(parse(given)), Survey(Store(STORE))
        self.name = f"{datetime.now():%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:4]}"
        self._scratch = tempfile.TemporaryDirectory(prefix="gvflab-")
        # Made now, because Snakemake lists each folder only once.
        self._newer = Path(self._scratch.name, "out-of-date")
        self._newer.touch()

    def stamps(self, recipes: Iterable[Recipe]) -> list[str]:
        return [f"{BUILDS}/{self.name}/{r.id}.done" for r in recipes if self.survey.needs_job(r)]

    def job(self, build: str, id: str) -> Mapping[str, Any]:
        recipe = self.survey.recipes[id]
        return {"needs": self.stamps(recipe.parents), **costs.resources(recipe)}

    def needed_to_publish(self, path: str) -> list[str]:
        """Nothing, if the file is already a true copy of what this config asks for."""
        recipe = self.plan.output(path).recipe
        stamps = self.stamps([recipe])
        if not stamps and is_published(Path(path), self.survey.store.open(recipe.id)):
            return []
        if not Path(path).exists():
            return stamps
        # Snakemake leaves an existing output alone unless some existing input is newer.
        time = max(self._newer.stat().st_mtime, Path(path).stat().st_mtime + 0.01)
        os.utime(self._newer, (time, time))
        return [str(self._newer), *stamps]

    def start(self, slots: int) -> None:
        """Take the lock, and write down what was planned. `slots` jobs can run at once."""
        self._lock = lock()
        resolved, software = self.plan.resolved, provenance.software()
        text = yaml.safe_dump(_overriding(resolved), sort_keys=False, default_flow_style=None)
        files.write(config_path(resolved), text.encode())
        files.write(LATEST, bytes(config_path(resolved)))
        for id, reason in self.survey.pending.items():
            if reason.startswith("is damaged"):
                print(f"{id} {reason}. It will be made again.", file=sys.stderr)
            job = {
                "store": str(STORE),
                "order": self.survey.recipes[id].order(),
                "longest_seconds": costs.longest_seconds(self.survey.recipes[id]),
                "software": software,
            }
            content = json.dumps(job | dict(self.job(self.name, id)))
            files.write(BUILDS / self.name / f"{id}.json", content.encode())
        (BUILDS / self.name).mkdir(parents=True, exist_ok=True)
        self._running = (BUILDS / self.name / RUNNING).open("a")
        fcntl.flock(self._running, fcntl.LOCK_EX)
        overview = {
            "started": datetime.now().timestamp(),
            "slots": slots,
            "config": resolved,
            "artifacts": list(self.survey.recipes),
            "jobs": list(self.survey.pending),
            "curves": [[c.columns, [run.id for run in c.runs]] for c in self._curves],
        }
        files.write_json(BUILDS / self.name / OVERVIEW, overview)

    @property
    def _curves(self) -> list[Curve]:
        """Those that the targets need."""
        planned = (curve for curve in self.plan.curves if "runs" in vars(curve))
        return [curve for curve in planned if curve.runs[0].id in self.survey.recipes]


def _overriding(value: Any) -> Any:
    """Null, unlike an empty mapping, replaces what `config.yaml` may come to hold."""
    if not isinstance(value, dict):
        return value
    return {name: _overriding(item) for name, item in value.items()} or None


def lock() -> Any:
    """Hold the result while the lock is needed. The system frees it even after SIGKILL."""
    RESULTS.mkdir(exist_ok=True)
    handle = (RESULTS / ".lock").open("a")
    try:
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        handle.close()
        raise UserError(
            f"Another run is using {RESULTS.resolve()}. Wait for it, or use another --directory."
        ) from None
    return handle
