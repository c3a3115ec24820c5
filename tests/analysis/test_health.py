"""The definition of a healthy agent, at the edge of each of its parts."""

from itertools import zip_longest

import numpy as np
import polars as pl
import pytest
from made_up import run_manifest

from gvflab.analysis import health
from gvflab.analysis.claims.design import POLICIES
from gvflab.analysis.results import Results
from gvflab.curve_id import CurveId
from gvflab.store.files import encode

LEARNING = np.tile([90, 50, 20, *[8] * 7], (10, 1))
SCRATCH = CurveId("e", "scratch")
PAPERS = CurveId("empty", "random", "observation")


def manifest(stage, facts, settings=None, **inputs):
    links = {role: [{"id": f"x-{key}"} for key in keys] for role, keys in inputs.items()}
    return {"stage": stage, "facts": facts, "settings": settings or {}, "inputs": links}


def rows_of(steps, identity, run, metric="steps"):
    seed, episode = np.indices(steps.shape).reshape(2, -1)
    rows = pl.DataFrame(
        {"seed": seed, "episode": episode + 1, "steps": 1} | {metric: steps.ravel()}
    )
    names = identity.columns | {"artifact": run}
    return rows.with_columns(
        **{name: pl.lit(text, pl.String) for name, text in names.items()},
        encoder="seed",
        diverged=False,
    )


def results_of(steps=LEARNING, solved=(), sweep=None, metric="steps", identity=SCRATCH):
    manifests = {f"t{n}": manifest("teacher", {"solved": each}) for n, each in enumerate(solved)}
    inputs = {"teacher": list(manifests)}
    if sweep:
        trials = [{"step_size": n, "score": score} for n, score in enumerate(sweep)]
        manifests["c"] = manifest("tuning", {"step_size": np.argmin(sweep), "sweep": trials})
        inputs["choice"] = ["c"]
    spec = run_manifest({}, metric=metric, episodes=steps.shape[1])["settings"]
    manifests["r"] = manifest("run", {"chance": -100, "step_limit": 100}, spec, **inputs)
    task = {"metric": metric, "learned_at": 50 if metric == "steps" else -50}
    tables = {"curves": encode(".parquet", rows_of(steps, identity, "r", metric).to_arrow())}
    return Results(tables, {"tasks": {identity.environment: task}}, manifests)


def experiment(failing=(), faults=(), like=PAPERS, **config):
    """Four conditions of 50 runs and 25 encoders, with this many failing runs in each."""
    spec = run_manifest({}, metric="steps", episodes=10)["settings"]
    facts = [{fault: True} for fault in faults]
    manifests = {
        f"e{n}": manifest("encoder", own) for n, own in zip_longest(range(100), facts, fillvalue={})
    }
    tables = []
    for n, (policy, failed) in enumerate(zip_longest(POLICIES, failing, fillvalue=0)):
        steps = np.tile(LEARNING, (5, 1))
        steps[:failed] = 100
        encoders = [f"e{index}" for index in range(25 * n, 25 * n + 25)]
        manifests[policy] = manifest("run", {}, spec, encoder=encoders)
        tables.append(rows_of(steps, like._replace(policy=policy), policy))
    config["tasks"] = {like.environment: {"learned_at": 50}}
    return Results({"curves": encode(".parquet", pl.concat(tables).to_arrow())}, config, manifests)


def failed_in(results, variant=None):
    return [check.finding for check in health.checks(results, variant) if not check.passed]


def failures(**case):
    return failed_in(results_of(**case))


@pytest.mark.parametrize(("metric", "sign"), [("steps", 1), ("return", -1)])
def test_one_run_in_ten_may_fail_and_the_end_may_be_a_quarter_worse(metric, sign):
    def found(steps):
        return failures(steps=sign * steps, metric=metric)

    steps = LEARNING.copy()
    steps[:, -1] = 10
    assert not found(steps)
    steps[0, -1] = 11
    assert found(steps) == [
        f"scratch scored {sign * 10.1} in its last tenth, and {sign * 8} in its best"
    ]
    steps = LEARNING.copy()
    steps[0] = 100
    assert not found(steps)
    steps[1] = 50
    assert found(steps) == ["8 of 10 scratch runs ended having learned"]


def test_a_pretrained_condition_may_fail_but_proves_nothing():
    results = results_of(steps=0 * LEARNING + 100, identity=CurveId("e", "random", "observation"))
    assert (
        health.summary(results, health.checks(results))
        == "The agent is not checked, for want of a baseline, on e."
    )
    assert health.summary(results_of(), health.checks(results_of())) == "The agent is healthy on e."


@pytest.mark.parametrize(("environment", "count"), [("empty", 1), ("Other-v0", 0)])
def test_a_random_encoder_has_to_learn_only_on_the_papers_tasks(environment, count):
    stuck = 0 * LEARNING + 100
    assert len(failures(steps=stuck, identity=CurveId(environment, "untrained"))) == count
    assert len(failures(steps=stuck, identity=CurveId(environment, "scratch"))) == 1


def test_a_variant_is_checked_apart():
    swept = SCRATCH._replace(swept_setting="centring", swept_value="false")
    results = results_of(steps=0 * LEARNING + 100, identity=swept)
    assert not failed_in(results)
    assert failed_in(results, "centring=false") == ["0 of 10 scratch runs ended having learned"]


def test_three_in_a_hundred_of_the_papers_runs_may_fail_and_a_tenth_of_one_conditions():
    assert not failed_in(experiment([5, 1]))
    assert failed_in(experiment([5, 2])) == [
        "7 of the 200 runs of the paper's conditions did not learn"
    ]
    assert failed_in(experiment([0, 6])) == [
        "6 of the 200 runs of the paper's conditions did not learn, with 6 of 50 for sticky, "
        "observation"
    ]


def test_two_in_a_hundred_of_the_papers_encoders_may_be_faulty():
    assert not failed_in(experiment(faults=["diverged", "constant"]))
    assert failed_in(experiment(faults=["diverged", "constant", "constant"])) == [
        "3 of the 100 encoders of the paper's conditions diverged or have constant features"
    ]


@pytest.mark.parametrize(
    "study",
    [
        {"like": PAPERS._replace(environment="Other-v0")},
        {"like": PAPERS._replace(cumulant="reward")},
        {"like": PAPERS._replace(control="equal_steps")},
        {"like": PAPERS._replace(own_encoder="mine")},
        {"gvf_direction": "backward"},
    ],
)
def test_in_another_study_a_failure_is_a_finding(study):
    assert not failed_in(experiment([50], ["diverged"] * 25, **study))


def test_one_teacher_in_ten_may_fail():
    assert not failures(solved=[False, *[True] * 9])
    assert failures(solved=[False, *[True] * 8, None]) == [
        "8 of 9 teachers solved the task, counting those of tuning"
    ]


@pytest.mark.parametrize(
    ("sweep", "beyond"),
    [([100, 110, 900], 0), ([100, 111, 101], 1), ([101, 111, 100], 1), ([900, 100, 900], 0)],
)
def test_only_a_clear_winner_at_the_edge_counts_against_the_grid(sweep, beyond):
    assert len(failures(sweep=sweep)) == beyond
