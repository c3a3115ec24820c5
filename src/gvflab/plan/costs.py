"""Rough needs of a job, for schedulers, and for `gvflab why` until there are measurements."""

from collections.abc import Mapping
from itertools import chain
from math import ceil, prod
from typing import Any

from gvflab.environments.environment import REGISTERED, UNREGISTERED_LIMIT
from gvflab.store.manifest import Manifest
from gvflab.store.recipe import Recipe

SECONDS_PER_STEP = {"compiled": 8e-5, "torch": 2e-3}
TRAINING_STAGES = ("teacher", "pretrain_tuning", "encoder", "tuning", "run")
PLAYING_STAGES = (*TRAINING_STAGES, "diagnostics")
SECONDS_PER_VALUE = 2e-7
"""What learning adds to a step, for each value of an observation."""
WORKING_FRAMES = 2000
"""Beside replay: the layers of a batch, and a probe's episode."""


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


def longest_seconds(recipe: Recipe, trial: Manifest | None = None) -> float:
    """If every episode ran to its step limit. `trial` is its environment's, once it has run."""
    settings = recipe.settings
    if recipe.stage not in PLAYING_STAGES:
        per_episode = 0.1 if "environment" in settings else 4e-3
        candidates = len(settings.get("grid", {}).get("alpha", [0]))
        return 10 + episodes(settings) * candidates * per_episode * recipe.stage.startswith(
            "cartpole"
        )
    steps = _most_steps(settings, trial) * (recipe.stage != "diagnostics")
    probed = (
        [each.settings for each in recipe.inputs["encoder"]]
        if recipe.stage == "diagnostics"
        else [settings]
    )
    if recipe.stage == "pretrain_tuning":
        probed = [settings["encoder"]] * len(settings["step_sizes"]) * len(settings["blocks"])
        steps += sum(_most_steps(each, trial) for each in probed)
    steps += sum(2 * each["probe"]["size"] for each in probed if "probe" in each)
    per_step = SECONDS_PER_STEP["torch" if on_torch(recipe.code) else "compiled"]
    if trial:
        per_step += trial["provenance"]["seconds"] / trial["facts"]["steps"]
        per_step += SECONDS_PER_VALUE * prod(trial["facts"]["shape"])
    seconds = steps * per_step + sum(
        longest_seconds(r, trial) for r in recipe.inputs.get("budget", ())
    )
    # A teacher plays as much again while it is scored.
    return float(seconds * (2 * (1 + settings["restarts"]) if recipe.stage == "teacher" else 1))


def _most_steps(settings: Mapping[str, Any], trial: Manifest | None) -> int:
    limits = budget(settings)
    if (limit := limits.get("step_limit", 0)) == REGISTERED:
        limit = trial["facts"]["step_limit"] if trial else UNREGISTERED_LIMIT
    return int(limits.get("steps") or episodes(settings) * limit)


def resources(recipe: Recipe, trial: Manifest | None = None) -> dict[str, int]:
    """Upper bounds in Snakemake's units, with room for a slow node and for compiling."""
    memory = 2000 if on_torch(recipe.code) or recipe.stage == "trial" else 1000
    if trial and recipe.stage in PLAYING_STAGES:
        # Replay holds two frames for each transition, or a frozen encoder's few features.
        frames = 2 * recipe.settings.get("learning", {}).get("replay_capacity", 0)
        frozen = "encoder" in recipe.inputs and "centred" not in recipe.settings.get("network", {})
        frames *= not frozen
        frames += 2 * trial["facts"]["step_limit"] + WORKING_FRAMES
        memory += (
            trial["provenance"]["peak_memory_mb"]
            + frames * 4 * prod(trial["facts"]["shape"]) // 10**6
        )
    return {"mem_mb": memory, "runtime": 3 + ceil(2 * longest_seconds(recipe, trial) / 60)}
