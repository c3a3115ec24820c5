"""The records that the kernels work on."""

import numpy as np
from numba import from_dtype

from gvflab.learners.compiled.views import VIEW

LAYER = np.dtype(
    [
        ("fan_in", np.int64),
        ("weights", VIEW),  # A row for each input, then the bias.
        ("transposed", VIEW),
        ("resting", VIEW),
        ("squares", VIEW),  # RMSProp's mean squared gradients,
        ("fade", VIEW),  # and the decay that each of their rows still owes.
        ("count", np.int64),  # The rows in this batch of:
        ("x", VIEW),  # inputs,
        ("y", VIEW),  # outputs,
        ("dx", VIEW),  # and the loss's gradients, before any ReLU.
        ("dy", VIEW),
        ("users", VIEW),
        ("used", VIEW),
        ("taps", VIEW),
        ("nodes", VIEW),  # The node in each row,
        ("rows", VIEW),  # and the row of each node.
        ("gathers", np.int64),  # If not, x is the y below, and dx the dy below.
        ("source", VIEW),  # What x is gathered from,
        ("starts", VIEW),  # and where.
        ("tabulated", np.int64),  # If so, the first layer's source holds every observation.
    ]
)
READOUT = np.dtype(
    [
        *((name, VIEW) for name in ("weights", "weight_gradient", "weight_squares")),
        *((name, VIEW) for name in ("bias", "bias_gradient", "bias_squares", "outputs")),
    ]
)
STATE = np.dtype(
    [
        *((name, VIEW) for name in ("observations", "state", "next_state")),
        *((name, VIEW) for name in ("action", "cumulants", "terminal", "discounts")),
        ("actions", np.int64),
        ("averages", np.int64),  # The backup is the mean over actions, not the maximum.
        ("backups", VIEW),  # The target network's value of each observation,
        ("known", VIEW),  # where this holds
        ("version", np.int64),  # the target network's version, which counts from 1.
        ("places", VIEW),  # Pairs the batch's transitions with the last layer's rows.
        ("summed_value", np.float64),  # Of each batch's mean prediction,
        ("activity", VIEW),  # and of each of the last layer's outputs.
        *((name, np.float64) for name in ("step_size", "decay", "epsilon")),
    ]
)

Layers, Readouts, States = (from_dtype(dtype)[::1] for dtype in (LAYER, READOUT, STATE))
