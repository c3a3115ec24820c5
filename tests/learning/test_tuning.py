"""The race between step sizes."""

from functools import partial

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from gvflab.auxiliary.control import Episode, Task
from gvflab.auxiliary.tuning import race, winner


def raced(steps, metric="steps"):
    """`steps` is (candidates, runs, episodes). Also gives the steps that were really taken."""
    taken = []

    def learn(run, most_steps):
        episodes = []
        for length in run.tolist():
            if sum(episode.steps for episode in episodes) <= most_steps:
                episodes.append(Episode(length, length))
                taken.append(length)
        return episodes

    def runs_of(candidate):
        return [partial(learn, run) for run in steps[candidate]]

    task = Task(1, 1000, steps.shape[2], metric)
    trials = race(range(len(steps)), runs_of, steps.shape[1], task)
    return trials, winner(trials, task).step_size, sum(taken)


shapes = st.tuples(st.integers(2, 5), st.integers(1, 3), st.integers(1, 4))


@given(arrays(int, shapes, elements=st.integers(1, 12)))
def test_stopping_early_never_changes_the_choice(steps):
    trials, chosen, _ = raced(steps)
    means = steps.mean(axis=(1, 2))
    assert chosen == means.argmin()
    for trial, mean in zip(trials, means, strict=True):
        if trial.stopped:
            assert 1.1 * means.min() - 1e-9 < trial.score <= mean
        else:
            assert trial.score == mean


def test_a_loser_costs_little_more_than_the_winner():
    steps = np.array([500, 100, 1000])[:, None, None] * np.ones((3, 6, 50), int)
    trials, chosen, taken = raced(steps)
    assert [trial.stopped for trial in trials] == [True, False, True]
    assert (chosen, taken) == (1, 30_000 + 33_500 + 34_000)


def test_returns_can_always_recover_so_nothing_is_stopped():
    steps = np.array([500, 100, 1000])[:, None, None] * np.ones((3, 2, 5), int)
    assert raced(steps, "return")[1:] == (2, steps.sum())
