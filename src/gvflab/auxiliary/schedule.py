"""The annealing of ε."""

from collections.abc import Callable
from dataclasses import dataclass

from gvflab.specs.learning import Learning


@dataclass(frozen=True)
class LinearSchedule:
    """Goes from `start` to `end` in a straight line over `steps` steps, and stays there."""

    start: float
    end: float
    steps: int

    def __call__(self, step: int) -> float:
        if step >= self.steps:
            return self.end
        return self.start + (self.end - self.start) * step / self.steps


def annealed_epsilon(
    learning: Learning, steps_taken: Callable[[], int]
) -> Callable[[], float] | None:
    """A function that gives ε for the next step, or None if ε is constant."""
    if learning.epsilon_start is None or learning.epsilon_steps is None:
        return None
    schedule = LinearSchedule(learning.epsilon_start, learning.epsilon, learning.epsilon_steps)
    return lambda: schedule(steps_taken())
