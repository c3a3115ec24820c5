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
from gvflab.results.changes import changed_settings
from gvflab.results.snapshot_tables import results_of
from gvflab.results.stored_config import comparable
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


def test_the_findings_give_its_verdicts(results):
    rows = (ROOT / "docs/findings.md").read_text().splitlines()
    for claim, verdict in claims(results).select("claim", "verdict").rows():
        (row,) = (each for each in rows if each.startswith(f"| {claim}: "))
        assert row.split("|")[2].strip() == verdict


def test_only_scratch_on_door_key_is_unhealthy_as_the_findings_say(results):
    checks = list(health.checks(results))
    assert len({each.environment for each in checks}) == 4
    failed = [(each.environment, each.finding[:20]) for each in checks if not each.passed]
    assert failed == [("door_key", "25 of 30 scratch run"), ("door_key", "7 of the 300 runs of")]
    assert {len(curve.block_scores) for curve in results.curves.values()} == {30}


@pytest.mark.parametrize("name", ["reference", *STUDIES])
def test_each_snapshot_is_small_and_has_every_curve_of_its_config_but_the_controls(name):
    folder = FOLDER.with_name(name)
    curves = results_of(snapshots.load(folder)).curves
    plan = Plan(read_built_config([folder / snapshots.CONFIG]), checked=False)
    planned = [each.identity for each in plan.experiments]
    not_run = [each for each in planned if each.environment == "door_key" and each.control]
    assert list(curves) == [each for each in planned if each not in not_run]
    assert min(len(curve.block_scores) for curve in curves.values()) >= 10
    size = sum(path.stat().st_size for path in folder.rglob("*"))
    assert size < (5e6 if name in STUDIES else 12e6)


@pytest.mark.parametrize("name", STUDIES)
def test_a_studys_snapshot_asks_its_presets_question(name):
    preset = read_config([ROOT / f"workflow/presets/{name}.yaml"])
    drawn = results_to_draw(snapshots.load(FOLDER.with_name(name)))
    assert preset.report.question
    assert drawn.config["report"] == preset.resolved()["report"]


@pytest.mark.parametrize(
    ("name", "config"),
    [
        ("data_or_question", "workflow/presets/data_or_question.yaml"),
        ("next_reference", "config.yaml"),
    ],
)
def test_a_current_snapshot_has_todays_settings_and_a_healthy_agent(name, config):
    today = read_config([ROOT / config]).resolved()
    stored = snapshots.load(FOLDER.with_name(name))
    assert changed_settings(comparable(stored.config), comparable(today)) == {}
    checks = list(health.checks(results_of(stored)))
    assert {each.environment for each in checks if each.passed} == set(today["environments"])
    assert [each.finding for each in checks if not each.passed] == []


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
