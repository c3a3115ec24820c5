"""Where things are, relative to the study's folder."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

RESULTS = Path("results")
STORE = RESULTS / "store"
JOBS = RESULTS / "jobs"
"""For each artifact, the stamp by which Snakemake knows it, and its job's log."""
ORDERS = JOBS / "orders"
"""What each job is told."""
OVERVIEW = JOBS / "overview.json"
"""The jobs of the latest build, and whether it built its targets."""
RUNNING = JOBS / "running.lock"
"""A build keeps this locked until it ends."""
PUBLISHING = JOBS / "publishing.lock"
"""Locked while a file with a fixed name is written or checked."""
CONFIGS = RESULTS / "configs"
"""Every config that has been built, in full, each with the record of its latest build."""
LATEST = CONFIGS / "latest.txt"
"""Names the config of the latest build."""
BASES = CONFIGS / "bases.json"
"""Names the config files that the Snakefile of the latest build read."""
RECEIPTS = RESULTS / ".receipts"
"""For each file with a fixed name, the artifact that it is a copy of."""
SNAPSHOTS = Path("snapshots")

_PACKAGE = Path(__file__).parent
_IN_WHEEL = _PACKAGE / "template"
TEMPLATE = _IN_WHEEL if _IN_WHEEL.is_dir() else _PACKAGE.parents[1]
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


def stamps(ids: Iterable[str]) -> list[str]:
    """The empty files that stand for these artifacts in Snakemake's rules."""
    return [f"{JOBS}/{id}.done" for id in ids]


def id_of_stamp(path: str) -> str | None:
    """The artifact that a stamp stands for, or None if the path is not a stamp."""
    if path.startswith(f"{JOBS}/") and path.endswith(".done"):
        return path.removeprefix(f"{JOBS}/").removesuffix(".done")
    return None


def order_file(id: str) -> Path:
    """The file that tells an artifact's job what to make. The id's stage may be left out."""
    return ORDERS / f"{id.rpartition('/')[2]}.json"
