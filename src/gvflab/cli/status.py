"""`gvflab status`: how far the latest build is, and what looks unhealthy so far."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime

from gvflab.analysis import health
from gvflab.catalogue import CURVES
from gvflab.errors import UserError
from gvflab.layout import OVERVIEW, RESULTS, RUNNING, job_file, order_file
from gvflab.results.estimates import Estimates, duration
from gvflab.results.record import Record
from gvflab.specs.stages import identity_of
from gvflab.store.lock import is_held
from gvflab.store.publishing import files_on_show, outdated

ERROR = re.compile(r"^\S+ \S+ ERROR (.*)$", re.MULTILINE)


class Status:
    def __init__(self) -> None:
        if not OVERVIEW.exists():
            raise UserError(f"{RESULTS.resolve()} has no build to show. Start one with snakemake.")
        self.overview = json.loads(OVERVIEW.read_bytes())
        self.running = is_held(RUNNING)
        self.record = Record.read()
        paths = {id: job_file(id, "log") for id in self.overview["jobs"]}
        self.logs = {id: path.read_text() for id, path in paths.items() if path.exists()}
        self.errors = {
            id: found[1] for id, log in self.logs.items() if (found := ERROR.search(log))
        }
        self.left = [id for id in paths if id in self.errors or not job_file(id, "done").exists()]

    def lines(self) -> Iterator[str]:
        started = datetime.fromtimestamp(self.overview["started"])
        yield f"The build of {started:%Y-%m-%d %H:%M} {self._state()}."
        if self.overview["jobs"]:
            yield f"  {'stage':<16}{'done':>7}{'left':>7}"
        left = _by_stage(self.left)
        for stage, count in _by_stage(self.overview["jobs"]).items():
            yield f"  {stage:<16}{count - left[stage]:>7}{left[stage]:>7}"
        if self.left:
            yield f"About {self._time_left()} left, at {self.overview['slots']} jobs at a time."
        for id in filter(self.logs.__contains__, self.left):
            last_line = self.logs[id].rpartition(" INFO ")[2].strip()
            if id in self.errors:
                yield f"Failed: {id}: {self.errors[id].rstrip('.')}. See {job_file(id, 'log')}"
            elif self.running:
                yield f"Running: {id}: {last_line}"
            else:
                yield f"Interrupted: {id}: {last_line}"
        for path in outdated(files_on_show()):
            yield f"Outdated: {path} is not the latest build's."
        yield from self._health()

    def _state(self) -> str:
        if self.running:
            return "is running"
        # An earlier version of gvflab recorded only the jobs.
        if self.overview.get("finished", not self.left):
            return "has finished"
        return "has stopped without building all of its targets"

    def _time_left(self) -> str:
        estimates = Estimates(self.record.store.readable())
        seconds = []
        for id in self.left:
            job = json.loads(order_file(id).read_bytes())
            whole, _ = estimates.seconds(job["order"], job["longest_seconds"])
            seconds.append(whole / 2 if self.running and id in self.logs else whole)
        return duration(max(sum(seconds) / self.overview["slots"], *seconds))

    def _health(self) -> Iterator[str]:
        record = self.record
        finished = {*self.overview["sound"], *self.overview["jobs"]} - set(self.left)
        runs = {
            name: [id for id in stages["run"] if id in finished]
            for name, stages in record.curves.items()
        }
        record.curves = {name: {"run": ids} for name, ids in runs.items() if ids}
        results = record.results(CURVES)
        manifests = list(record.store.readable(sorted(finished)))
        checks = list(health.checks(results))
        yield from (f"Unhealthy on {c.environment}: {c.finding}." for c in checks if not c.passed)
        for name in record.config["tasks"]:
            own = (m for m in manifests if (id := identity_of(m)) and id.environment == name)
            yield from (f"A note on {name}: {fault}" for fault in health.faults(own))
        if results.curves:
            summary = health.summary(results, checks)
            if self.left:
                summary += " That is from the runs so far."
            yield summary


def _by_stage(ids: Iterable[str]) -> Counter[str]:
    return Counter(id.partition("/")[0] for id in ids)
