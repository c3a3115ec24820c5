"""An encoder's files, as a function."""

from collections.abc import Callable
from typing import Any

from gvflab.auxiliary.freezing import Centring, Frozen
from gvflab.stages.auxiliary import agents
from gvflab.stages.contract import Settings


def frozen(settings: Settings, read: Callable[[str], Any], shape: tuple[int, ...]) -> Frozen:
    network = settings["network"]
    architecture, weights = agents.architecture(network, shape), read("weights.safetensors")
    encode = agents.backend(network).function(architecture, weights)
    return Frozen(encode, Centring(**read("centring.safetensors")), weights)
