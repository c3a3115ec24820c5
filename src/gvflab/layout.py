"""Where things are, relative to the study's folder."""

from pathlib import Path

RESULTS = Path("results")
STORE = RESULTS / "store"
BUILDS = RESULTS / "builds"
"""A folder for each run of Snakemake, with every job's order and log."""
OVERVIEW, RUNNING = "overview.json", "running.lock"
"""In a build's folder: what it set out to do, and a file that it keeps locked until it ends."""
CONFIGS = RESULTS / "configs"
"""Every config that has been run, in full."""
LATEST = CONFIGS / "latest.txt"
"""Names the config of the latest build."""
RECEIPTS = RESULTS / ".receipts"
"""For each file with a fixed name, the artifact that it is a copy of."""
SNAPSHOTS = Path("snapshots")

_PACKAGE = Path(__file__).parent
TEMPLATE = _PACKAGE / "template" if (_PACKAGE / "template").is_dir() else _PACKAGE.parents[1]
"""Holds `Snakefile`, `config.yaml` and the workflow: in the wheel, or else in the checkout."""
RULES = TEMPLATE / "workflow" / "rules"

PAPER_FIGURES = {"observation": 2, "difference": 3}
"""The number that the paper gives each cumulant's figure."""


def figure_of(cumulant: str) -> str:
    return f"fig{PAPER_FIGURES[cumulant]}" if cumulant in PAPER_FIGURES else f"cumulant_{cumulant}"
