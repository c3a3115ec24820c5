"""A finite Markov reward process: its exact quantities, and episodes sampled from it."""

from dataclasses import dataclass
from operator import index

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gvflab.jit import cached
from gvflab.predecessor.checks import (
    Floats,
    Integers,
    finite_array,
    require_fraction,
    require_positive,
)

ROUNDING = 5e-5
"""How far a sum of probabilities may be from 1 and still count as 1: five decimals, or float32."""
EXACT = 1e-9
"""A sum that is this near to 1 needs no mending."""
MOST_STEPS = 20_000_000
"""The most transitions in one sample, which then takes about half a gigabyte."""
Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Episodes:
    """The transitions of many episodes, end to end, as `MarkovRewardProcess.sample` draws them."""

    size: int
    """The number of states. As a next state, this index stands for the terminal one."""
    states: Integers
    rewards: Floats
    next_states: Integers
    bounds: Integers
    """Episode k holds the transitions from ``bounds[k]`` up to ``bounds[k + 1]``."""
    reachable: Mask | None = None
    """The states that such episodes can leave. None stands for all."""

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def path(self, episode: int) -> Integers:
        """The states that an episode leaves, in order."""
        return self.states[self.bounds[episode] : self.bounds[episode + 1]]

    @property
    def returns(self) -> Floats:
        """Each episode's undiscounted sum of rewards."""
        return np.add.reduceat(self.rewards, self.bounds[:-1])

    @property
    def arrays(self) -> tuple[Integers, Floats, Integers, Integers]:
        return self.states, self.rewards, self.next_states, self.bounds


class MarkovRewardProcess:
    """A chain on n states.

    Args:
        transitions: (n, n) probabilities. What a row lacks of 1 is its chance of terminating,
            unless that is no more than rounding.
        rewards: (n,), paid on leaving a state; or (n, n + 1), paid for each transition, where
            the last column is for terminating.
        start: (n,) probabilities of an episode's first state.
    """

    def __init__(self, transitions: ArrayLike, rewards: ArrayLike, start: ArrayLike) -> None:
        P = finite_array("transitions", transitions)
        if P.ndim != 2 or P.shape[0] != P.shape[1] or not P.size:
            raise ValueError(f"transitions must be a square matrix, not of shape {P.shape}")
        for state, row in enumerate(P):
            if (row < 0).any():
                raise ValueError(
                    f"transitions must be non-negative, but row {state} has {row.min():.9g}"
                )
            if row.sum() > 1 + ROUNDING:
                raise ValueError(
                    f"each row of transitions must sum to at most 1, but row {state} sums to "
                    f"{row.sum():.9g}"
                )
        P = _without_rounding(P)
        termination = 1 - P.sum(axis=1)
        n = len(P)

        paid = finite_array("rewards", rewards)
        if paid.shape not in ((n,), (n, n + 1)):
            raise ValueError(f"rewards must have shape ({n},) or ({n}, {n + 1}), not {paid.shape}")

        first = finite_array("start", start)
        if first.shape != (n,) or (first < 0).any():
            raise ValueError(f"start must be {n} probabilities that sum to 1")
        if abs(first.sum() - 1) > ROUNDING:
            raise ValueError(f"start must sum to 1, not {first.sum():.9g}")

        self.size = n
        self.transitions: Floats = P
        self.termination: Floats = np.where(termination > ROUNDING, termination, 0)
        self.rewards: Floats = np.broadcast_to(paid.reshape(n, -1), (n, n + 1))
        self.start: Floats = _without_rounding(first)

    def reachable(self, step_limit: int | None = None) -> Mask:
        """The states that an episode can leave."""
        moves = self.size if step_limit is None else step_limit - 1
        return _closure(self.start > 0, self.transitions.T > 0, moves)

    def successor_matrix(self, discount: float) -> Floats:
        """(I − discount·P)⁻¹: entry (i, j) counts the discounted visits to j that follow i.

        Without a discount, a state that neither can be reached nor terminates counts as the last.
        """
        require_fraction(discount=discount)
        P = self.transitions
        if discount == 1:
            self._require_termination("so its undiscounted visits are infinite; use gamma below 1")
            P = np.where(self._can_terminate()[:, None], P, 0)
        return np.asarray(np.linalg.inv(np.eye(self.size) - discount * P))

    def values(self, gamma: float) -> Floats:
        mean_rewards: Floats = (self._outcomes() * self.rewards).sum(axis=1)
        return self.successor_matrix(gamma) @ mean_rewards

    def visit_frequencies(self) -> Floats:
        """The long-run share of steps that begin in each state."""
        visits = self.start @ self.successor_matrix(1)
        return np.asarray(visits / visits.sum())

    def expected_traces(self, decay: float) -> Floats:
        """D (I − decay·P)⁻¹ D⁻¹, with the visit frequencies on D's diagonal and decay = γλ.

        Column j is the mean eligibility trace in state j, and zero if j is never visited.
        """
        d = self.visit_frequencies()
        weighted = d[:, None] * self.successor_matrix(decay)
        visited = self.reachable()
        return np.asarray(np.divide(weighted, d, out=np.zeros_like(weighted), where=visited))

    def sample(
        self, episodes: int, rng: np.random.Generator, step_limit: int | None = None
    ) -> Episodes:
        """Draw episodes. One cut off by `step_limit` keeps its next state, to bootstrap from."""
        if step_limit is None:
            self._require_termination("so sampling needs a step_limit")
            step_limit = np.iinfo(np.int64).max
        require_positive(episodes=episodes, step_limit=step_limit)
        states, next_states, bounds = _walk(
            _cumulative(self.start),
            _cumulative(self._outcomes()),
            index(episodes),
            index(step_limit),
            MOST_STEPS,
            rng,
        )
        if len(bounds) <= episodes:
            raise ValueError(
                f"only {len(bounds) - 1:,} of {episodes:,} episodes ended within {MOST_STEPS:,} "
                "steps; set a lower step_limit, or ask for fewer episodes"
            )
        rewards = self.rewards[states, next_states]
        return Episodes(self.size, states, rewards, next_states, bounds, self.reachable(step_limit))

    def _outcomes(self) -> Floats:
        return np.column_stack([self.transitions, self.termination])

    def _can_terminate(self) -> Mask:
        return _closure(self.termination > 0, self.transitions > 0, self.size)

    def _require_termination(self, consequence: str) -> None:
        endless = self.reachable() & ~self._can_terminate()
        if endless.any():
            raise ValueError(f"state {endless.argmax()} never terminates, {consequence}")


