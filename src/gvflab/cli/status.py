"""`gvflab status`: how far the latest build is, and what looks unhealthy so far."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime

from gvflab.errors import UserError
from gvflab.layout import OVERVIEW, RESULTS, RUNNING, STORE, job_file
from gvflab.results.estimates import Estimates, duration
from gvflab.results.health_so_far import health_of
from gvflab.results.jobs import (
    Overview,
    TimeLeft,
    cause_of_failure,
    is_done,
    latest_progress,
    stage_of,
)
from gvflab.store.artifacts import Store
from gvflab.store.lock import is_held
from gvflab.store.publishing import files_on_show, outdated


class Status:
    def __init__(self) -> None:
        if not OVERVIEW.exists():
            raise UserError(f"{RESULTS.resolve()} has no build to show. Start one with snakemake.")
        self.overview = Overview.read()
        self.running = is_held(RUNNING)
        self.left = [id for id in self.overview.jobs if not is_done(id)]

    def lines(self) -> Iterator[str]:
        started = datetime.fromtimestamp(self.overview.started)
        yield f"The build of {started:%Y-%m-%d %H:%M} {self._state()}."
        if self.overview.jobs:
            yield f"  {'stage':<16}{'done':>7}{'left':>7}"
        left = Counter(map(stage_of, self.left))
        for stage, count in Counter(map(stage_of, self.overview.jobs)).items():
            yield f"  {stage:<16}{count - left[stage]:>7}{left[stage]:>7}"
        if self.left and not self.overview.is_of_old_release:
            yield f"About {self._time_left()} left, at {self.overview.slots} jobs at a time."
        yield from self._started_jobs()
        for path in outdated(files_on_show()):
            yield f"Outdated: {path} is not the latest build's."
        yield from self._health()

    def _state(self) -> str:
        if self.running:
            return "is running"
        finished = not self.left if self.overview.is_of_old_release else self.overview.finished
        return "has finished" if finished else "has stopped without building all of its targets"

    def _time_left(self) -> str:
        time_left = TimeLeft(Estimates(Store(STORE).readable()), self.overview.slots)
        running = set(self.left) if self.running else set()
        return duration(time_left.seconds(self.left, running))

    def _started_jobs(self) -> Iterator[str]:
        for id in self.left:
            if cause := cause_of_failure(id):
                yield f"Failed: {id}: {cause.rstrip('.')}. See {job_file(id, 'log')}"
            elif self.overview.is_of_old_release:
                if job_file(id, "log").exists():
                    yield f"Unfinished: {id}. See {job_file(id, 'log')}"
            elif progress := latest_progress(id):
                state = "Running" if self.running else "Interrupted"
                yield f"{state}: {id}: {progress}"

    def _health(self) -> Iterator[str]:
        health = health_of({*self.overview.sound, *self.overview.jobs} - set(self.left))
        yield from health.findings
        if health.summary and self.left:
            yield f"{health.summary} That is from the runs so far."
        elif health.summary:
            yield health.summary
