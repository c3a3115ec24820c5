"""Rough needs of a job, for schedulers, and for `gvflab why` until there are measurements."""

from collections.abc import Mapping
from itertools import chain
from math import ceil
from typing import Any

from gvflab.store.recipe import Recipe

SECONDS_PER_STEP = {"compiled": 8e-5, "torch": 2e-3}
TRAINING_STAGES = ("teacher", "pretrain_tuning", "encoder", "tuning", "run")


def on_torch(code: Mapping[str, str]) -> bool:
    return "gvflab.learners.torch_backend" in code


def budget(settings: Mapping[str, Any]) -> Mapping[str, Any]:
    """The part of a job's settings that says how long it plays."""
    return settings.get("pretraining") or settings.get("task") or settings


def episodes(settings: Mapping[str, Any]) -> int:
    """How many episodes a job plays; 1 for a job that is not counted in episodes."""
    length = budget(settings).get("episodes", 1)
    seeds = list(chain(*settings.get("blocks", ()))) or settings.get("seeds", 1)
    runs = (len(seeds) if isinstance(seeds, list) else seeds) * len(settings.get("step_sizes", [0]))
    return int(length * runs)


def longest_seconds(recipe: Recipe) -> float:
    """If every episode ran to its step limit."""
    settings = recipe.settings
    if recipe.stage not in TRAINING_STAGES:
        return 10 + episodes(settings) * 4e-3 * recipe.stage.startswith("cartpole")
    if recipe.stage == "encoder" and "policy" not in settings:
        return 1
    steps = _most_steps(settings)
    if recipe.stage == "pretrain_tuning":
        steps += (
            len(settings["step_sizes"]) * len(settings["blocks"]) * _most_steps(settings["encoder"])
        )
    seconds = steps * SECONDS_PER_STEP["torch" if on_torch(recipe.code) else "compiled"]
    seconds += sum(map(longest_seconds, recipe.inputs.get("budget", ())))
    return float(seconds * (1 + settings.get("restarts", 0)))


def _most_steps(settings: Mapping[str, Any]) -> int:
    limits = budget(settings)
    return int(limits.get("steps") or episodes(settings) * limits["step_limit"])


def resources(recipe: Recipe) -> dict[str, int]:
    """Upper bounds in Snakemake's units, with room for a slow node and for compiling."""
    images = "gvflab.environments.registered" in recipe.code and recipe.stage != "grid"
    memory = 4000 if images else 2000 if on_torch(recipe.code) else 1000
    return {"mem_mb": memory, "runtime": 3 + ceil(2 * longest_seconds(recipe) / 60)}
