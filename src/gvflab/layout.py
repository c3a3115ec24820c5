"""Where things are, relative to the study's folder."""

from functools import cache
from pathlib import Path

RESULTS = Path("results")
STORE = RESULTS / "store"
JOBS = RESULTS / "jobs"
"""For each artifact, the stamp by which Snakemake knows it, and its job's log."""
ORDERS = JOBS / "orders"
"""What each job is told."""
OVERVIEW, RUNNING = JOBS / "overview.json", JOBS / "running.lock"
"""The jobs of the latest build, and a file that it keeps locked until it ends."""
CONFIGS = RESULTS / "configs"
"""Every config that has been built, in full, each with the record of its latest build."""
LATEST = CONFIGS / "latest.txt"
"""Names the config of the latest build."""
RECEIPTS = RESULTS / ".receipts"
"""For each file with a fixed name, the artifact that it is a copy of."""
SNAPSHOTS = Path("snapshots")

_PACKAGE = Path(__file__).parent
TEMPLATE = _PACKAGE / "template" if (_PACKAGE / "template").is_dir() else _PACKAGE.parents[1]
"""Holds the `Snakefile` and the workflow: in the wheel, or else in the checkout."""
RULES = TEMPLATE / "workflow" / "rules"
PACKAGED_CONFIG = TEMPLATE / "workflow" / "config.yaml"


@cache
def stage_module(stage: str) -> str:
    """The name of the module that makes a stage's artifacts, in whichever study it stands."""
    (path,) = _PACKAGE.glob(f"stages/*/{stage}.py")
    return f"gvflab.stages.{path.parent.name}.{stage}"


def job_file(id: str, suffix: str) -> Path:
    return JOBS / f"{id}.{suffix}"


def order_file(id: str) -> Path:
    """The stage may be left out of the id."""
    return ORDERS / f"{id.rpartition('/')[2]}.json"
