"""The settings of one environment."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, TypeVar

from pydantic import BeforeValidator, PlainSerializer, WrapValidator, model_validator

from gvflab.config.defaults import merge_defaults
from gvflab.config.names import GYMNASIUM_ID, EnvironmentEntry, known_id, unlisted_file
from gvflab.config.values import (
    Anything,
    Count,
    Distinct,
    Filled,
    Fraction,
    Items,
    Maybe,
    Model,
    Positive,
    Real,
    Repeats,
    Table,
    Text,
    Whole,
    Width,
    Word,
    as_list,
    merged,
    model_of,
    normalise_name,
    typed,
    with_normalised_keys,
)
from gvflab.entries import name_of
from gvflab.environments.built_in import ENVIRONMENTS
from gvflab.environments.environment import REGISTERED
from gvflab.specs.evaluation import Evaluation

T = TypeVar("T")
OrRegistered = Annotated[
    T,
    WrapValidator(lambda v, check: v if v == REGISTERED else check(v)),
    PlainSerializer(lambda v: v),
]
Limit = OrRegistered[Count]
WALLS = "walls"
"""A `crop` of one tile in the view of a whole MiniGrid, and of nothing in the agent's view."""
TILE_PIXELS = 8
Crop = Annotated[
    Whole,
    WrapValidator(lambda v, check: WALLS if normalise_name(v) == WALLS else check(v)),
    PlainSerializer(lambda v: v),
]
ONLY_FOR_IDS = {"bounds": None, "layout": None, "view": "grid", "ignore_mission": False}
"""These settings, with their defaults, mean nothing to an environment that has no Gymnasium id."""

if TYPE_CHECKING:
    EvaluationSettings = Model
else:
    EvaluationSettings = model_of(Evaluation)


def _over_evaluation_defaults(given: Any) -> Any:
    """`evaluation: true` asks for the defaults."""
    if isinstance(given, Mapping):
        return asdict(Evaluation()) | with_normalised_keys(given)
    if typed(given) is True:
        return asdict(Evaluation())
    return None if typed(given) is False else given


def _as_pairs(given: Any) -> Any:
    """One pair for all values may go without its outer brackets."""
    pairs = as_list(given)
    return [pairs] if pairs and not isinstance(pairs[0], list | tuple) else pairs


class PretrainSource(Model):
    """Where phase 1 happens: in another environment, under other arguments, or both."""

    environment: Maybe[EnvironmentEntry]
    arguments: Table[Anything]

    @model_validator(mode="before")
    @classmethod
    def _either(cls, given: Any) -> Any:
        given = (
            with_normalised_keys(given) if isinstance(given, Mapping) else {"environment": given}
        )
        return {"environment": None, "arguments": {}} | given


