"""What is timed: one description that every implementation is given."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from time import process_time
from typing import Literal

from gvflab.arrays import Weights
from gvflab.auxiliary.freezing import Centring
from gvflab.config.parsing import parse
from gvflab.environments.tabulated import Table
from gvflab.learners.architecture import Architecture
from gvflab.specs.learning import Learning

CONFIG = parse({})
STEP_SIZE = 5e-4
RULE = Learning()
BATCH = RULE.batch_size
CAPACITY = RULE.replay_capacity
EPSILON = RULE.epsilon
HEAD = (100, 100)
TARGET_PERIOD, TARGET_SHARE = RULE.target_move


@dataclass(frozen=True)
class Frozen:
    """A trained encoder, with its centring."""

    weights: Weights
    centring: Centring
    norm: float

    def centred(self, raw):
        shift, scale = self._shift_and_scale
        return (raw - shift) * scale

    @cached_property
    def _shift_and_scale(self):
        return self.centring.shift_and_scale(self.norm)


@dataclass(frozen=True)
class Workload:
    environment: str
    kind: Literal["frozen", "scratch", "random", "greedy"]
    """The main task on a frozen encoder or end to end, or pre-training with that policy."""
    encoder: Architecture
    actions: int
    step_limit: int
    discounts: tuple[float, ...]
    signals: int = 1
    frozen: Frozen | None = None
    table: Table | None = None
    variant: str | None = None
    """A variant such as "joint" or "Adam". Only the plain PyTorch loop knows these."""
    learning: Learning = RULE
    """The PyTorch loop follows all of its settings, and JAX those that MinAtar's preset sets."""
    cumulant: Literal["observation", "difference"] = "observation"

    @property
    def pretraining(self) -> bool:
        return self.kind in ("random", "greedy")

    @property
    def gvfs(self) -> int:
        return len(self.discounts) * self.signals

    @property
    def heads(self) -> int:
        return 1 if self.kind == "random" and self.variant != "off-policy" else self.actions

    @property
    def network(self) -> Architecture:
        """The network that is trained."""
        hidden = self.encoder.gvf_head if self.pretraining else HEAD
        head = (*hidden, self.heads * self.gvfs)
        if self.frozen:
            return Architecture(self.encoder.dense[-1:], head=head)
        return replace(self.encoder, head=head)


def timer(advance: Callable[[int], object], steps: int) -> Callable[[], float]:
    """Gives processor seconds a step, after a first call that compiles and warms up."""

    def measure() -> float:
        started = process_time()
        advance(steps)
        return (process_time() - started) / steps

    measure()
    return measure
