"""Choose a condition's main-task step size."""

from gvflab.stages.auxiliary.main_task import Block
from gvflab.stages.auxiliary.step_size_search import choose
from gvflab.stages.components import world
from gvflab.stages.contract import Inputs, Product, Settings


def build(settings: Settings, inputs: Inputs) -> Product:
    settings, plain = world(settings, inputs)
    return Product({}, choose(settings, lambda own, index, _: Block.of(own, inputs, index, plain)))