def _without_rounding(probabilities: Floats) -> Floats:
    """The probabilities, with each row that sums to 1 but for rounding rescaled to do so."""
    sums = probabilities.sum(axis=-1, keepdims=True)
    gaps = np.abs(sums - 1)
    return np.asarray(probabilities / np.where((gaps > EXACT) & (gaps <= ROUNDING), sums, 1))


def _closure(marked: Mask, edges: Mask, moves: int) -> Mask:
    """The states with a path of at most `moves` along `edges` to a marked one."""
    newest = marked
    for _ in range(moves):
        newest = edges[:, newest].any(axis=1) & ~marked
        if not newest.any():
            break
        marked = marked | newest
    return marked


def _cumulative(probabilities: Floats) -> Floats:
    """Running sums that end at exactly 1, so that no draw falls beyond them."""
    sums = probabilities.cumsum(axis=-1)
    return np.ascontiguousarray(sums / sums[..., -1:])


@cached()
def _walk(
    start: Floats,
    outcomes: Floats,
    episodes: int,
    step_limit: int,
    most_steps: int,
    rng: np.random.Generator,
) -> tuple[Integers, Integers, Integers]:
    """The states, next states and bounds of episodes. If `most_steps` run out, bounds alone."""
    states: list[int] = []
    next_states: list[int] = []
    bounds = [0]
    for _ in range(episodes):
        state = int(np.searchsorted(start, rng.random(), side="right"))
        for _ in range(step_limit):
            if len(states) == most_steps:
                return np.empty(0, np.int64), np.empty(0, np.int64), np.array(bounds)
            states.append(state)
            state = int(np.searchsorted(outcomes[state], rng.random(), side="right"))
            next_states.append(state)
            if state == len(start):
                break
        bounds.append(len(states))
    return np.array(states), np.array(next_states), np.array(bounds)
