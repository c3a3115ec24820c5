"""Stable-Baselines3's DQN on a MinAtar game, as the agent of `workflow/presets/minatar.yaml`.

    python benchmarks/sb3_minatar.py MinAtar/Breakout-v1 SEED STEPS episodes.csv

It writes a row for each finished episode, to compare with the curves of `scratch`. Four of SB3's
habits differ from that agent's, and each is undone here:

- Its loss is always Huber's, so the squared loss is put in its place.
- It clips the gradient's norm, so the bound is infinite.
- It counts the target's period in steps, and not in updates.
- It acts uniformly during the warm-up, and not ε-greedily.
"""

import csv
import sys
from math import inf
from pathlib import Path
from unittest.mock import patch

import gymnasium as gym
import minatar.gym
import numpy as np
import torch
from stable_baselines3 import DQN
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import nn

STEP_LIMIT = 1000
UPDATE_PERIOD = 4
TARGET_PERIOD = 250
EPSILON_STEPS = 45_000


class Encoder(BaseFeaturesExtractor):
    def __init__(self, space):
        super().__init__(space, 128)
        height, width, channels = space.shape
        self.layers = nn.Sequential(
            nn.Conv2d(channels, 16, 3),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(16 * (height - 2) * (width - 2), 128),
            nn.ReLU(),
        )

    def forward(self, x):
        return self.layers(x.movedim(-1, 1))


class EpsilonGreedyFromTheStart(DQN):
    def _sample_action(self, learning_starts, *others):
        return super()._sample_action(0, *others)


def train(game: str, seed: int, steps: int) -> Monitor:
    env = Monitor(gym.make(game, max_episode_steps=STEP_LIMIT))
    model = EpsilonGreedyFromTheStart(
        "MlpPolicy",
        env,
        learning_rate=2.5e-4,
        buffer_size=100_000,
        learning_starts=5000,
        batch_size=32,
        gamma=0.99,
        train_freq=UPDATE_PERIOD,
        target_update_interval=TARGET_PERIOD * UPDATE_PERIOD,
        exploration_initial_eps=1.0,
        exploration_final_eps=0.1,
        exploration_fraction=EPSILON_STEPS / steps,
        max_grad_norm=inf,
        policy_kwargs={
            "features_extractor_class": Encoder,
            "net_arch": [100, 100],
            "optimizer_kwargs": {"fused": True},
        },
        seed=seed,
        device="cpu",
    )
    with patch("torch.nn.functional.smooth_l1_loss", nn.functional.mse_loss):
        model.learn(steps)
    return env


def main(game: str, seed: str, steps: str, path: str) -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # Adam's averages for dead units are slow otherwise.
    minatar.gym.register_envs()
    env = train(game, int(seed), int(steps))
    ends = np.cumsum(env.get_episode_lengths())
    with Path(path).open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["step", "return"])
        writer.writerows(zip(ends, env.get_episode_rewards(), strict=True))


if __name__ == "__main__":
    main(*sys.argv[1:])
