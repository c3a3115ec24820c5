"""How an agent learns.

Each field here is a setting of the config, with the values that it may take. It can then be swept,
put in a condition or changed for the main task alone, and it reaches the learners as it is.
"""

from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Interval

SOFT_PERIOD = 3
"""A soft target moves on every third update, which costs a third of moving it on each."""


@dataclass(frozen=True)
class Learning:
    """The defaults are the protocol's. A manifest that lacks a setting gets its default."""

    batch_size: Annotated[int, Interval(ge=1, le=4096)] = 32
    replay_capacity: Annotated[int, Interval(ge=1, le=10**7)] = 10_000
    target_lag: Annotated[float, Interval(ge=SOFT_PERIOD)] = 15.0
    """A soft target is an average of the online weights over about this many updates."""
    target_period: Annotated[int, Interval(ge=1, le=10**9)] | None = None
    """The updates between hard copies to the target network. With None the target is soft."""
    epsilon: Annotated[float, Interval(ge=0, le=1)] = 0.1
    epsilon_start: Annotated[float, Interval(ge=0, le=1)] | None = None
    """Where a policy is greedy on values that are being learned, ε starts at this."""
    epsilon_steps: Annotated[int, Interval(ge=1, le=10**9)] | None = None
    """The steps over which ε goes linearly from `epsilon_start` to `epsilon`."""
    warm_up: Annotated[int, Interval(ge=1, le=10**9)] | None = None
    """The steps before the first update. With None they are as many as one batch holds."""
    update_period: Annotated[int, Interval(ge=1, le=10**6)] = 1
    """The steps for each update. `target_lag` and `target_period` count updates, not steps."""
    loss: Literal["squared", "huber"] = "squared"
    n_step: Annotated[int, Interval(ge=1, le=1000)] = 1
    """The most steps that a return of the main task spans. GVFs always take one."""
    double_q: bool = False
    optimiser: Literal["rmsprop", "adam"] = "rmsprop"
    rmsprop_decay: Annotated[float, Interval(ge=0, lt=1)] = 0.99
    rmsprop_epsilon: Annotated[float, Interval(ge=1e-12)] = 1e-8

    @property
    def target_move(self) -> tuple[int, float]:
        """How often the target moves toward the online weights, and what share of the way."""
        if self.target_period:
            return self.target_period, 1.0
        return SOFT_PERIOD, SOFT_PERIOD / self.target_lag
