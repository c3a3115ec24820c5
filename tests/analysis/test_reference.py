"""The reference snapshot, and the others that ship."""

import pytest
from studies import ROOT

from gvflab.analysis import health
from gvflab.analysis.claims.table import claims
from gvflab.cli.redraw import results_to_draw
from gvflab.figures.drawing import sections
from gvflab.figures.report import agents_health
from gvflab.plan.load_config import read_built_config, read_config
from gvflab.plan.outputs import Plan
from gvflab.results.snapshot_tables import results_of
from gvflab.store import snapshots

FOLDER = ROOT / "snapshots/reference"
STUDIES = ["data_or_question", "robustness", "backward"]


@pytest.fixture(scope="module")
def results():
    return results_of(snapshots.load(FOLDER))


def test_every_claim_is_tested_on_30_seeds(results):
    verdicts = claims(results)["verdict"]
    assert len(verdicts) == 15
    assert "untested" not in set(verdicts)
    assert {len(curve.seeds) for curve in results.curves.values()} == {30}


@pytest.fixture(scope="module")
def current():
    return results_of(snapshots.load(FOLDER.with_name("next_reference")))


def cells_of(claim):
    rows = (ROOT / "docs/findings.md").read_text().splitlines()
    (row,) = (each for each in rows if each.startswith(f"| {claim}: "))
    return [cell.strip() for cell in row.strip("|").split("|")]


def test_the_findings_give_the_verdicts_of_both_protocols(results, current):
    for claim, verdict, effect in claims(current).select("claim", "verdict", "effect").rows():
        assert cells_of(claim)[1] == ("needs Door & Key" if effect is None else verdict)
    for claim, verdict in claims(results).select("claim", "verdict").rows():
        if claim.startswith("A"):
            assert cells_of(claim)[3] == verdict


def test_the_current_run_is_healthy_on_30_encoders(current):
    checks = list(health.checks(current))
    assert {each.environment for each in checks} == {"mountain_car", "acrobot", "empty"}
    assert all(each.passed for each in checks)
    assert {len(curve.block_scores) for curve in current.curves.values()} == {30}


def test_the_health_checks_find_its_failed_runs_and_constant_encoders(results):
    checks = list(health.checks(results))
    assert len({each.environment for each in checks}) == 4
    failed = [(each.environment, each.finding[:18]) for each in checks if not each.passed]
    assert failed == [
        ("mountain_car", "11 of the 300 runs"),
        ("empty", "11 of the 300 runs"),
        ("empty", "3 of the 135 encod"),
    ]


@pytest.mark.parametrize("name", ["reference", "next_reference", *STUDIES])
def test_each_snapshot_is_small_and_has_every_curve_of_its_config(name):
    folder = FOLDER.with_name(name)
    curves = results_of(snapshots.load(folder)).curves
    plan = Plan(read_built_config([folder / snapshots.CONFIG]), checked=False)
    assert list(curves) == [each.identity for each in plan.experiments]
    assert min(len(curve.block_scores) for curve in curves.values()) >= 10
    size = sum(path.stat().st_size for path in folder.rglob("*"))
    assert size < (5e6 if name in STUDIES else 15e6)


@pytest.mark.parametrize("name", STUDIES)
def test_a_studys_snapshot_asks_its_presets_question(name):
    preset = read_config([ROOT / f"workflow/presets/{name}.yaml"])
    drawn = results_to_draw(snapshots.load(FOLDER.with_name(name)))
    assert preset.report.question
    assert drawn.config["report"] == preset.resolved()["report"]


def test_the_swept_runs_of_robustness_are_checked_and_judged():
    results = results_of(snapshots.load(FOLDER.with_name("robustness")))
    sweep, variants, step_sizes = (
        sections(name, results)[0] for name in ("sweep", "variants", "step_sizes")
    )
    adam = "main_task_learning (target_period=128, optimiser=adam)"
    assert (
        "Frozen features are centred and scaled, except where centring is false." in sweep.subtitle
    )
    assert f"With {adam}, 9 of 20 scratch runs on Empty did not learn." in variants.caption
    assert variants.answer[2].startswith(
        "With centring=false, newly not reproduced against scratch: pre-training helps"
    )
    assert variants.answer[0] == (
        f"Of the 10 verdicts, 4 survive with centring=false; 8 survive with {adam}."
    )
    assert f"of 40 with {adam}" in step_sizes.subtitle[1]
    failed = agents_health(results).tables["Failed checks with centring=false"]
    assert "4 of 20 untrained runs ended having learned" in failed["found"]
