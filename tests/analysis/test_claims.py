"""The auxiliary-task paper's claims, on made-up scores for which the truth is known."""

import re
from math import sqrt

import numpy as np
import pytest
from scipy import stats

from gvflab.analysis.budget import Budget
from gvflab.analysis.claims.auxiliary import claims
from gvflab.analysis.claims.design import ALL, BASELINES, CUMULANTS, POLICIES
from gvflab.analysis.claims.improvement import mean_improvement
from gvflab.analysis.curves import Curve
from gvflab.curve_id import CurveId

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
SPREAD = np.linspace(-1, 1, 15)
FOUND = ("reproduced", "partly reproduced")


def judged(score, environments=ALL, metric="steps"):
    curves = {}
    conditions = [(p, c) for p in POLICIES for c in CUMULANTS] + [(b, None) for b in BASELINES]
    for environment in environments:
        for policy, cumulant in conditions:
            identity, values = (
                CurveId(environment, policy, cumulant),
                score(environment, cumulant, policy),
            )
            blocks = np.arange(len(values))
            curves[identity] = Curve(
                identity, metric, values[:, None], blocks, blocks, blocks < 0, [], Budget(1)
            )
    return {claim.name: claim for claim in claims(curves)}


@pytest.mark.parametrize("claim", WINNERS)
@pytest.mark.parametrize(
    ("gain", "expected"), [(30, "reproduced"), (-30, "not reproduced"), (0.5, "undecided")]
)
def test_claims_that_some_beat_others(claim, gain, expected):
    found = judged(lambda *case: 100 - gain * WINNERS[claim](*case) + 5 * SPREAD)[claim]
    assert found.verdict == expected
    row = found.row()
    assert row["low"] <= row["effect"] + 1e-9 <= row["high"] + 2e-9
    assert f"probability {row['effect']:.2f}" in row["why"]
    assert {each["outcome"] for each in row["details"]} >= {
        {30: "holds", -30: "fails", 0.5: "open"}[gain]
    }


def test_with_returns_higher_is_better():
    found = judged(lambda *case: 30 * WINNERS["A2"](*case) + SPREAD, metric="return")["A2"]
    assert (found.verdict, found.row()["details"][0]["outcome"]) == ("reproduced", "holds")


@pytest.mark.parametrize(
    ("gap", "noise", "expected"),
    [(0, 5, "reproduced"), (50, 5, "not reproduced"), (0, 60, "undecided")],
)
def test_the_claim_of_equality(gap, noise, expected):
    rank = {name: n for n, name in enumerate(POLICIES)}
    assert (
        judged(lambda e, c, p: 100 + gap * rank.get(p, 0) + noise * SPREAD)["A3"].verdict
        == expected
    )


def test_partly_names_where_it_is_not_and_baselines_may_disagree():
    def mostly(environment, cumulant, policy):
        wrong = environment == "empty" or (environment, policy) == ("acrobot", "sticky")
        return SPREAD + (cumulant is not None) * (0.2 if wrong else -5)

    found = judged(mostly)["A1"]
    assert found.verdict == "partly reproduced"
    assert "on Acrobot (sticky) and on Empty (random, sticky, main_task, greedy)" in found.why
    assert (
        judged(lambda e, c, p: SPREAD + {"scratch": 5, "untrained": -5}.get(p, 0))["A1"].verdict
        == "depends on the reading"
    )


def test_too_little_decides_nothing():
    def score(*case):
        return 100 - 30 * WINNERS["A1"](*case) + SPREAD

    assert judged(score, ALL[:3])["A1"].verdict == "undecided"
    assert judged(score, ALL[:3])["A4"].verdict == "untested"
    assert judged(lambda *case: score(*case)[:4])["A1"].verdict == "undecided"
    assert judged(lambda *case: score(*case)[:5])["A1"].verdict == "reproduced"


def test_the_encoders_that_it_asks_for_would_decide():
    def at(blocks):
        return judged(lambda *case: np.linspace(-1, 1, blocks) - 0.25 * WINNERS["A4"](*case))["A4"]

    needed = int(re.search(r"about (\d+) encoders", at(15).why)[1])
    assert (at(round(0.7 * needed)).verdict, at(round(1.3 * needed)).verdict) == (
        "undecided",
        "reproduced",
    )


@pytest.mark.parametrize("blocks", range(5, 16))
def test_with_equal_conditions_at_most_one_study_in_twenty_finds_anything(blocks):
    rng, studies, false = np.random.default_rng(blocks), 200 if blocks in (5, 15) else 60, 0

    def failing(*_):
        return np.where(rng.random(blocks) < 0.1, 1000, rng.normal(150, 15, blocks))

    for _ in range(studies):
        false += any(
            claim.verdict in FOUND for name, claim in judged(failing).items() if name != "A3"
        )
    assert false <= 0.05 * studies


def test_an_improvement_of_three_in_four_is_found_nine_times_in_ten():
    rng, shift = np.random.default_rng(0), sqrt(2) * stats.norm.ppf(0.75)
    found = [judged(lambda e, c, p: rng.normal(-shift * bool(c), 1, 15))["A1"] for _ in range(100)]
    assert np.mean([claim.readings[0].effect.value for claim in found]) == pytest.approx(
        0.75, abs=0.01
    )
    assert sum(claim.verdict == "reproduced" for claim in found) >= 90


def test_the_effects_interval_covers_the_truth():
    rng, pairs, truth = (
        np.random.default_rng(0),
        [(0, 3), (1, 3), (2, 3)],
        stats.norm.cdf(0.5 / sqrt(2)),
    )
    samples = rng.normal(size=(400, 4, 15)) + np.c_[[0, 0, 0, 0.5]]
    found = [mean_improvement(dict(enumerate(sample)), pairs, 0.9) for sample in samples]
    assert 0.88 < np.mean([each.low < truth < each.high for each in found]) < 0.97
