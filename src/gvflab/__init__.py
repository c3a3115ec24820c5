"""Auxiliary tasks and predecessor features, as a Snakemake pipeline."""

from importlib import import_module
from typing import Any


def __getattr__(name: str) -> Any:
    """Found on first use, so that a job imports only what it runs."""
    if name not in ("load_agent", "load_curves", "load_encoder", "load_scores"):
        raise AttributeError(f"module 'gvflab' has no attribute {name!r}")
    return getattr(import_module("gvflab.notebook"), name)
