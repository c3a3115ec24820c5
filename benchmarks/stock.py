"""The stock Gymnasium and MiniGrid environments, wrapped to show what the protocol shows."""

import gymnasium as gym
import minigrid
import numpy as np
import torch
from gymnasium.wrappers import TransformObservation
from workloads import Workload

from gvflab.environments.minatar_game import minatar_spec
from gvflab.learners.modules import Network

gym.register_envs(minigrid)


class AcrobotAngles(gym.Wrapper):
    observation_space = gym.spaces.Box(-1, 1, (7,))

    def reset(self, **options):
        _, info = self.env.reset(**options)
        self.angles = self.unwrapped.state[:2] / np.pi
        return np.float32([*self.angles, *self.angles, 0, 0, 0]), info

    def step(self, action):
        _, _, *rest = self.env.step(action)
        before, self.angles = self.angles, self.unwrapped.state[:2] / np.pi
        return np.float32([*self.angles, *before, *np.eye(3)[action]]), -1.0, *rest


def make(work: Workload) -> gym.Env:
    if work.environment == "mountain_car":
        env = gym.make("MountainCar-v0", max_episode_steps=work.step_limit)
        env = gym.wrappers.RescaleObservation(env, np.float32(-1), np.float32(1))
    elif work.environment == "acrobot":
        env = AcrobotAngles(gym.make("Acrobot-v1", max_episode_steps=work.step_limit))
    elif work.environment.startswith("MinAtar/"):
        env = gym.make(minatar_spec(work.environment), max_episode_steps=work.step_limit)
        env = gym.wrappers.DtypeObservation(env, np.float32)
    elif work.environment != "door_key":
        env = gym.make(work.environment)
    else:
        grid = gym.make("MiniGrid-DoorKey-5x5-v0", max_steps=work.step_limit)
        env = TransformObservation(
            grid,
            lambda _: grid.unwrapped.get_frame(highlight=False, tile_size=8) / np.float32(255),
            gym.spaces.Box(0, 1, (40, 40, 3)),
        )
        env = gym.wrappers.TransformReward(env, lambda reward: float(reward > 0))
        env.action_space = gym.spaces.Discrete(6)
    if work.frozen is None:
        return env

    frozen = work.frozen
    encoder = Network.of(work.encoder, frozen.weights)

    @torch.no_grad()
    def features(observation):
        return frozen.centred(encoder(torch.from_numpy(observation)[None])[0].numpy())

    # Features are computed once a step and stored, as anyone would who freezes an encoder.
    return TransformObservation(env, features, gym.spaces.Box(-np.inf, np.inf, work.network.input))
