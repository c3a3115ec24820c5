"""The study's stages, called as the pipeline calls them."""

import json
from types import SimpleNamespace

import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

from gvflab.errors import UserError
from gvflab.stages import (
    cartpole,
    cartpole_choice,
    cartpole_tuning,
    plinko,
    plinko_best,
    plinko_trials,
)

DEFAULTS = {"alpha": 0.01, "beta": 0.1, "lambda": 0.9, "gamma": 1}
AGENT = {"beta": 0.1, "lambda": 0.9, "gamma": 0.99, "epsilon": 0.05, "width": 8}


def built(stage, settings, **inputs):
    product = stage.build(settings, {role: [artifact] for role, artifact in inputs.items()})
    return SimpleNamespace(
        settings=settings,
        facts=json.loads(json.dumps(product.facts, allow_nan=False)),
        read=product.files.get,
        table=next((pl.DataFrame(table) for table in product.files.values()), None),
    )


def sweep(method, points, seeds=2, episodes=300):
    return built(plinko, {"method": method, "points": points, "seeds": seeds, "episodes": episodes})


def test_methods_share_trajectories_and_seeds_do_not():
    td_0 = [{**DEFAULTS, "lambda": 0}]
    ours, theirs = (sweep(method, td_0).table["error"] for method in ("td_lambda", "td_pf"))
    assert_allclose(ours, theirs, rtol=1e-6)
    assert ours[299] != ours[599]


def test_a_salt_gives_other_episodes():
    sweeps = {"method": "td_lambda", "points": [DEFAULTS], "seeds": 1, "episodes": 50}
    runs = {"method": "q_lambda", "episodes": 9, "seeds": [0], "agent": AGENT}
    choice = {"choice": SimpleNamespace(facts={"chosen": {"alpha": 1}})}
    cases = (
        (plinko, sweeps, {}),
        (plinko_trials, DEFAULTS | {"trials": 3}, {}),
        (cartpole, runs, choice),
    )
    for stage, settings, inputs in cases:
        plain, salted = (built(stage, settings | x, **inputs).table for x in ({}, {"salt": "x"}))
        assert not plain.equals(salted)


def test_more_seeds_and_episodes_extend_the_curves():
    short = sweep("td_pr_listed", [DEFAULTS], seeds=1, episodes=100).table
    assert short.equals(sweep("td_pr_listed", [DEFAULTS]).table.head(100))


def test_a_diverged_point_keeps_its_rows_as_nulls():
    result = sweep("td_pf", [{**DEFAULTS, "alpha": 9}, DEFAULTS])
    diverged, sound = result.table.partition_by("alpha")
    assert len(diverged) == len(sound) == 600
    assert diverged["diverged"].all()
    assert diverged["error"].has_nulls()
    assert diverged["error"].is_finite().all()
    assert not sound["diverged"].any()
    assert not sound["error"].has_nulls()
    assert result.facts["score"] is None
    assert result.facts["successor_distance"] == [None, None]


def test_the_successor_distance_compares_matching_orientations():
    # Transposed, Ψ would share only its diagonal with the successor matrix, and be over 0.9 away.
    distances = sweep("td_pf", [DEFAULTS], episodes=2000).facts["successor_distance"]
    assert len(distances) == 2
    assert max(distances) < 0.5


def test_trials_show_the_rewarded_step():
    result = built(plinko_trials, {**DEFAULTS, "trials": 3})
    assert len(result.table) == 3 * 4 * 36
    for trial in result.table.filter(method="td_lambda").partition_by("trial"):
        path = trial.filter("visited")
        assert (path["row"][-1], path["column"][-1]) == (5, 3)
        assert_allclose(path["credit"], 0.9 ** np.arange(5, -1, -1))
    first = result.table.filter(pl.col("method") != "exact", trial=1)
    assert_allclose(first["value"], 0.01 * first["credit"])
    exact = result.table.filter(method="exact", trial=1)["credit"].to_numpy()
    assert_allclose(exact.reshape(6, 6).sum(axis=1), 0.9 ** np.arange(5, -1, -1))


