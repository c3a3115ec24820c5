"""Choose a condition's main-task step size."""

from gvflab.stages import parts
from gvflab.stages.choosing import choose
from gvflab.stages.contract import Inputs, Product, Settings
from gvflab.stages.main_task import encoder_of


def build(settings: Settings, inputs: Inputs) -> Product:
    settings, plain = parts.world(settings, inputs)
    return Product({}, choose(settings, plain, lambda _, block: encoder_of(inputs, block, plain)))
