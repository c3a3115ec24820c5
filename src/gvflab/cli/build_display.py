"""What a build shows in place of Snakemake's ten lines for each job.

It stands between Snakemake's logger and the screen. Whatever it does not know to be routine, such
as all that concerns a user's own rules, it passes on. Snakemake's log file still gets everything.
"""

import logging
import threading
import time
from collections import Counter
from types import TracebackType
from typing import Any

from snakemake.logging import logger
from snakemake_interface_logger_plugins.common import LogEvent

from gvflab.cli.build_monitor import Countdown, HealthChecks
from gvflab.cli.progress_line import line_on
from gvflab.layout import id_of_stamp, job_file
from gvflab.plan.snakemake_internals import Screen, is_routine
from gvflab.results.estimates import duration
from gvflab.results.jobs import cause_of_failure, latest_progress, stage_of

ROUTINE_EVENTS = {
    LogEvent.WORKFLOW_STARTED,
    LogEvent.RESOURCES_INFO,
    LogEvent.JOB_STARTED,
    LogEvent.GROUP_INFO,
}
SECONDS_BETWEEN_UPDATES = 1.0


class BuildDisplay(logging.Handler):
    def __init__(self, screen: Screen) -> None:
        super().__init__()
        self._screen = screen
        self._line = line_on(screen.handler.stream)
        self._started = time.monotonic()
        self._total = 0
        self._done = 0
        self._running: dict[int, str | None] = {}
        """By Snakemake's number for each of gvflab's jobs, the id of the artifact that it makes."""
        self._users_running: set[int] = set()
        self._failed: set[str] = set()
        self._finished: set[str] = set()
        self._health: HealthChecks | None = None
        """None until the build has jobs to run."""
        self._seconds_left: float | None = None
        self._guard = threading.RLock()
        self._ended = threading.Event()

    def __enter__(self) -> None:
        # It stays attached, since Snakemake has a last word on a failed build after it has ended.
        logger.removeHandler(self._screen.handler)
        logger.addHandler(self)

    def __exit__(
        self, kind: object, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if self._health is None:
            return
        with self._guard:
            self._ended.set()
        elapsed = duration(time.monotonic() - self._started)
        if error:
            self._say(f"Stopped after {elapsed}, with {self._count()}.")
            if self._failed:
                self._say("`gvflab status` lists the failed jobs with their causes.")
        else:
            self._say(f"Finished in {elapsed}, with {self._count()}.")
            self._say(*self._health.last_word(self._finished))

    def emit(self, record: logging.LogRecord) -> None:
        with self._guard:
            if self._take_note(record):
                self._line.erase()
                self._screen.handler.handle(record)
            self._draw()

    def _take_note(self, record: Any) -> bool:
        """Follow the build, and say whether the user should see the record as it is."""
        match getattr(record, "event", None):
            case LogEvent.RUN_INFO:
                self._total = record.stats["total"]
                self._health = HealthChecks()
                threading.Thread(target=self._monitor, args=[self._health], daemon=True).start()
            case LogEvent.PROGRESS:
                self._done = record.done
                self._total = record.total
            case LogEvent.JOB_INFO:
                return self._job_started(record)
            case LogEvent.JOB_FINISHED:
                return self._job_finished(record.job_id)
            case LogEvent.JOB_ERROR:
                return self._job_failed(record.jobid)
            case LogEvent.GROUP_ERROR:
                return not self._explains(record.job_error_info)
            case event:
                return event not in ROUTINE_EVENTS and not is_routine(str(record.msg))
        return False

    def _job_started(self, record: Any) -> bool:
        id = id_of_stamp(record.output[0]) if record.output else None
        if id or record.rule_name == "publish" or self._screen.only_collects(record.rule_name):
            self._running[record.jobid] = id
            self._failed.discard(id)  # With --retries it gets another chance.
            return False
        self._users_running.add(record.jobid)
        return True

    def _job_finished(self, number: int) -> bool:
        if number not in self._running:
            self._users_running.discard(number)
            return True
        if id := self._running.pop(number):
            self._finished.add(id)
        return False

    def _job_failed(self, number: int) -> bool:
        """Snakemake reports every job of a failed group, also those that made their artifact."""
        self._users_running.discard(number)
        id = self._running.pop(number, None)
        if id is None:
            return True
        if latest_progress(id) == f"{id} is sound":
            return False
        self._failed.add(id)
        cause = cause_of_failure(id)
        if cause is None:
            return True
        if not self._screen.is_local:
            self._say(f"Cannot make {id}: {cause}")
        self._say(f"  See {job_file(id, 'log')}")
        return False

    def _explains(self, failed_group: list[dict[str, Any]]) -> bool:
        """Whether a job of the group has logged a cause. If not, the cluster may know one."""
        ids = (self._running.get(job["jobid"]) for job in failed_group)
        return any(cause_of_failure(id) for id in ids if id)

    def _monitor(self, health: HealthChecks) -> None:
        """Runs in a thread of its own, so that Snakemake's scheduler never waits for it."""
        countdown = Countdown()
        while not self._ended.is_set():
            with self._guard:
                finished = set(self._finished)
                running = {id for id in self._running.values() if id}
            self._seconds_left = countdown.seconds_left(finished, running)
            news = health.news(finished)
            with self._guard:
                if not self._ended.is_set():
                    self._say(*news)
                    self._draw()
            self._ended.wait(SECONDS_BETWEEN_UPDATES)

    def _draw(self) -> None:
        """A user's rules and hooks have the screen to themselves."""
        users_may_write = self._users_running and self._screen.is_local
        is_idle = self._ended.is_set() or not self._running
        if users_may_write or is_idle or self._seconds_left is None:
            self._line.erase()
            return
        text = f"{self._count()}, about {duration(max(self._seconds_left, 1))} left"
        stages = Counter(stage_of(id) for id in self._running.values() if id)
        if stages:
            text += "; now " + ", ".join(f"{count} {stage}" for stage, count in stages.items())
        self._line.show(text)

    def _count(self) -> str:
        failed = f" and {len(self._failed)} failed" if self._failed else ""
        return f"{self._done} of {self._total} jobs done{failed}"

    def _say(self, *lines: str) -> None:
        for line in lines:
            self._line.erase()
            print(line, file=self._screen.handler.stream, flush=True)
