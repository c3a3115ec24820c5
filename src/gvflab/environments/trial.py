"""Plays an environment at random, to show what an agent will get and to refuse what cannot work."""

import hashlib
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from gvflab.arrays import Array, Observation
from gvflab.environments.attributes import attributes_of, clock_readings
from gvflab.environments.checked import unchecked
from gvflab.environments.environment import Environment
from gvflab.environments.registered import Registered
from gvflab.errors import UserError
from gvflab.streams import seeded_globals, stream

FEWEST_STEPS = 500
MOST_STEPS = 5000
"""Between these it plays as many steps as the step limit, so that a lower limit can show."""
EXTRA_RESETS = 30
"""Some differences, such as those of missions, show only between episodes."""
FAINT = 1e-5
"""Scaled values that differ by less are all one to a network."""
LITTLE_OF_ALL = 0.1
LITTLE_OF_ONE = 0.01
"""The shares of a declared range that deserve a note: used by all values, and by a single one."""


@dataclass(frozen=True)
class Timings:
    construction_seconds: float
    """Of the first construction, which imports the environment's libraries."""
    reset_seconds: float
    step_seconds: float
    waiting_share: float
    """Of a step's time, the part that is spent off the processor, as on a simulator's answer."""


@dataclass(frozen=True)
class TrialReport:
    shape: tuple[int, ...]
    lowest: float
    highest: float
    """With `lowest`, the range of the values that the network was shown."""
    binary: bool
    """Whether every one of those values was 0 or 1."""
    actions: int
    step_limit: int
    """The limit that was asked for, or the lower one at which the environment stops by itself."""
    steps: int
    episode_steps: float
    """The steps for each episode of random play that ended, or all steps if none did."""
    timings: Timings
    notes: tuple[str, ...]
    """Sentences that the user should read before training starts."""

    def __str__(self) -> str:
        return (
            f"observations of shape {self.shape}, with values from {self.lowest:.3g} to "
            f"{self.highest:.3g} in {self.steps:,} random steps; {self.actions} actions; "
            f"a step limit of {self.step_limit:,}"
        )


def try_out(construct: Callable[[], Environment], step_limit: int | None = None) -> TrialReport:
    """Construct the environment twice, as two jobs would, and play both in the same way.

    Without a `step_limit`, the one that it is registered with applies.
    """
    first = _RandomPlay(construct, step_limit)
    second = _RandomPlay(construct, step_limit)
    if difference := _difference(first, second):
        raise UserError(
            f"Two constructions of it differ {difference}, so each job would get another task. "
            "Fix what it draws at random through its `arguments`, such as a map or a seed, or draw "
            "it in `reset` from the generator that is seeded there."
        )
    if first.scaled.span.max() < FAINT < first.unscaled.span.max():
        raise UserError(
            "Its space's bounds are so wide that, scaled by them, its observations all look alike. "
            "Give the task `bounds` of its own."
        )

    notes = _unused_range(first)
    limit = first.real_limit()
    if limit < first.step_limit:
        notes.append(
            f"It cuts its episodes short after {limit:,} steps, "
            f"before the step limit of {first.step_limit:,}."
        )
    return TrialReport(
        shape=tuple(first.environment.shape),
        lowest=float(first.scaled.low.min()),
        highest=float(first.scaled.high.max()),
        binary=first.binary,
        actions=first.environment.actions,
        step_limit=limit,
        steps=first.steps,
        episode_steps=min(first.steps / max(first.episodes, 1), limit),
        timings=Timings(
            construction_seconds=first.constructing.processor_seconds,
            reset_seconds=second.resetting.seconds,
            step_seconds=second.stepping.seconds,
            waiting_share=1 - second.stepping.processor_seconds / second.stepping.seconds,
        ),
        notes=tuple(notes),
    )


class _Range:
    """The lowest and highest that each value of an observation has been."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.low = np.full(shape, np.inf, np.float32)
        self.high = np.full(shape, -np.inf, np.float32)

    def include(self, values: Array) -> None:
        np.minimum(self.low, values, out=self.low)
        np.maximum(self.high, values, out=self.high)

    @property
    def span(self) -> Array:
        return np.asarray(self.high - self.low)


class _Stopwatch:
    def __init__(self) -> None:
        self._on_the_clock: list[float] = []
        self._of_the_processor: list[float] = []

    @contextmanager
    def timing(self) -> Iterator[None]:
        clock = time.perf_counter()
        processor = time.process_time()
        yield
        self._of_the_processor.append(time.process_time() - processor)
        self._on_the_clock.append(time.perf_counter() - clock)

    @property
    def processor_seconds(self) -> float:
        return fmean(self._of_the_processor)

    @property
    def seconds(self) -> float:
        """The clock also counts waiting. Its quickest tenth leaves other programs' turns out."""
        return max(self.processor_seconds, float(np.quantile(self._on_the_clock, 0.1)))


