"""Each test of the predecessor paper passes a positive control, and fails a negative one."""

import numpy as np
import polars as pl
import pytest
from msgspec import to_builtins
from protocol import CONFIG

from gvflab.analysis.claims.predecessor import claims
from gvflab.analysis.plinko import summarise
from gvflab.analysis.results import Results
from gvflab.specs.predecessor import PLINKO, ChainErrorsSpec
from gvflab.stages.predecessor import plinko
from gvflab.store.files import encode

METHODS = ("td_lambda", "td_pr_listed", "td_pr_derived", "td_pf")
EPISODES, SEEDS = np.arange(1, 2001), 12
SETTINGS = CONFIG.resolved() | {"plinko": CONFIG.resolved()["plinko"] | {"episodes": len(EPISODES)}}


def runs(method, point, error, rng):
    seed, episode = np.repeat(np.arange(SEEDS), len(EPISODES)), np.tile(EPISODES, SEEDS)
    errors = (error * rng.normal(1, 0.02, (SEEDS, 1))).ravel()
    table = pl.DataFrame({"seed": seed, "episode": episode, "error": errors, "diverged": False})
    return summarise(
        table.with_columns(method=pl.lit(method), **{k: pl.lit(float(v)) for k, v in point.items()})
    )


def verdicts(
    speed=1.5,
    handicap=lambda point: 0.3 * (point["beta"] == 0.01),
    gap=0.0,
    distance=0.2,
    pf=1.0,
    lead=lambda beta: 8,
    rng=None,
    listed=1.0,
    late=0.0,
):
    """By default the paper is right about everything."""
    rng, summary, best = rng or np.random.default_rng(0), [], []
    for point in to_builtins(CONFIG.plinko.points):
        plain = np.exp(-EPISODES / 400) + 0.01
        ours = (
            np.exp(-speed * EPISODES / 400)
            + 0.01 / speed
            + handicap(point) * (EPISODES > 20) * (EPISODES < 200)
            + late * (EPISODES > 1400)
        )
        errors = dict(zip(METHODS, (plain, listed * ours, ours, pf * ours), strict=True))
        for method, error in errors.items():
            far = pl.Series(rng.normal(distance if method == "td_pf" else 0.2, 0.005, SEEDS))
            summary.append(
                runs(method, point, error, rng).with_columns(
                    fixed_point_distance=far, successor_distance=0.3
                )
            )
        if point == to_builtins(CONFIG.plinko.default_point):
            best = [
                each.with_columns(tuned=pl.lit(tuned))
                for each in summary
                for tuned in ("alpha", "alpha, lambda")
            ]
    cartpole = pl.DataFrame(
        {
            "method": method,
            "beta": beta,
            "seed": seed,
            "episode": 1,
            "diverged": False,
            "artifact": "",
        }
        | {"return": rng.normal(200 + lead(beta) * (method == "predecessor_features"), 3)}
        for beta in (0.01, 0.1, 0.5)
        for method in ("predecessor_features", "expected_trace")
        for seed in range(SEEDS)
    )
    tables = {
        "plinko_summary": pl.concat(summary),
        "plinko_best": pl.concat(best),
        "plinko_trials": pl.DataFrame(
            {"method": METHODS, "predecessor_factor": 0.1, "predecessor_gap": gap}
        ),
        "cartpole": cartpole.filter(beta=0.1),
        "cartpole_readings": cartpole.filter(pl.col("beta") != 0.1),
    }
    results = Results(
        {name: encode(".parquet", rows.to_arrow()) for name, rows in tables.items()}, SETTINGS
    )
    return {claim.name: claim.row() for claim in claims(results)}


def test_where_the_paper_is_right_every_claim_is_reproduced():
    assert {row["verdict"] for row in verdicts().values()} == {"reproduced"}


@pytest.mark.parametrize(
    ("world", "claim", "verdict", "says"),
    [
        ({"gap": 0.2}, "P1", "not reproduced", "a gap of 20%"),
        ({"speed": 0.8}, "P2", "not reproduced", "slower at defaults"),
        ({"speed": 0.1}, "P2", "not reproduced", "probability 0.00"),
        ({"handicap": lambda point: 0}, "P3", "not reproduced", "by -"),
        ({"handicap": lambda point: 0.3}, "P3", "partly reproduced", "over 5% at defaults"),
        ({"distance": 0.4}, "P4", "partly reproduced", "Ψ is 40%"),
        ({"distance": 0.4, "pf": 1.5}, "P4", "not reproduced", "differs by +5"),
        ({"lead": lambda beta: -40}, "P5", "not reproduced", "is -4"),
        (
            {"lead": lambda beta: 8 if beta < 0.1 else -40},
            "P5",
            "depends on the reading",
            "β = 0.5",
        ),
    ],
)
def test_where_it_is_wrong_that_claim_says_how(world, claim, verdict, says):
    row = verdicts(**world)[claim]
    assert row["verdict"] == verdict
    assert says in row["why"]


def test_a_difference_within_the_margin_counts_against_nothing():
    found = verdicts(
        handicap=lambda point: 0.3 if point["beta"] == 0.01 else 0.13, pf=1.1, lead=lambda beta: -6
    )
    assert [found[claim]["verdict"] for claim in ("P3", "P4", "P5")] == [
        "reproduced",
        "reproduced",
        "undecided",
    ]
    assert [row["difference"] > 0.01 for row in found["P3"]["details"][2:4]] == [True, True]


def test_readings_that_agree_show_the_least_favourable_effect():
    found = verdicts(gap=[0.0, 0.1, 0.3, 0.0], listed=0.9)
    for claim, largest in ("P1", 0.3), ("P4", 0.11):
        row = found[claim]
        assert len({reading["verdict"] for reading in row["readings"]}) == 1
        assert row["effect"] == pytest.approx(largest, abs=0.02)
    assert found["P3"]["effect"] == min(reading["effect"] for reading in found["P3"]["readings"])


def test_p3s_rule_says_that_any_lead_at_the_end_counts():
    row = verdicts(late=0.03)["P3"]
    assert 0 < row["details"][1]["high"] < 0.05
    assert row["verdict"] == "partly reproduced"
    assert "partly reproduced if TD(λ) is not clearly behind there over the last 500" in row["rule"]


def test_equal_methods_are_seldom_told_apart():
    rng = np.random.default_rng(0)
    studies = [verdicts(1, lambda point: 0, lead=lambda beta: 0, rng=rng) for _ in range(20)]
    found = [
        any(
            study[claim]["verdict"] in ("reproduced", "partly reproduced")
            for claim in ("P2", "P3", "P5")
        )
        for study in studies
    ]
    assert sum(found) <= 1


def test_td_prs_own_matrix_would_pass_as_psi():
    """The yardstick's control: on other seeds, M is as near its fixed point as M."""
    settings = {
        "chain": PLINKO,
        "method": "td_pr_derived",
        "points": [CONFIG.plinko.default_point],
        "seeds": 30,
        "episodes": 2000,
    }
    first, second = (
        np.median(plinko.build(spec, {}).facts["fixed_point_distance"])
        for spec in (ChainErrorsSpec(salt=salt, **settings) for salt in "ab")
    )
    assert first > 0.1
    assert second == pytest.approx(first, rel=0.1)
