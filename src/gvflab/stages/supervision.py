"""Runs a job in a child process, so that someone is left to log how it ended.

A job that the system kills for its memory, that crashes, or whose code calls `os._exit` cannot.
"""

import mmap
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from gvflab.store import job_log


@contextmanager
def supervised(id: str) -> Iterator[None]:
    """Run the block, and what follows it, in a child process. The parent only waits, and exits.

    The block must log how it ends. If it never gets to its end, the parent logs an error and
    exits with 1, whatever the child's exit code.
    """
    block_ended = mmap.mmap(-1, 1)  # One byte that both processes see.
    child = os.fork()
    if child == 0:
        try:
            yield
        finally:
            block_ended[0] = True
        return
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, lambda number, _: os.kill(child, number))
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if not block_ended[0]:
        job_log.failed(_ending(code))
        print(f"Cannot make {id}: {_ending(code)}", file=sys.stderr, flush=True)
        os._exit(1)
    os._exit(0 if code == 0 else 1)


def _ending(code: int) -> str:
    if code == -signal.SIGKILL:
        return "Its process was killed by SIGKILL, as happens when memory runs out."
    if code < 0:
        return f"Its process was ended by signal {-code} ({signal.strsignal(-code)})."
    return f"Its process exited with code {code} before the job was done."
