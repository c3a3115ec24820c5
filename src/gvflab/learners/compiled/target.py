"""The target network's move toward the online one."""

import numpy as np
from numba import float64, int64

from gvflab.jit import cached
from gvflab.learners.compiled import layout, vector, views
from gvflab.learners.compiled.layout import layers_of, network_at
from gvflab.learners.compiled.vector import LANES, load, store, zeros
from gvflab.learners.compiled.views import floats

CALLEES = tuple(module.__name__ for module in (layout, vector, views))


@cached(*CALLEES, types=(int64, int64, float64))
def move_target(target: int, online: int, share: float) -> None:
    """``w̄ ← (1 - share) w̄ + share w``, in which form a share of 1 is an exact copy."""
    moved, kept = np.float32(share), np.float32(1 - share)
    zero = zeros(1, LANES)
    for depth, layer in enumerate(layers_of(network_at(target).layers)):
        old = floats(layer.weights)
        new = floats(layers_of(network_at(online).layers)[depth].weights)
        for i in range(0, layer.weight_rows * old.shape[1], LANES):
            store(old, 0, i, kept * load(old, 0, i, zero) + moved * load(new, 0, i, zero))
