"""Progress lines for long jobs."""

import logging
import time
from collections.abc import Callable

SECONDS_BETWEEN_LINES = 5.0

log = logging.getLogger("gvflab")


class Progress:
    """Logs the episode, how it is going, the steps per second and the time left, now and then."""

    def __init__(self, recently: Callable[[], str]) -> None:
        self._recently = recently
        self._started = self._logged = time.monotonic()

    def report(self, episodes: int, steps: int, share_done: float) -> None:
        now = time.monotonic()
        if now - self._logged >= SECONDS_BETWEEN_LINES or share_done >= 1:
            self._logged = now
            elapsed = now - self._started
            left = elapsed * (1 - share_done) / share_done
            line = "episode %d, %s, %.0f steps/s, %.0f s left"
            log.info(line, episodes, self._recently(), steps / elapsed, left)
