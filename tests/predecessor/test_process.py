"""Exact quantities, held against enumeration and against sampling."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from gvflab.predecessor.methods import METHODS
from gvflab.predecessor.plinko import Plinko
from gvflab.predecessor.prediction import Parameters
from gvflab.predecessor.process import MarkovRewardProcess


def plinko_value(row, column, gamma):
    if row == 5:
        return float(column == 3)
    slots = [slot for slot in (column - 1, column + 1) if 0 <= slot < 6]
    return gamma * np.mean([plinko_value(row + 1, slot, gamma) for slot in slots])


@pytest.mark.parametrize("gamma", [0.5, 1])
def test_plinko_values_are_those_of_following_every_path(gamma):
    expected = [plinko_value(row, column, gamma) for row in range(6) for column in range(6)]
    assert_allclose(Plinko().values(gamma), expected, atol=1e-15)


def test_plinko_top_row():
    assert_allclose(Plinko().values(1)[:6], [0.3125, 0, 0.375, 0, 0.46875, 0], atol=1e-15)


def test_a_plinko_episode_is_six_diagonal_steps_and_pays_on_leaving_the_fourth_slot(rng):
    episodes = Plinko().sample(200, rng)
    rows, columns = np.divmod(episodes.states.reshape(200, 6), 6)
    assert (rows == np.arange(6)).all()
    assert (np.abs(np.diff(columns)) == 1).all()
    assert_array_equal(episodes.rewards, episodes.states == 33)
    assert_array_equal(episodes.next_states == 36, rows.ravel() == 5)


def test_exact_quantities_are_the_means_of_samples(process, rng):
    episodes, n = process.sample(20_000, rng), process.size
    trace_sums = np.zeros((n, n))
    for episode in range(len(episodes)):
        trace = np.zeros(n)
        for state in episodes.path(episode):
            trace *= 0.8
            trace[state] += 1
            trace_sums[:, state] += trace
    visits = np.bincount(episodes.states)

    assert_allclose(process.visit_frequencies(), visits / visits.sum(), atol=0.005)
    assert_allclose(process.expected_traces(0.8), trace_sums / visits, atol=0.03)
    assert process.start @ process.values(1) == pytest.approx(episodes.returns.mean(), abs=0.03)


def test_a_state_that_is_never_visited_has_no_expected_trace():
    process = MarkovRewardProcess([[0, 0], [1, 0]], [1, 1], [1, 0])
    assert_array_equal(process.expected_traces(0.9), [[1, 0], [0, 0]])


def test_an_endless_chain_needs_a_discount_and_a_step_limit(rng):
    loop = MarkovRewardProcess([[0, 1], [1, 0]], [1, 1], [1, 0])
    assert_allclose(loop.values(0.5), [2, 2])
    assert_array_equal(loop.sample(2, rng, step_limit=3).next_states, [1, 0, 1, 1, 0, 1])
    with pytest.raises(ValueError, match="never terminates"):
        loop.values(1)
    with pytest.raises(ValueError, match="step_limit"):
        loop.sample(1, rng)


@pytest.mark.parametrize(
    ("transitions", "rewards", "start", "message"),
    [
        ([[0.5, 0.5]], [0], [1], "square"),
        ([[0.5, 0.5], [1]], [0, 0], [1, 0], "rectangular"),
        ([[0, 1], [0.6, 0.5]], [0, 0], [1, 0], "at most 1, but row 1 sums to 1.1"),
        ([[-0.1]], [0], [1], "non-negative"),
        ([[0.5]], [np.nan], [1], "rewards must hold only finite"),
        ([[0.5]], [0, 0], [1], "rewards must have shape"),
        ([[0.5]], [0], [0.5], "sum to 1, not 0.5"),
    ],
)
def test_a_malformed_process_is_refused(transitions, rewards, start, message):
    with pytest.raises(ValueError, match=message):
        MarkovRewardProcess(transitions, rewards, start)


@pytest.mark.parametrize("third", [0.333333, 0.33333, 0.333334, np.float32(1 / 3)])
def test_rounding_is_read_as_one(third, rng):
    thirds = MarkovRewardProcess(np.full((3, 3), third), [0, 0, 1], [third] * 3)
    assert not thirds.termination.any()
    assert_allclose(thirds.values(0.9), [3, 3, 4], rtol=1e-12)
    with pytest.raises(ValueError, match="needs a step_limit"):
        thirds.sample(200, rng)
    assert len(thirds.sample(200, rng, step_limit=5).states) == 1000


def test_a_small_chance_to_end_is_kept_and_cannot_fill_the_memory(rng, monkeypatch):
    monkeypatch.setattr("gvflab.predecessor.process.MOST_STEPS", 100_000)
    slow = MarkovRewardProcess([[0.9999]], [1], [1])
    assert_allclose(slow.values(1), [10_000])
    with pytest.raises(ValueError, match=r"of 200 episodes ended within 100,000.*step_limit"):
        slow.sample(200, rng)


@pytest.mark.parametrize("method", ["td_lambda", "td_pr_derived", "td_pf"])
@pytest.mark.parametrize(("stays", "gamma"), [(0, 0.9), (1, 1)])
def test_a_state_that_cannot_be_reached_holds_no_error_up(method, stays, gamma, rng):
    island = MarkovRewardProcess([[0, 1, 0], [0, 0, 0], [0, 0, stays]], [0, 1, 100], [1, 0, 0])
    run = METHODS[method](island.sample(500, rng), Parameters(0.1, 0.1, 0.9, gamma))
    assert_allclose(island.values(gamma)[:2], [gamma, 1])
    assert run.errors(island.values(gamma))[-1] < 1e-6


def test_a_step_limit_puts_far_states_out_of_reach(rng):
    line = MarkovRewardProcess(np.eye(5, k=1), np.ones(5), np.eye(5)[0])
    episodes = line.sample(3, rng, step_limit=2)
    assert_array_equal(np.flatnonzero(episodes.reachable), np.unique(episodes.states))
