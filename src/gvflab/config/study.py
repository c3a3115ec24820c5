"""The whole config: what each setting may hold. `workflow/config.yaml` has the defaults."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from gvflab.config.defaults import DEFAULTS, over
from gvflab.config.names import BUILT_IN, GYMNASIUM_ID, name_of, registered, resolve
from gvflab.config.predecessor import CartPole, Combination, Plinko
from gvflab.config.tasks import TaskDefaults, TaskSettings
from gvflab.config.values import (
    Anything,
    Count,
    Filled,
    Fraction,
    Grid,
    Items,
    Maybe,
    Model,
    Positive,
    Real,
    Seeds,
    Table,
    Text,
    Whole,
    Width,
    Word,
    distinct,
    merged,
    nearest,
    plain,
    with_plain_keys,
)
from gvflab.environments.environment import REGISTERED
from gvflab.store.reads import matching


class Config(Model):
    studies: Filled[str]
    environments: Filled[str]
    policies: Filled[str]
    cumulants: Filled[str]
    baselines: Items[str]
    controls: Items[str]
    encoders: Items[str]
    files: Items[Text]
    options: Table[Table[Anything]]
    labels: Table[Text]
    sweep: Table[Filled[Anything]]

    seeds: Seeds
    seeds_per_encoder: Seeds
    tuning_seeds: Seeds
    step_sizes: Grid
    pretrain_step_sizes: Grid
    stream: Maybe[Text]
    confidence: Annotated[Real, Field(gt=0, lt=1)]
    backend: Word[Literal["auto", "compiled", "torch"]]
    device: Word[Literal["cpu", "cuda"]]

    head: Filled[Width]
    epsilon: Fraction
    batch_size: Width
    replay_capacity: Annotated[Count, Field(le=10**7)]
    target_period: Maybe[Count]
    target_lag: Annotated[Real, Field(ge=3)]
    rmsprop_decay: Annotated[Real, Field(ge=0, lt=1)]
    rmsprop_epsilon: Annotated[Real, Field(ge=1e-12)]
    stickiness: Fraction
    centring: bool
    probe_size: Annotated[Count, Field(ge=2, le=10**6)]
    teacher_step_size: Positive
    teacher_restarts: Annotated[Whole, Field(le=100)]

    task_defaults: TaskDefaults = Field(exclude=True)
    tasks: Table[TaskSettings]
    plinko: Plinko
    cartpole: CartPole
    combination: Combination

    @field_validator(*BUILT_IN)
    @classmethod
    def _resolve(cls, entries: list[str], info: ValidationInfo) -> list[str]:
        resolved = [resolve(str(info.field_name), entry) for entry in entries]
        distinct([plain(name_of(entry)) for entry in resolved])
        return resolved

    @field_validator("files")
    @classmethod
    def _exist(cls, entries: list[str]) -> list[str]:
        patterns = sorted({os.path.normpath(Path(entry.strip()).expanduser()) for entry in entries})
        for pattern in patterns:
            if not any(matching(pattern)):
                raise ValueError(f"there is no file at {pattern}")
        return patterns

    @field_validator("options", "labels")
    @classmethod
    def _name_what_is_listed(cls, table: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        if not set(BUILT_IN) <= set(info.data):
            return table  # A list is wrong, and is reported.
        listed = [name_of(entry) for kind in BUILT_IN for entry in info.data[kind]]
        known = {plain(name): name for names in (*BUILT_IN.values(), listed) for name in names}
        result: dict[str, Any] = {}
        for given, value in table.items():
            name = known.get(plain(name_of(given))) or _unlisted_file(given, known)
            if info.field_name == "options" and any(name in own for own in BUILT_IN.values()):
                raise ValueError(f"{name} is built in and takes no options; use its own settings")
            result = merged(result, {name: value})
        return result

    @field_validator("tasks", mode="before")
    @classmethod
    def _over_task_defaults(cls, given: Any, info: ValidationInfo) -> Any:
        if not isinstance(given, Mapping) or not {"environments", "task_defaults"} <= set(
            info.data
        ):
            return {} if isinstance(given, Mapping) else given
        listed = [name_of(entry) for entry in info.data["environments"]]
        known = {plain(name): name for name in (*BUILT_IN["environments"], *listed, "others")}
        others = with_plain_keys(given).get("others") or {}
        if not isinstance(others, Mapping):
            return {"others": others}
        defaults, others = info.data["task_defaults"].of, with_plain_keys(others)
        tasks = {
            name: over(defaults(name), {} if name in BUILT_IN["environments"] else others)
            for name in listed
        }
        for key, settings in given.items():
            name = known.get(plain(name_of(str(key))))
            if name is None and GYMNASIUM_ID.fullmatch(str(key)):
                name = key if ":" in key else registered(key).id
            name = name or _unlisted_file(str(key), known)
            settings = with_plain_keys(settings) if isinstance(settings, Mapping) else settings
            tasks[name] = over(tasks.get(name) or defaults(name), settings)
        return tasks

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.batch_size > self.replay_capacity:
            raise ValueError(
                f"batch_size = {self.batch_size} exceeds replay_capacity = "
                f"{self.replay_capacity}; raise the capacity"
            )
        if self.target_period and self.target_lag != DEFAULTS["target_lag"]:
            raise ValueError(
                f"target_lag = {self.target_lag:g} is for a soft target, but target_period = "
                f"{self.target_period} asks for hard copies; remove one of them"
            )
        if self.backend == "compiled" and (self.encoders or self.device == "cuda"):
            raise ValueError(
                "backend = compiled runs neither your own `encoders` nor on `device: cuda`; "
                "use backend: auto"
            )
        for name, task in self.tasks.items():
            for setting, value in task:
                only_for_ids = value and (setting in ("bounds", "layout") or value == REGISTERED)
                if only_for_ids and name != "others" and not GYMNASIUM_ID.fullmatch(name):
                    raise ValueError(
                        f"tasks.{name}.{setting} = {value} is only for Gymnasium ids; remove it"
                    )
            if task.arguments and name in BUILT_IN["environments"]:
                raise ValueError(f"tasks.{name}.arguments: a built-in task takes none; remove it")
        return self

    def resolved(self) -> dict[str, Any]:
        """Every setting, as a config file would give it."""
        settings = self.model_dump(mode="json", by_alias=True)
        listed = map(name_of, self.environments)
        return settings | {"tasks": {name: settings["tasks"][name] for name in listed}}


def _unlisted_file(given: str, known: Mapping[str, str]) -> str:
    """A file's settings may stay in the config while the file is left out of the lists."""
    try:
        return name_of(resolve("encoders", given))
    except ValueError:
        raise ValueError(f"{given} is unknown; {nearest(given, known.values())}") from None
