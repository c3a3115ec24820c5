"""Phase 2: Q-learning on the main task."""

from array import array
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Literal, NamedTuple

import numpy as np

from gvflab.arrays import Weights
from gvflab.auxiliary.agent import Agent
from gvflab.auxiliary.auxiliary_learner import AuxiliaryLearner, AuxiliaryTask
from gvflab.auxiliary.history import History
from gvflab.auxiliary.policies.policy import Context, EpsilonGreedy
from gvflab.auxiliary.schedule import annealed_epsilon
from gvflab.environments.environment import Act, Environment, play
from gvflab.errors import UserError
from gvflab.learners.learner import DivergenceError, GvfSpec, Learner
from gvflab.progress import Progress
from gvflab.specs.evaluation import Evaluation

CHANCE_EPISODES = 20
RECENT_EPISODES = 20


class Episode(NamedTuple):
    steps: int
    total_reward: float


class Episodes:
    """A list of episodes in 12 bytes each, since a long run can have a million."""

    def __init__(self, episodes: Iterable[Episode] = ()) -> None:
        self.steps = array("i")
        self.returns = array("d")
        for episode in episodes:
            self.append(episode)

    def append(self, episode: Episode) -> None:
        self.steps.append(episode.steps)
        self.returns.append(episode.total_reward)

    def last(self, count: int) -> Iterator[Episode]:
        return map(Episode, self.steps[-count:], self.returns[-count:])

    def __iter__(self) -> Iterator[Episode]:
        return map(Episode, self.steps, self.returns)

    def __len__(self) -> int:
        return len(self.steps)


@dataclass(frozen=True)
class Task:
    """The main task, with a budget of either `episodes` or `steps`."""

    discount: float
    step_limit: int
    episodes: int | None
    metric: Literal["steps", "return"]
    steps: int | None = None
    evaluation: Evaluation | None = None

    def __post_init__(self) -> None:
        if (self.episodes is None) == (self.steps is None):
            raise ValueError("A task needs a budget of either episodes or steps.")
        # A registered step limit is not known until a job has made the environment.
        if self.steps is not None and self.steps < self.step_limit:
            raise UserError(
                f"A budget of {self.steps:,} steps is below the step limit of {self.step_limit:,}, "
                "so a run might finish no episode. Raise `steps` and `tuning_steps`, or lower "
                "`step_limit`."
            )
        if self.evaluation and self.evaluation.points > self.budget:
            unit = "steps" if self.steps else "episodes"
            raise UserError(
                f"A budget of {self.budget:,} {unit} has no room for {self.evaluation.points:,} "
                "evaluations. Lower `evaluation.points`."
            )

    @property
    def budget(self) -> int:
        """The budget in its own unit, which is steps or episodes."""
        budget = self.steps or self.episodes
        assert budget is not None
        return budget

    @property
    def most_steps(self) -> int:
        return self.steps or self.budget * self.step_limit

    def as_gvf(self, environment: Environment) -> GvfSpec:
        return GvfSpec((self.discount,), actions=environment.actions)

    def score(self, episodes: Iterable[Episode]) -> float:
        """The mean of the task's metric over these episodes."""
        return fmean(e.steps if self.metric == "steps" else e.total_reward for e in episodes)

    def cost(self, score: float) -> float:
        """The score with the sign that makes lower better."""
        return score if self.metric == "steps" else -score


@dataclass
class Run:
    learner: Learner
    history: History
    episodes: Episodes = field(default_factory=Episodes)
    """The finished episodes. One that a budget of steps cut short is not among them."""
    diverged: bool = False


class Checkpoints(NamedTuple):
    """A function to call when the budget that a run has used reaches any of some points."""

    points: Container[int] = ()
    visit: Callable[[Run], None] = lambda run: None


def q_learning(
    environment: Environment,
    agent: Agent,
    task: Task,
    rng: np.random.Generator,
    stop: Callable[[Run], bool] = lambda run: False,
    auxiliary: AuxiliaryTask | None = None,
    checkpoints: Checkpoints = Checkpoints(),  # noqa: B008  # It is immutable.
) -> Run:
    """Learn until the budget runs out, the values diverge, or `stop` says so before an episode.

    An `auxiliary` task is learned jointly, from the same batches.
    """
    control = task.as_gvf(environment)
    joint = None
    if auxiliary:
        joint = AuxiliaryLearner(auxiliary, environment, agent, rng, task.most_steps, control)
        learner = joint.learner
    else:
        learner = agent.learner(environment, rng, task.most_steps, control)
    learn = joint.learn if joint else learner.learn
    annealed = annealed_epsilon(agent.learning, lambda: learner.steps)
    context = Context(environment, rng, agent.learning.epsilon, learner.values, None, annealed)
    act = EpsilonGreedy(context, context.values).act
    run = Run(learner, History(learner))
    progress = Progress(task.metric, lambda: task.score(run.episodes.last(RECENT_EPISODES)))

    used = 0  # The budget's steps or episodes so far.
    while used < task.budget and not stop(run):
        if joint:
            joint.start(len(run.episodes))
        s = environment.reset(rng)
        steps = 0
        total_reward = 0.0
        ended = False
        while not ended and used < task.budget:
            a = act(s)
            s_next, reward, terminal, truncated = environment.step(a)
            try:
                learn(s, a, reward, s_next, terminal)
            except DivergenceError:
                run.diverged = True
                return run
            s = s_next
            steps += 1
            total_reward += reward
            ended = terminal or truncated or steps == task.step_limit
            if ended:
                learner.end_episode()
                run.episodes.append(Episode(steps, total_reward))
            if task.steps or ended:
                used += 1
                if used in checkpoints.points:
                    checkpoints.visit(run)
        run.history.note(len(run.episodes), used / task.budget)
        progress.report(len(run.episodes), learner.steps, used / task.budget)
    return run


def evaluate(
    environment: Environment, act: Act, task: Task, episodes: int, rng: np.random.Generator
) -> list[Episode]:
    """Play some episodes without learning."""
    played = []
    for _ in range(episodes):
        rewards = [reward for _, _, reward, _, _ in play(environment, act, task.step_limit, rng)]
        played.append(Episode(len(rewards), sum(rewards)))
    return played


def evaluate_weights(
    environment: Environment,
    agent: Agent,
    weights: Weights,
    task: Task,
    episodes: int,
    epsilon: float,
    rng: np.random.Generator,
) -> list[Episode]:
    """Play some episodes ε-greedily, with a network of their own that has these weights."""
    values = agent.frozen_values(environment, weights)
    policy = EpsilonGreedy(Context(environment, rng, epsilon), values)
    return evaluate(environment, policy.act, task, episodes, rng)


def by_chance(environment: Environment, task: Task, rng: np.random.Generator) -> list[Episode]:
    """Episodes of the uniformly random policy."""

    def uniform(_: object) -> int:
        return int(rng.random() * environment.actions)

    return evaluate(environment, uniform, task, CHANCE_EPISODES, rng)


def failure(task: Task, chance: Sequence[Episode]) -> Episode:
    """A diverged run's missing episode: it lasts to the step limit, for chance's worst return."""
    return Episode(task.step_limit, min(episode.total_reward for episode in chance))
