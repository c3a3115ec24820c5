"""The teacher: an end-to-end Q-learner whose frozen policy is the main-task policy."""

from dataclasses import dataclass
from math import inf

import numpy as np

from gvflab.arrays import Weights
from gvflab.auxiliary.agent import Agent
from gvflab.auxiliary.control import Checkpoints, Run, Task, evaluate_weights, q_learning
from gvflab.environments.environment import Environment
from gvflab.step_bins import even_points

CHECK_PERIOD = 20
"""Under a budget of episodes, the weights are scored after every so many."""
CHECKS = 10
"""Under a budget of steps, the weights are scored at so many even points."""
CHECK_EPISODES = 20
FINAL_EPISODES = 100


@dataclass(frozen=True)
class Teacher:
    weights: Weights
    solved: bool | None
    """Whether it reached the task's goal, or None if there is no goal."""
    attempts: int
    updates: int
    score: float
    """The frozen ε-greedy policy's score, on other episodes than those that it was picked on."""


def train_teacher(
    environment: Environment,
    agent: Agent,
    task: Task,
    goal: float | None,
    restarts: int,
    rng: np.random.Generator,
) -> Teacher:
    """Learn for the task's whole budget, and keep the weights that did best when frozen.

    A learner escapes its own loops by learning, which a frozen policy cannot, so only frozen
    scores count. Start afresh, up to `restarts` times, only if even the best misses the goal.
    """
    best_weights: Weights = {}
    best_cost = inf

    def frozen_score(weights: Weights, episodes: int) -> float:
        epsilon = agent.learning.epsilon
        played = evaluate_weights(environment, agent, weights, task, episodes, epsilon, rng)
        return task.score(played)

    def keep_if_best(weights: Weights) -> None:
        nonlocal best_weights, best_cost
        cost = task.cost(frozen_score(weights, CHECK_EPISODES))
        if cost < best_cost:
            best_weights, best_cost = weights, cost

    def learn_for_episodes() -> Run:
        def check(run: Run) -> bool:
            if len(run.episodes) % CHECK_PERIOD == 0:
                keep_if_best(run.learner.weights())
            return False

        run = q_learning(environment, agent, task, rng, check)
        if not run.diverged:
            keep_if_best(run.learner.weights())
        return run

    def learn_for_steps() -> Run:
        """A point may fall within an episode, so the weights are scored once training is over."""
        saved: list[Weights] = []
        points = even_points(task.budget, CHECKS)
        checkpoints = Checkpoints(points, lambda run: saved.append(run.learner.weights()))
        run = q_learning(environment, agent, task, rng, checkpoints=checkpoints)
        if not saved:  # It diverged before the first point.
            saved.append(run.learner.weights())
        for weights in saved:
            keep_if_best(weights)
        return run

    attempts = updates = 0
    while True:
        run = learn_for_steps() if task.steps else learn_for_episodes()
        attempts += 1
        updates += run.learner.updates
        score = frozen_score(best_weights, FINAL_EPISODES)
        if goal is None:
            solved = False if run.diverged else None
        else:
            solved = task.cost(score) <= task.cost(goal)
        if solved is not False or attempts > restarts:
            return Teacher(best_weights, solved, attempts, updates, score)
