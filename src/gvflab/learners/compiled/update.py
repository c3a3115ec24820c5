"""A whole TD update in one call. `gvflab.learners.rules` has the same rules in PyTorch."""

from typing import Any

import numpy as np
from numba import int64

from gvflab.jit import cached, inner
from gvflab.learners.compiled import nodes, passes, tiles
from gvflab.learners.compiled.layout import heads_of, layers_of, network_at, state_at
from gvflab.learners.compiled.vector import (
    LANES,
    at_least,
    load,
    prefetch,
    store,
    total,
    where_above,
    zeros,
)
from gvflab.learners.compiled.views import floats, integer_list, integers

FLOATS_PER_LINE, MOST_PREFETCHED = 16, 256


@inner
def _present(network: Any, states: Any, batch: Any) -> None:
    places, indices = integer_list(network.places), integer_list(states)
    for b in range(len(batch)):
        places[b] = indices[np.uint64(batch[b])]
    nodes.present(network, len(batch))


@inner
def _narrow(memory: Any, head: Any, online: Any, batch: Any) -> None:
    """Have a head's output layer work out only the values of the actions that were taken."""
    layer = layers_of(online.layers)[head.depth]
    wanted, places = integers(layer.wanted), integer_list(online.places)
    action = integer_list(memory.action)
    layer.narrowed = True
    for row in range(layer.count):
        wanted[0, row], wanted[1, row] = layer.y.columns, 0
    for b in range(len(batch)):
        row, first = places[b], action[batch[b]] * head.gvfs
        wanted[0, row] = min(wanted[0, row], first)
        wanted[1, row] = max(wanted[1, row], first + head.gvfs)


@inner
def _set_targets(memory: Any, head: Any, target: Any, chooser: Any, batch: Any) -> None:
    """``c + γ v(s')``. Under the maximum, `chooser` picks the action and `target` values it."""
    q = floats(layers_of(target.layers)[head.depth].y)
    scores = floats(layers_of(chooser.layers)[head.depth].y)
    cumulants = floats(head.cumulants)
    discounts = floats(head.discounts)
    targets = floats(head.targets)
    places = integer_list(target.places)
    terminal = integer_list(memory.terminal)
    extra_discount = floats(memory.extra_discount)
    probabilities = floats(memory.probabilities)
    actions, gvfs, expects = head.actions, head.gvfs, head.expects
    zero = zeros(1, LANES)
    for b in range(len(batch)):
        slot, row = np.uint64(batch[b]), places[b]
        for k in range(0, gvfs, LANES):
            if expects:
                v = zero
                for a in range(actions):
                    v = v + probabilities[slot, a] * load(q, row, a * gvfs + k, zero)
            else:
                v, best = load(q, row, k, zero), load(scores, row, k, zero)
                for a in range(1, actions):
                    score = load(scores, row, a * gvfs + k, zero)
                    v = where_above(score, best, load(q, row, a * gvfs + k, zero), v)
                    best = where_above(score, best, score, best)
            discount = load(discounts, 0, k, zero) * extra_discount[slot, 0]
            future = where_above(terminal[slot], zero, 0, discount * v)
            store(targets, b, k, load(cumulants, slot, k, zero) + future)


@inner
def _set_gradient(memory: Any, head: Any, online: Any, batch: Any) -> tuple[float, float]:
    """Put the loss's gradient in the head's `dy`. Returns the loss, and the mean prediction."""
    layer = layers_of(online.layers)[head.depth]
    q, dq = floats(layer.y), floats(layer.dy)
    targets = floats(head.targets)
    real = floats(head.real)
    places = integer_list(online.places)
    action = integer_list(memory.action)
    gvfs = head.gvfs
    stride = gvfs if head.actions > 1 else 0
    share = 1 / (len(batch) * gvfs)
    huber = memory.huber
    slope = np.float32((1 if huber else 2) * share * head.weight)
    zero = zeros(1, LANES)
    loss, value = zero, zero
    tiles.clear(dq, layer.count)
    for b in range(len(batch)):
        row = places[b]
        first = action[np.uint64(batch[b])] * stride
        for k in range(0, gvfs, LANES):
            is_real = load(real, 0, k, zero)
            taken = load(q, row, first + k, zero)
            value = value + where_above(is_real, 0, taken, 0)
            error = where_above(is_real, 0, taken - load(targets, b, k, zero), 0)
            if huber:
                clipped = at_least(where_above(error, 1, 1, error), -1)
                loss = loss + clipped * (error - 0.5 * clipped)
                error = clipped
            else:
                loss = loss + error * error
            store(dq, row, first + k, load(dq, row, first + k, zero) + slope * error)
    return head.weight * share * total(loss), share * total(value)


@inner
def _rule(memory: Any) -> Any:
    """The optimiser's constants for this update, with Adam's bias corrections folded in."""
    step_size, epsilon = memory.step_size, memory.epsilon
    memory.updates += 1
    if memory.momentum:
        root = np.sqrt(1 - memory.decay**memory.updates)
        step_size = step_size * root / (1 - memory.momentum**memory.updates)
        epsilon = epsilon * root
    single = np.float32
    return single(step_size), single(memory.decay), single(epsilon), single(memory.momentum)


@inner
def _prefetch(observations: Any, batch: Any) -> None:
    """Start to fetch a batch's vectors from memory. Each state lies just before the next one."""
    for slot in batch:
        for i in range(0, 2 * min(observations.shape[1], MOST_PREFETCHED), FLOATS_PER_LINE):
            prefetch(observations, 2 * slot, i)


@cached(*passes.CALLEES, types=(int64, int64))
def update(address: int, index: int) -> float:
    """One step of the optimiser on the batch with this index. Returns the loss."""
    memory = state_at(address)
    online, target = network_at(memory.online.address), network_at(memory.target.address)
    heads, batches = heads_of(memory.heads), integers(memory.batches)
    batch = batches[index]
    chooses = False  # Whether the online network picks the next action, as in Double Q.
    for head in heads:
        chooses |= (memory.double != 0) & (head.actions > 1) & (head.expects == 0)

    _present(target, memory.next_state, batch)
    passes.forward(target)
    if chooses:
        _present(online, memory.next_state, batch)
        passes.forward(online)
    for head in heads:
        _set_targets(memory, head, target, online if chooses else target, batch)

    _present(online, memory.state, batch)
    for head in heads:
        if head.actions > 1 and head.actions * head.gvfs > tiles.LONG:
            _narrow(memory, head, online, batch)
    passes.forward(online)
    loss = 0.0
    for n, head in enumerate(heads):
        own, value = _set_gradient(memory, head, online, batch)
        loss += own
        if n == 0:
            memory.summed_value += value
    passes.descend(online, _rule(memory))

    if memory.prefetches and index + 1 < len(batches):
        _prefetch(floats(layers_of(online.layers)[0].source), batches[index + 1])
    return loss
