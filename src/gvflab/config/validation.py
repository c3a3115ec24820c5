"""From settings to a checked config, or to one message with all that is wrong."""

import json
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from gvflab.config.defaults import DEFAULTS, merge_defaults
from gvflab.config.figure import Figure
from gvflab.config.judge import without_judge
from gvflab.config.predecessor import CartPole, Chain, Combination, Plinko, PlinkoSweep
from gvflab.config.report import Report
from gvflab.config.study import Config
from gvflab.config.tasks import (
    EvaluationSettings,
    PretrainSource,
    TaskDefaults,
    TaskSettings,
)
from gvflab.config.values import Model, nearest, with_normalised_keys
from gvflab.errors import UserError

SECTIONS: dict[Any, type[Model]] = {
    "tasks": TaskSettings,
    "task_defaults": TaskDefaults,
    "figure": Figure,
    "report": Report,
    "plinko": Plinko,
    "chains": Chain,
    "cartpole": CartPole,
    "combination": Combination,
}
INNER_SECTIONS: dict[Any, type[Model]] = {
    "sweep": PlinkoSweep,
    "pretrain_on": PretrainSource,
    "evaluation": EvaluationSettings,
}


def validated(given: Mapping[str, Any], context: str = "") -> Config:
    # Stored configs of earlier releases have `judge`. `read_config` refuses it before any plan.
    settings = without_judge(with_normalised_keys(given))
    try:
        return Config.model_validate(merge_defaults(DEFAULTS, settings))
    except ValidationError as error:
        raise refusal(*(context + _explain(problem) for problem in error.errors())) from None


def refusal(*problems: str) -> UserError:
    return UserError("\n  ".join(["The config is not valid:", *dict.fromkeys(problems)]))


def _explain(problem: ErrorDetails) -> str:
    where, value = problem["loc"], problem["input"]
    remedy = problem["msg"].removeprefix("Value error, ").replace("Input should", "should")
    if problem["type"] == "extra_forbidden":
        model = SECTIONS.get(where[0], Config)
        model = INNER_SECTIONS.get(where[-2], model) if where[2:] else model
        known = [field.alias or name for name, field in model.model_fields.items()]
        remedy = f"unknown key; {nearest(where[-1], known)}"
        if model is Config and where[0] in TaskSettings.model_fields:
            remedy = f"each environment has its own; set tasks.<environment>.{where[0]}"
    elif problem["type"] in ("model_type", "dict_type"):
        remedy = "should be a mapping, such as {name: value}"
    key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in where)[1:]
    if isinstance(value, Mapping) and problem["type"] == "value_error":
        return f"{key}: {remedy}" if key else remedy
    return f"{key} = {json.dumps(value, default=str)[:200]}: {remedy}"
