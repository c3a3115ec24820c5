"""From what Snakemake read to a checked config, or to one message with all that is wrong."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from gvflab.config.defaults import DEFAULTS, over
from gvflab.config.names import BUILT_IN, name_of
from gvflab.config.predecessor import CartPole, Combination, Plinko, PlinkoSweep
from gvflab.config.study import Config
from gvflab.config.tasks import Judge, TaskDefaults, TaskSettings
from gvflab.config.values import Model, merged, nearest, plain, with_plain_keys
from gvflab.errors import UserError
from gvflab.written import unpacked

NOT_SWEPT = {*BUILT_IN, "labels", "sweep", "confidence", "plinko", "cartpole", "combination"}
NOT_SWEPT |= {"metric", "seeds", "seeds_per_encoder", "learned_at", "tasks", "options"}
NOT_SWEPT |= {"task_defaults", "files"}


def parse(given: Mapping[str, Any]) -> Config:
    config = _validated(given)
    list(variations(config))
    return config


def _validated(given: Mapping[str, Any], context: str = "") -> Config:
    try:
        return Config.model_validate(over(DEFAULTS, with_plain_keys(given)))
    except ValidationError as error:
        raise _refusal(*(context + _explain(problem) for problem in error.errors())) from None


def _refusal(*problems: str) -> UserError:
    return UserError("\n  ".join(["The config is not valid:", *dict.fromkeys(problems)]))


def _explain(problem: ErrorDetails) -> str:
    where, value = problem["loc"], problem["input"]
    remedy = problem["msg"].removeprefix("Value error, ").replace("Input should", "should")
    if problem["type"] == "extra_forbidden":
        models: dict[Any, type[Model]] = {
            "tasks": TaskSettings,
            "plinko": Plinko,
            "cartpole": CartPole,
            "combination": Combination,
            "task_defaults": TaskDefaults,
        }
        model = PlinkoSweep if where[1:-1] == ("sweep",) else models.get(where[0], Config)
        model = Judge if model is TaskSettings and len(where) == 4 else model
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


@dataclass(frozen=True)
class Variation:
    """The study with one value of one swept setting."""

    setting: str
    value: str
    """As JSON."""
    config: Config
    environments: list[str]


def variations(config: Config) -> Iterator[Variation]:
    settings: dict[str, Any] = config.resolved() | {"sweep": {}}
    for setting, values in config.sweep.items():
        paths, seen = _paths(config, setting), []
        for value in values:
            changed = settings
            for path in paths:
                changed = _with(changed, path, value)
            varied = _validated(changed, f"sweep.{setting}: ")
            read: Any = varied.resolved()
            for part in paths[0]:
                read = read[part]
            if read in seen:
                raise _refusal(f"sweep.{setting} = {values}: lists {value} twice; remove one")
            seen.append(read)
            only = [path[1] for path in paths if path[0] == "tasks"] or list(settings["tasks"])
            name = ".".join(paths[0]) if "." in setting else paths[0][-1]
            yield Variation(
                name, json.dumps(unpacked(read), separators=(",", ":"), default=str), varied, only
            )


def _with(tree: Any, path: tuple[str, ...], value: Any) -> Any:
    """A swept value replaces the setting; only a judge is filled in from the task's own."""
    if path:
        return {**tree, path[0]: _with(tree[path[0]], path[1:], value)}
    return (
        merged(tree, value)
        if isinstance(tree, Mapping) and tree.keys() == Judge.model_fields.keys()
        else value
    )


def _paths(config: Config, setting: str) -> list[tuple[str, ...]]:
    """Where a swept setting stands. A task's setting, named alone, stands in every task."""
    tasks = [name_of(entry) for entry in config.environments]
    of_task = [name for name in TaskSettings.model_fields if name not in NOT_SWEPT]
    known: dict[str, list[tuple[str, ...]]] = {
        **{name: [(name,)] for name in Config.model_fields if name not in NOT_SWEPT},
        **{name: [("tasks", task, name) for task in tasks] for name in of_task},
    }
    nested: list[tuple[str, ...]] = [("tasks", task, name) for task in tasks for name in of_task]
    nested += [("tasks", t, "arguments", name) for t in tasks for name in config.tasks[t].arguments]
    nested += [("tasks", task, "judge", name) for task in tasks for name in Judge.model_fields]
    nested += [
        ("options", owner, name) for owner, given in config.options.items() for name in given
    ]
    known |= {".".join(path): [path] for path in nested}
    for name, paths in known.items():
        if plain(name) == plain(setting):
            return paths
    top_level = [name for name in known if "." in setting or "." not in name]
    raise _refusal(f"sweep.{setting}: no such setting can be swept; {nearest(setting, top_level)}")
