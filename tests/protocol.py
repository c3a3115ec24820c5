"""Learning code's own objects, with the packaged defaults."""

from functools import partial

from gvflab.auxiliary.agent import Agent
from gvflab.auxiliary.control import Task
from gvflab.config.parsing import parse
from gvflab.predecessor import control, prediction
from gvflab.specs.learning import Learning
from gvflab.stages.predecessor.chain_setup import parameters_of

CONFIG = parse({})
steps_task = partial(Task, metric="steps")


def agent_of(backend, architecture, step_size=5e-4, resting=None, **learning):
    return Agent(backend, architecture, Learning(**learning), step_size, resting)


def parameters(**changes):
    return prediction.Parameters(**vars(parameters_of(CONFIG.plinko.default_point)) | changes)


def cartpole_agent(**changes):
    defaults = CONFIG.cartpole.model_dump(include={"beta", "lambda_", "gamma", "epsilon", "width"})
    return control.Agent(**{"alpha": 2.0} | defaults | changes)
