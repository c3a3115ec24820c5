"""Scores of returns, and curves of different lengths."""

import numpy as np
import polars as pl
import pytest
from made_up import run_manifest
from scipy import stats

from gvflab.analysis.aggregate import by_condition
from gvflab.analysis.contrasts import contrasts
from gvflab.analysis.results import Results
from gvflab.analysis.scores import scores
from gvflab.curve_id import CurveId
from gvflab.store.files import encode

CHANCE = 20


def results_of(**returns):
    """Each policy's returns are (runs, episodes), and each run has its own encoder."""
    rows = pl.DataFrame(
        CurveId("e", policy, "c").columns
        | {"encoder": seed, "seed": seed, "episode": episode + 1, "return": float(value)}
        | {"diverged": False, "artifact": policy, "steps": 1}
        for policy, values in returns.items()
        for (seed, episode), value in np.ndenumerate(values)
    )
    config = {"confidence": 0.95, "tasks": {"e": {"metric": "return", "learned_at": None}}}
    manifests = {
        policy: run_manifest({"chance": CHANCE}, metric="return", episodes=len(values[0]))
        for policy, values in returns.items()
    }
    return Results({"curves": encode(".parquet", rows.to_arrow())}, config, manifests)


def test_an_interval_may_reach_beyond_the_returns_that_were_seen():
    row = scores(results_of(p=[[9, 11, 10, 10], [9, 11, 10, 11]])).row(0, named=True)
    expected = stats.ttest_1samp([10, 10.25], 0).confidence_interval(0.95)
    assert (row["low"], row["high"]) == pytest.approx(expected)
    assert expected == pytest.approx((8.54, 11.71), abs=0.01)


@pytest.mark.parametrize(
    ("best", "expected"),
    [(30, [1, -0.5, -0.8, -1]), (20, [0, -0.5, -0.8, -1]), (19, [-0.1, -0.5, -0.8, -1])],
)
def test_scaled_scores_keep_their_order_and_zero_is_chance(best, expected):
    found = by_condition(results_of(a=[[best], [15]], b=[[12], [10]]))
    assert np.concatenate([found["a/c"], found["b/c"]]).ravel() == pytest.approx(expected)


def test_curves_of_different_lengths_have_no_contrast():
    table = contrasts(results_of(a=np.ones((2, 12)), b=np.zeros((2, 4)), c=np.ones((2, 4))))
    rows = table.filter(against="b").select("policy", "episodes", "difference", "improvement")
    assert rows.rows() == [("a", 12, None, None), ("c", 4, 1, 1)]
