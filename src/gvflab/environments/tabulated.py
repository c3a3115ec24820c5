"""A small deterministic task as a table, stepped by look-up."""

from dataclasses import dataclass

import numpy as np

from gvflab.arrays import Array
from gvflab.environments.environment import Environment, Step


@dataclass(frozen=True)
class Table:
    """A task's arrays, by state id. A terminal state has a frame too, and leads only to itself."""

    frames: Array
    successor: Array
    """(states, actions)"""
    reward: Array
    """(states, actions)"""
    terminal: Array
    starts: Array
    """The start states, which are equally likely."""


class Tabulated(Environment):
    frames: Array

    def __init__(self, table: Table) -> None:
        self.table = table
        self.frames = table.frames
        self.actions = table.successor.shape[1]
        self.shape = table.frames.shape[1:]
        terminal = table.terminal.tolist()
        self._steps = [
            [(state, reward, terminal[state], False) for state, reward in zip(*row, strict=True)]
            for row in zip(table.successor.tolist(), table.reward.tolist(), strict=True)
        ]

    def reset(self, rng: np.random.Generator) -> int:
        self.state = int(self.table.starts[rng.integers(len(self.table.starts))])
        return self.state

    def step(self, action: int) -> Step:
        step = self._steps[self.state][action]
        self.state = step[0]
        return step
