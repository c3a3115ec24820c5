"""Train one teacher."""

from gvflab.auxiliary.control import Task
from gvflab.auxiliary.teacher import train_teacher
from gvflab.stages.auxiliary import agents
from gvflab.stages.components import world
from gvflab.stages.contract import Inputs, Product, Settings
from gvflab.streams import stream


def build(settings: Settings, inputs: Inputs) -> Product:
    settings, environment = world(settings, inputs)
    teacher = train_teacher(
        environment,
        agents.agent(settings, environment, settings["step_size"]),
        Task(**settings["task"]),
        settings["solved_at"],
        settings["restarts"],
        stream("teacher", settings["identity"]),
    )
    facts = {name: getattr(teacher, name) for name in ("solved", "attempts", "updates", "score")}
    return Product({"weights.safetensors": teacher.weights}, facts)
