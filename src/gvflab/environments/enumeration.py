"""Every state of a task, found by trying every action in the real environment."""

import copy

import numpy as np

from gvflab.arrays import Array
from gvflab.environments.environment import Environment
from gvflab.environments.tabulated import Table

# The chance of missing one of 48 start states is below 1e-16.
RESETS = 2000


def tabulate(environment: Environment) -> Table:
    """The table of a task that is deterministic, shows its whole state, and starts uniformly."""
    ids: dict[bytes, int] = {}
    found: list[tuple[Environment, Array, bool]] = []

    def identify(world: Environment, frame: Array, terminal: bool) -> int:
        key = frame.tobytes()
        if key not in ids:
            ids[key] = len(found)
            found.append((copy.deepcopy(world), frame, terminal))
        return ids[key]

    rng = np.random.default_rng(0)
    starts = {identify(environment, environment.reset(rng), False) for _ in range(RESETS)}
    outcomes = []
    for state, (world, _, terminal) in enumerate(found):  # The list grows as it is read.
        for action in range(environment.actions):
            if terminal:
                outcomes.append((state, 0.0))
            else:
                branch = copy.deepcopy(world)
                frame, reward, ends, _ = branch.step(action)
                outcomes.append((identify(branch, frame, ends), reward))
    successors, rewards = zip(*outcomes, strict=True)
    return Table(
        frames=np.stack([frame for _, frame, _ in found]),
        successor=np.reshape(successors, (len(found), -1)),
        reward=np.reshape(rewards, (len(found), -1)),
        terminal=np.array([terminal for _, _, terminal in found]),
        starts=np.array(sorted(starts)),
    )
