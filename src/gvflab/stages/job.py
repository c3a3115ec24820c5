"""Make one artifact: ``python -m gvflab.stages.job ORDER.json LOG``."""

import gc
import json
import logging
import os
import resource
import sys
import time
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path
from typing import Any

from gvflab.errors import UserError
from gvflab.store import provenance
from gvflab.store.artifacts import Artifact, Store
from gvflab.store.freshness import fault
from gvflab.store.pinning import pin

THREAD_POOLS = ("OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON")
ALARMS = {
    "diverged": "diverged; its pre-training step size may be too large",
    "constant": "has constant features; its pre-training step size may be too large",
}

log = logging.getLogger("gvflab")


def make(store: Store, order: dict[str, Any], software: dict[str, Any]) -> Artifact:
    gc.disable()  # Importing makes many objects and no garbage.
    pin(order["code"], order["user_files"])
    stage = import_module(f"gvflab.stages.{order['stage']}")
    for module in order["code"]:  # Importing and compiling do not count as training.
        import_module(module)
    gc.freeze()
    gc.enable()
    inputs, linked = store.inputs(order), store.linked(order)
    started = time.process_time()
    product = stage.build(order["settings"], inputs)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    cost = {
        "seconds": round(time.process_time() - started, 3),
        "start_up_seconds": round(started, 3),
        "peak_memory_mb": peak // (2**20 if sys.platform == "darwin" else 2**10),
        "finished": datetime.now(UTC).isoformat(timespec="milliseconds"),
    }
    made = provenance.of_job(software) | cost
    return store.save(linked, product.files, product.facts, made)


def main(job_file: str, log_file: str) -> None:
    os.environ.update({f"{pool}_NUM_THREADS": "1" for pool in THREAD_POOLS})
    os.environ.update(POLARS_MAX_THREADS="1", PYGAME_HIDE_SUPPORT_PROMPT="1")
    logging.basicConfig(filename=log_file, format="%(asctime)s %(levelname)s %(message)s")
    log.setLevel(logging.INFO)
    job = json.loads(Path(job_file).read_bytes())
    store, id = Store(Path(job["store"])), job["order"]["id"]
    try:
        if reason := fault(store, id):
            log.info("started, because it %s", reason)
            facts = make(store, job["order"], job["software"]).facts
            for fact in filter(facts.get, ALARMS):
                print(f"Warning: {id} {ALARMS[fact]}.", file=sys.stderr)
        log.info("%s is sound", id)
    except (UserError, OSError) as error:
        log.error("%s", error)
        sys.exit(f"Cannot make {id}: {error}")
    except Exception:
        log.exception("%s failed", id)
        raise


if __name__ == "__main__":
    main(*sys.argv[1:])
    sys.stdout.flush()
    os._exit(0)  # All is saved, and tearing the libraries down would take another 0.1 s.
