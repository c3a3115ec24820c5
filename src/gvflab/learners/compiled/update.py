"""A whole TD update in one call. `gvflab.learners.rules` has the same rules in PyTorch."""

from typing import Any

import numpy as np
from numba import int64

from gvflab.jit import cached, inner
from gvflab.learners.compiled import passes, tiles
from gvflab.learners.compiled.layout import heads_of, layers_of, network_at, state_at
from gvflab.learners.compiled.vector import LANES, load, prefetch, store, total, where_above, zeros
from gvflab.learners.compiled.views import floats, integer_list, integers

FLOATS_PER_LINE, MOST_PREFETCHED = 16, 256


@inner
def _forward(network: Any, states: Any, batch: Any) -> None:
    places, indices = integer_list(network.places), integer_list(states)
    for b in range(len(batch)):
        places[b] = indices[np.uint64(batch[b])]
    passes.forward(network, len(batch))


@inner
def _set_targets(memory: Any, head: Any, target: Any, chooser: Any, batch: Any) -> None:
    """``c + γ v(s')``. Under the maximum, `chooser` picks the action and `target` values it."""
    q, scores = (
        floats(layers_of(target.layers)[head.depth].y),
        floats(layers_of(chooser.layers)[head.depth].y),
    )
    cumulants, discounts, targets = (
        floats(head.cumulants),
        floats(head.discounts),
        floats(head.targets),
    )
    places, terminal = integer_list(target.places), integer_list(memory.terminal)
    probabilities, one = floats(memory.probabilities), zeros(1, LANES)
    actions, gvfs, expects = head.actions, head.gvfs, head.expects
    for b in range(len(batch)):
        slot, row = np.uint64(batch[b]), places[b]
        for k in range(0, gvfs, LANES):
            if expects:
                v = one
                for a in range(actions):
                    v = v + probabilities[slot, a] * load(q, row, a * gvfs + k, one)
            else:
                v, best = load(q, row, k, one), load(scores, row, k, one)
                for a in range(1, actions):
                    score = load(scores, row, a * gvfs + k, one)
                    v = where_above(score, best, load(q, row, a * gvfs + k, one), v)
                    best = where_above(score, best, score, best)
            future = where_above(terminal[slot], one, 0, load(discounts, 0, k, one) * v)
            store(targets, b, k, load(cumulants, slot, k, one) + future)


@inner
def _set_gradient(memory: Any, head: Any, online: Any, batch: Any) -> tuple[float, float]:
    """Of the mean squared TD error. Returns that, and the mean prediction."""
    layer, places = layers_of(online.layers)[head.depth], integer_list(online.places)
    q, dq, targets, real = (
        floats(layer.y),
        floats(layer.dy),
        floats(head.targets),
        floats(head.real),
    )
    action, gvfs, one = integer_list(memory.action), head.gvfs, zeros(1, LANES)
    share, stride = 1 / (len(batch) * gvfs), gvfs * (head.actions > 1)
    slope, loss, value = np.float32(2 * share * head.weight), one, one
    tiles.clear(dq, layer.count)
    for b in range(len(batch)):
        row, first = places[b], action[np.uint64(batch[b])] * stride
        for k in range(0, gvfs, LANES):
            counts, taken = load(real, 0, k, one), load(q, row, first + k, one)
            error = where_above(counts, 0, taken - load(targets, b, k, one), 0)
            loss, value = loss + error * error, value + where_above(counts, 0, taken, 0)
            store(dq, row, first + k, load(dq, row, first + k, one) + slope * error)
    return head.weight * share * total(loss), share * total(value)


@inner
def _rule(memory: Any) -> Any:
    """Adam's two corrections for its start at zero go into its step size and its epsilon."""
    step_size, epsilon = memory.step_size, memory.epsilon
    memory.updates += 1
    if memory.momentum:
        root = np.sqrt(1 - memory.decay**memory.updates)
        step_size, epsilon = (
            step_size * root / (1 - memory.momentum**memory.updates),
            epsilon * root,
        )
    single = np.float32
    return single(step_size), single(memory.decay), single(epsilon), single(memory.momentum)


@inner
def _prefetch(observations: Any, batch: Any) -> None:
    """A batch's observations are far away in memory. Each state's lies just before its next's."""
    for slot in batch:
        for i in range(0, 2 * min(observations.shape[1], MOST_PREFETCHED), FLOATS_PER_LINE):
            prefetch(observations, 2 * slot, i)


@cached(*passes.CALLEES, types=(int64, int64))
def update(address: int, index: int) -> float:
    """On this one of the batches. Returns the loss."""
    memory = state_at(address)
    online, target = network_at(memory.online.address), network_at(memory.target.address)
    heads, batches = heads_of(memory.heads), integers(memory.batches)
    batch, chooses = batches[index], False
    for head in heads:
        chooses |= (memory.double != 0) & (head.actions > 1) & (head.expects == 0)

    _forward(target, memory.next_state, batch)
    if chooses:
        _forward(online, memory.next_state, batch)
    for head in heads:
        _set_targets(memory, head, target, online if chooses else target, batch)

    _forward(online, memory.state, batch)
    loss = 0.0
    for n, head in enumerate(heads):
        own, value = _set_gradient(memory, head, online, batch)
        loss += own
        memory.summed_value += value if n == 0 else 0
    passes.descend(online, _rule(memory))

    if not online.repeats and index + 1 < len(batches):
        _prefetch(floats(layers_of(online.layers)[0].source), batches[index + 1])
    return loss