class _RandomPlay:
    """What one construction of an environment did under fixed seeds and actions."""

    def __init__(self, construct: Callable[[], Environment], step_limit: int | None) -> None:
        started = clock_readings()
        self.constructing = _Stopwatch()
        self.resetting = _Stopwatch()
        self.stepping = _Stopwatch()
        with self.constructing.timing():
            environment = construct()
        with closing(environment), seeded_globals(stream("trial", "globals")):
            self.environment = environment
            inner = unchecked(environment)
            self.viewer = inner.viewer if isinstance(inner, Registered) else None
            self.step_limit: int = step_limit or inner.registered["step_limit"]
            environment.allow(self.step_limit)
            self.scaled = _Range(environment.shape)
            self.unscaled = _Range(environment.shape)
            self.binary = True
            self.events: list[object] = []
            self.steps = 0
            self.episodes = 0
            self._longest = 0
            self._cut_at: set[int] = set()
            self._rng = stream("trial")

            self._reset()
            self.attributes = attributes_of(inner, started)
            for _ in range(EXTRA_RESETS):
                self._reset()
            budget = min(max(self.step_limit, FEWEST_STEPS), MOST_STEPS)
            while self.steps < budget:
                self._play_episode(min(self.step_limit, budget - self.steps))

    def real_limit(self) -> int:
        """An environment has a limit if it cuts episodes at one length, which none exceeds."""
        limits = [self.step_limit]
        if own_limit := unchecked(self.environment).own_limit:
            limits.append(own_limit)
        if self._cut_at == {self._longest}:
            limits.append(self._longest)
        return min(limits)

    def _play_episode(self, most_steps: int) -> None:
        self._reset()
        actions = self._rng.integers(self.environment.actions, size=most_steps).tolist()
        for length, action in enumerate(actions, start=1):
            with self.stepping.timing():
                observation, reward, terminal, truncated = self.environment.step(action)
            self.events.append((self._see(observation), reward, terminal, truncated))
            self.steps += 1
            self._longest = max(self._longest, length)
            if truncated and not terminal:
                self._cut_at.add(length)
            if terminal or truncated or length == self.step_limit:
                self.episodes += 1
                return

    def _reset(self) -> None:
        with self.resetting.timing():
            observation = self.environment.reset(self._rng)
        self.events.append(self._see(observation))

    def _see(self, observation: Observation) -> bytes:
        """Takes the observation into both ranges, and gives its checksum."""
        array = self.environment.array(observation)
        self.scaled.include(array)
        self.binary = self.binary and bool(((array == 0) | (array == 1)).all())
        self.unscaled.include(self.viewer.raw if self.viewer else array)
        return hashlib.sha256(array.tobytes()).digest()


def _difference(first: _RandomPlay, second: _RandomPlay) -> str | None:
    """Random play may never reach the place where two maps differ, so their data count too."""
    for (path, one), (_, other) in zip(first.attributes, second.attributes, strict=False):
        if one != other:
            return f"in `{path.removeprefix('.gym').replace('.env.', '.').lstrip('.')}`"
    if first.events != second.events:
        return "under the same seeds and actions"
    return None


def _unused_range(played: _RandomPlay) -> list[str]:
    if played.viewer is None or not played.viewer.bounded.any():
        return []
    bounded = played.viewer.bounded
    seen = played.scaled
    is_vector = bounded.ndim == 1
    remedy = "If that holds beyond random play, give the task `bounds` of its own."
    if is_vector:
        shares = seen.span / 2
        most = float(shares[bounded].max())
    else:
        most = float(seen.high[bounded].max() - seen.low[bounded].min())
    if most < LITTLE_OF_ALL:
        return [f"Nearly all of its declared range goes unused: {most:.1%} was seen. {remedy}"]
    if is_vector:
        faint = np.flatnonzero(bounded & (played.unscaled.span > 0) & (shares < LITTLE_OF_ONE))
        if len(faint):
            places = ", ".join(map(str, faint[:10]))
            return [f"Nearly all of the declared range goes unused at index {places}. {remedy}"]
    return []
