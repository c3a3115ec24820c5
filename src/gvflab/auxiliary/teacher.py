"""The teacher: an end-to-end Q-learner whose frozen policy is the main-task policy."""

from dataclasses import dataclass

import numpy as np

from gvflab.arrays import Weights
from gvflab.auxiliary.agent import Agent
from gvflab.auxiliary.control import Run, Task, evaluate, q_learning
from gvflab.auxiliary.policies.policy import Context, EpsilonGreedy
from gvflab.environments.environment import Environment

CHECK_PERIOD = CHECK_EPISODES = 20
FINAL_EPISODES = 100


@dataclass(frozen=True)
class Teacher:
    weights: Weights
    solved: bool | None
    """None if the task has no goal to reach."""
    attempts: int
    updates: int
    score: float
    """Of the frozen ε-greedy policy, on other episodes than those that it was picked on."""


def train_teacher(
    environment: Environment,
    agent: Agent,
    task: Task,
    goal: float | None,
    restarts: int,
    rng: np.random.Generator,
) -> Teacher:
    """Learn for all of the task's episodes, and keep the weights that did best when frozen.

    A learner escapes its own loops by learning, which a frozen policy cannot, so only frozen
    scores count. Start afresh, up to `restarts` times, only if even the best misses the goal.
    """
    best: list[tuple[float, Weights]] = []

    def frozen_score(weights: Weights, episodes: int) -> float:
        values = agent.frozen_values(environment, weights)
        policy = EpsilonGreedy(Context(environment, rng, agent.learning.epsilon), values)
        return task.score(evaluate(environment, policy.act, task, episodes, rng))

    def keep_if_best(weights: Weights) -> None:
        cost = task.cost(frozen_score(weights, CHECK_EPISODES))
        if not best or cost < best[0][0]:
            best[:] = [(cost, weights)]

    def check(run: Run) -> bool:
        if len(run.episodes) % CHECK_PERIOD == 0:
            keep_if_best(run.learner.weights())
        return False

    attempts = updates = 0
    while True:
        run = q_learning(environment, agent, task, rng, check)
        attempts, updates = attempts + 1, updates + run.learner.updates
        if not run.diverged:
            keep_if_best(run.learner.weights())
        weights = best[0][1]
        score = frozen_score(weights, FINAL_EPISODES)
        if goal is None:
            solved = False if run.diverged else None
        else:
            solved = task.cost(score) <= task.cost(goal)
        if solved is not False or attempts > restarts:
            return Teacher(weights, solved, attempts, updates, score)