@pytest.mark.parametrize("beta", [0.1, 1])
def test_over_its_predecessors_the_first_column_is_beta_times_the_trace(beta):
    found = built(plinko_trials, {**DEFAULTS, "beta": beta, "trials": 1}).facts["first_episode"]
    assert found["td_pr_listed"] == pytest.approx({"factor": beta, "gap": 0})
    assert found["td_pr_derived"]["gap"] < 1e-12


def test_each_matrix_is_near_its_own_fixed_point():
    points = [{**DEFAULTS, "beta": 0.01}]
    for method in "td_pr_listed", "td_pr_derived", "td_pf":
        facts = sweep(method, points, episodes=10_000).facts
        assert max(facts["fixed_point_distance"]) < 0.1
    assert min(facts["successor_distance"]) > 0.2


def test_the_best_point_is_the_best_of_the_grid_and_is_reported_on_the_sweeps_seeds():
    grid = {"point": DEFAULTS, "alphas": [1e-4, 0.1, 9], "lambdas": [0, 0.9]}
    best = built(plinko_best, grid | {"method": "td_lambda", "seeds": 2, "episodes": 300}).table
    assert set(best["alpha"]) == {0.1}
    same = sweep("td_lambda", [{**DEFAULTS, "alpha": 0.1}]).table
    assert best.filter(tuned="alpha").drop("tuned").equals(same)


def test_on_a_chain_every_method_finds_the_closed_form():
    # Two steps that pay 1 and 2, so the values are 3 and 2.
    chain = {"name": "c", "transitions": [[0, 1], [0, 0]], "rewards": [1, 2], "start": [1, 0]}
    common = {"points": [DEFAULTS], "seeds": 1, "episodes": 2000}
    for method in "td_lambda", "td_pr_listed", "td_pr_derived", "td_pf":
        errors = built(plinko, common | {"method": method, "chain": chain}).table["error"]
        assert errors[0] == pytest.approx(np.sqrt((9 + 4) / 2), rel=0.02)
        assert errors[-1] < 1e-3
    blind = built(plinko, common | {"method": "td_pf", "chain": chain | {"features": [[1], [1]]}})
    assert blind.table["error"][-1] >= 0.5
    with pytest.raises(UserError, match=r"chains\.c: state 0 never terminates"):
        built(
            plinko, common | {"method": "td_pf", "chain": chain | {"transitions": [[0, 1], [1, 0]]}}
        )


@pytest.mark.parametrize(
    ("scores", "alpha", "at_edge"),
    [([9, 0, 5, 6, 1, 1], 2, False), ([1, 1, 2, 2, 3, 3], 4, True)],
)
def test_the_choice_is_the_best_mean(scores, alpha, at_edge):
    table = pa.table({"alpha": [1, 1, 2, 2, 4, 4], "beta": [0.1] * 6, "score": scores})
    grid = {"alpha": [1, 2, 4], "beta": [0.1]}
    tuning = SimpleNamespace(settings={"grid": grid}, read={"scores.parquet": table}.get)
    facts = built(cartpole_choice, {}, tuning=tuning).facts
    assert facts["chosen"] == {"alpha": alpha, "beta": 0.1}
    assert facts["at_edge"] is at_edge


def test_reported_runs_use_the_choice_and_seeds_of_their_own():
    common = {"method": "predecessor_features", "episodes": 30, "agent": AGENT}
    tuning = built(cartpole_tuning, {**common, "seeds": 2, "grid": {"alpha": [100.0, 1.0]}})
    assert tuning.table["diverged"].to_list() == [True, True, False, False]
    choice = built(cartpole_choice, {}, tuning=tuning)

    both = built(cartpole, {**common, "seeds": [0, 1]}, choice=choice)
    alone = built(cartpole, {**common, "seeds": [1]}, choice=choice)
    assert alone.table.equals(both.table.filter(seed=1))
    assert both.facts["score"] == pytest.approx(both.table["return"].mean())
    assert both.facts["score"] != pytest.approx(choice.facts["score"])

    reckless = SimpleNamespace(facts={"chosen": {"alpha": 100.0}})
    assert built(cartpole, {**common, "seeds": [0]}, choice=reckless).table["diverged"].all()
    assert not both.table["diverged"].any()
