"""A chain: a random walk from the middle of a line, which pays 1 for leaving on the right."""

import numpy as np

from gvflab.predecessor.process import MarkovRewardProcess


class Walk(MarkovRewardProcess):
    def __init__(self, states=9):
        transitions = (np.eye(states, k=-1) + np.eye(states, k=1)) / 2
        rewards = np.zeros((states, states + 1))
        rewards[-1, -1] = 1
        super().__init__(transitions, rewards, start=np.eye(states)[states // 2])
