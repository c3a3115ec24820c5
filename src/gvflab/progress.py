"""Progress lines for long jobs. Nothing here can change a result, so it is in no key."""

import logging
import time
from collections.abc import Callable

SECONDS_BETWEEN_LINES = 5.0

log = logging.getLogger("gvflab")


class Progress:
    """Logs the episode, how it is going, the steps per second and the time left, now and then."""

    def __init__(self, measure: str, recently: Callable[[], float]) -> None:
        self._measure = measure
        self._recently = recently
        self._started = self._logged = time.monotonic()

    def report(self, episodes: int, steps: int, share_done: float) -> None:
        now = time.monotonic()
        if now - self._logged >= SECONDS_BETWEEN_LINES or share_done >= 1:
            self._logged = now
            elapsed = now - self._started
            left = elapsed * (1 - share_done) / share_done
            line = "episode %d, recent %s %.4g, %.0f steps/s, %.0f s left"
            log.info(line, episodes, self._measure, self._recently(), steps / elapsed, left)


def report_candidate(step_size: float, score: float, stopped: bool) -> None:
    verb = "scores worse than" if stopped else "scores"
    log.info("step size %g %s %.4g", step_size, verb, score)
