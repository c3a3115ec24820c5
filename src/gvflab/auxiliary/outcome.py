"""One whole run of the main task, and what it leaves: its tables, its curve and its weights."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf
from statistics import fmean

import numpy as np

from gvflab import step_bins
from gvflab.arrays import Array, Weights
from gvflab.auxiliary.agent import Agent
from gvflab.auxiliary.auxiliary_learner import AuxiliaryTask
from gvflab.auxiliary.control import (
    Checkpoints,
    Episode,
    Run,
    Task,
    failure,
    q_learning,
)
from gvflab.auxiliary.evaluator import EvaluationPoint, Evaluator
from gvflab.environments.environment import Environment

Table = dict[str, Array]
"""Columns by name."""


@dataclass(frozen=True)
class Outcome:
    """After a divergence, the tables and the curve go on to the budget's end with failures."""

    episodes: Table
    """For each finished episode: `episode`, `steps`, `return`, and the `step` at which it ended."""
    evaluations: Table | None
    """For each evaluation: `point`, training's `episode` and `step`, and mean `steps`, `return`."""
    history: Table
    curve: Array
    """The task's metric at each evaluation, or else in each bin of steps, or else episode."""
    diverged: bool
    updates: int
    weights: Weights

    @property
    def score(self) -> float:
        return fmean(self.curve)


def learn_main_task(
    environment: Environment,
    agent: Agent,
    task: Task,
    rng: np.random.Generator,
    chance: Callable[[], Sequence[Episode]],
    evaluation_environment: Environment | None = None,
    auxiliary: AuxiliaryTask | None = None,
    most_steps: float = inf,
) -> Outcome:
    """Make one run, which starts no further episode once it has taken more than `most_steps`.

    `chance` gives episodes of the uniform policy, and is called only if the run diverges. A task
    with an `evaluation` needs `evaluation_environment`, a second instance of `environment`.
    """
    evaluator = None
    checkpoints = Checkpoints()
    if task.evaluation:
        if evaluation_environment is None or evaluation_environment is environment:
            raise ValueError("Evaluation needs an instance of the environment of its own.")
        # Jumping leaves `rng` as it is. The first jump's stream is the auxiliary task's.
        own_rng = np.random.Generator(rng.bit_generator.jumped(2))  # type: ignore[attr-defined]
        evaluator = Evaluator(evaluation_environment, agent, task, own_rng)
        checkpoints = Checkpoints(frozenset(evaluator.points), evaluator.evaluate)

    def stop(run: Run) -> bool:
        return run.learner.steps > most_steps

    run = q_learning(environment, agent, task, rng, stop, auxiliary, checkpoints)
    failed = failure(task, chance()) if run.diverged else None
    episodes = _episode_table(run, task, failed)
    evaluations = _evaluation_table(evaluator, task, episodes, failed) if evaluator else None
    if evaluations:
        curve = evaluations[task.metric]
    elif task.steps:
        curve = step_bins.binned(episodes["step"], episodes[task.metric], task.steps)
    else:
        curve = episodes[task.metric]
    return Outcome(
        episodes,
        evaluations,
        run.history.columns(),
        curve,
        run.diverged,
        run.learner.updates,
        run.learner.weights(),
    )


def _episode_table(run: Run, task: Task, failed: Episode | None) -> Table:
    """A diverged run gets a `failed` row for each episode, or each bin, that it did not finish."""
    steps = np.array(run.episodes.steps, np.int32)
    returns = np.array(run.episodes.returns, np.float64)
    ends = np.cumsum(steps, dtype=np.int64)
    if failed:
        if task.steps:
            bin_ends = np.unique(step_bins.even_points(task.steps, step_bins.BINS))
            failed_ends = bin_ends[bin_ends >= run.learner.steps]
        else:
            failed_ends = steps.sum() + failed.steps * np.arange(1, task.budget - len(steps) + 1)
        steps = np.append(steps, np.full(len(failed_ends), failed.steps, np.int32))
        returns = np.append(returns, np.full(len(failed_ends), failed.total_reward))
        ends = np.append(ends, failed_ends)
    episode = np.arange(1, len(steps) + 1, dtype=np.int32)
    return {"episode": episode, "steps": steps, "return": returns, "step": ends}


def _evaluation_table(
    evaluator: Evaluator, task: Task, episodes: Table, failed: Episode | None
) -> Table:
    """A diverged run gets a `failed` row for each evaluation that it did not reach."""
    rows = list(evaluator.results)
    if failed:
        for point in evaluator.points[len(rows) :]:
            step = point if task.steps else int(episodes["step"][point - 1])
            finished = int(np.searchsorted(episodes["step"], step, side="right"))
            rows.append(EvaluationPoint(finished, step, failed.steps, failed.total_reward))
    return {
        "point": np.arange(1, len(rows) + 1, dtype=np.int32),
        "episode": np.array([row.episode for row in rows], np.int32),
        "step": np.array([row.step for row in rows], np.int64),
        "steps": np.array([row.mean_steps for row in rows], np.float64),
        "return": np.array([row.mean_return for row in rows], np.float64),
    }
