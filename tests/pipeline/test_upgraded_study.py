"""Every reader, on the folder of a release whose configs have `judge`, which planning refuses."""

import json
import re
from pathlib import Path

import polars as pl
import pytest
from studies import Study

import gvflab
from gvflab.cli import audit, garbage
from gvflab.cli.compare import compare
from gvflab.cli.snapshot import snapshot
from gvflab.cli.status import Status
from gvflab.cli.watch import watch
from gvflab.errors import UserError
from gvflab.layout import OVERVIEW, STORE
from gvflab.plan.load_config import read_config
from gvflab.results.lineage import trace
from gvflab.results.record import Record
from gvflab.results.sources import open_source
from gvflab.store import configs, files, snapshots
from gvflab.store.artifacts import Store, read_sealed, sealed

pytestmark = pytest.mark.filterwarnings("ignore:This is what was built")
OUTSIDE = Path("outside.yaml")


@pytest.fixture
def old(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Study.of_release(2, tmp_path)


def record_of_outside():
    (file,) = (x for x in configs.records() if "CartPole-v1" in read_sealed(x)["config"]["tasks"])
    return file


def test_a_config_finds_its_own_record_however_it_is_named(old):
    file = record_of_outside()
    expected = read_sealed(file)["artifacts"]
    assert Record.read([OUTSIDE]).artifacts == expected
    assert Record.read([file.with_suffix(".yaml")]).artifacts == expected
    assert Record.read([Path("small.yaml")]).artifacts == Record.read().artifacts != expected
    assert Record.read([OUTSIDE], ["epsilon=0.7"]).artifacts != expected


def test_builds_that_differ_only_in_their_judge_are_not_taken_for_each_other(old):
    other = dict(read_sealed(record_of_outside())) | {"artifacts": []}
    other["config"]["tasks"]["corridor"]["judge"]["episodes"] = 7
    saved = configs.path_of(other["config"])
    configs.save(saved, other["config"])
    files.write_json(configs.record_of(saved), sealed(other))
    with pytest.raises(UserError, match=f"more than once.*{saved.name}"):
        Record.read([OUTSIDE])
    assert Record.read([saved]).artifacts == []


def test_its_build_is_compared_saved_and_audited(old):
    first, second = (
        [list(map(str, column.cells)) for column in compare(source, "tuned", "scratch").columns]
        for source in (Record.read(), open_source("old"))
    )
    assert first == second
    assert first[0] == ["mountain_car", "door_key"]
    assert gvflab.load_scores().keys() == gvflab.load_scores(snapshot="old").keys()
    assert "23 of the config's 23 curves" in snapshot(Record.read(), "old", False, True, set())
    snapshot(Record.read([OUTSIDE]), "outside", False, False, set())
    assert audit.audit(trace(snapshots.load("outside").folder), None)["ok"]
    rows = gvflab.load_curves(snapshot="outside")
    assert rows.equals(gvflab.load_curves(configfile=OUTSIDE))
    assert rows.filter(pl.col("environment") == "corridor").height == 3


def test_its_agent_is_watched_and_its_status_shown(old, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    record = Record.read()
    assert "data:image/" in watch(record, "mountain_car", "tuned", 0).read_text()
    overview = {"started": 0, "slots": 1, "jobs": [], "sound": list(record.artifacts)}
    files.write(OVERVIEW, json.dumps(overview).encode())
    said = "\n".join(Status().lines())
    assert "has finished" in said
    assert "on door_key" in said


def test_gc_deletes_nothing_until_the_config_is_mended_and_then_keeps_what_it_is_told_to(old):
    before = list(Store(STORE).ids())
    assert "`judge`" in old.gvflab("gc", "--delete", ok=False)
    assert list(Store(STORE).ids()) == before
    config = Path("config.yaml")
    config.write_text(re.sub(r" *judge:[^{]*\{.*\}\n", "", config.read_text()))
    Path("results/figures/sweep.html").unlink()
    list(garbage.collect([read_config([OUTSIDE])], delete=True))
    assert len(list(Store(STORE).ids())) < len(before)
    assert len(gvflab.load_curves(configfile=OUTSIDE)) == 6
