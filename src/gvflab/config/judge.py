"""`judge`, a setting of earlier releases. Planning refuses it, and readers look past it."""

from collections.abc import Mapping
from typing import Any

from gvflab.config.values import merged, normalise_name, with_normalised_keys

REMOVED = (
    "gvflab no longer has `judge`: pre-training now picks its step size by the fit of the GVFs."
)
UPGRADE = (
    "Delete every `judge` entry there. If an earlier `gvflab init` made the file, it holds that "
    "release's defaults. Then also delete `feature_norm`, `seeds_per_encoder` and "
    "`pretrain_step_size_scale`, unless you chose them; or better, keep only what you changed. "
    "Nothing that was built is lost."
)
UPGRADE_SAVED = (
    "An earlier release saved this config, and it cannot be edited in place. To build its study "
    "by today's protocol, copy it out of its folder, and delete every `judge` entry in the copy."
)
NOW_SET_BY_TASK = ("feature_norm", "pretrain_step_size_scale")
"""Built-in tasks took these from `task_defaults` then, and have defaults of their own now."""


def without_judge(config: Mapping[str, Any]) -> dict[str, Any]:
    cleaned = {}
    for key, section in config.items():
        name = normalise_name(key)
        if name == "sweep":
            cleaned[key] = _without_judge(section)
        elif name in ("tasks", "task_defaults", "conditions") and isinstance(section, Mapping):
            cleaned[key] = {owner: _without_judge(own) for owner, own in section.items()}
        else:
            cleaned[key] = section
    return cleaned


def has_judge(config: Mapping[str, Any]) -> bool:
    return without_judge(config) != config


def with_its_own_defaults(config: Mapping[str, Any]) -> dict[str, Any]:
    """A config of that release, with what it then meant wherever today's defaults would differ."""
    settings = with_normalised_keys(config)
    defaults = settings.get("task_defaults") or {}
    classic = {"tuning_repeats": 1} | _now_set_by_task(defaults.get("any") or {})
    grid = classic | _now_set_by_task(defaults.get("minigrid") or {})
    then = {"mountain_car": classic, "acrobot": classic, "empty": grid, "door_key": grid}
    return settings | {"tasks": merged(then, settings.get("tasks") or {})}


def _now_set_by_task(defaults: Mapping[str, Any]) -> dict[str, Any]:
    return {name: defaults[name] for name in NOW_SET_BY_TASK if name in defaults}


def _without_judge(settings: Any) -> Any:
    if not isinstance(settings, Mapping):
        return settings
    return {name: value for name, value in settings.items() if not _is_of_judge(name)}


def _is_of_judge(name: object) -> bool:
    """A condition or a sweep names it with dots, as in `tasks.empty.judge.seeds`."""
    parts = normalise_name(name).split(".")
    if parts[0] == "tasks":
        return "judge" in parts[2:] and "arguments" not in parts
    return parts[0] == "judge"
