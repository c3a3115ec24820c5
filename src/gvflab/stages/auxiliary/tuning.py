"""Choose a condition's main-task step size."""

from msgspec.structs import replace

from gvflab.specs.auxiliary import TuningSpec
from gvflab.stages.auxiliary.main_task import Block, task_of
from gvflab.stages.auxiliary.step_size_search import search
from gvflab.stages.components import World
from gvflab.stages.contract import Inputs, Product


def build(spec: TuningSpec, inputs: Inputs) -> Product:
    world = World(spec.environment, [spec.task.step_limit], inputs.get("grid", ()))
    task = task_of(spec.task, world)

    def make_block(position: int, _: float) -> Block:
        identity = replace(spec.identity, block=spec.blocks[position].index)
        return Block.from_inputs(identity, spec.agent, task, world, inputs, position)

    return Product({}, search(task, spec.step_sizes, spec.blocks, make_block))
