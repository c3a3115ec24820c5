"""Units that have stopped firing are moved to the end of their layer.

Training leaves many ReLUs off for good. Such a unit has no gradient, so the backward pass and the
optimiser stop at a layer's last unit that is `awake`. The forward pass still works out every unit,
so one that fires again is never missed.
"""

import numpy as np

from gvflab.learners.compiled.affine import AWAKE_STEP, COASTING_UPDATES
from gvflab.learners.compiled.network import Network


def sort_units(online: Network, target: Network) -> None:
    """Order each layer's units by how lately they fired, if that leaves fewer columns awake."""
    for depth, fields in enumerate(online.layers.fields):
        if not fields.get("sleeps"):
            continue
        idle = online.readers(depth)[0]["idle"][0]
        fired = np.flatnonzero(idle <= COASTING_UPDATES)
        if len(fired) and (len(fired) - 1) // AWAKE_STEP < fired[-1] // AWAKE_STEP:
            order = idle.argsort(kind="stable")
            online.reorder_units(depth, order)
            target.reorder_units(depth, order)
