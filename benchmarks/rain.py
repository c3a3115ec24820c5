"""A 10×10 image task whose frames rarely repeat: dodge the drops that fall on the bottom row."""

import gymnasium as gym
import numpy as np


class Rain(gym.Env):
    action_space = gym.spaces.Discrete(3)
    observation_space = gym.spaces.Box(0, 1, (10, 10, 2))

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.drops = self.np_random.random((10, 10)) < 0.1
        self.place = 5
        return self.see(), {}

    def step(self, action):
        self.place = min(max(self.place + action - 1, 0), 9)
        self.drops = np.vstack([self.np_random.random(10) < 0.1, self.drops[:-1]])
        return self.see(), 1.0, bool(self.drops[-1, self.place]), False, {}

    def see(self):
        image = np.zeros((10, 10, 2), np.float32)
        image[..., 0] = self.drops
        image[-1, self.place, 1] = 1
        return image


gym.register("Rain-v0", Rain, max_episode_steps=200)
