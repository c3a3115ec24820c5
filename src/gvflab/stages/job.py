"""Make one artifact: ``python -m gvflab.stages.job ORDER.json LOG``."""

import gc
import json
import os
import resource
import sys
import time
import traceback
from datetime import UTC, datetime
from importlib import import_module
from importlib.abc import MetaPathFinder
from pathlib import Path
from typing import Any, NoReturn, TextIO

from msgspec import to_builtins

from gvflab.errors import UserError
from gvflab.layout import stage_module
from gvflab.specs.stages import identity_of, spec_of
from gvflab.stages.supervision import supervised
from gvflab.store import job_log, lock, provenance
from gvflab.store.artifacts import Artifact, Store
from gvflab.store.freshness import fault
from gvflab.store.job_log import log
from gvflab.store.pinning import pin
from gvflab.store.read_tracker import ReadTracker

THREAD_POOLS = ("OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON")
ALARMS = {
    "diverged": "diverged; its pre-training step size may be too large",
    "constant": "has constant features; its pre-training step size may be too large",
}


def make(
    store: Store, order: dict[str, Any], software: dict[str, Any], earlier_seconds: float = 0.0
) -> Artifact:
    """`earlier_seconds` is the start-up time that was spent before this process was forked."""
    gc.disable()  # Importing makes many objects and no garbage.
    pin(order["code"], order["user_files"])
    stage = import_module(stage_module(order["stage"]))
    for module in order["code"].keys() - order["user_files"]:
        import_module(module)  # Importing and compiling do not count as training.
    from gvflab.stages.contract import cleanups  # Only now, so that these are the pinned bytes.
    from gvflab.streams import seeded_globals, stream

    _spare_pandas()
    gc.freeze()
    gc.enable()
    inputs = store.inputs(order)
    linked = store.linked(order)
    tracker = _admit_own_code(order, store) if order["runs_own_code"] else None
    rng = stream("globals", order["stage"], to_builtins(identity_of(order)))
    started = time.process_time()
    with seeded_globals(rng), cleanups:
        product = stage.build(spec_of(order), inputs)
    own_code = None
    if tracker:
        linked = {**linked, "reads": tracker.finish()}
        own_code = tracker.own_code()
    cost = {
        "seconds": round(time.process_time() - started, 3),
        "start_up_seconds": round(earlier_seconds + started, 3),
        "peak_memory_mb": _peak_memory_mb(),
        "finished": datetime.now(UTC).isoformat(timespec="milliseconds"),
    }
    made = provenance.of_job(software) | cost | dict(product.timings)
    return store.save(linked, product.files, product.facts, made, own_code)


def _spare_pandas() -> None:
    """PyArrow looks for pandas once, at its first array. That import would cost a job 0.35 s."""
    if pyarrow := sys.modules.get("pyarrow"):
        sys.meta_path.insert(0, finder := _NoPandas())
        pyarrow.array([0])
        sys.meta_path.remove(finder)


class _NoPandas(MetaPathFinder):
    def find_spec(self, fullname: str, *_: Any, **__: Any) -> None:
        if fullname == "pandas":
            raise ImportError(fullname)


def _peak_memory_mb() -> int:
    if sys.platform != "linux":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 2**20
    # Here that figure would start from Snakemake's own peak, which a child inherits.
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) // 2**10


def _admit_own_code(order: dict[str, Any], store: Store) -> ReadTracker:
    paths = [Path(path) for path in order["user_files"].values()]
    # Last, so that a user's file cannot stand in for a library of the same name.
    sys.path += dict.fromkeys(
        str(folder.absolute()) for folder in (Path(), *(p.parent for p in paths))
    )
    sys.dont_write_bytecode = True  # It goes by timestamps, and could outlive a quick edit.
    if any(b"torch" in path.read_bytes() for path in paths):
        import_module("torch")  # Its generator must be seeded before the user's module draws.
    return ReadTracker(order, store.root)


def _make_if_needed(job: dict[str, Any], earlier_seconds: float, terminal: TextIO) -> None:
    store = Store(Path(job["store"]))
    id = job["order"]["id"]

    def fail(cause: str, error: BaseException | None) -> NoReturn:
        job_log.failed(cause, error)
        print(f"Cannot make {id}: {cause}", file=terminal)
        sys.exit(1)

    try:
        if reason := fault(store, id):
            log.info("started, because it %s", reason)
            facts = make(store, job["order"], job["software"], earlier_seconds).facts
            for fact in filter(facts.get, ALARMS):
                print(f"Warning: {id} {ALARMS[fact]}.", file=terminal)
            for note in facts.get("notes", ()):
                log.warning("%s", note)
                print(f"Note on {note}", file=terminal)
        log.info("%s is sound", id)
    except (UserError, OSError) as error:
        fail(str(error), error.__cause__ if isinstance(error, UserError) else error)
    except SystemExit as request:
        fail(f"Its code called sys.exit({request.code!r}) before the job was done.", request)
    except Exception as error:
        fail(f"{type(error).__name__}: {error}{_place_of(error, job['order'])}", error)


def _place_of(error: Exception, order: dict[str, Any]) -> str:
    """The last line of the user's code that the error passed through, if there is one."""
    paths = {str(Path(path).absolute()): path for path in order["user_files"].values()}
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if frame.filename in paths:
            return f" ({paths[frame.filename]}, line {frame.lineno})"
    return ""


def main(job_file: str, log_file: str) -> None:
    os.environ.update({f"{pool}_NUM_THREADS": "1" for pool in THREAD_POOLS})
    os.environ.update(POLARS_MAX_THREADS="1", PYGAME_HIDE_SUPPORT_PROMPT="1")
    job_log.start(Path(log_file))
    job = json.loads(Path(job_file).read_bytes())
    earlier_seconds = time.process_time()
    # A job outlives a Snakemake that is killed. The next build's job waits, and keeps its result.
    lock_file = Path(log_file).with_suffix(".lock")
    if lock.is_held(lock_file):
        log.info("waiting for an earlier build's job, which is still making this artifact")
    with lock.hold(lock_file), supervised(job["order"]["id"]):
        terminal = job_log.capture_output(Path(log_file))
        _make_if_needed(job, earlier_seconds, terminal)
    if not job["order"]["runs_own_code"]:
        sys.stdout.flush()
        os._exit(0)  # All is saved, and tearing the libraries down would take another 0.1 s.


if __name__ == "__main__":
    main(*sys.argv[1:])
