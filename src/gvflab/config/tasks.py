"""The settings of one environment, and their defaults."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, model_validator

from gvflab.config.names import GYMNASIUM_ID, registered
from gvflab.config.values import (
    Count,
    Distinct,
    Filled,
    Fraction,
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
    typed,
)


class Judge(Model):
    """The main-task agent that picks each condition's pre-training step size.

    It has settings of its own, so that a change to the main task's agent retrains no encoder.
    """

    episodes: Count = 100
    seeds: Seeds = 4
    seeds_per_encoder: Seeds = 2
    step_size: Positive = 2.5e-4
    head: Filled[Width] = [100, 100]
    feature_norm: Positive = 3


class Task(Model):
    """The defaults suit a vector observation. `docs/configuration.md` describes each setting."""

    episodes: Count = 400
    step_limit: Count = 1000
    discount: Fraction = 0.99
    metric: Word[Literal["steps", "return"]] = "return"
    step_size_scale: Positive = 1
    tuning_episodes: Maybe[Count] = None
    solved_at: Maybe[Real] = None
    learned_at: Maybe[Real] = None
    stream: Maybe[Text] = None

    pretrain_episodes: Count = 500
    pretrain_steps: Maybe[Count] = None
    pretrain_step_limit: Count = 500
    pretrain_step_size: Maybe[Positive] = None
    pretrain_step_size_scale: Positive = 1
    judge: Judge = Judge()
    gvf_discounts: Distinct[Fraction] = [0, 0.5, 0.75, 0.8, 0.9, 0.99]
    crop: Whole = 0
    cell: Count = 4

    convolutions: Items[tuple[Width, Width, Width]] = [(8, 8, 16), (2, 1, 32), (2, 1, 32)]
    dense: Filled[Width] = [100, 100]
    feature_norm: Positive = 3
    probe_step_limit: Count = 500

    arguments: Table[Annotated[Any, BeforeValidator(typed)]] = {}
    bounds: Maybe[Filled[tuple[Real, Real]]] = None

    @model_validator(mode="after")
    def _bounds_are_ranges(self) -> Self:
        for low, high in self.bounds or ():
            if low >= high:
                raise ValueError(f"bounds has [{low:g}, {high:g}]; write each pair as [low, high]")
        return self


def _limits(steps: int) -> dict[str, int]:
    return dict.fromkeys(("step_limit", "pretrain_step_limit", "probe_step_limit"), steps)


_CLASSIC = {"discount": 1, "metric": "steps", "solved_at": 150, "learned_at": 500}
_PIXELS = {"gvf_discounts": [0.9], "crop": 8, "dense": [32], "feature_norm": 1}
_PIXELS |= {"judge": {"feature_norm": 1}}
_PROTOCOL: dict[str, dict[str, Any]] = {
    "mountain_car": _CLASSIC,
    "acrobot": _CLASSIC | {"episodes": 200, "judge": {"step_size": 1e-3}},
    "empty": {
        **_PIXELS,
        **_limits(100),
        **{"metric": "steps", "learned_at": 50, "episodes": 200},
        **{"convolutions": [(8, 8, 16)], "dense": [64], "pretrain_step_size_scale": 8},
        "judge": {"episodes": 200, "feature_norm": 1},
    },
    "door_key": {
        **_PIXELS,
        **_limits(250),
        **{"metric": "steps", "learned_at": 125, "episodes": 5000},
        **{"tuning_episodes": 1500, "pretrain_episodes": 2000},
        "judge": {"episodes": 600, "feature_norm": 1},
    },
}


def defaults(name: str) -> dict[str, Any]:
    if not GYMNASIUM_ID.fullmatch(name) or ":" in name:
        return _PROTOCOL.get(name, {})
    spec = registered(name)
    if str(spec.entry_point).startswith("minigrid"):
        return _PIXELS | _limits(250)
    return _limits(spec.max_episode_steps or 1000) | {"solved_at": spec.reward_threshold}
