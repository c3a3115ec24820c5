"""The split of variance, the luck of a ranking and the verdicts under a variant."""

from dataclasses import replace
from itertools import product
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
import yaml
from scipy import stats
from studies import ROOT

from gvflab.analysis.budget import Budget
from gvflab.analysis.claims.design import ALL, BASELINES, CUMULANTS, POLICIES, departures
from gvflab.analysis.claims.variants import variant_claims
from gvflab.analysis.crossing import components, crossings, shares, variance
from gvflab.analysis.curves import Curve
from gvflab.analysis.luck import named_best
from gvflab.config.conditions import bundles
from gvflab.curve_id import CurveId

SPREAD = np.linspace(-1, 1, 10)


def curve(scores, identity=None, metric="steps"):
    """Of (blocks,) or (blocks, seeds)."""
    scores = np.reshape(scores, (len(scores), -1))
    blocks = np.repeat(np.arange(len(scores)), scores.shape[1])
    seeds = np.arange(scores.size)
    return Curve(identity, metric, scores.reshape(-1, 1), seeds, blocks, blocks < 0, [], Budget(1))


def results_of(scores, **config):
    return SimpleNamespace(
        curves={identity: curve(each, identity) for identity, each in scores.items()},
        config=config,
        confidence=0.95,
        not_learned=lambda each: each.not_learned(500),
    )


def named(conditions, score=lambda name: SPREAD):
    scores = {CurveId("e", "p", "c", named=name): score(name) for name in conditions}
    return results_of(
        scores | {CurveId("e", "scratch"): SPREAD}, conditions=conditions, gvf_direction="forward"
    )


def conditions_in(path):
    return bundles(yaml.safe_load((ROOT / path).read_text())["conditions"])


@pytest.mark.parametrize(
    ("path", "levels"),
    [
        ("workflow/presets/data_or_question.yaml", {"policy": 4, "behaviour": 3}),
        ("workflow/presets/backward.yaml", {"policy": 3, "gvf_direction": 2}),
        (
            "examples/follow_up.yaml",
            {"cumulant with policy with gvf_discounts with objective": 3, "transfer": 3},
        ),
    ],
)
def test_the_crossed_settings_of_named_conditions_are_found(path, levels, monkeypatch):
    monkeypatch.chdir(ROOT)
    conditions = conditions_in(path)
    assert [each.levels for each in crossings(named(conditions))] == [levels]
    conditions.popitem()
    assert not list(crossings(named(conditions)))


def test_variance_goes_to_the_setting_that_causes_it():
    conditions = conditions_in("workflow/presets/data_or_question.yaml")
    found = variance(named(conditions, lambda name: SPREAD + 100 * name.endswith("_sticky")))
    assert dict(found.select("source", "share").rows()) == pytest.approx(
        {"policy": 0, "behaviour": 1, "interaction": 0, "encoders and seeds": 0}, abs=1e-3
    )
    assert found["deviation"][1] == pytest.approx(np.std([0, 100, 0]), rel=1e-3)


def test_a_sweep_is_crossed_with_the_policies():
    scores = {
        CurveId("e", policy, "c", None, None, "epsilon", value): SPREAD + 9 * (value == "0.1")
        for value, policy in product(["0.1", "0.2"], POLICIES)
    }
    assert variance(results_of(scores)).sort("share")["source"][-1] == "epsilon"


def test_the_shares_are_unbiased_and_their_intervals_cover_the_truth():
    rng = np.random.default_rng(0)
    means = np.c_[[-1, 0, 1]] + 0.5 * np.outer([1, -1, 0], [1, -1, 1, -1])
    truth = np.array([2 / 3, 0, 1 / 6, 1])
    samples = means.reshape(12, 1, 1) + rng.normal(size=(12, 2000, 10))
    np.testing.assert_allclose(components(samples, [3, 4]).mean(1), truth, atol=0.015)
    _, low, high = np.stack([shares(samples[:, n], [3, 4], 0.9) for n in range(150)], axis=1)
    covered = (low <= truth / truth.sum()) & (truth / truth.sum() <= high)
    assert covered.mean(0).min() > 0.85


@pytest.mark.parametrize(("metric", "sign"), [("steps", 1), ("return", -1)])
def test_luck_counts_every_way_to_take_one_encoder_each(metric, sign):
    costs = np.random.default_rng(0).normal(size=(3, 6))
    winners = [np.argmin(each) for each in product(*costs)]
    chance, low, high = named_best([curve(sign * each, metric=metric) for each in costs], 0.95)
    np.testing.assert_allclose(chance, np.bincount(winners) / 6**3)
    assert all((low < chance) & (chance < high))
    assert named_best([curve([1, 1])] * 3, 0.95)[0] == pytest.approx([1 / 3] * 3)


def test_luck_leaves_out_the_noise_that_more_seeds_remove():
    rng, blocks = np.random.default_rng(0), 60

    def policy(mean):
        return curve(rng.normal(mean, 1, (blocks, 1)) + rng.normal(0, 2, (blocks, 2)))

    chances = [named_best([policy(0), policy(1)], 0.5)[0][0] for _ in range(8)]
    with_all, with_two = (stats.norm.cdf((2 + 8 / seeds) ** -0.5) for seeds in (2 * blocks, 2))
    assert np.mean(chances) == pytest.approx(with_all, abs=(with_all - with_two) / 2)


