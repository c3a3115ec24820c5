"""What the CartPole stages share: from a control problem to a function that makes one run."""

from collections.abc import Callable
from functools import partial

import numpy as np

from gvflab.errors import UserError
from gvflab.predecessor.control import Agent, ControlRun, train
from gvflab.specs.predecessor import ControlProblem
from gvflab.stages.components import World

Train = Callable[[float, np.random.Generator], ControlRun]
"""Makes one run with the given step size."""


def trainer(problem: ControlProblem) -> Train:
    train_there = partial(train)
    if other := problem.other:
        world = World(other.environment, [other.step_limit])
        if len(world.environment.shape) != 1:
            raise UserError(
                "`cartpole.environment` needs vector observations, and this one has images of "
                f"shape {world.environment.shape}."
            )
        step_limit = world.steps(other.step_limit)
        train_there = partial(train, environment=world.environment, step_limit=step_limit)

    def run(alpha: float, rng: np.random.Generator) -> ControlRun:
        agent = Agent(
            alpha=alpha,
            beta=problem.beta,
            lambda_=problem.lambda_,
            gamma=problem.gamma,
            epsilon=problem.epsilon,
            width=problem.width,
            reward_scale=problem.reward_scale,
        )
        return train_there(problem.method, agent, problem.episodes, rng)

    return run
