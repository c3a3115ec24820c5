"""A plain PyTorch loop on the stock environment, with the fastest form of each optimiser."""

import copy
from collections import deque
from itertools import count, islice

import numpy as np
import stock
import torch
from torch import nn
from workloads import BATCH, EPSILON, STEP_SIZE, Workload, timer

JOINT_GVFS = 12


def sequential(layers):
    modules = []
    for layer in layers:
        if layer.kernel:
            modules.append(nn.Conv2d(layer.input[-1], layer.output[-1], layer.kernel, layer.stride))
        else:
            if len(layer.input) == 3:
                modules.append(nn.Flatten())
            modules.append(nn.Linear(layer.weight_shape[1], layer.output[-1]))
        if layer.norm:
            modules.append(nn.LayerNorm(layer.output))
        if layer.relu:
            modules.append(nn.ReLU())
    return nn.Sequential(*modules)


class Centred(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.register_buffer("shift", torch.full((width,), 0.1))

    def forward(self, x):
        return (x - self.shift) * 2.0


def modules_of(work: Workload):
    """The encoder, its head, and a second head if the variant has one."""
    layers, features = work.network.layers(), work.encoder.dense[-1]
    parts = {
        name: sequential([layer for layer in layers if layer.name.startswith(name)])
        for name in ("encoder", "head")
    }
    if work.variant == "fine-tuning":
        parts["encoder"].append(Centred(features))
    if work.variant == "own encoder":
        parts["encoder"] = nn.Sequential(nn.Linear(*work.encoder.input, features), nn.Tanh())
    if work.variant == "joint":
        parts["gvfs"] = nn.Linear(features, work.actions * JOINT_GVFS)
    return nn.ModuleDict(parts)


def train(work: Workload):
    env = stock.make(work)
    rng = np.random.default_rng(0)
    variant = work.variant
    capacity = work.learning.replay_capacity
    target_period, target_share = work.learning.target_move
    online = modules_of(work)
    target = copy.deepcopy(online)
    parameters, target_parameters = list(online.parameters()), list(target.parameters())
    if variant == "Adam" or work.learning.optimiser == "adam":
        optimiser = torch.optim.Adam(parameters, lr=STEP_SIZE, fused=True)
    else:
        optimiser = torch.optim.RMSprop(parameters, lr=STEP_SIZE, foreach=True)
    td_loss = nn.functional.huber_loss if work.learning.loss == "huber" else nn.functional.mse_loss
    discounts = torch.tensor(work.discounts).repeat_interleave(work.signals)
    states, next_states = np.zeros((2, capacity, *work.network.input), np.float32)
    actions = np.zeros(capacity, np.int64)
    continues = np.zeros((capacity, 1), np.float32)
    cumulants = np.zeros((capacity, work.gvfs), np.float32)

    def encode(network, observations):
        x = torch.from_numpy(observations)
        return network.encoder(x.movedim(-1, 1) if x.ndim == 4 else x)

    def q(head, features):
        return head(features).view(len(features), work.heads, -1)

    def sense(x):
        if x.ndim == 1:
            return x[:2]
        if work.environment == "door_key":
            return x[8:32, 8:32].reshape(6, 4, 6, 12).mean((1, 3)).ravel()
        rows = x[::2] + x[1::2]
        return (rows[:, ::2] + rows[:, 1::2]).ravel() / 4

    def loss_of(b):
        features = encode(online, states[b])
        if variant == "own objective":  # The head serves as a decoder.
            return nn.functional.mse_loss(online.head(features), torch.from_numpy(states[b]))
        taken = torch.arange(BATCH), torch.from_numpy(actions[b])
        goes_on = torch.from_numpy(continues[b])
        with torch.no_grad():
            ahead = encode(target, next_states[b])
            if variant == "Double Q":
                best = q(online.head, encode(online, next_states[b])).argmax(1, keepdim=True)
                future = q(target.head, ahead).gather(1, best)[:, 0]
            elif variant == "off-policy":
                future = q(target.head, ahead).mean(1)
            else:
                future = q(target.head, ahead).amax(1)
            goal = torch.from_numpy(cumulants[b]) + discounts * goes_on * future
        loss = td_loss(q(online.head, features)[taken], goal)
        if variant == "joint":
            with torch.no_grad():
                signals = torch.from_numpy(next_states[b]).repeat(1, JOINT_GVFS // 2)
                goal = signals + 0.9 * goes_on * q(target.gvfs, ahead).amax(1)
            loss = loss + nn.functional.mse_loss(q(online.gvfs, features)[taken], goal)
        return loss

    def store(state, action, cumulant, next_state, goes_on):
        nonlocal stored
        i = stored % capacity
        states[i], actions[i], cumulants[i] = state, action % work.heads, cumulant
        next_states[i], continues[i] = next_state, goes_on
        stored += 1

    def store_n_step(next_state, terminal):
        """The oldest waiting step, with the rewards since."""
        gamma = work.discounts[0]
        rewards = sum(gamma**k * reward for k, (_, _, reward) in enumerate(waiting))
        state, action, _ = waiting.popleft()
        store(state, action, rewards, next_state, 0 if terminal else gamma ** len(waiting))

    state, _ = env.reset(seed=0)
    episode = updates = stored = 0
    waiting = deque()
    first = True
    for step in count():
        if work.kind == "random" or rng.random() < EPSILON:
            action = int(rng.integers(work.actions))
        else:
            with torch.inference_mode():
                values = q(online.head, encode(online, state[None]))
                action = int(values[0, :, episode % work.gvfs].argmax())
        next_state, reward, terminal, truncated, _ = env.step(action)
        if not work.pretraining:
            cumulant = reward
        elif work.cumulant == "difference":
            cumulant = np.tile(abs(sense(next_state - state)), len(work.discounts))
        else:
            cumulant = np.tile(sense(next_state), len(work.discounts))
        if work.learning.n_step > 1:
            waiting.append((state, action, reward))
            while len(waiting) == work.learning.n_step or (waiting and (terminal or truncated)):
                store_n_step(next_state, terminal)
        elif variant == "backward":
            store(next_state, action, cumulant, state, not first)
        else:
            store(state, action, cumulant, next_state, not terminal)
        state = next_state
        first = terminal or truncated
        if first:
            state, _ = env.reset()
            episode += 1
        if step + 1 >= BATCH and step % work.learning.update_period == 0:
            optimiser.zero_grad()
            loss_of(rng.integers(min(stored, capacity), size=BATCH)).backward()
            optimiser.step()
            updates += 1
            if updates % target_period == 0 and variant != "own objective":
                with torch.no_grad():
                    torch._foreach_lerp_(target_parameters, parameters, target_share)
        yield


def prepare(work: Workload):
    loop = train(work)
    return timer(lambda steps: list(islice(loop, steps)), 400)
