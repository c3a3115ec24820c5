"""Phase 1: an encoder learns many GVFs at once, from the data of a behaviour policy."""

from dataclasses import dataclass

import numpy as np

from gvflab.auxiliary import fit, plug_ins
from gvflab.auxiliary.agent import Agent
from gvflab.auxiliary.auxiliary_learner import AuxiliaryLearner, AuxiliaryTask
from gvflab.auxiliary.history import History
from gvflab.auxiliary.visits import Visits
from gvflab.environments.environment import Environment, play
from gvflab.learners.learner import DivergenceError, Learner
from gvflab.progress import Progress


@dataclass(frozen=True)
class Pretraining:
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
    visits: Visits
    episodes: int = 0
    steps: int = 0
    diverged: bool = False
    gvf_fit: float | None = None


def pretrain(
    environment: Environment,
    auxiliary: AuxiliaryTask,
    agent: Agent,
    budget: Pretraining,
    rng: np.random.Generator,
    fit_steps: int = 0,
) -> Pretrained:
    """With `fit_steps`, measure the GVFs' fit at the end: on that many, if there is no table."""
    lessons = AuxiliaryLearner(auxiliary, environment, agent, rng, budget.most_steps)
    act, visits = plug_ins.actions(lessons.behaviour), Visits(environment)
    result = Pretrained(lessons.learner, History(lessons.learner), visits)
    progress = Progress("loss", lambda: result.history.latest.loss)
    while budget.share_done(result.episodes, result.steps) < 1 and not result.diverged:
        lessons.start(result.episodes)
        limit = min(budget.step_limit, budget.steps - result.steps if budget.steps else np.inf)
        path = []
        try:
            for transition in play(environment, act, int(limit), rng):
                path.append(transition)
                lessons.learn(*transition)
        except DivergenceError:
            result.diverged = True
        visits.add(path)
        result.episodes += 1
        result.steps += len(path)
        done = budget.share_done(result.episodes, result.steps)
        result.history.note(result.episodes, done)
        progress.report(result.episodes, result.steps, done)

    if auxiliary.cumulant and not result.diverged:
        result.gvf_fit = (
            fit.gvf_fit(lessons, visits, budget.step_limit, fit_steps) if fit_steps else None
        )
        result.diverged = not auxiliary.objective and _exploded(result, max(auxiliary.discounts))
    return result


def _exploded(result: Pretrained, discount: float) -> bool:
    """Whether TD errors were ever ten times the largest value that a GVF can have.

    The optimiser's steps are bounded, so far too large a step size seldom ends in infinity.
    """
    signal = float(np.abs(result.learner.replay.cumulants).max())
    largest = signal / (1 - discount) if discount < 1 else np.inf
    return bool((np.sqrt(result.history.columns()["loss"]) > 10 * max(largest, 1)).any())
