"""Each claim, on synthetic data in which it is true, false and undecidable."""

import io

import numpy as np
import polars as pl
import pytest
from protocol import CONFIG

from gvflab.analysis import auxiliary_claims, predecessor_claims
from gvflab.analysis.auxiliary_claims import ALL, BASELINES, CUMULANTS, POLICIES
from gvflab.analysis.curves import Curve
from gvflab.analysis.results import Results
from gvflab.analysis.statistics import contrast
from gvflab.analysis.verdicts import Statement, judge
from gvflab.identity import Identity

# The conditions that do better than the rest, in a world where the claim is true.
WINNERS = {
    "A1": lambda e, c, p: c == "observation",
    "A2": lambda e, c, p: (e, c) == ("mountain_car", "observation") and p in ("sticky", "greedy"),
    "A4": lambda e, c, p: (e, c, p) == ("door_key", "observation", "random"),
    "A5": lambda e, c, p: c == "difference",
    "A6": lambda e, c, p: (c, p) == ("difference", "greedy"),
    "A7": lambda e, c, p: (c, p) == ("difference", "sticky") and e in ("mountain_car", "acrobot"),
    "A8": lambda e, c, p: c == "difference" and p != "sticky" and e in ("empty", "door_key"),
    "A9": lambda e, c, p: c is not None and p != "main_task",
    "A10": lambda e, c, p: p == "greedy",
}
SPREAD = np.linspace(-1, 1, 10)


def verdicts(claim, score, environments=ALL):
    curves = {}
    conditions = [(p, c) for p in POLICIES for c in CUMULANTS] + [(b, None) for b in BASELINES]
    for environment in environments:
        for policy, cumulant in conditions:
            identity, values = (
                Identity(environment, policy, cumulant),
                score(environment, cumulant, policy),
            )
            blocks = np.arange(len(values))
            curves[identity] = Curve(
                identity, "steps", values[:, None], blocks, blocks, blocks < 0, []
            )
    return [
        row["verdict"] for row in auxiliary_claims.verdicts(curves, 0.95) if row["claim"] == claim
    ]


@pytest.mark.parametrize("claim", WINNERS)
@pytest.mark.parametrize(
    ("gain", "noise", "expected"),
    [
        (30, 5, "supported"),
        (-30, 5, "contradicted"),
        (0, 5, "contradicted"),
        (5, 60, "inconclusive"),
    ],
)
def test_claims_that_some_beat_others(claim, gain, noise, expected):
    found = verdicts(claim, lambda *case: 100 - gain * WINNERS[claim](*case) + noise * SPREAD)
    assert found == [expected] * (2 if claim in ("A1", "A5", "A7", "A8", "A10") else 1)


@pytest.mark.parametrize(
    ("gap", "noise", "expected"),
    [(0, 5, "supported"), (50, 5, "contradicted"), (0, 60, "inconclusive")],
)
def test_the_claim_of_equality(gap, noise, expected):
    rank = {name: n for n, name in enumerate(POLICIES)}
    assert verdicts("A3", lambda e, c, p: 100 + gap * rank.get(p, 0) + noise * SPREAD) == [expected]


def test_part_of_the_study_or_one_block_supports_nothing():
    def score(*case):
        return 100 - 30 * WINNERS["A1"](*case) + SPREAD

    assert verdicts("A1", score, ALL[:2]) == ["inconclusive"] * 2
    assert verdicts("A1", score, ALL[:3]) == ["supported"] * 2
    assert verdicts("A1", lambda *case: score(*case)[:1]) == ["untested"] * 2


def test_holm_applies_within_a_claim():
    weak = contrast(SPREAD, SPREAD + 0.75, True, 0.95)
    assert 0.025 < weak.p_value < 0.05
    assert judge([Statement("", "beats", weak)])["verdict"] == "supported"
    assert judge([Statement("", "beats", weak)] * 2)["verdict"] == "inconclusive"


def test_equal_conditions_with_failing_blocks_are_seldom_called_different():
    rng = np.random.default_rng(0)
    scores = rng.normal(150, 15, (3000, 2, 10)) + 850 * (rng.random((3000, 2, 10)) < 0.1)
    called = np.mean([contrast(x, y, True, 0.95).p_value < 0.05 for x, y in scores])
    assert 0.025 < called <= 0.055


def parquet(rows):
    pl.DataFrame(rows).write_parquet(sink := io.BytesIO())
    return sink.getvalue()


def predecessor_verdicts(effect, noise):
    """With a positive effect the paper is right about everything."""
    config, runs, rng = CONFIG, [], np.random.default_rng(0)
    for point in config.plinko.points:
        for method in ("td_lambda", "td_pr_listed", "td_pr_derived", "td_pf"):
            for seed, jitter in enumerate(noise * rng.permutation(np.linspace(-1, 1, 30))):
                gain = effect * method.startswith("td_pr")
                early = gain if point["beta"] == 0.01 else -gain
                errors = {"late": 1 - gain + jitter, "early": 1 + early + jitter}
                errors["area"] = 1 - min(gain, 0) + jitter
                distance = 0.5 if effect < 0 else 0.05
                runs.append(
                    point
                    | errors
                    | {"method": method, "seed": seed, "successor_distance": distance}
                )
    trials = {
        "method": ["td_pr_listed", "td_pr_derived"],
        "first_episode_gap": [-min(effect, 0.0)] * 2,
    }
    cartpole = [
        {"method": method, "seed": seed, "episode": 1, "return": 1 + gain + jitter}
        | {"diverged": False, "artifact": ""}
        for method, gain in (("predecessor_features", effect), ("expected_trace", 0))
        for seed, jitter in enumerate(noise * np.linspace(-1, 1, 30))
    ]
    tables = {"plinko_summary": runs, "plinko_trials": trials, "cartpole": cartpole}
    results = Results({name: parquet(rows) for name, rows in tables.items()}, config.resolved())
    return {(row["claim"], row["verdict"]) for row in predecessor_claims.verdicts(results)}


def test_the_predecessor_claims():
    claims = ["P1", "P2", "P3", "P4", "P5"]
    assert predecessor_verdicts(0.5, 0.01) == {(claim, "supported") for claim in claims}
    assert predecessor_verdicts(-0.5, 0.01) == {(claim, "contradicted") for claim in claims}
    # P1 is about one exact computation, so noise cannot leave it open.
    undecided = {(claim, "inconclusive") for claim in claims[1:]}
    assert predecessor_verdicts(0.0, 0.9) == undecided | {("P1", "supported")}
