"""The reference snapshot, and the others that ship."""

import pytest
from studies import ROOT

from gvflab.analysis import health
from gvflab.analysis.claims import claims
from gvflab.built.saved import results_of
from gvflab.plan.outputs import Plan
from gvflab.plan.reading import read_config
from gvflab.store import snapshots

FOLDER = ROOT / "snapshots/reference"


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


def test_its_agent_is_healthy_everywhere(results):
    checks = health.checks(results)
    assert len({each.environment for each in checks}) == 4
    assert [each.finding for each in checks if not each.passed] == []


def test_it_has_every_curve_of_its_config(results):
    plan = Plan(read_config([FOLDER / snapshots.CONFIG]))
    assert list(results.curves) == [each.identity for each in plan.experiments]


@pytest.mark.parametrize(("name", "most"), [("reference", 15e6), ("backward", 5e6)])
def test_each_snapshot_opens_and_is_small(name, most):
    folder = FOLDER.with_name(name)
    assert results_of(snapshots.load(folder)).curves
    assert sum(path.stat().st_size for path in folder.rglob("*")) < most
