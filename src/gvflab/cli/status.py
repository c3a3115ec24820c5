"""`gvflab status`: how far the latest build is, and what looks unhealthy so far."""

import json
from collections import Counter
from collections.abc import Iterator
from datetime import datetime

from gvflab.analysis import health
from gvflab.errors import UserError
from gvflab.layout import OVERVIEW, RESULTS, RUNNING, job_file, order_file
from gvflab.results.estimates import Estimates, duration
from gvflab.results.record import Record
from gvflab.store.lock import is_held


class Status:
    def __init__(self) -> None:
        if not OVERVIEW.exists():
            raise UserError(f"{RESULTS.resolve()} has no build to show. Start one with snakemake.")
        self.overview, self.running = json.loads(OVERVIEW.read_bytes()), is_held(RUNNING)
        self.record = Record.read()
        self.left = [id for id in self.overview["jobs"] if not job_file(id, "done").exists()]
        self.logs = {
            id: log.read_text() for id in self.left if (log := job_file(id, "log")).exists()
        }

    def lines(self) -> Iterator[str]:
        started = datetime.fromtimestamp(self.overview["started"])
        state = "is running" if self.running else "has stopped" if self.left else "has finished"
        yield f"The build of {started:%Y-%m-%d %H:%M} {state}."
        jobs, left = (
            Counter(id.partition("/")[0] for id in x) for x in (self.overview["jobs"], self.left)
        )
        yield from [f"  {'stage':<16}{'done':>7}{'left':>7}"] * bool(jobs)
        yield from (
            f"  {stage:<16}{n - left[stage]:>7}{left[stage]:>7}" for stage, n in jobs.items()
        )
        if self.left:
            yield f"About {self._time_left()} left, at {self.overview['slots']} jobs at a time."
        for id, log in self.logs.items():
            if " ERROR " in log:
                yield f"Failed: {id}. See {job_file(id, 'log')}"
            elif self.running:
                yield f"Running: {id}: {log.rpartition(' INFO ')[2].strip()}"
        yield from self._health()

    def _time_left(self) -> str:
        estimates, seconds = Estimates(self.record.store.readable()), []
        for id in self.left:
            job = json.loads(order_file(id).read_bytes())
            whole, _ = estimates.seconds(job["order"], job["longest_seconds"])
            seconds.append(whole / 2 if self.running and id in self.logs else whole)
        return duration(max(sum(seconds) / self.overview["slots"], *seconds))

    def _health(self) -> Iterator[str]:
        finished, record = (
            {*self.overview["sound"], *self.overview["jobs"]} - set(self.left),
            self.record,
        )
        runs = {
            name: [id for id in stages["run"] if id in finished]
            for name, stages in record.curves.items()
        }
        record.curves = {name: {"run": ids} for name, ids in runs.items() if ids}
        results, manifests = (
            record.results(["curves"]),
            list(record.store.readable(sorted(finished))),
        )
        checks = list(health.checks(results))
        yield from (f"Unhealthy on {c.environment}: {c.finding}." for c in checks if not c.passed)
        for name in record.config["tasks"]:
            own = (
                m for m in manifests if m["settings"].get("identity", {}).get("environment") == name
            )
            yield from (f"A note on {name}: {fault}" for fault in health.faults(own))
        if results.curves:
            yield health.summary(results, checks) + " That is from the runs so far." * bool(
                self.left
            )
