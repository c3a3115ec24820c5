"""A config that any release stored, in the form in which it can be compared with another.

It is not validated, since that needs the user's files, which the reader of a snapshot may lack.
"""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from gvflab import old_formats
from gvflab.config.defaults import DEFAULTS, merge_defaults
from gvflab.config.tasks import TaskSettings
from gvflab.specs.learning import Learning


def comparable(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Each setting that it lacks gets the value under which it ran, and each has one spelling."""
    implied = DEFAULTS | asdict(Learning()) | old_formats.CONFIG_OF_FORMAT_1
    implied |= {"tasks": {}, "task_defaults": {}}
    config: dict[str, Any] = merge_defaults(implied, old_formats.upgraded_config(dict(stored)))
    config["tasks"] = {name: _task(task) for name, task in config["tasks"].items()}
    if not any(task["steps"] for task in config["tasks"].values()):
        config["figure"] = config["figure"] | {"x_axis": config["figure"]["x_axis"] or "episodes"}
    return config


def _task(stored: Mapping[str, Any]) -> dict[str, Any]:
    task: dict[str, Any] = {**DEFAULTS["task_defaults"]["any"], **stored}
    return task | {"crop": TaskSettings.model_construct(**task).cropped_pixels}
