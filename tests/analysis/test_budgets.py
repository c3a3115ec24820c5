"""Curves under a budget of steps and with evaluations, against values worked out by hand."""

import numpy as np
import polars as pl
import pytest
from made_up import run_manifest
from polars.testing import assert_frame_equal

from gvflab.analysis.aggregate import aggregate
from gvflab.analysis.budget import Budget
from gvflab.analysis.contrasts import contrasts
from gvflab.analysis.correlations import correlations
from gvflab.analysis.crossing import variance
from gvflab.analysis.results import Results
from gvflab.analysis.scores import scores
from gvflab.analysis.typesetting import tex
from gvflab.cli import diff
from gvflab.cli.snapshot import _compacted, _redundant_columns
from gvflab.config.parsing import parse
from gvflab.curve_id import CurveId
from gvflab.errors import UserError
from gvflab.figures.drawing import sections
from gvflab.plan.outputs import Plan
from gvflab.specs.evaluation import Evaluation
from gvflab.store.files import encode

# Each run's episodes, as the step at which one ended and its return. A bin is 2 of 100 steps.
RUNS = [
    [(5, 1), (6, 3), (50, 4), (91, 10)],
    [(20, 0), (100, 50)],
]
BINS = [
    [1] * 2 + [2] * 22 + [4] * 21 + [10] * 5,
    [0] * 49 + [50],
]
PAIRS = [[(4, 1), (10, 3)], [(2, 5), (20, 9)]]
EVALUATIONS = [[0, 8], [6, 4]]
STEPS = ({"steps": 100}, RUNS)
EPISODES = ({"episodes": 2}, PAIRS)
EVALUATED = ({"episodes": 2, "evaluation": Evaluation(points=2)}, PAIRS)
EVALUATED_BY_STEP = ({"steps": 100, "evaluation": Evaluation(points=2)}, RUNS)
MADE = {"commit": None, "dirty": None, "cpu": "none", "versions": {}}


def results_of(conditions, **config):
    """Each condition has a task and its runs, and each run has an encoder of its own."""
    rows = {"curves": [], "evaluation": []}
    manifests = {}
    for name, (task, runs) in conditions.items():
        identity = name if isinstance(name, CurveId) else CurveId("e", "p", "c", named=name)
        manifest = run_manifest({"chance": 3}, metric="return", **task)
        manifests[identity.name] = manifest | {"code": {}, "provenance": MADE}
        for seed, run in enumerate(runs):
            common = identity.columns | {"encoder": seed, "seed": seed}
            common |= {"diverged": False, "artifact": identity.name}
            lengths = np.diff([step for step, _ in run], prepend=0)
            for n, (step, value) in enumerate(run):
                own = {"episode": n + 1, "step": step, "steps": lengths[n], "return": float(value)}
                rows["curves"].append(common | own)
            if "evaluation" in task:
                ends = [50, 100] if "steps" in task else [step for step, _ in run]
                for step, value in zip(ends, EVALUATIONS[seed], strict=True):
                    rows["evaluation"].append(common | {"step": step, "return": float(value)})
    tables = {
        name: encode(".parquet", pl.DataFrame(some).to_arrow())
        for name, some in rows.items()
        if some
    }
    config |= {"confidence": 0.95, "tasks": {"e": {"learned_at": None}}}
    config["conditions"] = {name: {} for name in conditions if isinstance(name, str)}
    return Results(tables, config, manifests)


MIXED = {"a": EPISODES, "b": STEPS, "c": EVALUATED, "d": EVALUATED_BY_STEP, "f": STEPS}


def test_each_curve_follows_the_task_of_its_own_runs():
    curves = results_of(MIXED).curves.values()
    assert [curve.values.tolist() for curve in curves] == [
        [[1, 3], [5, 9]],
        BINS,
        EVALUATIONS,
        EVALUATIONS,
        BINS,
    ]


def test_scores_last_tenths_and_times_to_the_threshold():
    names = "budget", "score", "last_tenth", "episodes_to_threshold", "steps_to_threshold"
    assert scores(results_of(MIXED)).select(names).rows()[:4] == [
        ("2 episodes", 4.5, 6, None, None),
        # The runs first beat 3 in the bins of steps 49 to 50, and 99 to 100.
        ("100 steps", pytest.approx((3.6 + 1) / 2), 10, None, (49.5 + 99.5) / 2),
        ("2 episodes with 2 evaluations", 4.5, 6, 1.5, None),
        ("100 steps with 2 evaluations", 4.5, 6, None, 75),
    ]


def test_only_equal_budgets_get_a_contrast():
    table = contrasts(results_of(MIXED | {"g": ({"steps": 200}, RUNS)}))
    assert len(table) == 6 * 5
    tested = table.drop_nulls("difference").select("condition", "against_condition", "episodes")
    assert tested.rows() == [("b", "f", None), ("f", "b", None)]


def test_tables_that_rank_conditions_give_their_budgets():
    results = results_of({"a": EPISODES, "b": STEPS})
    assert aggregate(results)["budget"].to_list() == ["2 episodes", "100 steps"]
    assert "(100 steps)" in tex(scores(results))
    assert "steps" not in tex(scores(results_of({"a": STEPS, "b": STEPS})))


