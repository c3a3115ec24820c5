"""The whole loop in JAX: `scan` over steps, `vmap` over seeds, and one `jit` around both."""

from functools import partial

import jax
import jax.numpy as jnp
import jax_environments
import numpy as np
from workloads import BATCH, EPSILON, STEP_SIZE, Workload, timer

from gvflab.learners.architecture import initial_weights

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


def rmsprop(weights, gradient, averages, _):
    squares = jax.tree.map(lambda v, g: 0.99 * v + 0.01 * g * g, averages[0], gradient)
    weights = jax.tree.map(
        lambda w, v, g: w - STEP_SIZE * g / (jnp.sqrt(v) + 1e-8), weights, squares, gradient
    )
    return weights, (squares,)


def adam(weights, gradient, averages, updates):
    squares = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, averages[0], gradient)
    means = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, averages[1], gradient)
    root = jnp.sqrt(1 - 0.999**updates)
    size, epsilon = STEP_SIZE * root / (1 - 0.9**updates), 1e-8 * root
    weights = jax.tree.map(
        lambda w, v, m: w - size * m / (jnp.sqrt(v) + epsilon), weights, squares, means
    )
    return weights, (squares, means)


def chunk_length(work: Workload) -> int:
    """The steps whose random numbers are drawn at once: whole periods of the target, over 128."""
    period = work.learning.target_move[0] * work.learning.update_period
    return -(-128 // period) * period


def program(work: Workload):
    capacity, update_period = work.learning.replay_capacity, work.learning.update_period
    target_period, target_share = work.learning.target_move
    optimise, moments = (adam, 2) if work.learning.optimiser == "adam" else (rmsprop, 1)
    length = chunk_length(work)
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
        keep, look_up, sense = (lambda s: encode(s[None])[0]), jnp.float32, (lambda s: s[:2])

    def q(pairs, stored):
        return forward(work.network, pairs, look_up(stored)).reshape(-1, work.heads, work.gvfs)

    def loss(online, target, s, a, c, s_next, continues):
        goal = c + continues[:, None] * discounts * q(target, s_next).max(1)
        return jnp.mean((q(online, s)[jnp.arange(BATCH), a] - goal) ** 2)

    def start(key, online):
        state, seen = reset(key)
        example = (keep(seen), jnp.int32(0), discounts, keep(seen), jnp.float32(0))
        replay = tuple(jnp.zeros((capacity, *x.shape), x.dtype) for x in example)
        averages = (jax.tree.map(jnp.zeros_like, online),) * moments
        return online, (online, averages, (replay, state, keep(seen), jnp.int32(0), jnp.int32(0)))

    def act(online, actor, draw):
        replay, state, stored, age, episode = actor
        time, explore, action, restart = draw
        if work.kind != "random":
            greedy = q(online, stored[None])[0, :, episode % work.gvfs].argmax()
            action = jnp.where(explore, action, greedy)
        state, seen, reward, terminal = move(state, action)
        c = jnp.tile(sense(seen), len(work.discounts)) if work.pretraining else reward
        row = (stored, action % work.heads, c, keep(seen), 1.0 - terminal)
        replay = tuple(x.at[time % capacity].set(y) for x, y in zip(replay, row, strict=True))
        over = terminal | (age + 1 >= work.step_limit)
        age = jnp.where(over, 0, age + 1)
        going = jax.tree.map(lambda a, b: jnp.where(over, a, b), restart, (state, row[3]))
        return (replay, *going, age, episode + over), None

    def update(target, learner, draws):
        """The steps before an update, and that update."""
        online, averages, actor = learner
        steps, updates, batch = draws
        actor = jax.lax.scan(partial(act, online), actor, steps, unroll=update_period == 1)[0]
        gradient = jax.grad(loss)(online, target, *(x[batch] for x in actor[0]))
        return (*optimise(online, gradient, averages, updates), actor), None

    def period(carry, draws):
        """The updates between two moves of the target, and that move."""
        target, learner = carry
        learner = jax.lax.scan(partial(update, target), learner, draws)[0]
        target = jax.tree.map(lambda old, new: old + target_share * (new - old), target, learner[0])
        return (target, learner), None

    def in_groups(size, draws):
        return jax.tree.map(lambda x: x.reshape(-1, size, *x.shape[1:]), draws)

    def chunk(carry, key, first):
        keys = jax.random.split(key, 4)
        times = first + jnp.arange(length)
        fresh, fresh_seen = jax.vmap(reset)(jax.random.split(keys[0], length))
        steps = (
            times,
            jax.random.uniform(keys[1], (length,)) < EPSILON,
            jax.random.randint(keys[2], (length,), 0, work.actions),
            (fresh, jax.vmap(keep)(fresh_seen)),
        )
        added = times[update_period - 1 :: update_period] + 1
        filled = jnp.minimum(added, capacity)[:, None]
        batches = jax.random.randint(keys[3], (len(added), BATCH), 0, filled)
        draws = in_groups(update_period, steps), added // update_period, batches
        return jax.lax.scan(period, carry, in_groups(target_period, draws))[0]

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
    length = chunk_length(work)
    chunks = max(1, 1032 // (length * seeds))
    done = 0
    carry = start(keys, weights)

    def many(carry, first):
        def body(n, carry):
            mix = jax.random.fold_in if seeds == 1 else jax.vmap(jax.random.fold_in, (0, None))
            return chunk(carry, mix(keys, n), n * length)

        return jax.lax.fori_loop(first, first + chunks, body, carry)

    compiled = jax.jit(many, donate_argnums=0)
    carry = jax.tree.map(jnp.copy, carry)

    def advance(_):
        nonlocal carry, done
        carry = jax.block_until_ready(compiled(carry, done))
        done += chunks

    return timer(advance, chunks * length * seeds)
