"""The whole config: what each setting may hold. `workflow/config.yaml` has the defaults."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from gvflab.analysis.names import METHODS
from gvflab.catalogue import PAPER_FIGURES, figures
from gvflab.config.agent import AgentSettings
from gvflab.config.conditions import PARTS, bundles
from gvflab.config.figure import Figure
from gvflab.config.names import BUILT_IN, PolicyEntry, mentioned, resolve, unlisted_file
from gvflab.config.predecessor import CartPole, Chain, Combination, Plinko
from gvflab.config.report import Report
from gvflab.config.tasks import TaskDefaults, TaskSettings, layered_tasks
from gvflab.config.values import (
    Anything,
    Count,
    Filled,
    Fraction,
    Grid,
    Items,
    Maybe,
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
    normalise_name,
    with_normalised_keys,
)
from gvflab.entries import name_of
from gvflab.specs.learning import Learning
from gvflab.store.reads import matching


class Config(AgentSettings):
    studies: Filled[str]
    environments: Filled[str]
    conditions: Annotated[Table[Table[Anything]], AfterValidator(bundles)]
    policies: Items[str]
    objectives: Items[str]
    cumulants: Items[str]
    baselines: Items[str]
    controls: Items[str]
    encoders: Items[str]
    files: Items[Text]
    sweep: Table[Filled[Anything]]
    cross_sweep: bool

    transfer: Word[Literal["frozen", "fine_tune", "joint"]]
    auxiliary_weight: Annotated[Real, Field(ge=0)]
    behaviour: Maybe[PolicyEntry]
    gvf_direction: Word[Literal["forward", "backward"]]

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
    main_task_learning: Table[Anything]
    stickiness: Fraction
    centring: bool
    probe_size: Annotated[Count, Field(ge=2, le=10**6)]
    teacher_step_size: Positive
    teacher_restarts: Annotated[Whole, Field(le=100)]

    plinko: Plinko
    chains: Table[Chain]
    cartpole: CartPole
    combination: Combination
    task_defaults: TaskDefaults = Field(exclude=True)
    tasks: Table[TaskSettings]

    options: Table[Table[Anything]]
    labels: Table[Text]
    figure: Figure
    report: Report

    @field_validator(*BUILT_IN)
    @classmethod
    def _resolve(cls, entries: list[str], info: ValidationInfo) -> list[str]:
        resolved = [resolve(str(info.field_name), entry) for entry in entries]
        also = info.data.get("objectives", []) if info.field_name == "cumulants" else []
        distinct([normalise_name(name_of(entry)) for entry in resolved + also])
        needed = info.field_name in ("policies", "cumulants") and not also
        if needed and not resolved and info.data.get("conditions") == {}:
            raise ValueError("is empty; list at least one item, or name some `conditions`")
        return resolved

    @field_validator("chains", mode="before")
    @classmethod
    def _over_plinko(cls, given: Any, info: ValidationInfo) -> Any:
        return Chain.over_plinko(given, info.data["plinko"]) if "plinko" in info.data else {}

    @field_validator("main_task_learning")
    @classmethod
    def _of_an_agent(cls, given: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        changes = with_normalised_keys(given)
        known = AgentSettings.model_fields
        for name in changes.keys() - known.keys():
            raise ValueError(f"{name} cannot differ between the phases; {nearest(name, known)}")
        if not changes or not known.keys() <= info.data.keys():
            return {}
        try:
            changed = AgentSettings.model_construct(**info.data).changed(changes)
        except ValidationError as error:
            first = error.errors()[0]
            raise ValueError(
                ": ".join([*map(str, first["loc"]), first["msg"].removeprefix("Value error, ")])
            ) from None
        return changed.model_dump(include=set(changes))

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
        data = info.data
        if not {*BUILT_IN, "conditions", "chains", "behaviour", "tasks"} <= set(data):
            return table  # Something is wrong there, and is reported.
        entries = [entry for kind in BUILT_IN for entry in data[kind]]
        for bundle in data["conditions"].values():
            entries += [bundle[part] for part in (*PARTS, "behaviour") if bundle.get(part)]
        listed = [name_of(str(entry)) for entry in (*entries, data["behaviour"] or "random")]
        listed += [*data["chains"], *data["tasks"]]
        if info.field_name == "labels":
            listed += data["conditions"]
        known = {
            normalise_name(name): name for names in (*BUILT_IN.values(), listed) for name in names
        }
        result: dict[str, Any] = {}
        for given, value in table.items():
            name = known.get(normalise_name(name_of(given))) or unlisted_file(given, known.values())
            if info.field_name == "options" and any(name in own for own in BUILT_IN.values()):
                raise ValueError(f"{name} is built in and takes no options; use its own settings")
            result = merged(result, {name: value})
        return result

    @field_validator("figure")
    @classmethod
    def _name_what_is_drawn(cls, figure: Figure, info: ValidationInfo) -> Figure:
        def spelled(table: Mapping[str, str], names: Iterable[str]) -> dict[str, str]:
            known = {normalise_name(name): name for name in names}
            for name in (name for name in table if normalise_name(name_of(name)) not in known):
                raise ValueError(f"{name} is unknown; {nearest(name, known.values())}")
            return {known[normalise_name(name_of(name))]: value for name, value in table.items()}

        data = info.data
        if not {"policies", "conditions", "cumulants", "objectives", "chains"} <= data.keys():
            return figure  # Something is wrong there, and is reported.
        lines = [*BUILT_IN["policies"], *BUILT_IN["baselines"], *METHODS, *data["conditions"]]
        update: dict[str, Any] = {
            "colours": spelled(figure.colours, [*lines, *map(name_of, data["policies"])])
        }
        if isinstance(figure.title, dict):
            pages = figures(data | {"cumulants": [*data["cumulants"], *PAPER_FIGURES]})
            update["title"] = spelled(figure.title, pages)
        return figure.model_copy(update=update)

    @field_validator("tasks", mode="before")
    @classmethod
    def _over_task_defaults(cls, given: Any, info: ValidationInfo) -> Any:
        data = info.data
        if not isinstance(given, Mapping):
            return given
        if not {"environments", "task_defaults"} <= data.keys():
            return {}  # Something is wrong there, and is reported.
        used = [name_of(entry) for entry in data["environments"]]
        for settings in given, data.get("conditions"), data.get("sweep"):
            used += mentioned(settings)
        if "cartpole" in data and data["cartpole"].environment:
            used.append(name_of(data["cartpole"].environment))
        return layered_tasks(given, used, data["task_defaults"])

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.backend == "compiled" and (self.encoders or self.device == "cuda"):
            raise ValueError(
                "backend = compiled runs neither your own `encoders` nor on `device: cuda`; "
                "use backend: auto"
            )
        for name, task in self.tasks.items():
            task.check_suits(name)
        return self

    @property
    def main_task_agent(self) -> Learning:
        """How phase 2 learns: `learning`, with the changes of `main_task_learning`."""
        if not self.main_task_learning:
            return self.learning
        return self.changed(self.main_task_learning).learning

    def in_full(self) -> dict[str, Any]:
        """Every setting, as a config file would give it."""
        return self.model_dump(mode="json", by_alias=True)

    def resolved(self) -> dict[str, Any]:
        """Every setting, but for the tasks that the study does not use."""
        settings = self.in_full()
        tasks = {name: settings["tasks"][name] for name in map(name_of, self.environments)}
        used = {**settings, "tasks": tasks, "labels": None}
        return settings | {
            "tasks": tasks | {name: settings["tasks"][name] for name in mentioned(used)}
        }