class TaskSettings(Model):
    """`docs/configuration.md` describes each setting."""

    episodes: Count
    steps: Maybe[Count]
    evaluation: Annotated[Maybe[EvaluationSettings], BeforeValidator(_over_evaluation_defaults)]
    step_limit: Limit
    discount: Fraction
    metric: Word[Literal["steps", "return"]]
    step_size_scale: Positive
    tuning_repeats: Repeats
    tuning_episodes: Maybe[Count]
    tuning_steps: Maybe[Count]
    solved_at: OrRegistered[Maybe[Real]]
    learned_at: Maybe[Real]
    stream: Maybe[Text]

    pretrain_on: Maybe[PretrainSource]
    pretrain_episodes: Count
    pretrain_steps: Maybe[Count]
    pretrain_step_limit: Limit
    pretrain_step_size: Maybe[Positive]
    pretrain_step_size_scale: Positive
    gvf_discounts: Distinct[Fraction]
    gvf_head: Items[Width]
    crop: Crop
    cell: Count

    convolutions: Items[tuple[Width, Width, Width]]
    dense: Filled[Width]
    layer_norm: bool
    feature_norm: Positive
    probe_step_limit: Limit

    arguments: Table[Anything]
    layout: Maybe[Word[Literal["vector", "channels_first", "channels_last"]]]
    bounds: Maybe[Annotated[Filled[tuple[Real, Real]], BeforeValidator(_as_pairs)]]
    view: Word[Literal["grid", "agent"]]
    ignore_mission: bool

    @property
    def cropped_pixels(self) -> int:
        if isinstance(self.crop, int):
            return self.crop
        return TILE_PIXELS if self.view == "grid" else 0

    @property
    def evaluated(self) -> Evaluation | None:
        return Evaluation(**self.evaluation.model_dump()) if self.evaluation else None

    def check_suits(self, name: str) -> None:
        """Refuse the settings that the environment of this name cannot take."""
        if name != "others" and not GYMNASIUM_ID.fullmatch(name):
            for setting, value in self:
                if value == REGISTERED or value != ONLY_FOR_IDS.get(setting, value):
                    raise ValueError(
                        f"tasks.{name}.{setting} = {value} is only for Gymnasium ids; remove it"
                    )
        if self.arguments and name in ENVIRONMENTS:
            raise ValueError(f"tasks.{name}.arguments: a built-in task takes none; remove it")
        source = self.pretrain_on
        if source and source.arguments and (source.environment or name) in ENVIRONMENTS:
            raise ValueError(f"tasks.{name}.pretrain_on: a built-in task takes no arguments")

    @model_validator(mode="after")
    def _bounds_are_ranges(self) -> Self:
        for low, high in self.bounds or ():
            if low >= high:
                raise ValueError(f"bounds has [{low:g}, {high:g}]; write each pair as [low, high]")
        return self


class TaskDefaults(Model):
    any: Table[Any]
    minigrid: Table[Any]
    minatar: Table[Any]

    def of(self, name: str) -> Any:
        """What lies beneath an environment's own settings."""
        common = with_normalised_keys(self.any)
        minigrid = merge_defaults(common, with_normalised_keys(self.minigrid))
        if name in ENVIRONMENTS:
            return minigrid if ENVIRONMENTS[name].pixels else common
        if not GYMNASIUM_ID.fullmatch(name):
            return common
        limits = ("step_limit", "pretrain_step_limit", "probe_step_limit")
        if ":" in name:
            return common | dict.fromkeys((*limits, "solved_at"), REGISTERED)
        known = known_id(name)
        if known.family == "minigrid":
            return minigrid
        own = common | dict.fromkeys(limits, known.step_limit) | {"solved_at": known.solved_at}
        if known.family == "minatar":
            return merge_defaults(own, with_normalised_keys(self.minatar))
        return own


def layered_tasks(
    given: Mapping[Any, Any], used: Sequence[str], defaults: TaskDefaults
) -> dict[str, Any]:
    """Each task's own settings over those of `others`, and both over the task's defaults.

    `used` names the environments that the config plays in, which need no entry of their own.
    """
    known = {normalise_name(name): name for name in (*ENVIRONMENTS, *used, "others")}
    others = with_normalised_keys(given).get("others")
    if not isinstance(others, Mapping | None):
        return {"others": others}  # Its own check says what is wrong.
    tasks = {name: defaults.of(name) for name in used}
    for name in tasks.keys() - ENVIRONMENTS.keys():
        tasks[name] = _layered(tasks[name], others)
    for key, settings in given.items():
        name = _task_name(str(key), known)
        tasks[name] = _layered(tasks.get(name) or defaults.of(name), settings)
    return tasks


def _task_name(key: str, known: Mapping[str, str]) -> str:
    if name := known.get(normalise_name(name_of(key))):
        return name
    if GYMNASIUM_ID.fullmatch(key):
        return key if ":" in key else known_id(key).id
    return unlisted_file(key, known.values())


def _layered(beneath: Any, own: Any) -> Any:
    """A task that is left blank, or its `arguments`, keeps what lies beneath it."""
    if not isinstance(own, Mapping):
        return beneath if own is None else own
    filled = {
        name: value
        for name, value in with_normalised_keys(own).items()
        if not (value is None and name == "arguments")
    }
    return merged(beneath, filled)
