"""The snapshot that ships. It also stands for every snapshot of format 1 that users have stored."""

from studies import ROOT

from gvflab.analysis.claims import claims
from gvflab.built.saved import results_of
from gvflab.plan.outputs import Plan
from gvflab.plan.reading import read_config
from gvflab.store import snapshots

FOLDER = ROOT / "snapshots/reference"


def test_it_opens_and_what_it_lacks_is_untested():
    results = results_of(snapshots.load(FOLDER))
    verdicts = dict(claims(results).select("claim", "verdict").rows())
    assert len(verdicts) == 15
    assert [claim for claim in verdicts if verdicts[claim] == "untested"] == ["P1", "P4"]
    assert {len(curve.seeds) for curve in results.curves.values()} == {30}


def test_it_has_every_curve_of_its_config():
    plan = Plan(read_config([FOLDER / snapshots.CONFIG]))
    planned = [each.identity for each in plan.experiments]
    assert list(results_of(snapshots.load(FOLDER)).curves) == planned


def test_it_is_small():
    assert sum(path.stat().st_size for path in FOLDER.rglob("*")) < 15e6
