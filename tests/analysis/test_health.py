"""The definition of a healthy agent, at the edge of each of its parts."""

import numpy as np
import polars as pl
import pytest
from made_up import run_manifest

from gvflab.analysis import health
from gvflab.analysis.results import Results
from gvflab.store.files import encode

LEARNING = np.tile([90, 50, 20, *[8] * 7], (10, 1))


def manifest(stage, facts, settings=None, **inputs):
    links = {role: [{"id": f"x-{key}"} for key in keys] for role, keys in inputs.items()}
    return {"stage": stage, "facts": facts, "settings": settings or {}, "inputs": links}


def results_of(steps=LEARNING, solved=(), sweep=None, metric="steps", cumulant=None):
    manifests = {f"t{n}": manifest("teacher", {"solved": each}) for n, each in enumerate(solved)}
    inputs = {"teacher": list(manifests)}
    if sweep:
        trials = [{"step_size": n, "score": score} for n, score in enumerate(sweep)]
        manifests["c"] = manifest("tuning", {"step_size": np.argmin(sweep), "sweep": trials})
        inputs["choice"] = ["c"]
    spec = run_manifest({}, metric=metric, episodes=steps.shape[1])["settings"]
    manifests["r"] = manifest("run", {"chance": -100, "step_limit": 100}, spec, **inputs)
    seed, episode = np.indices(steps.shape).reshape(2, -1)
    rows = pl.DataFrame(
        {"seed": seed, "episode": episode + 1, "steps": 1} | {metric: steps.ravel()}
    )
    names = {"environment": "e", "policy": "p", "cumulant": cumulant, "variant": None}
    rows = rows.with_columns(
        **{name: pl.lit(text, pl.String) for name, text in (names | {"artifact": "r"}).items()},
        encoder="seed",
        diverged=False,
    )
    task = {"metric": metric, "learned_at": 50 if metric == "steps" else -50}
    tables = {"curves": encode(".parquet", rows.to_arrow())}
    return Results(tables, {"tasks": {"e": task}}, manifests)


def failures(**case):
    return [check.finding for check in health.checks(results_of(**case)) if not check.passed]


@pytest.mark.parametrize(("metric", "sign"), [("steps", 1), ("return", -1)])
def test_one_run_in_ten_may_fail_and_the_end_may_be_a_quarter_worse(metric, sign):
    def found(steps):
        return failures(steps=sign * steps, metric=metric)

    steps = LEARNING.copy()
    steps[:, -1] = 10
    assert not found(steps)
    steps[0, -1] = 11
    assert found(steps) == [f"p scored {sign * 10.1} in its last tenth, and {sign * 8} in its best"]
    steps = LEARNING.copy()
    steps[0] = 100
    assert not found(steps)
    steps[1] = 50
    assert found(steps) == ["8 of 10 p runs ended having learned"]


def test_a_pretrained_condition_may_fail_but_proves_nothing():
    results = results_of(steps=0 * LEARNING + 100, cumulant="c")
    assert (
        health.summary(results, health.checks(results))
        == "The agent is not checked, for want of a baseline, on e."
    )
    assert health.summary(results_of(), health.checks(results_of())) == "The agent is healthy on e."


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
