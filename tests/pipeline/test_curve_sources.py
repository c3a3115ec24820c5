"""Curves from a snapshot, from another config's build, and from a build that has not finished."""

import shutil
import warnings
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from studies import CURVES, ROOT, UNTUNED, Study

import gvflab
from gvflab.cli.compare import compare
from gvflab.cli.snapshot import snapshot
from gvflab.errors import UserError
from gvflab.layout import STORE
from gvflab.results.record import Record
from gvflab.results.sources import open_source
from gvflab.store.artifacts import Store

WEIGHTED = """
import numpy as np
from gvflab.auxiliary.cumulants.cumulant import Cumulant

class Weighted(Cumulant):
    def __init__(self, environment, table, **others):
        super().__init__(environment, **others)
        self.weights = np.loadtxt(table)

    def __call__(self, observation, action, next_observation):
        return self.weights * next_observation
"""
CONTRASTS = "results/tables/contrasts.parquet"
A = "options.weighted.table=data/a.txt"
B = "options.weighted.table=data/b.txt"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Three blocks for each of two data files. The unswept curve shares the runs of the first."""
    study = Study.create(
        tmp_path_factory.mktemp("sources") / "study",
        studies=["auxiliary"],
        environments=["CartPole-v1"],
        policies=["random"],
        cumulants=["weighted.py"],
        baselines=[],
        controls=[],
        options={"weighted": {"table": "data/a.txt"}},
        sweep={"options.weighted.table": ["data/a.txt", "data/b.txt"]},
        tasks={"others": {"evaluation": {"points": 2, "episodes": 3, "epsilon": 0.5}}},
        seeds=3,
        seeds_per_encoder=1,
        confidence=0.8,
        **UNTUNED,
    )
    (study.folder / "weighted.py").write_text(WEIGHTED)
    (study.folder / "data").mkdir()
    (study.folder / "data/a.txt").write_text("1 1 1 1")
    (study.folder / "data/b.txt").write_text("-90 0 50 7")
    study.snakemake(CURVES, CONTRASTS)
    return study


@pytest.fixture
def study(built, tmp_path, monkeypatch):
    copy = built.copy(tmp_path / "study")
    monkeypatch.chdir(copy.folder)
    return copy


def cells(table):
    return {column.header: [str(cell) for cell in column.cells] for column in table.columns}


def swept_curve(record, file):
    (curve,) = (each for each in record.curves if file in (each.swept_value or ""))
    return curve


def runs_of(file):
    record = Record.read()
    return record.curves[swept_curve(record, file)]["run"]


def assert_is_a_row_of(contrasts, found):
    row = contrasts.row(by_predicate=pl.col("condition") == found["first"][0], named=True)
    assert found["difference"] == [f"{row['difference']:+.4g}"]
    assert found["P(better)"] == [f"{row['improvement']:.2f}"]
    assert found["rank test p"] == [f"{row['p_value']:.2g}"]
    interval = next(cell for header, (cell,) in found.items() if "interval" in header)
    assert list(map(float, interval.strip("[]").split(","))) == pytest.approx(
        [row["low"], row["high"]], rel=1e-3
    )


def test_a_snapshot_alone_gives_the_curves_scores_and_contrasts(study, tmp_path, monkeypatch):
    curves, contrasts = pl.read_parquet(CURVES), pl.read_parquet(CONTRASTS)
    scores = gvflab.load_scores()
    snapshot(Record.read(), "v1", False, False, set())
    shutil.copytree("snapshots/v1", tmp_path / "coauthor/v1")
    shutil.rmtree(study.folder)
    monkeypatch.chdir(tmp_path / "coauthor")
    with warnings.catch_warnings(action="error"):
        assert_frame_equal(gvflab.load_curves(snapshot="v1"), curves)
        again = gvflab.load_scores(snapshot=Path("v1").absolute())
    assert {k: v.tolist() for k, v in again.items()} == {k: v.tolist() for k, v in scores.items()}
    found = cells(compare(open_source("v1"), A, B))
    assert found["80% interval"] != ["[0, 0]"]
    assert_is_a_row_of(contrasts.filter(against_condition=found["second"][0]), found)
    assert found["difference"][0] in Study(Path()).gvflab("compare", A, B, "--snapshot", "v1")
    assert [path.name for path in Path().iterdir()] == ["v1"]


def test_a_released_snapshot_gives_its_own_rows_and_contrast():
    folder = ROOT / "snapshots/backward"
    rows = gvflab.load_curves("acrobot", "sticky_forward", "observation", snapshot=folder)
    stored = pl.scan_parquet(folder / "tables/curves.parquet")
    expected = stored.filter(environment="acrobot", condition="sticky_forward").collect()
    assert_frame_equal(rows.drop("step"), expected.drop("step", strict=False))
    assert rows["step"].equals(rows.select(pl.col("steps").cum_sum().over("seed"))["steps"])
    first, second = "sticky_forward", "scratch"
    found = {k: v[:1] for k, v in cells(compare(open_source(folder), first, second)).items()}
    contrasts = pl.read_parquet(folder / "tables/contrasts.parquet")
    assert_is_a_row_of(contrasts.filter(environment="mountain_car", against="scratch"), found)


def test_another_configs_build_is_read(study):
    Path("two.yaml").write_text("seeds: 2")
    assert set(gvflab.load_curves(configfile="two.yaml")["seed"]) == {0, 1}
    assert "too few encoders" in study.gvflab("compare", A, B, "--configfile", "two.yaml")


def test_partial_uses_the_finished_blocks_and_says_how_many(study):
    whole = pl.read_parquet(CURVES)
    lost = runs_of("b.txt")[1]
    shutil.rmtree(STORE / lost)
    with pytest.raises(UserError, match="add --partial"):
        compare(Record.read(), A, B)
    with pytest.warns(UserWarning, match=r"finished: 2 of 3 in CartPole-v1/\S*b\.txt") as said:
        rows = gvflab.load_curves(partial=True)
    assert [each.filename for each in said] == [__file__]
    assert_frame_equal(rows, whole.filter(pl.col("artifact") != lost.rpartition("-")[2]))

    scores = {
        file: [Store(STORE).open(id).facts["score"] for id in runs_of(file) if id != lost]
        for file in ("a.txt", "b.txt")
    }
    gaps = pl.Series([a - b for a in scores["a.txt"] for b in scores["b.txt"]])
    said = study.gvflab("compare", A, B, "--partial")
    assert f" {gaps.median():+.4g} " in said
    assert "2 of 3 in" in said


def test_partial_does_not_mix_runs_of_old_and_new_data(study):
    """As if a build had remade one block after the edit, and was at work on a second."""
    store = Store(STORE)
    remade, begun, _ = (store.open(id) for id in runs_of("b.txt"))
    Path("data/b.txt").write_text("1 2 3 4")

    def save_again(artifact, facts):
        reads = {source: store.state(source) for source in artifact.manifest.get("reads", {})}
        order = store.linked({**artifact.manifest, "reads": reads})
        contents = {name: artifact.data(name) for name in artifact.names}
        store.save(order, contents, facts, artifact.manifest["provenance"])

    for run in remade, begun:
        (encoder,) = store.inputs(run.manifest)["encoder"]
        save_again(encoder, {**encoder.facts, "other": "bits"})
    save_again(remade, remade.facts)
    with pytest.warns(UserWarning, match="1 of 3 in"):
        rows = gvflab.load_curves(partial=True)
    assert set(rows.filter(pl.col("condition").str.contains("b.txt"))["artifact"]) == {remade.key}


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"snapshot": "v1", "partial": True}, "only finished curves"),
        ({"snapshot": "v1", "configfile": "config.yaml"}, "and not both"),
        ({"snapshot": "data"}, "There is no snapshot data. Those in snapshots/ are: v1"),
    ],
)
def test_options_that_cannot_take_effect_are_refused(study, options, said):
    snapshot(Record.read(), "v1", False, False, set())
    with pytest.raises(UserError, match=said):
        gvflab.load_curves(**options)
