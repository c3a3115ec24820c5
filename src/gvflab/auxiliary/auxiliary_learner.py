"""An auxiliary task, and a learner that is taught it: in phase 1, or beside the main task."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from gvflab.arrays import Observation
from gvflab.auxiliary import plug_ins
from gvflab.auxiliary.agent import Agent
from gvflab.auxiliary.cumulants.cumulant import Cumulant
from gvflab.auxiliary.policies.policy import Context, Policy, Values
from gvflab.environments.environment import Environment
from gvflab.learners.learner import GVFS, GvfSpec


@dataclass(frozen=True)
class AuxiliaryTask:
    """What is asked of an encoder: GVFs, the user's objective, or both."""

    policy: Callable[[Context], Policy]
    """The GVFs' target policy."""
    cumulant: Callable[[Environment], Cumulant] | None = None
    discounts: tuple[float, ...] = ()
    behaviour: Callable[[Context], Policy] | None = None
    """Collects phase 1's data, if the target policy does not."""
    backward: bool = False
    objective: Callable[..., Any] | None = None
    weight: float = 1.0
    teacher: Values | None = None


class AuxiliaryLearner:
    def __init__(
        self,
        auxiliary: AuxiliaryTask,
        environment: Environment,
        agent: Agent,
        rng: np.random.Generator,
        most_steps: int,
        control: GvfSpec | None = None,
    ) -> None:
        """With `control`, the learner has the main task too, whose agent collects the data."""
        own = np.random.Generator(rng.bit_generator.jumped())  # type: ignore[attr-defined]
        context = Context(
            environment, own, agent.learning.epsilon, self._gvf_values, auxiliary.teacher
        )
        self.policy, self.backward = auxiliary.policy(context), auxiliary.backward
        self.behaviour = auxiliary.behaviour(context) if auxiliary.behaviour else self.policy
        self.questions = self.signals = self.probabilities = None
        if auxiliary.cumulant:
            self.signals, count = plug_ins.signals(
                auxiliary.cumulant(environment), environment, own
            )
            off_policy = bool(auxiliary.behaviour or control)
            maximises = plug_ins.maximises(self.policy, self.backward)
            if off_policy and not maximises:
                self.probabilities = plug_ins.probabilities(self.policy)
            actions = environment.actions if off_policy or maximises else 1
            backup: Any = "expected" if self.probabilities else "max"
            self.questions = GvfSpec(auxiliary.discounts, count, actions, backup)
        objective = auxiliary.objective
        self.learner = agent.learner(
            environment,
            rng,
            most_steps,
            control,
            self.questions,
            objective=objective and (lambda *sizes: objective(*sizes, environment.actions)),
            auxiliary_weight=auxiliary.weight,
        )

    def _gvf_values(self, observation: Observation) -> Any:
        return self.learner.values(observation, GVFS)

    def start(self, episode: int) -> None:
        self._first = True
        self.policy.start(episode)
        if self.behaviour is not self.policy:
            self.behaviour.start(episode)

    def learn(
        self, s: Observation, a: int, reward: float, s_next: Observation, terminal: bool
    ) -> None:
        c = self.signals(s, a, reward, s_next) if self.signals else None
        if self.backward:  # v(s') ← c + γ v(s), where an episode's first state is worth nothing.
            first, self._first = self._first, False
            self.learner.learn(s_next, a, reward, s, first, c)
        else:
            π = self.probabilities(s_next, a) if self.probabilities and not terminal else None
            self.learner.learn(s, a, reward, s_next, terminal, c, π)
