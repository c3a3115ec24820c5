"""The target network's move toward the online one."""

from typing import Any

import numpy as np
from numba import float64

from gvflab.jit import cached, inner
from gvflab.learners.compiled import layout, vector, views
from gvflab.learners.compiled.layout import Layers, Readouts, States
from gvflab.learners.compiled.vector import LANES, load, store, zeros
from gvflab.learners.compiled.views import floats

CALLEES = tuple(module.__name__ for module in (layout, vector, views))


@inner
def _blend(target: Any, online: Any, share: Any) -> None:
    """In this form a share of 1 is an exact copy."""
    one, rest = zeros(LANES), np.float32(1) - share
    for i in range(0, target.size, LANES):
        store(target, 0, i, rest * load(target, 0, i, one) + share * load(online, 0, i, one))


@cached(*CALLEES, types=(States, Layers, Layers, Readouts, float64))
def move_target(memories: Any, online: Any, target: Any, heads: Any, share: float) -> None:
    """`heads` holds the online network's readout, then the target's."""
    for depth in range(len(online)):
        _blend(floats(target[depth].weights), floats(online[depth].weights), np.float32(share))
    _blend(floats(heads[1].weights), floats(heads[0].weights), np.float32(share))
    _blend(floats(heads[1].bias), floats(heads[0].bias), np.float32(share))
    memories[0].version += 1
