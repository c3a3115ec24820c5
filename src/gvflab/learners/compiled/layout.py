"""The records that the kernels work on."""

import numpy as np

from gvflab.learners.compiled.views import VIEW, list_of, record_at

LAYER = np.dtype(
    [
        ("fan_in", np.int64),
        ("biased", np.int64),
        ("floor", np.float32),  # Of the affine map: 0 if a ReLU follows it directly.
        ("rests", np.int64),  # If so, the true inputs are x plus
        ("resting", VIEW),  # these values,
        ("resting_marks", VIEW),  # which have a bit each here.
        ("weights", VIEW),  # A row for each input, then the bias, then any γ and β.
        ("weight_rows", np.int64),
        ("transposed", VIEW),
        ("means", VIEW),  # The optimiser's mean gradients,
        ("squares", VIEW),  # their mean squares,
        ("fade", VIEW),  # and the decay that each of their rows still owes.
        ("idle", VIEW),  # The updates since each input was last active.
        ("count", np.int64),  # The rows in this batch of:
        ("x", VIEW),  # inputs,
        ("y", VIEW),  # outputs,
        ("dx", VIEW),  # and the loss's gradients, before any ReLU.
        ("dy", VIEW),
        ("sleeps", np.int64),  # If so, its readers keep it told of
        ("awake", np.int64),  # the columns after which no output has a gradient.
        ("below", np.int64),  # The depth of the layer whose y is its x.
        ("narrowed", np.int64),  # If so, a row's outputs matter only
        ("wanted", VIEW),  # from the first to the second of these columns.
        ("senders", VIEW),  # A bit for each row that wants some of a tile's columns.
        ("adds", np.int64),  # To dx, since another layer reads the same x.
        ("marks", VIEW),  # For each row, a bit for each value of x, or of dy, that is not 0.
        ("users", VIEW),  # For each input, a bit for each row in which it is not 0.
        ("active", VIEW),  # Which inputs are not 0 in some row.
        ("used", VIEW),  # The inputs whose weights the optimiser steps,
        ("used_count", np.int64),  # and how many they are.
        ("live", VIEW),  # Which inputs have been active since it was last cleared.
        # A centred layer and a tap's part gather x from the y below. In others, x is that y.
        ("centred", np.int64),
        ("gain", np.float32),
        ("reads", VIEW),  # The rows below that are gathered.
        # The convolutions and the neck have:
        ("nodes", VIEW),  # the node in each row,
        ("earliest", VIEW),  # where each node first comes in a list of them,
        ("indices", VIEW),  # the index among the distinct ones that each place in that list has,
        ("taps", VIEW),  # and what each node reads.
        # Those above the first also have:
        ("shares", VIEW),  # where each tap's share of `reads` starts, and where the last ends,
        ("picks", VIEW),  # for each tap and row, an index into `reads`,
        ("terms", VIEW),  # a tile of the products of some of `reads` with their taps' weights,
        ("part", VIEW),  # and a dense layer that stands for each tap in turn.
        # The first layer has:
        ("source", VIEW),  # what x is gathered from,
        ("starts", VIEW),  # where,
        ("binary", np.int64),  # and whether that holds packed bits, and not float32.
        # To find equal patches of binary images, it has:
        ("pieces", VIEW),  # the bit at which each key of a position's patch starts,
        ("key_masks", VIEW),  # the bits that belong to each key,
        ("keys", VIEW),  # each node's keys,
        ("first_with", VIEW),  # the first node with each hash,
        ("twin", VIEW),  # and the node that stands for each node.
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
        ("patched", np.int64),  # `Patches` numbers the nodes.
        ("observations", VIEW),  # The batch's, one for each row of the neck.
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
