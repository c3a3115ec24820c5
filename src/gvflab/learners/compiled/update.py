"""A whole TD update in one call."""

from typing import Any

import numpy as np
from numba import int64

from gvflab.jit import cached, inner
from gvflab.learners.compiled import passes, readout, strips
from gvflab.learners.compiled.layout import Layers, Readouts, States
from gvflab.learners.compiled.vector import LANES, load, prefetch, store
from gvflab.learners.compiled.views import float_list, floats, integer_list


@inner
def _prefetch(memory: Any, batch: Any) -> None:
    """Ask for all of the batch's observations at once: they are far away in memory."""
    observations = floats(memory.observations)
    for states in memory.next_state, memory.state:
        for slot in batch:
            for i in range(0, min(observations.shape[1], 256), LANES):
                prefetch(observations, integer_list(states)[slot], i)


@inner
def _back_up(memory: Any, target: Any, head: Any, batch: Any) -> None:
    """Evaluate those next states that the current target network has not seen yet."""
    next_state, terminal = integer_list(memory.next_state), integer_list(memory.terminal)
    backups, known = floats(memory.backups), integer_list(memory.known)
    unknown, gvfs, last = integer_list(memory.places), backups.shape[1], target[-1]
    last.count = 0
    for slot in batch:
        state = next_state[slot]
        if not (terminal[slot] or known[state] == memory.version):
            known[state] = memory.version
            unknown[passes.present(target, floats(memory.observations), state)] = state
    if last.count == 0:
        return
    passes.forward(target)
    for row in range(last.count):
        q = readout.predict(head, last, row, np.int64(0), memory.actions * gvfs)
        for k in range(gvfs):
            v = q[k]
            for action in range(1, memory.actions):
                other = q[np.uint64(action * gvfs + k)]
                v = v + other if memory.averages else np.maximum(v, other)
            backups[unknown[row], k] = v / np.float32(memory.actions) if memory.averages else v


@strips.strip_by_strip
def _add_activity(column: int, zero: Any, activity: Any, layer: Any) -> None:
    summed = load(activity, 0, column, zero)
    for row in range(layer.count):
        summed = summed + load(floats(layer.y), row, column, zero)
    store(activity, 0, column, summed)


@cached(*passes.CALLEES, types=(States, Layers, Layers, Readouts, int64[::1], int64))
def update(memories: Any, online: Any, target: Any, heads: Any, batch: Any, newest: int) -> float:
    """`heads` holds the online network's readout, then the target's. Returns the loss."""
    memory, last, head = memories[0], online[-1], heads[0]
    state, next_state = integer_list(memory.state), integer_list(memory.next_state)
    action, terminal = integer_list(memory.action), integer_list(memory.terminal)
    cumulants, discounts = floats(memory.cumulants), float_list(memory.discounts)
    backups, places, gvfs = floats(memory.backups), integer_list(memory.places), len(discounts)

    if not online[0].tabulated:
        integer_list(memory.known)[next_state[newest]] = 0  # That row was just overwritten.
        _prefetch(memory, batch)
    _back_up(memory, target, heads[1], batch)

    last.count = 0
    for b, slot in enumerate(batch):
        places[b] = passes.present(online, floats(memory.observations), state[slot])
    passes.forward(online)
    _add_activity(last.weights.columns, floats(memory.activity), last)

    strips.clear(floats(last.dy), last.count)
    loss, value, share = np.float32(0), np.float32(0), np.float32(1 / (len(batch) * gvfs))
    for b, slot in enumerate(batch):
        row, first, v = places[b], action[slot] * gvfs, backups[next_state[slot]]
        q = readout.predict(head, last, row, first, gvfs)
        for k in range(gvfs):
            future = np.float32(0) if terminal[slot] else discounts[k] * v[k]
            error = q[k] - (cumulants[slot, k] + future)
            loss += error * error
            value += q[k]
            q[k] = np.float32(2) * share * error  # Now the loss's gradient.
        readout.add_gradient(head, last, row, first, q)
    memory.summed_value += share * value
    readout.descend(head, memory)
    passes.descend(online, memory)
    return float(share * loss)
