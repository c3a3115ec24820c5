"""The whole loop in JAX: `scan` over steps, `vmap` over seeds, and one `jit` around both."""

from functools import partial

import jax
import jax.numpy as jnp
import jax_environments
import numpy as np
from workloads import (
    BATCH,
    CAPACITY,
    EPSILON,
    STEP_SIZE,
    TARGET_PERIOD,
    TARGET_SHARE,
    Workload,
    timer,
)

from gvflab.learners.architecture import initial_weights

CHUNK = 43 * TARGET_PERIOD
"""The steps whose random numbers are drawn at once."""
SEEDS = (1, 8)
"""Seeds are run side by side in whichever of these numbers is faster for each."""


def parameters(architecture, weights):
    """Each layer's weights as a matrix (inputs, outputs), with channels last, and its bias."""
    pairs = []
    for layer in architecture.layers():
        w = weights[f"{layer.name}.weight"]
        matrix = w.reshape(len(w), layer.input[-1], -1).T.reshape(-1, len(w))
        pairs.append((jnp.asarray(matrix), jnp.asarray(weights[f"{layer.name}.bias"])))
    return pairs


def patches(x, layer):
    """In a loop on a CPU, XLA's own convolution is many times slower than this and a product."""
    (rows, columns, _), k, stride = layer.output, layer.kernel, layer.stride
    if k == stride:
        tiles = x.reshape(len(x), rows, k, columns, -1).swapaxes(2, 3)
        return tiles.reshape(len(x), rows, columns, -1)
    shifted = [x[:, i::stride, j::stride][:, :rows, :columns] for i in range(k) for j in range(k)]
    return jnp.concatenate(shifted, axis=-1)


def forward(architecture, pairs, x):
    for layer, (w, b) in zip(architecture.layers(), pairs, strict=True):
        x = (patches(x, layer) if layer.kernel else x).reshape(-1, len(w)) @ w + b
        x = (jax.nn.relu(x) if layer.relu else x).reshape(-1, *layer.output)
    return x


def program(work: Workload):
    reset, move = jax_environments.make(work)
    discounts = jnp.repeat(jnp.array(work.discounts), work.signals)

    def encode(x):
        if work.frozen is None:
            return x
        raw = forward(work.encoder, parameters(work.encoder, work.frozen.weights), x)
        return work.frozen.centred(raw)

    # Replay holds ids on a tabulated task, and otherwise the network's inputs.
    if work.table:
        inputs = encode(jnp.asarray(work.table.frames))
        cells = jnp.asarray(work.table.frames[:, 8:32, 8:32].reshape(-1, 6, 4, 6, 12).mean((2, 4)))
        keep, look_up, sense = (lambda s: s), (lambda s: inputs[s]), (lambda s: cells[s].ravel())
    else:
        keep, look_up, sense = (lambda s: encode(s[None])[0]), (lambda s: s), (lambda s: s[:2])

    def q(pairs, stored):
        return forward(work.network, pairs, look_up(stored)).reshape(-1, work.heads, work.gvfs)

    def loss(online, target, s, a, c, s_next, continues):
        goal = c + continues[:, None] * discounts * q(target, s_next).max(1)
        return jnp.mean((q(online, s)[jnp.arange(BATCH), a] - goal) ** 2)

    def start(key, online):
        state, seen = reset(key)
        example = (keep(seen), jnp.int32(0), discounts, keep(seen), jnp.float32(0))
        replay = tuple(jnp.zeros((CAPACITY, *x.shape), x.dtype) for x in example)
        squares = jax.tree.map(jnp.zeros_like, online)
        return online, (online, squares, replay, state, keep(seen), jnp.int32(0), jnp.int32(0))

    def chunk(carry, key, first):
        keys = jax.random.split(key, 4)
        times = first + jnp.arange(CHUNK)
        filled = jnp.minimum(times + 1, CAPACITY)[:, None]
        fresh, fresh_seen = jax.vmap(reset)(jax.random.split(keys[0], CHUNK))
        draws = (
            times,
            jax.random.uniform(keys[1], (CHUNK,)) < EPSILON,
            jax.random.randint(keys[2], (CHUNK,), 0, work.actions),
            jax.random.randint(keys[3], (CHUNK, BATCH), 0, filled),
            (fresh, jax.vmap(keep)(fresh_seen)),
        )

        def step(target, carry, draw):
            online, squares, replay, state, stored, age, episode = carry
            time, explore, action, batch, restart = draw
            if work.kind != "random":
                greedy = q(online, stored[None])[0, :, episode % work.gvfs].argmax()
                action = jnp.where(explore, action, greedy)
            state, seen, reward, terminal = move(state, action)
            c = jnp.tile(sense(seen), len(work.discounts)) if work.pretraining else reward
            row = (stored, action % work.heads, c, keep(seen), 1.0 - terminal)
            replay = tuple(x.at[time % CAPACITY].set(y) for x, y in zip(replay, row, strict=True))
            gradient = jax.grad(loss)(online, target, *(x[batch] for x in replay))
            squares = jax.tree.map(lambda v, g: 0.99 * v + 0.01 * g * g, squares, gradient)
            online = jax.tree.map(
                lambda w, v, g: w - STEP_SIZE * g / (jnp.sqrt(v) + 1e-8), online, squares, gradient
            )
            over = terminal | (age + 1 >= work.step_limit)
            age = jnp.where(over, 0, age + 1)
            going = jax.tree.map(lambda a, b: jnp.where(over, a, b), restart, (state, row[3]))
            return (online, squares, replay, *going, age, episode + over), None

        def period(carry, draws):
            """The steps between two moves of the target."""
            target, rest = carry
            rest = jax.lax.scan(partial(step, target), rest, draws)[0]
            target = jax.tree.map(
                lambda old, new: old + TARGET_SHARE * (new - old), target, rest[0]
            )
            return (target, rest), None

        by_period = jax.tree.map(lambda x: x.reshape(-1, TARGET_PERIOD, *x.shape[1:]), draws)
        return jax.lax.scan(period, carry, by_period)[0]

    return start, chunk


def prepare(work: Workload):
    timers = [_prepare(work, seeds) for seeds in SEEDS]
    return min(timers, key=lambda measure: measure())


def _prepare(work: Workload, seeds: int):
    start, chunk = program(work)
    keys = jax.random.split(jax.random.key(0), seeds)
    weights = parameters(work.network, initial_weights(work.network, np.random.default_rng(0)))
    if seeds == 1:
        keys = keys[0]
    else:
        start, chunk = jax.vmap(start, (0, None)), jax.vmap(chunk, (0, 0, None))
    chunks = max(1, 8 // seeds)
    done = 0
    carry = start(keys, weights)

    def many(carry, first):
        def body(n, carry):
            mix = jax.random.fold_in if seeds == 1 else jax.vmap(jax.random.fold_in, (0, None))
            return chunk(carry, mix(keys, n), n * CHUNK)

        return jax.lax.fori_loop(first, first + chunks, body, carry)

    compiled = jax.jit(many, donate_argnums=0)
    carry = jax.tree.map(jnp.copy, carry)

    def advance(_):
        nonlocal carry, done
        carry = jax.block_until_ready(compiled(carry, done))
        done += chunks

    return timer(advance, chunks * CHUNK * seeds)
