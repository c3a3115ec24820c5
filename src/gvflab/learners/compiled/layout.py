"""The records that the kernels work on."""

import numpy as np

from gvflab.learners.compiled.views import VIEW, list_of, record_at

LAYER = np.dtype(
    [
        ("fan_in", np.int64),
        ("floor", np.float32),  # Of the affine map: 0 if a ReLU follows it directly.
        ("gain", np.float32),  # Gathering makes x = gain * source - offset.
        ("offset", VIEW),
        ("resting", VIEW),
        ("weights", VIEW),  # A row for each input, then the bias, then any γ and β.
        ("weight_rows", np.int64),
        ("transposed", VIEW),
        ("means", VIEW),  # The optimiser's mean gradients,
        ("squares", VIEW),  # their mean squares,
        ("fade", VIEW),  # and the decay that each of their rows still owes.
        ("positions", np.int64),  # In one observation's output map.
        ("count", np.int64),  # The rows in this batch of:
        ("x", VIEW),  # inputs,
        ("y", VIEW),  # outputs,
        ("dx", VIEW),  # and the loss's gradients, before any ReLU.
        ("dy", VIEW),
        ("adds", np.int64),  # To dx, since another layer reads the same x.
        ("users", VIEW),  # For each input, a bit for each row in which it is not 0.
        ("active", VIEW),  # Which inputs are not 0 in some row.
        ("used", VIEW),  # The inputs whose weights the optimiser steps.
        ("live", VIEW),  # Which inputs have been active since it was last cleared.
        ("taps", VIEW),  # What each node reads from the layer below.
        ("nodes", VIEW),  # The node in each row,
        ("rows", VIEW),  # and the row of each node.
        ("gathers", np.int64),  # If not, x is the y below, and dx the dy below.
        ("source", VIEW),  # What x is gathered from,
        ("starts", VIEW),  # and where.
        ("binary", np.int64),  # The source holds packed bits, and not float32.
        ("layer_norm", np.int64),  # If so, it has:
        ("units", np.int64),  # the number of its outputs,
        ("real", VIEW),  # 1 for each of them and 0 in the padding,
        ("normalised", VIEW),  # each row's x̂,
        ("inverse_deviations", VIEW),  # and each row's 1 / sqrt(var + ε).
    ]
)
NETWORK = np.dtype(
    [
        ("layers", VIEW),
        ("neck", np.int64),  # The first dense layer, whose nodes are observations.
        ("repeats", np.int64),  # A batch may well hold an observation twice.
        ("shares", np.int64),  # Equal patches share a node.
        ("owners", VIEW),  # The rows of the first layer's source that the batch reads.
        ("places", VIEW),  # The row of outputs of each observation that was presented.
    ]
)
HEAD = np.dtype(
    [
        ("depth", np.int64),  # Of its output layer.
        ("actions", np.int64),
        ("gvfs", np.int64),
        ("expects", np.int64),  # The backup is an expectation, and not the maximum.
        ("weight", np.float64),  # Of its loss.
        ("cumulants", VIEW),
        ("discounts", VIEW),
        ("real", VIEW),  # 1 for each GVF, and 0 in the padding.
        ("targets", VIEW),
    ]
)
STATE = np.dtype(
    [
        *((name, VIEW) for name in ("online", "target", "heads", "batches")),
        *((name, VIEW) for name in ("state", "next_state", "action", "terminal", "probabilities")),
        ("extra_discount", VIEW),
        ("double", np.int64),
        ("huber", np.int64),
        ("prefetches", np.int64),  # Replay holds each transition's two vectors side by side.
        ("updates", np.int64),
        ("summed_value", np.float64),  # Of each batch's mean prediction by the first head.
        *((name, np.float64) for name in ("step_size", "decay", "epsilon", "momentum")),
    ]
)

layers_of, heads_of = list_of(LAYER), list_of(HEAD)
network_at, state_at = record_at(NETWORK), record_at(STATE)
