"""An auxiliary task, and a learner that is taught it: in phase 1, or beside the main task."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from gvflab.arrays import Array, Observation
from gvflab.auxiliary import plug_ins
from gvflab.auxiliary.agent import Agent
from gvflab.auxiliary.cumulants.cumulant import Cumulant
from gvflab.auxiliary.policies.policy import Context, Policy, Values
from gvflab.auxiliary.schedule import annealed_epsilon
from gvflab.environments.environment import Environment
from gvflab.learners.learner import GVFS, GvfSpec, Learner


@dataclass(frozen=True)
class AuxiliaryTask:
    """What is asked of an encoder: GVFs, the user's objective, or both."""

    policy: Callable[[Context], Policy]
    """The GVFs' target policy."""
    cumulant: Callable[..., Cumulant] | None = None
    discounts: tuple[float, ...] = ()
    behaviour: Callable[[Context], Policy] | None = None
    """Collects phase 1's data, if the target policy does not."""
    backward: bool = False
    objective: Callable[..., Any] | None = None
    weight: float = 1.0
    teacher: Values | None = None


def _jumped(rng: np.random.Generator, jumps: int) -> np.random.Generator:
    """Another stream, which leaves `rng` as it is. The second jump's is evaluation's."""
    return np.random.Generator(rng.bit_generator.jumped(jumps))  # type: ignore[attr-defined]


def cumulant_rng(rng: np.random.Generator) -> np.random.Generator:
    """The generator of the cumulant of a run that starts with `rng`."""
    # A generator that has a seed, unlike a jumped one, also spawns the same children each time.
    return np.random.default_rng(_jumped(rng, 3).bit_generator.random_raw(4))


class AuxiliaryLearner:
    """A learner of an auxiliary task, with the policies and the cumulant that feed it."""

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
        own_rng = _jumped(rng, 1)
        signals_rng = cumulant_rng(rng)
        context = Context(
            environment,
            own_rng,
            agent.learning.epsilon,
            self._gvf_values,
            auxiliary.teacher,
            annealed_epsilon(agent.learning, lambda: self.learner.steps),
        )
        self.policy = auxiliary.policy(context)
        self.behaviour = auxiliary.behaviour(context) if auxiliary.behaviour else self.policy
        self.backward = auxiliary.backward
        self.gvfs: GvfSpec | None = None
        self.signals: plug_ins.Signals | None = None
        self.probabilities: plug_ins.Probabilities | None = None
        if auxiliary.cumulant:
            cumulant = plug_ins.make_cumulant(auxiliary.cumulant, environment, signals_rng)
            self.signals, count = plug_ins.signals(cumulant, environment, own_rng)
            if plug_ins.maximises(self.policy, self.backward):
                self.gvfs = GvfSpec(auxiliary.discounts, count, environment.actions)
            elif auxiliary.behaviour or control:  # The data come from another policy.
                self.probabilities = plug_ins.probabilities(self.policy)
                self.gvfs = GvfSpec(auxiliary.discounts, count, environment.actions, "expected")
            else:
                self.gvfs = GvfSpec(auxiliary.discounts, count)
        objective = auxiliary.objective
        self.learner: Learner = agent.learner(
            environment,
            rng,
            most_steps,
            control,
            self.gvfs,
            objective=objective and (lambda *sizes: objective(*sizes, environment.actions)),
            auxiliary_weight=auxiliary.weight,
        )

    def _gvf_values(self, observation: Observation) -> Array:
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
            self.learner.learn(s_next, a, reward, s, self._first, c)
            self._first = False
        else:
            π = self.probabilities(s_next, a) if self.probabilities and not terminal else None
            self.learner.learn(s, a, reward, s_next, terminal, c, π)
