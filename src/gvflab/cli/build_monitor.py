"""The time left and the health of a running build. Each takes about a hundredth of one core."""

import re
import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Set
from contextlib import suppress

import msgspec

from gvflab.errors import UserError
from gvflab.layout import STORE
from gvflab.results.estimates import Estimates
from gvflab.results.jobs import Health, Overview, TimeLeft, stage_of
from gvflab.store.artifacts import Store

PAUSE_PER_SECOND_OF_WORK = 100
LONGEST_PAUSE = 30
"""Between two estimates of the time left. The first is the dearest, since it reads each order."""
SECONDS_BEFORE_FIRST_CHECK = 60
JUDGED_STAGES = ("teacher", "encoder", "run")
CHECK = [sys.executable, "-P", "-m", "gvflab.results.health_so_far"]


class Countdown:
    """Each job that finishes improves the estimates of those like it."""

    def __init__(self) -> None:
        overview = Overview.read()
        stages = {"trial", *map(stage_of, overview.jobs)}
        self._estimates = Estimates()
        self._include(id for id in Store(STORE).ids() if stage_of(id) in stages)
        self._time_left = TimeLeft(self._estimates, overview.slots)
        self._included: Set[str] = set()
        self._seconds = 0.0
        self._due = 0.0

    def seconds_left(self, finished: Set[str], running: Set[str]) -> float:
        if time.monotonic() >= self._due:
            self._include(finished - self._included)
            self._included = finished
            began = time.thread_time()
            left = [id for id in Overview.read().jobs if id not in finished]
            self._seconds = self._time_left.seconds(left, running)
            work = time.thread_time() - began
            self._due = time.monotonic() + min(PAUSE_PER_SECOND_OF_WORK * work, LONGEST_PAUSE)
        return self._seconds

    def _include(self, ids: Iterable[str]) -> None:
        for id in ids:
            with suppress(UserError):  # It is unfinished, damaged, or of a newer format.
                self._estimates.include(Store(STORE).open(id).manifest)


class HealthChecks:
    """They run in a process of their own, so that Snakemake's loads and keeps no curve."""

    def __init__(self) -> None:
        self._planned = _judged(Overview.read().jobs)
        self._checked: set[str] = set()
        self._health = Health([], None)
        self._told: set[str] = set()
        self._due = time.monotonic() + SECONDS_BEFORE_FIRST_CHECK
        self._checking = threading.Lock()

    def news(self, finished: Set[str]) -> list[str]:
        """Each finding once, when it first appears. Later runs only change its figures."""
        if self._planned <= finished:
            self._check(finished)  # For the last word, while the tables and figures are made.
            return []
        if time.monotonic() < self._due:
            return []
        self._check(finished)
        findings = {re.sub(r"(?<= )-?\d[\d.e+]*", "", each): each for each in self._health.findings}
        news = [f"So far: {text}" for kind, text in findings.items() if kind not in self._told]
        self._told.update(findings)
        return news

    def last_word(self, finished: Set[str]) -> list[str]:
        """All findings and the summary, unless the build has trained nothing."""
        self._check(finished)
        if self._health.summary:
            return [*self._health.findings, self._health.summary]
        return self._health.findings

    def _check(self, finished: Set[str]) -> None:
        with self._checking:
            judged = _judged(finished)
            if judged <= self._checked:
                return
            self._checked = judged
            began = time.monotonic()
            done = subprocess.run(CHECK, capture_output=True, text=True, stdin=subprocess.DEVNULL)
            ended = time.monotonic()
            self._due = ended + PAUSE_PER_SECOND_OF_WORK * (ended - began)
            if done.returncode == 0:
                self._health = msgspec.json.decode(done.stdout, type=Health)
            else:
                self._health = Health([], "Health could not be checked; `gvflab status` says why.")


def _judged(ids: Iterable[str]) -> set[str]:
    return {id for id in ids if stage_of(id) in JUDGED_STAGES}
