"""One study whose conditions are on different budgets, through everything that reads it."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from studies import built_once

from gvflab.figures.embedded import payload
from gvflab.results.snapshot_tables import results_of
from gvflab.store import snapshots

EVALUATION = {"points": 3, "episodes": 2}
CONDITIONS = {
    "by_step": {"policy": "scratch", "steps": 1010},
    "evaluated": {"policy": "scratch", "steps": 1010, "evaluation": EVALUATION},
    "by_episode": {"policy": "scratch", "episodes": 12, "evaluation": EVALUATION},
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    figures = [f"results/figures/{name}.html" for name in ("conditions", "sweep")]
    tables = [f"results/tables/{name}.parquet" for name in ("curves", "evaluation", "scores")]
    study = built_once(
        tmp_path_factory,
        "budgets",
        ["results/report.html", *figures, *tables],
        studies=["auxiliary"],
        environments=["CartPole-v1"],
        policies=[],
        controls=[],
        baselines=["scratch"],
        conditions=CONDITIONS,
        sweep={"epsilon": [0.1]},  # The default, so that the sweep shares the runs.
        seeds=2,
    )
    return study.copy(tmp_path_factory.mktemp("budgets") / "study")


@pytest.fixture(scope="module")
def saved(built):
    built.gvflab("snapshot", "mixed")
    return results_of(snapshots.load(built.folder / "snapshots/mixed"))


def table(study, name):
    return pl.read_parquet(study.folder / f"results/tables/{name}.parquet")


def test_the_tables_have_each_episode_and_each_evaluation(built):
    curves = table(built, "curves")
    sums = curves.select(pl.col("steps").cum_sum().over("condition", "seed"))
    assert curves["step"].to_list() == sums["steps"].to_list()
    ends = curves.filter(condition="by_step").group_by("seed").agg(pl.max("step"))["step"]
    assert all(1010 - 40 < end <= 1010 for end in ends)
    assert_frame_equal(built.load("curves"), curves)
    points = table(built, "evaluation").filter(seed=0)
    assert set(points["named"]) == {"evaluated", "by_episode"}
    assert points.filter(condition="evaluated")["step"].to_list() == [336, 673, 1010]
    assert points.filter(condition="by_episode")["episode"].to_list() == [4, 8, 12]


def test_every_score_is_the_one_that_its_run_recorded(built, saved):
    scores = dict(table(built, "scores").select("condition", "score").rows())
    assert scores.keys() >= {"scratch", *CONDITIONS}
    for identity, curve in saved.curves.items():
        recorded = [saved.manifests[key]["facts"]["score"] for key in curve.artifacts]
        assert scores[identity.condition] == pytest.approx(np.mean(recorded))


def test_commands_and_loaders_say_that_the_budgets_differ(built):
    said = built.gvflab("compare", "by_step", "evaluated")
    assert "not comparable" in said
    assert "over 1,010 steps and 1,010 steps with 3 evaluations" in said
    assert "The agent is" in built.gvflab("status")
    with pytest.warns(UserWarning, match=r"not comparable.*by_step \(1,010 steps\)"):
        built.load("scores")
    assert "the budgets differ" in (built.folder / "results/report.html").read_text()


def test_the_report_and_its_snapshot_are_sound_and_plot_the_same(built, saved):
    assert_frame_equal(saved.table("evaluation"), table(built, "evaluation"))
    built.gvflab("redraw", "mixed")
    plotted = []
    for page in "results/report.html", "results/snapshots/mixed/report.html":
        assert "Sound" in built.gvflab("audit", page)
        charts = payload((built.folder / page).read_text())["charts"]
        plotted.append([chart["datasets"] for chart in charts])
    assert plotted[0] == plotted[1]
