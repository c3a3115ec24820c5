"""Phase 2: Q-learning on the main task."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Literal, NamedTuple

import numpy as np

from gvflab.auxiliary.agent import Agent
from gvflab.auxiliary.auxiliary_learner import AuxiliaryLearner, AuxiliaryTask
from gvflab.auxiliary.history import History
from gvflab.auxiliary.policies.policy import Context, EpsilonGreedy
from gvflab.environments.environment import Act, Environment, play
from gvflab.learners.learner import DivergenceError, GvfSpec, Learner
from gvflab.progress import Progress

CHANCE_EPISODES = RECENT_EPISODES = 20


class Episode(NamedTuple):
    steps: int
    total_reward: float


@dataclass(frozen=True)
class Task:
    discount: float
    step_limit: int
    episodes: int
    metric: Literal["steps", "return"]

    def questions(self, environment: Environment) -> GvfSpec:
        return GvfSpec((self.discount,), actions=environment.actions)

    def score(self, episodes: Sequence[Episode]) -> float:
        return fmean(e.steps if self.metric == "steps" else e.total_reward for e in episodes)

    def cost(self, score: float) -> float:
        """The score with the sign that makes lower better."""
        return score if self.metric == "steps" else -score


@dataclass
class Run:
    learner: Learner
    history: History
    episodes: list[Episode] = field(default_factory=list)
    diverged: bool = False


def q_learning(
    environment: Environment,
    agent: Agent,
    task: Task,
    rng: np.random.Generator,
    stop: Callable[[Run], bool] = lambda run: False,
    auxiliary: AuxiliaryTask | None = None,
) -> Run:
    """Learn until the task's episodes run out, `stop` says so, or the values diverge.

    An `auxiliary` task is learned jointly, from the same batches.
    """
    questions, most_steps = task.questions(environment), task.episodes * task.step_limit
    joint = auxiliary and AuxiliaryLearner(
        auxiliary, environment, agent, rng, most_steps, questions
    )
    learner = joint.learner if joint else agent.learner(environment, rng, most_steps, questions)
    learn = (joint or learner).learn
    act = EpsilonGreedy(Context(environment, rng, agent.learning.epsilon), learner.values).act
    run = Run(learner, History(learner))
    progress = Progress(task.metric, lambda: task.score(run.episodes[-RECENT_EPISODES:]))
    try:
        while len(run.episodes) < task.episodes and not stop(run):
            steps, total_reward = 0, 0.0
            if joint:
                joint.start(len(run.episodes))
            for s, a, reward, s_next, terminal in play(environment, act, task.step_limit, rng):
                learn(s, a, reward, s_next, terminal)
                steps += 1
                total_reward += reward
            run.episodes.append(Episode(steps, total_reward))
            done = len(run.episodes)
            run.history.note(done, done / task.episodes)
            progress.report(done, learner.replay.added, done / task.episodes)
    except DivergenceError:
        run.diverged = True
    return run


def evaluate(
    environment: Environment, act: Act, task: Task, episodes: int, rng: np.random.Generator
) -> list[Episode]:
    """Play without learning."""
    rewards = (
        [reward for _, _, reward, _, _ in play(environment, act, task.step_limit, rng)]
        for _ in range(episodes)
    )
    return [Episode(len(episode), sum(episode)) for episode in rewards]


def by_chance(environment: Environment, task: Task, rng: np.random.Generator) -> list[Episode]:
    def uniform(_: object) -> int:
        return int(rng.random() * environment.actions)

    return evaluate(environment, uniform, task, CHANCE_EPISODES, rng)


def padded(run: Run, task: Task, chance: Callable[[], list[Episode]]) -> list[Episode]:
    """A diverged run's remaining episodes count at the step limit, and at chance's worst return."""
    if not run.diverged:
        return run.episodes
    failure = Episode(task.step_limit, min(episode.total_reward for episode in chance()))
    return run.episodes + [failure] * (task.episodes - len(run.episodes))
