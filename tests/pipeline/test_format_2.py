"""A study's folder as commit e2decae left it.

It is that commit's `gvflab init`, the sweep of `outside.yaml`, some outputs of `small.yaml`, and
then `gvflab snapshot old`. `small.yaml` uses every stage of training and each kind of transfer.
`outputs.json` is what that commit's loaded encoders and agents gave for one observation.
"""

import json
import re
from pathlib import Path

import polars as pl
import pytest
import torch
from polars.testing import assert_frame_equal
from studies import Study

from gvflab.layout import STORE
from gvflab.plan.load_config import read_built_config
from gvflab.plan.outputs import Plan
from gvflab.results.matching import Matcher
from gvflab.store.artifacts import Store
from gvflab.store.recipe import with_ancestors

pytestmark = pytest.mark.filterwarnings("ignore:This is what was built")
FIG3 = "results/figures/fig3.html"


@pytest.fixture
def old(tmp_path):
    return Study.of_release(2, tmp_path)


@pytest.mark.parametrize(
    "path",
    [
        FIG3,
        "results/figures/sweep.html",
        "results/report.html",
        "results/tables/contrasts.parquet",
    ],
)
def test_its_outputs_audit(old, path):
    found = json.loads(old.gvflab("audit", path, "--json"))
    assert found["numbers_recomputed"]
    assert not [warning for warning in found["warnings"] if "mixes" not in warning]
    assert not [file for file in found["stale"] if file.startswith("own/")]


def is_planned_as_it_was(recipe):
    """That release tuned by a judge, and named an encoder after its main task."""
    if any(each.stage == "pretrain_tuning" for each in with_ancestors([recipe]).values()):
        return False
    encoders = recipe.inputs.get("encoder", ())
    return all(each.spec.environment == recipe.spec.environment for each in encoders)


@pytest.mark.parametrize("config", ["small.yaml", "outside.yaml"])
def test_each_old_job_reads_as_the_spec_that_is_planned_today(old, config, monkeypatch):
    monkeypatch.chdir(old.folder)
    plan = Plan(read_built_config([Path(config)]))
    if config == "small.yaml":
        wanted = plan.needs("train")
        wanted += plan.needs("results/tables/representations.parquet")[0].parents
        wanted += plan.needs("results/tables/combination.parquet")[0].parents
    else:
        swept = with_ancestors(plan.needs("results/figures/sweep.html")).values()
        wanted = [each for each in swept if each.stage == "run"]
        wanted = [each for each in wanted if each.spec.agent.learning.epsilon == 0.3]
        assert len(wanted) == 2
    store = Store(STORE)
    matcher = Matcher(store)
    unchanged = list(filter(is_planned_as_it_was, wanted))
    assert unchanged
    for recipe in with_ancestors(unchanged).values():
        assert store.open(matcher.closest(recipe)).spec(type(recipe.spec)) == recipe.spec


def test_its_curves_encoders_and_agents_load(old):
    stored = pl.read_parquet(old.folder / "snapshots/old/tables/curves.parquet")
    assert_frame_equal(old.load("curves").select(stored.columns), stored)
    swept = old.load("curves", configfile=old.folder / "outside.yaml")
    assert swept["environment"].to_list() == ["CartPole-v1"] * 3 + ["corridor"] * 3
    seen = torch.tensor([[-0.2, 0.5]])
    for name, outputs in json.loads((old.folder / "outputs.json").read_text()).items():
        cumulant = ["difference"] if name == "random" else []
        for kind, expected in outputs.items():
            module = old.load(kind, "mountain_car", name, *cumulant)
            torch.testing.assert_close(module(seen), torch.tensor(expected))
    assert old.load("agent", "mountain_car", "fine").act([-0.5, 0]) in range(3)


def test_its_snapshot_redraws_and_trains_again(old):
    old.gvflab("redraw", "old")
    figure = "results/snapshots/old/figures/conditions.html"
    old.gvflab("audit", figure)
    said = old.gvflab("verify", figure, "--curve", "mountain_car/tuned", "--sample", "9")
    assert {line.partition("/")[0] for line in said.splitlines()} == {
        "teacher",
        "pretrain_tuning",
        "encoder",
        "tuning",
        "run",
    }
    # The bits are the same only on the type of CPU that made the archive.
    reasons = {
        "pretrain_tuning": "code changed",  # A judge chose then, and today's rule has other facts.
        "encoder": "(CPU type|numpy)",  # The fit's last digit depends on NumPy's version.
    }
    for line in said.splitlines():
        allowed = reasons.get(line.partition("/")[0], "CPU type")
        assert re.search(f": identical;|not comparable.*{allowed}", line)


def test_its_snakefile_builds_once_the_judge_is_deleted_and_nothing_is_lost(old):
    before = old.manifests()
    assert "It is set in config.yaml." in old.snakemake("-n", "all", ok=False)
    assert "It is set in config.yaml." in old.gvflab("gc", "--delete", ok=False)
    for name in "config.yaml", "small.yaml":
        path = old.folder / name
        path.write_text(re.sub(r" *judge:[^{]*\{.*\}\n", "", path.read_text()))
    assert "Nothing was deleted" in old.gvflab("gc")
    old.snakemake("-n", "all")
    smaller = [
        "environments=[mountain_car]",
        "policies=[random]",
        "baselines=[]",
        "conditions=null",
    ]
    old.snakemake(FIG3, "--configfile", "small.yaml", "--config", *smaller, "options=null")
    assert "Sound" in old.gvflab("audit", FIG3)
    old.gvflab("gc")
    old.gvflab("gc", "--delete")
    runs = {id for id, each in before.items() if each["stage"] == "run"}
    assert runs <= old.manifests().keys()