@pytest.mark.parametrize(("second", "same"), [(100, True), (200, False)])
def test_a_crossing_and_a_sweep_say_if_their_budgets_differ(second, same):
    results = results_of(
        {
            CurveId("e", policy, "c", None, None, "x", value): ({"steps": steps}, RUNS)
            for policy in ("random", "greedy")
            for value, steps in (("1", 100), ("2", second))
        }
    )
    assert set(variance(results)["same_budget"]) == {same}
    for name in "variance", "sweep":
        (section,) = sections(name, results)
        assert ("not comparable" in " ".join(section.panels[0].notes)) != same


def test_diff_gives_no_change_across_budgets():
    before = results_of({"a": EPISODES, "b": STEPS, "c": STEPS})
    after = results_of({"a": EVALUATED, "b": ({"steps": 200}, RUNS), "c": STEPS})
    *_, a, b, c = diff.lines(before, after)
    assert a.endswith("(over 2 episodes and 2 episodes with 2 evaluations: not comparable)")
    assert b.endswith("(over 100 and 200 steps: not comparable)")
    assert c.endswith("identical")


def means(section, panel):
    rows = section.datasets[panel.data]
    return {row["condition"]: row for row in rows if row["view"] == "mean"}


def test_each_unit_has_a_panel_and_nothing_is_smoothed_twice():
    (section,) = sections("conditions", results_of(MIXED))
    assert [panel.chart.usermeta["x"] for panel in section.panels] == ["Episode", "Step"]
    assert all("not comparable" in " ".join(panel.notes) for panel in section.panels)
    lines = means(section, section.panels[1])
    assert lines["b"]["value"] == np.mean(BINS, axis=0).tolist()
    assert [lines["d"][name] for name in ("value", "bin", "at_ends")] == [[3, 6], 50, True]


def test_an_axis_of_steps_takes_every_budget():
    (section,) = sections("conditions", results_of(MIXED, figure={"x_axis": "steps"}))
    (panel,) = section.panels
    lines = means(section, panel)
    assert lines["a"]["value"] == [3] * 2 + [5] * 2 + [6] * 6
    assert lines["c"]["value"] == [3] * 2 + [2] * 2 + [6] * 6
    assert lines["b"]["end"] == 100


def test_an_old_table_gains_the_running_sum_of_each_run():
    results = results_of({"a": EPISODES, "b": EPISODES})
    today = results.table("curves").with_columns(artifact=pl.lit("one for both curves"))
    old = Results({"curves": encode(".parquet", today.drop("step").to_arrow())}, {})
    assert old.table("curves")["step"].to_list() == [4, 10, 2, 20] * 2


@pytest.mark.parametrize(("task", "kept"), [(EPISODES, False), (STEPS, True)])
def test_a_snapshot_stores_the_step_only_if_it_must(task, kept):
    results = results_of({"a": EPISODES, "b": task})
    stored = _compacted(results.tables["curves"], _redundant_columns("curves", results))
    assert ("step" in pl.read_parquet(stored).columns) == kept
    read = Results({"curves": stored}, {}).table("curves")
    assert_frame_equal(read, results.table("curves"), check_column_order=False)


def test_a_correlation_across_budgets_is_marked():
    results = results_of({"a": EPISODES, "b": STEPS})
    rows = pl.DataFrame(
        curve.identity.columns | {"artifact": curve.artifacts[0], "sparsity": n, "score": n}
        for curve in results.curves.values()
        for n in (0.1, 0.2, 0.3)
    )
    tables = {"representations": encode(".parquet", rows.to_arrow())}
    found = correlations(Results(tables, results.config, results.manifests))
    assert found.select("scope", "same_budget").rows() == [("across", False), ("within", True)]


def test_an_axis_of_episodes_is_refused_under_a_budget_of_steps():
    given = {"environments": ["mountain_car"], "tasks": {"mountain_car": {"steps": 50_000}}}
    Plan(parse(given))
    with pytest.raises(UserError, match=r"figure\.x_axis = episodes cannot show mountain_car"):
        Plan(parse(given | {"figure": {"x_axis": "episodes"}}))


def test_positions_where_the_budget_does_not_divide():
    assert Budget(10, "steps", 3).positions.tolist() == [3, 6, 10]
    assert Budget(125, "steps").positions[:3].tolist() == [1.5, 4, 6.5]


def test_the_table_of_evaluations_has_only_evaluated_curves():
    small = {"environments": ["mountain_car"], "seeds": 2, "studies": ["auxiliary"]}
    path = "results/tables/evaluation.parquet"
    assert path not in Plan(parse(small)).outputs
    plan = Plan(parse(small | {"conditions": {"a": {"policy": "scratch", "evaluation": True}}}))
    assert [curve.named for curve, _ in plan.output(path).spec.curves] == ["a"]
    assert plan.output(path) in plan.output("results/tables/scores.parquet").parents
