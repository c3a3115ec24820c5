"""The race between step sizes."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from gvflab.auxiliary.control import Task
from gvflab.auxiliary.tuning import score_step_sizes, winner
from gvflab.specs.evaluation import Evaluation


def raced(steps, /, **changes):
    """`steps` is (candidates, runs, episodes). Also gives the steps that were really taken."""
    taken = []

    def learn(run, most_steps):
        curve = []
        for length in run.tolist():
            if sum(curve) <= most_steps:
                curve.append(length)
                taken.append(length)
        return np.array(curve)

    def runs_of(candidate):
        return [partial(learn, run) for run in steps[candidate]]

    task = replace(Task(1, 1000, steps.shape[2], "steps"), **changes)
    candidates = score_step_sizes(range(len(steps)), runs_of, steps.shape[1], task)
    return candidates, winner(candidates, task).step_size, sum(taken)


shapes = st.tuples(st.integers(2, 5), st.integers(1, 3), st.integers(1, 4))


@given(arrays(int, shapes, elements=st.integers(1, 12)))
def test_stopping_early_never_changes_the_choice(steps):
    candidates, chosen, _ = raced(steps)
    means = steps.mean(axis=(1, 2))
    assert chosen == means.argmin()
    for candidate, mean in zip(candidates, means, strict=True):
        if candidate.stopped:
            assert 1.1 * means.min() - 1e-9 < candidate.score <= mean
        else:
            assert candidate.score == mean


def test_a_loser_costs_little_more_than_the_winner():
    steps = np.array([500, 100, 1000])[:, None, None] * np.ones((3, 6, 50), int)
    candidates, chosen, taken = raced(steps)
    assert [candidate.stopped for candidate in candidates] == [True, False, True]
    assert (chosen, taken) == (1, 30_000 + 33_500 + 34_000)


@pytest.mark.parametrize(
    ("changes", "best"),
    [
        ({"metric": "return"}, 2),
        ({"episodes": None, "steps": 5000}, 1),
        ({"evaluation": Evaluation(points=5)}, 1),
    ],
)
def test_nothing_is_stopped_unless_the_curve_is_of_training_episodes_lengths(changes, best):
    steps = np.array([500, 100, 1000])[:, None, None] * np.ones((3, 2, 5), int)
    candidates, chosen, taken = raced(steps, **changes)
    assert [candidate.score for candidate in candidates] == [500, 100, 1000]
    assert (chosen, taken) == (best, steps.sum())
