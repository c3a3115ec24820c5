"""One line of progress, redrawn on a terminal and repeated now and then in a pipe."""

import os
import time
from typing import TextIO

ERASE_LINE = "\x1b[K"
SHORTEST_PAUSE = 10.0
LONGEST_PAUSE = 900.0
"""Between these, a pipe gets its next line when the build has grown half as old again."""


class PipedLine:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._started = time.monotonic()
        self._due = self._started

    def show(self, text: str) -> None:
        now = time.monotonic()
        if now >= self._due:
            self._due = now + min(max((now - self._started) / 2, SHORTEST_PAUSE), LONGEST_PAUSE)
            print(text, file=self._stream, flush=True)

    def erase(self) -> None:
        """What has gone into a pipe stays there."""


class TerminalLine:
    """The cursor rests at its start, so what a job writes replaces it and is never erased."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._is_shown = False

    def show(self, text: str) -> None:
        columns = os.get_terminal_size(self._stream.fileno()).columns or 80
        print(ERASE_LINE + text[: columns - 1], end="\r", file=self._stream, flush=True)
        self._is_shown = True

    def erase(self) -> None:
        if self._is_shown:
            print(ERASE_LINE, end="", file=self._stream, flush=True)
            self._is_shown = False


def line_on(stream: TextIO) -> TerminalLine | PipedLine:
    if stream.isatty() and os.environ.get("TERM") != "dumb":
        return TerminalLine(stream)
    return PipedLine(stream)