def with_stuck_baselines(*stuck):
    """Unswept, `random` is the best policy. Without centring it is the worst."""
    conditions = [*product(POLICIES, CUMULANTS), *product(BASELINES, [None])]
    plain = [CurveId(environment, *each) for environment in ALL for each in conditions]
    scores = {each: 100 + SPREAD - 30 * (each.policy == "random") for each in plain}
    for each in plain:
        raw = 100 + SPREAD + 30 * (each.policy == "random") + 50 * each.is_baseline
        if (each.environment, each.policy) in stuck:
            raw += 900
        scores[each._replace(swept_setting="centring", swept_value="false")] = raw
        if each.environment == "acrobot":
            scores[each._replace(swept_setting="tasks.acrobot.dense", swept_value="[8]")] = raw
    return variant_claims(results_of(scores))


def test_only_the_reading_against_a_failing_baseline_is_untested():
    table = with_stuck_baselines(("mountain_car", "untrained"))
    assert dict(table.filter(claim="A4").select("variant", "verdict").rows()) == {
        "unswept": "reproduced",
        "centring=false": "not reproduced",
        "tasks.acrobot.dense=[8]": "reproduced",
    }
    assert "untested" not in table["verdict"]
    rows = {row["claim"]: row for row in table.filter(variant="centring=false").to_dicts()}
    assert rows["A1"]["verdict"] == "reproduced"
    assert [each["verdict"] for each in rows["A1"]["readings"]] == ["reproduced", "untested"]
    assert "10 of 10 untrained runs on Mountain Car did not learn" in rows["A1"]["why"]
    assert all(each["effect"] for each in rows["A8"]["readings"])  # It is about the grids alone.


@pytest.mark.parametrize(
    ("scratch_fails_on", "untested"),
    [
        ("mountain_car", {"A1", "A2", "A5", "A6", "A7", "A9", "A10"}),
        ("empty", {"A1", "A5", "A10"}),  # Each of their readings has a failing baseline.
    ],
)
def test_a_claim_is_untested_where_no_baseline_learns(scratch_fails_on, untested):
    table = with_stuck_baselines(("mountain_car", "untrained"), (scratch_fails_on, "scratch"))
    blocked = table.filter(verdict="untested")
    assert set(blocked["variant"]) == {"centring=false"}
    assert set(blocked["claim"]) == untested


@pytest.mark.parametrize(
    ("budget", "named"),
    [(Budget(1000, "steps"), "a budget of steps"), (Budget(9, evaluations=1), "evaluations")],
)
def test_the_papers_claims_are_not_judged_on_another_kind_of_budget(budget, named):
    scores = {CurveId("door_key", policy, "observation"): SPREAD for policy in POLICIES}
    results = results_of(scores | {CurveId("Other-v0", "scratch"): SPREAD})

    def departures_with(environment):
        curves = [
            replace(each, budget=budget) if identity.environment == environment else each
            for identity, each in results.curves.items()
        ]
        return departures({}, curves)

    assert not departures_with("Other-v0")
    (found,) = departures_with("door_key")
    assert named in found


def along_a_sweep(setting, value, **config):
    conditions = [*product(POLICIES, CUMULANTS), *product(BASELINES, [None])]
    scores = {}
    for each in (CurveId("door_key", *condition) for condition in conditions):
        scores[each] = 100 + SPREAD - 30 * (each.policy == "random")
        scores[each._replace(swept_setting=setting, swept_value=value)] = scores[each]
    table = variant_claims(results_of(scores, **config))
    return table.filter(variant="unswept"), table.filter(pl.col("variant") != "unswept")


@pytest.mark.parametrize(
    ("setting", "value", "named"),
    [
        ("transfer", '"joint"', "transfer"),
        ("behaviour", '"random"', "behaviour"),
        ("gvf_direction", '"backward"', "gvf_direction"),
        ("pretrain_on", '{"environment":"empty"}', "pretrain_on"),
        ("tasks.door_key.pretrain_on", '{"environment":"empty"}', "pretrain_on"),
        ("epsilon; transfer", '[0.2,"fine_tune"]', "transfer"),
    ],
)
def test_a_design_that_is_not_the_papers_is_untested_and_says_why(setting, value, named):
    unswept, swept = along_a_sweep(setting, value)
    assert unswept.filter(claim="A4")["verdict"].item() == "reproduced"
    assert swept["verdict"].to_list() == ["untested"] * 10
    assert all("the paper's design does not have" in why and named in why for why in swept["why"])


@pytest.mark.parametrize(
    ("setting", "value", "config"),
    [
        ("transfer", '"frozen"', {"transfer": "joint"}),
        ("pretrain_on", "null", {"tasks": {"door_key": {"pretrain_on": {"environment": "empty"}}}}),
    ],
)
def test_a_sweep_back_to_the_papers_design_is_judged(setting, value, config):
    unswept, swept = along_a_sweep(setting, value, **config)
    assert set(unswept["verdict"]) == {"untested"}
    assert swept.filter(claim="A4")["verdict"].item() == "reproduced"
