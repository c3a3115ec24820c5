"""A study's folder as commit c99a02e left it.

It is that commit's `gvflab init`, then four figures and the contrasts of `small.yaml`, then
`gvflab snapshot old`. `features.json` is what its `load_encoder` gave.
"""

import json
import shutil

import polars as pl
import pytest
import torch
from studies import FIG2, Study

from gvflab.curve_id import CurveId
from gvflab.errors import UserError
from gvflab.old_formats import upgraded_manifest, upgraded_table


@pytest.fixture
def old(tmp_path):
    return Study.of_release(1, tmp_path)


@pytest.mark.parametrize(
    "path",
    [
        FIG2,
        "results/figures/sweep.html",
        "results/figures/step_sizes.html",
        "results/figures/representations.html",
        "results/tables/contrasts.parquet",
    ],
)
def test_its_outputs_audit(old, path):
    found = json.loads(old.gvflab("audit", path, "--json"))
    assert found["numbers_recomputed"]
    assert len(found["warnings"]) == ("contrasts" in path)  # Today's has more pairs.
    assert "bursts.py" not in found["stale"]


@pytest.mark.filterwarnings("ignore:This is what was built")
def test_its_curves_and_encoders_load_even_with_nothing_on_show(old):
    for pattern in "figures", "tables", "store/table", "store/figure", "store/inference":
        shutil.rmtree(old.folder / "results" / pattern)
    stored = pl.read_parquet(old.folder / "snapshots/old/tables/curves.parquet")
    shutil.rmtree(old.folder / "snapshots")
    assert old.gvflab("gc", "--delete").startswith("0 unused")
    assert old.load("curves").select(stored.columns).equals(stored)
    features = old.load("encoder", "mountain_car", "bursts", index=1)(torch.tensor([[-0.2, 0.5]]))
    expected = torch.tensor(json.loads((old.folder / "features.json").read_text()))
    torch.testing.assert_close(features, expected)
    with pytest.raises(UserError, match="before gvflab kept final weights"):
        old.load("agent", "empty", "scratch")
    with pytest.raises(UserError, match="No finished curve"):
        old.load("curves", configfile=old.folder / "config.yaml")


def test_its_snapshot_redraws_and_is_verified(old):
    old.gvflab("redraw", "old")
    figure = "results/snapshots/old/figures/fig2.html"
    old.gvflab("audit", figure)
    assert old.gvflab("diff", "old").count("identical") == 9
    said = old.gvflab("verify", figure, "--curve", "mountain_car/scratch", "--sample", "9")
    assert said.count("score 40 then, 40 now") == 3


def test_its_snakefile_and_configs_still_build_with_hard_copies(old):
    before = old.manifests()
    rebuild = json.loads(old.gvflab("audit", FIG2, "--json"))["rebuild"]
    old.run("sh", "-c", f"{rebuild} -n")
    old.snakemake("-n", "all")
    smaller = [
        "environments=[mountain_car]",
        "policies=[bursts.py]",
        "seeds=1",
        "sweep=null",
        "stream=null",
    ]
    old.snakemake(FIG2, "--configfile", "small.yaml", "--config", *smaller)
    new = {each["name"]: each for id, each in old.manifests("encoder").items() if id not in before}
    (twin,) = (
        each
        for each in before.values()
        if each["id"].startswith("encoder/mountain_car.bursts.observation.0")
    )
    assert new[twin["name"]]["settings"] == upgraded_manifest(twin)["settings"]
    assert twin["settings"]["learning"]["target_period"] == 128
    assert "Sound" in old.gvflab("audit", FIG2)


def test_every_kind_of_variant_is_read_back():
    names = [
        CurveId("e", "p"),
        CurveId("e", "p", "c", "equal_steps"),
        CurveId("e", "p", "c", None, "mine"),
        CurveId("e", "p", "c", None, None, "options.a.b", '"x=1; y"'),
        CurveId("e", "p", None, None, "mine", "dense", "[8,8]"),
    ]
    rows = upgraded_table("visits", pl.LazyFrame([each.shown for each in names])).collect()
    assert rows.to_dicts() == [each.columns for each in names]
