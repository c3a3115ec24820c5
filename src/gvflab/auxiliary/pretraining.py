"""Phase 1: an encoder learns many GVFs at once, from the data of their target policy."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from gvflab.arrays import Array, Observation
from gvflab.auxiliary import fit
from gvflab.auxiliary.agent import Agent
from gvflab.auxiliary.cumulants.cumulant import Cumulant
from gvflab.auxiliary.history import History
from gvflab.auxiliary.policies.policy import Context, Policy, Values
from gvflab.auxiliary.visits import Visits
from gvflab.environments.environment import Environment, play
from gvflab.environments.tabulated import Tabulated
from gvflab.errors import UserError
from gvflab.learners.learner import DivergenceError, Learner, Questions
from gvflab.progress import Progress


@dataclass(frozen=True)
class Pretraining:
    discounts: tuple[float, ...]
    step_limit: int
    episodes: int | None = None
    steps: int | None = None
    """A budget in steps, in place of `episodes`."""

    @property
    def most_steps(self) -> int:
        return self.steps or (self.episodes or 1) * self.step_limit

    def share_done(self, episodes: int, steps: int) -> float:
        return steps / self.steps if self.steps else episodes / (self.episodes or 1)


@dataclass
class Pretrained:
    learner: Learner
    history: History
    visits: Array
    episodes: int = 0
    steps: int = 0
    diverged: bool = False
    gvf_fit: float | None = None

    @property
    def exploded(self) -> bool:
        """Whether TD errors were ever ten times the largest value that a GVF can have.

        RMSProp's steps are bounded, so far too large a step size seldom ends in infinity.
        """
        signal = float(np.abs(self.learner.replay.cumulants).max())
        ending = 1 - max(self.learner.questions.discounts)
        errors = np.sqrt(self.history.columns()["loss"])
        return bool((errors > 10 * max(signal / ending if ending else np.inf, 1)).any())


def pretrain(
    environment: Environment,
    make_policy: Callable[[Context], Policy],
    cumulant: Cumulant,
    agent: Agent,
    budget: Pretraining,
    rng: np.random.Generator,
    teacher: Values | None = None,
    fit_steps: int = 0,
) -> Pretrained:
    """With `fit_steps`, measure the GVFs' fit at the end: on that many, if there is no table."""
    policy = make_policy(
        Context(environment, rng, agent.epsilon, lambda seen: learner.values(seen), teacher)
    )
    act = _checked(policy)
    signals, count = _signals(environment, cumulant, rng)
    heads = environment.actions if policy.backup else 1
    questions = Questions(budget.discounts, count, heads, policy.backup or "max")
    learner = agent.learner(environment, questions, rng, budget.most_steps)

    visits = Visits(environment)
    result = Pretrained(learner, History(learner), visits.states)
    progress = Progress("loss", lambda: result.history.latest.loss)
    while budget.share_done(result.episodes, result.steps) < 1 and not result.diverged:
        policy.start(result.episodes)
        limit = min(budget.step_limit, budget.steps - result.steps if budget.steps else np.inf)
        path = []
        try:
            for transition in play(environment, act, int(limit), rng):
                path.append(transition)
                s, a, _, s_next, terminal = transition
                learner.learn(s, a if policy.backup else 0, signals(s, a, s_next), s_next, terminal)
        except DivergenceError:
            if not np.isfinite(learner.replay.cumulants).all():
                name = type(cumulant).__name__
                raise UserError(f"The cumulant {name} returned NaN or infinity.") from None
            result.diverged = True
        visits.add(path)
        result.episodes += 1
        result.steps += len(path)
        done = budget.share_done(result.episodes, result.steps)
        result.history.note(result.episodes, done)
        progress.report(result.episodes, result.steps, done)

    if fit_steps and not result.diverged:
        result.gvf_fit = (
            fit.against_exact_values(learner, policy, signals, environment.table, visits.taken)
            if isinstance(environment, Tabulated)
            else fit.against_returns(learner, policy, signals, budget.step_limit, fit_steps)
        )
    return result


def _checked(policy: Policy) -> Callable[[Observation], int]:
    """The compiled kernels trust an action to be in range."""
    if policy.backup not in (None, "max", "mean"):
        raise UserError(f"`backup` of {type(policy).__name__} must be None, 'max' or 'mean'.")

    def act(observation: Observation) -> int:
        action = policy.act(observation)
        if not (isinstance(action, (int, np.integer)) and 0 <= action < policy.actions):
            raise UserError(
                f"The policy {type(policy).__name__} returned {action!r}. An action here is an "
                f"integer from 0 to {policy.actions - 1}."
            )
        return int(action)

    return act


def _signals(
    environment: Environment, cumulant: Cumulant, rng: np.random.Generator
) -> tuple[fit.Signals, int]:
    """The cumulant as a checked function of the environment's observations, and its length."""
    first = environment.array(environment.reset(rng))
    count = np.size(cumulant(first, 0, environment.array(environment.step(0)[0])))

    def signals(s: Observation, a: int, s_next: Observation) -> Array:
        values = np.array(cumulant(environment.array(s), a, environment.array(s_next)))
        if values.shape != (count,) or not count:
            raise UserError(
                f"The cumulant {type(cumulant).__name__} returned shape {values.shape}. It must "
                "return a non-empty vector, of the same length on every step."
            )
        return values

    # A user's cumulant may keep state, so only the built-in ones are worked out once.
    once = environment.frames is not None and type(cumulant).__module__.startswith("gvflab.")
    return (cache(signals) if once else signals), count
