"""`gvflab status`: how far the latest build is, and what looks unhealthy so far."""

import fcntl
import json
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from gvflab.analysis import health
from gvflab.analysis.results import Results
from gvflab.cli.estimates import Estimates, duration
from gvflab.errors import UserError
from gvflab.layout import BUILDS, OVERVIEW, RUNNING, STORE
from gvflab.stages import table
from gvflab.store.artifacts import Store


class Status:
    def __init__(self) -> None:
        if not (found := {p: json.loads(p.read_bytes()) for p in BUILDS.glob(f"*/{OVERVIEW}")}):
            raise UserError(f"{BUILDS.resolve()} holds no build. Start one with snakemake.")
        path = max(found, key=lambda path: found[path]["started"])
        self.folder, self.overview, self.store = path.parent, found[path], Store(STORE)
        self.running = _is_locked(self.folder / RUNNING)
        self.left = [id for id in self.overview["jobs"] if not self._file(id, "done").exists()]
        self.logs = {
            id: log.read_text() for id in self.left if (log := self._file(id, "log")).exists()
        }
        self.failed = [id for id, log in self.logs.items() if " ERROR " in log]

    def lines(self) -> Iterator[str]:
        started = datetime.fromtimestamp(self.overview["started"])
        state = "is running" if self.running else "has stopped" if self.left else "has finished"
        yield f"The build of {started:%Y-%m-%d %H:%M} {state}."
        yield from self._progress()
        for id, log in self.logs.items():
            if id in self.failed:
                yield f"Failed: {id}. See {self._file(id, 'log')}"
            elif self.running:
                yield f"Running: {id}: {log.rpartition(' INFO ')[2].strip()}"
        yield from self._health()

    def _progress(self) -> Iterator[str]:
        estimates, left = Estimates(self.store.readable() if self.left else ()), set(self.left)
        stages: dict[str, list[str]] = defaultdict(list)
        for id in self.overview["jobs"]:
            stages[id.partition("/")[0]].append(id)
        if stages:
            yield f"  {'stage':<16}{'done':>7}{'left':>7}"
        for stage, ids in stages.items():
            count = len(left.intersection(ids))
            yield f"  {stage:<16}{len(ids) - count:>7}{count:>7}"
        if left:
            seconds = []
            for id in left:
                job = json.loads(self._file(id, "json").read_bytes())
                whole, _ = estimates.seconds(job["order"], job["longest_seconds"])
                seconds.append(whole / 2 if self.running and id in self.logs else whole)
            time = duration(max(sum(seconds) / self.overview["slots"], *seconds))
            yield f"About {time} left, running {self.overview['slots']} jobs at a time."

    def _health(self) -> Iterator[str]:
        finished = self.store.readable(sorted(set(self.overview["artifacts"]) - set(self.left)))
        manifests = {each["key"]: each for each in finished}
        results = self._results({each["id"] for each in manifests.values()})
        found = [(c.environment, f"{c.finding}.") for c in health.checks(results) if not c.passed]
        for environment in self.overview["config"]["tasks"]:
            own = [
                each
                for each in manifests.values()
                if each["settings"].get("identity", {}).get("environment") == environment
            ]
            found += [(environment, fault) for fault in health.faults(own)]
        for environment, finding in found:
            yield f"Unhealthy on {environment}: {finding}"
        if results.curves:
            yield health.summary(results) + " That is from the runs so far." * bool(self.left)
        elif self.overview["curves"]:
            yield "No run has finished yet."

    def _results(self, finished: set[str]) -> Results:
        names: list[Any] = []
        runs = {}
        for columns, ids in self.overview["curves"]:
            if some := [self.store.open(id) for id in ids if id in finished]:
                runs[str(len(names))] = some
                names.append(columns)
        product = table.build({"name": "curves", "curves": names}, runs) if runs else None
        tables = {"curves": product.files["table.parquet"]} if product else {}
        lineage = {k: m for some in runs.values() for run in some for k, m in run.lineage.items()}
        return Results(tables, self.overview["config"], lineage)

    def _file(self, id: str, suffix: str) -> Path:
        return self.folder / f"{id}.{suffix}"


def _is_locked(path: Path) -> bool:
    with path.open() as handle:
        try:
            fcntl.flock(handle, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False
