"""The paper's Plinko board. State ``row * SIDE + column`` counts from the top left."""

import numpy as np

from gvflab.predecessor.process import MarkovRewardProcess

SIDE = 6
PAYING_SLOT = 3


class Plinko(MarkovRewardProcess):
    """The ball drops one row a step, to the left or right, and leaves from the bottom row."""

    def __init__(self) -> None:
        sideways = np.eye(SIDE, k=-1) + np.eye(SIDE, k=1)
        sideways /= sideways.sum(axis=1, keepdims=True)
        downward = np.eye(SIDE, k=1)
        rewards = np.zeros((SIDE, SIDE))
        rewards[-1, PAYING_SLOT] = 1
        start = np.zeros((SIDE, SIDE))
        start[0] = 1 / SIDE
        super().__init__(np.kron(downward, sideways), rewards.ravel(), start.ravel())
