"""Choose a condition's main-task step size."""

from gvflab.stages.choosing import choose
from gvflab.stages.contract import Inputs, Product, Settings
from gvflab.stages.main_task import Block
from gvflab.stages.world import world


def build(settings: Settings, inputs: Inputs) -> Product:
    settings, plain = world(settings, inputs)
    return Product({}, choose(settings, lambda own, index, _: Block.of(own, inputs, index, plain)))
