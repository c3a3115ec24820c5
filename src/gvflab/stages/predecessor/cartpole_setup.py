"""What the CartPole stages share: from their settings to a function that makes one run."""

from collections.abc import Callable

import numpy as np

from gvflab.errors import UserError
from gvflab.predecessor.control import Agent, ControlRun, train
from gvflab.stages.components import world
from gvflab.stages.contract import Settings


def trainer(settings: Settings) -> Callable[[Settings, np.random.Generator], ControlRun]:
    """The function takes the agent's tuned settings."""
    where = {}
    if "environment" in settings:
        settings, environment = world(settings, {})
        where = {"environment": environment, "step_limit": settings["step_limit"]}
        if len(environment.shape) != 1:
            raise UserError(
                "`cartpole.environment` needs vector observations, and this one has images of "
                f"shape {environment.shape}."
            )

    def run(tuned: Settings, rng: np.random.Generator) -> ControlRun:
        given = {**settings["agent"], **tuned}
        given["lambda_"] = given.pop("lambda")  # Python reserves the name.
        return train(settings["method"], Agent(**given), settings["episodes"], rng, **where)

    return run
