"""The auxiliary-task paper's design, and whether a study has it.

In that design, GVFs are forward and on-policy. They are learned in the task's own environment, and
the encoder is then frozen. The main task lasts a number of episodes, and is scored on those.
"""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from gvflab.analysis.curves import Curve
from gvflab.analysis.names import Names
from gvflab.curve_id import CurveId

CLASSIC = ("mountain_car", "acrobot")
GRIDS = ("empty", "door_key")
ALL = CLASSIC + GRIDS
POLICIES = ("random", "sticky", "main_task", "greedy")
BASELINES = ("scratch", "untrained")
OBSERVATION, DIFFERENCE = CUMULANTS = ("observation", "difference")
PAPERS_DESIGN = {"transfer": "frozen", "behaviour": None, "gvf_direction": "forward"}


def is_papers_condition(curve: CurveId) -> bool:
    """Whether it is a policy and a cumulant of the paper's, or a baseline, on one of its tasks."""
    return (
        curve.is_main
        and curve.own_encoder is None
        and curve.environment in ALL
        and curve.policy in (*POLICIES, *BASELINES)
        and curve.cumulant in (*CUMULANTS, None)
    )


def departures(config: Mapping[str, Any], curves: Iterable[Curve]) -> list[str]:
    """What is not the paper's design, for curves that are all at one point of the sweeps.

    Only the paper's own tasks count, so other tasks may stand beside them on any terms.
    """
    curves = [curve for curve in curves if curve.identity.environment in ALL]
    settings = {name: config.get(name, papers) for name, papers in PAPERS_DESIGN.items()}
    for curve in curves:
        environment = curve.identity.environment
        source = f"tasks.{environment}.pretrain_on"
        settings[source] = config.get("tasks", {}).get(environment, {}).get("pretrain_on")
        for name, value in curve.identity.swept_values.items():
            if name == "pretrain_on":
                settings[source] = json.loads(value)
            elif name in PAPERS_DESIGN or "pretrain_on" in name.split("."):
                settings[name] = json.loads(value)
    found = [
        Names(config).setting(name, value)
        for name, value in settings.items()
        if value != PAPERS_DESIGN.get(name)
    ]
    if any(curve.budget.unit == "steps" for curve in curves):
        found.append("a budget of steps")
    if any(curve.budget.evaluations for curve in curves):
        found.append("scores from evaluations")
    return found
