"""Whether a study has the auxiliary-task paper's design.

In that design, GVFs are forward and on-policy. They are learned in the task's own environment, and
the encoder is then frozen.
"""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from gvflab.curve_id import CurveId, compact

PAPERS_DESIGN = {"transfer": "frozen", "behaviour": None, "gvf_direction": "forward"}


def departures(config: Mapping[str, Any], curves: Iterable[CurveId] = ()) -> list[str]:
    """The settings that are not the paper's, at the point of a sweep that these curves are at."""
    settings = {name: config.get(name, papers) for name, papers in PAPERS_DESIGN.items()}
    for environment, task in config.get("tasks", {}).items():
        settings[f"tasks.{environment}.pretrain_on"] = task.get("pretrain_on")
    for curve in curves:
        for name, value in curve.swept_values.items():
            if name == "pretrain_on":
                settings[f"tasks.{curve.environment}.pretrain_on"] = json.loads(value)
            elif name in PAPERS_DESIGN or "pretrain_on" in name.split("."):
                settings[name] = json.loads(value)
    return [
        f"{name}={compact(value)}"
        for name, value in settings.items()
        if value != PAPERS_DESIGN.get(name)
    ]
