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
    gvf_fit_without_offsets: float | None = None


def pretrain(
    environment: Environment,
    auxiliary: AuxiliaryTask,
    agent: Agent,
    budget: Pretraining,
    rng: np.random.Generator,
    fit_steps: int = 0,
) -> Pretrained:
    """Learn the auxiliary task until the budget runs out or the values diverge.

    Unless `fit_steps` is 0, the GVFs' fit is measured at the end: against exact values if the
    task is tabulated, and otherwise on that many steps.
    """
    auxiliary_learner = AuxiliaryLearner(auxiliary, environment, agent, rng, budget.most_steps)
    act = plug_ins.actions(auxiliary_learner.behaviour)
    visits = Visits(environment)
    result = Pretrained(auxiliary_learner.learner, History(auxiliary_learner.learner), visits)
    progress = Progress("loss", lambda: result.history.latest.loss)
    while budget.share_done(result.episodes, result.steps) < 1 and not result.diverged:
        auxiliary_learner.start(result.episodes)
        limit = budget.step_limit
        if budget.steps:
            limit = min(limit, budget.steps - result.steps)
        path = []
        try:
            for transition in play(environment, act, limit, rng):
                path.append(transition)
                auxiliary_learner.learn(*transition)
        except DivergenceError:
            result.diverged = True
        visits.add(path)
        result.episodes += 1
        result.steps += len(path)
        done = budget.share_done(result.episodes, result.steps)
        result.history.note(result.episodes, done)
        progress.report(result.episodes, result.steps, done)

    if auxiliary.cumulant and not result.diverged:
        if fit_steps:
            measured = fit.gvf_fit(auxiliary_learner, visits, budget.step_limit, fit_steps)
            result.gvf_fit = measured.r_squared
            result.gvf_fit_without_offsets = measured.without_offsets
        if not auxiliary.objective:  # With one, the loss says nothing about the TD errors.
            result.diverged = _exploded(result, max(auxiliary.discounts))
    return result


def _exploded(result: Pretrained, discount: float) -> bool:
    """Whether TD errors were ever ten times the largest value that a GVF can have.

    The optimiser's steps are bounded, so far too large a step size seldom ends in infinity.
    """
    cumulants = result.learner.replay.cumulants
    signal = float(max(cumulants.max(), -cumulants.min()))
    largest = signal / (1 - discount) if discount < 1 else np.inf
    losses = result.history.columns()["loss"]
    # Huber's loss of a large error is that error less one half.
    errors = losses + 0.5 if result.learner.learning.loss == "huber" else np.sqrt(losses)
    return bool((errors > 10 * max(largest, 1)).any())
