"""The reference snapshot, and the others that ship."""

import pytest
from studies import ROOT

from gvflab.analysis import health
from gvflab.analysis.claims.table import claims
from gvflab.figures.drawing import sections
from gvflab.plan.load_config import read_config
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


def test_the_findings_give_its_verdicts(results):
    rows = (ROOT / "docs/findings.md").read_text().splitlines()
    for claim, verdict in claims(results).select("claim", "verdict").rows():
        (row,) = (each for each in rows if each.startswith(f"| {claim}: "))
        assert row.split(" | ")[1] == verdict


def test_the_health_checks_find_its_failed_runs_and_constant_encoders(results):
    checks = list(health.checks(results))
    assert len({each.environment for each in checks}) == 4
    failed = [(each.environment, each.finding[:18]) for each in checks if not each.passed]
    assert failed == [
        ("mountain_car", "11 of the 300 runs"),
        ("empty", "11 of the 300 runs"),
        ("empty", "3 of the 135 encod"),
    ]


@pytest.mark.parametrize("name", ["reference", *STUDIES])
def test_each_snapshot_is_small_and_has_every_curve_of_its_config(name):
    folder = FOLDER.with_name(name)
    curves = results_of(snapshots.load(folder)).curves
    plan = Plan(read_config([folder / snapshots.CONFIG]))
    assert list(curves) == [each.identity for each in plan.experiments]
    assert min(len(curve.block_scores) for curve in curves.values()) >= 10
    size = sum(path.stat().st_size for path in folder.rglob("*"))
    assert size < (15e6 if name == "reference" else 5e6)


@pytest.mark.parametrize("name", STUDIES)
def test_a_studys_snapshot_is_of_its_preset(name):
    files = ROOT / f"workflow/presets/{name}.yaml", FOLDER.with_name(name) / snapshots.CONFIG
    preset, stored = ([job.id for job in Plan(read_config([x])).needs("train")] for x in files)
    assert stored == preset


def test_figures_of_variants_say_where_centring_is_off_and_why_a_claim_is_missing():
    results = results_of(snapshots.load(FOLDER.with_name("robustness")))
    (sweep,), (variants,) = (sections(name, results) for name in ("sweep", "variants"))
    assert (
        "Frozen features are centred and scaled, except where centring is false." in sweep.subtitle
    )
    assert "With target_period=128; optimiser=adam, 9 of 20 scratch runs on Empty" in " ".join(
        variants.subtitle
    )
