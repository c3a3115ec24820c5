"""Train one teacher."""

from gvflab.auxiliary.teacher import train_teacher
from gvflab.specs.auxiliary import TeacherSpec
from gvflab.stages.auxiliary import agents
from gvflab.stages.auxiliary.main_task import task_of
from gvflab.stages.components import World
from gvflab.stages.contract import Inputs, Product


def build(spec: TeacherSpec, inputs: Inputs) -> Product:
    world = World(spec.environment, [spec.task.step_limit], inputs.get("grid", ()))
    teacher = train_teacher(
        world.environment,
        agents.agent_of(spec.agent, world.environment.shape, spec.step_size),
        task_of(spec.task, world),
        world.reward_threshold if spec.solved_at == "registered" else spec.solved_at,
        spec.restarts,
        agents.stream_of("teacher", spec.identity),
    )
    facts = {
        "solved": teacher.solved,
        "attempts": teacher.attempts,
        "updates": teacher.updates,
        "score": teacher.score,
    }
    return Product({"weights.safetensors": teacher.weights}, facts)
