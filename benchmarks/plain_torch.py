"""A plain PyTorch loop on the stock environment."""

import copy
from itertools import count, islice

import numpy as np
import stock
import torch
from torch import nn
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


def sequential(layers):
    modules = []
    for layer in layers:
        if layer.kernel:
            modules.append(nn.Conv2d(layer.input[-1], layer.output[-1], layer.kernel, layer.stride))
        else:
            modules += [nn.Flatten()] * (len(layer.input) == 3)
            modules.append(nn.Linear(layer.weight_shape[1], layer.output[-1]))
        modules += [nn.ReLU()] * layer.relu
    return nn.Sequential(*modules)


def train(work: Workload):
    env, rng = stock.make(work), np.random.default_rng(0)
    online = sequential(work.network.layers())
    target = copy.deepcopy(online)
    optimiser = torch.optim.RMSprop(online.parameters(), lr=STEP_SIZE)
    discounts = torch.tensor(work.discounts).repeat_interleave(work.signals)
    states, next_states = np.zeros((2, CAPACITY, *work.network.input), np.float32)
    actions, continues = np.zeros(CAPACITY, np.int64), np.zeros((CAPACITY, 1), np.float32)
    cumulants = np.zeros((CAPACITY, work.gvfs), np.float32)

    def q(network, observations):
        x = torch.from_numpy(observations)
        return network(x.movedim(-1, 1) if x.ndim == 4 else x).view(len(x), work.heads, -1)

    def sense(x):
        return x[:2] if x.ndim == 1 else x[8:32, 8:32].reshape(6, 4, 6, 12).mean((1, 3)).ravel()

    state, episode = env.reset(seed=0)[0], 0
    for step in count():
        if work.kind == "random" or rng.random() < EPSILON:
            action = int(rng.integers(work.actions))
        else:
            with torch.no_grad():
                action = int(q(online, state[None])[0, :, episode % work.gvfs].argmax())
        next_state, reward, terminal, truncated, _ = env.step(action)
        i = step % CAPACITY
        states[i], next_states[i], continues[i] = state, next_state, not terminal
        actions[i] = action % work.heads
        signal = np.tile(sense(next_state), len(work.discounts)) if work.pretraining else reward
        cumulants[i], state = signal, next_state
        if terminal or truncated:
            state, episode = env.reset()[0], episode + 1
        if step + 1 >= BATCH:
            b = rng.integers(min(step + 1, CAPACITY), size=BATCH)
            with torch.no_grad():
                future = torch.from_numpy(continues[b]) * q(target, next_states[b]).amax(1)
                goal = torch.from_numpy(cumulants[b]) + discounts * future
            taken = q(online, states[b])[torch.arange(BATCH), torch.from_numpy(actions[b])]
            optimiser.zero_grad()
            nn.functional.mse_loss(taken, goal).backward()
            optimiser.step()
            if step % TARGET_PERIOD == 0:
                with torch.no_grad():
                    for old, new in zip(target.parameters(), online.parameters(), strict=True):
                        old.lerp_(new, TARGET_SHARE)
        yield


def prepare(work: Workload):
    loop = train(work)
    return timer(lambda steps: list(islice(loop, steps)), 400)
