"""The study's stages, called as the pipeline calls them."""

from types import SimpleNamespace

import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from jobs import Built, run_stage
from msgspec.structs import replace
from numpy.testing import assert_allclose

from gvflab.errors import UserError
from gvflab.specs.predecessor import (
    PLINKO,
    Arrays,
    CartPoleChoiceSpec,
    CartPoleSpec,
    CartPoleTuningSpec,
    Chain,
    ChainBestSpec,
    ChainCreditSpec,
    ChainErrorsSpec,
    ControlProblem,
    Point,
)
from gvflab.stages.contract import Product

DEFAULTS = Point(alpha=0.01, beta=0.1, lambda_=0.9, gamma=1)
PROBLEM = ControlProblem(
    method="predecessor_features",
    episodes=30,
    beta=0.1,
    lambda_=0.9,
    gamma=0.99,
    epsilon=0.05,
    width=8,
    reward_scale=0.01,
)


def built(spec, **inputs):
    result = run_stage(spec, {role: [artifact] for role, artifact in inputs.items()})
    result.table = next((pl.DataFrame(table) for table in result.product.files.values()), None)
    return result


def sweep(method, points, seeds=2, episodes=300, chain=PLINKO, salt=None):
    size = {"seeds": seeds, "episodes": episodes}
    return built(ChainErrorsSpec(chain=chain, salt=salt, method=method, points=points, **size))


def credit(point, trials, salt=None):
    return built(ChainCreditSpec(chain=PLINKO, salt=salt, point=point, trials=trials))


def cartpole(seeds, choice, salt=None):
    return built(CartPoleSpec(problem=PROBLEM, seeds=seeds, salt=salt), choice=choice)


def chosen(alpha):
    return SimpleNamespace(facts={"chosen": {"alpha": alpha}})


def test_methods_share_trajectories_and_seeds_do_not():
    td_0 = [replace(DEFAULTS, lambda_=0)]
    ours, theirs = (sweep(method, td_0).table["error"] for method in ("td_lambda", "td_pf"))
    assert_allclose(ours, theirs, rtol=1e-6)
    assert ours[299] != ours[599]


def test_a_salt_gives_other_episodes():
    for job in (
        lambda salt: sweep("td_lambda", [DEFAULTS], seeds=1, episodes=50, salt=salt),
        lambda salt: credit(DEFAULTS, 3, salt),
        lambda salt: cartpole([0], chosen(1), salt),
    ):
        assert not job(None).table.equals(job("x").table)


def test_more_seeds_and_episodes_extend_the_curves():
    short = sweep("td_pr_listed", [DEFAULTS], seeds=1, episodes=100).table
    assert short.equals(sweep("td_pr_listed", [DEFAULTS]).table.head(100))


def test_a_diverged_point_keeps_its_rows_as_nulls():
    result = sweep("td_pf", [replace(DEFAULTS, alpha=9), DEFAULTS])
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
    result = credit(DEFAULTS, 3)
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
    found = credit(replace(DEFAULTS, beta=beta), 1).facts["first_episode"]
    assert found["td_pr_listed"] == pytest.approx({"factor": beta, "gap": 0})
    assert found["td_pr_derived"]["gap"] < 1e-12


def test_each_matrix_is_near_its_own_fixed_point():
    points = [replace(DEFAULTS, beta=0.01)]
    for method in "td_pr_listed", "td_pr_derived", "td_pf":
        facts = sweep(method, points, episodes=10_000).facts
        assert max(facts["fixed_point_distance"]) < 0.1
    assert min(facts["successor_distance"]) > 0.2


def test_the_best_point_is_the_best_of_the_grid_and_is_reported_on_the_sweeps_seeds():
    grid = {"point": DEFAULTS, "alphas": [1e-4, 0.1, 9], "lambdas": [0, 0.9]}
    size = {"seeds": 2, "episodes": 300}
    best = built(ChainBestSpec(chain=PLINKO, salt=None, method="td_lambda", **grid, **size)).table
    assert set(best["alpha"]) == {0.1}
    same = sweep("td_lambda", [replace(DEFAULTS, alpha=0.1)]).table
    assert best.filter(tuned="alpha").drop("tuned").equals(same)


def test_on_a_chain_every_method_finds_the_closed_form():
    # Two steps that pay 1 and 2, so the values are 3 and 2.
    process = Arrays(transitions=[[0, 1], [0, 0]], rewards=[1, 2], start=[1, 0])

    def errors(method, process=process, **others):
        chain = Chain(name="c", process=process, **others)
        return sweep(method, [DEFAULTS], 1, 2000, chain).table["error"]

    for method in "td_lambda", "td_pr_listed", "td_pr_derived", "td_pf":
        found = errors(method)
        assert found[0] == pytest.approx(np.sqrt((9 + 4) / 2), rel=0.02)
        assert found[-1] < 1e-3
    assert errors("td_pf", features=[[1], [1]])[-1] >= 0.5
    with pytest.raises(UserError, match=r"chains\.c: state 0 never terminates"):
        errors("td_pf", replace(process, transitions=[[0, 1], [1, 0]]))


@pytest.mark.parametrize(
    ("scores", "alpha", "at_edge"),
    [([9, 0, 5, 6, 1, 1], 2, False), ([1, 1, 2, 2, 3, 3], 4, True)],
)
def test_the_choice_is_the_best_mean(scores, alpha, at_edge):
    table = pa.table({"alpha": [1, 1, 2, 2, 4, 4], "score": scores})
    spec = CartPoleTuningSpec(problem=PROBLEM, alphas=(1, 2, 4), seeds=2)
    tuning = Built(spec, Product({"scores.parquet": table}))
    facts = built(CartPoleChoiceSpec(), tuning=tuning).facts
    assert facts["chosen"] == {"alpha": alpha}
    assert facts["at_edge"] is at_edge


def test_reported_runs_use_the_choice_and_seeds_of_their_own():
    tuning = built(CartPoleTuningSpec(problem=PROBLEM, alphas=(100.0, 1.0), seeds=2))
    assert tuning.table["diverged"].to_list() == [True, True, False, False]
    choice = built(CartPoleChoiceSpec(), tuning=tuning)

    both = cartpole([0, 1], choice)
    alone = cartpole([1], choice)
    assert alone.table.equals(both.table.filter(seed=1))
    assert both.facts["score"] == pytest.approx(both.table["return"].mean())
    assert both.facts["score"] != pytest.approx(choice.facts["score"])

    assert cartpole([0], chosen(100.0)).table["diverged"].all()
    assert not both.table["diverged"].any()
