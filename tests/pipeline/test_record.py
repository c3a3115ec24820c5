"""Readers follow what was built, and never read or delete another study."""

import json
import shutil

import pytest
from studies import FIG2, Study, corrupt

from gvflab.errors import UserError
from gvflab.figures.embedded import payload

LOAD = (
    "import gvflab as g; print(len(g.load_curves()), g.load_encoder('empty', 'random').scale > 0)"
)


def test_a_build_with_nothing_to_do_is_the_latest_and_a_dry_run_is_not(study):
    study.snakemake(
        "results/tables/curves.parquet",
        "--config",
        "seeds=2",
        "cumulants=[observation]",
        "controls=[]",
    )
    assert study.load("curves")["seed"].n_unique() == 2
    assert "Nothing to be done" in study.snakemake()
    study.snakemake("-n", FIG2, "--config", "seeds=1")
    study.snakemake(FIG2, "results/figures/fig9.html", "--config", "seeds=1", ok=False)
    assert study.load("curves")["seed"].n_unique() == 4
    study.gvflab("snapshot", "a")
    assert "seeds: 4\n" in (study.folder / "snapshots/a/config.yaml").read_text()
    said = study.gvflab("compare", "random", "main_task")  # Only Figure 2 was built.
    assert (said.count("observation"), said.count("difference")) == (4, 1)  # Two rows; a heading.


def test_after_an_edit_to_gvflab_what_was_built_is_read_with_a_word(study, edit):
    edit("auxiliary/policies/random.py", "self.uniform()", "0")
    word = "The code has changed since, in gvflab/auxiliary/policies/random.py."
    said = study.run("python", "-c", LOAD)
    assert f"{8 * 4 * 4} True" in said
    assert word in said
    assert word in study.gvflab("snapshot", "a")
    assert study.gvflab("gc").startswith("0 unused")
    edit("figures/lines.py", "float(f", "2 * float(f")
    said = study.gvflab("audit", FIG2)
    assert "Intact, but stale" in said
    assert f"Note: {FIG2} plots other numbers" in said


def test_audit_names_the_users_file_that_has_changed(tiny):
    tiny.configure(policies=["examples/bursts.py"], seeds=1)
    tiny.snakemake()
    assert "Sound" in tiny.gvflab("audit", FIG2)
    with (tiny.folder / "examples/bursts.py").open("a") as file:
        file.write("BONUS = 1\n")
    said = tiny.gvflab("audit", FIG2)
    assert "Intact, but stale" in said
    assert "since it was built, in examples/bursts.py." in said
    (tiny.folder / "examples/bursts.py").unlink()
    with pytest.warns(UserWarning, match="examples/bursts.py"):
        tiny.load("agent", "mountain_car", "bursts")


def test_nothing_leaks_into_a_rebuild(tiny):
    tiny.configure(policies=["examples/bursts.py"], seeds=1, sweep={"epsilon": [0.1]})
    tiny.configure(options={"bursts": {"exponent": 2}}, plinko={"seeds": 7})
    tiny.snakemake()
    latest = tiny.folder / "results/configs/latest.txt"
    built, page = latest.read_text(), payload((tiny.folder / FIG2).read_text())
    tiny.configure(sweep={"stickiness": [0.5]}, options={"bursts": {"other": 1}})
    for command in page["command"], json.loads(tiny.gvflab("audit", FIG2, "--json"))["rebuild"]:
        assert "Nothing to be done" in tiny.run("sh", "-c", command)
        assert latest.read_text() == built


def test_a_damaged_config_or_record_is_named_and_the_next_build_repairs_it(study):
    latest = study.folder / "results/configs/latest.txt"
    saved = study.folder / latest.read_text()
    for path in saved, latest, saved.with_suffix(".json"):
        whole = path.read_text()
        path.write_text(whole[: whole.rfind("\n", 0, len(whole) // 2) + 1])
        with pytest.raises(UserError, match=path.name):
            study.load("curves")
        assert path.name in study.gvflab("gc", "--delete", ok=False)
        if path == saved:
            assert path.name in study.gvflab("audit", FIG2, ok=False)
            assert path.name in study.snakemake(FIG2, "--configfile", path, ok=False)
        assert "Nothing to be done" in study.snakemake()
        assert path.read_text() == whole


def test_gc_keeps_the_latest_build(tiny):
    (tiny.folder / "mine.yaml").write_text("{epsilon: 0.2, seeds: 1}")
    tiny.snakemake("train", "--configfile", "mine.yaml")
    tiny.gvflab("gc", "--delete")
    assert len(tiny.manifests()) == 2


def test_commands_find_the_config_of_a_build_in_another_directory(tiny, tmp_path):
    tiny.configure(seeds=1)
    out = Study(tmp_path / "out")
    tiny.snakemake("train", "--directory", "../out")
    needed = out.manifests()
    tiny.snakemake("train", "--directory", "../out", "--config", "step_sizes=[1e-4]")
    assert "up to date" in out.gvflab("why", "train")
    assert out.gvflab("gc", "--delete").startswith("0 unused")
    assert needed.items() < out.manifests().items()
    assert len(out.load("curves", configfile=tiny.folder / "config.yaml")) == 4

    tiny.folder = tiny.folder.rename(tmp_path / "moved")
    assert "../tiny/config.yaml, which is no longer" in out.gvflab("gc", "--delete", ok=False)
    (out.folder / "results/configs/bases.json").unlink()  # Earlier versions wrote none.
    assert "nothing was deleted" in out.gvflab("gc", "--delete", ok=False)
    assert tiny.gvflab("gc", "-d", "../out", "--delete").startswith("0 unused")
    assert "up to date" in tiny.gvflab("why", "train", "-d", "../out")


@pytest.mark.parametrize("pattern", ["store/table/*/manifest.json", ".receipts/figures/*"])
@pytest.mark.parametrize("left", [0, None])
def test_gc_deletes_nothing_when_it_cannot_tell_what_is_used(study, pattern, left):
    study.configure(epsilon=0.2)
    (path,) = (study.folder / "results").glob(pattern)
    path.unlink() if left is None else path.write_text("")
    before = list(study.store.glob("*/*/*"))
    said = study.gvflab("gc", "--delete", ok=False)
    assert "nothing was deleted" in said
    assert str(path.relative_to(study.folder)) in said
    assert list(study.store.glob("*/*/*")) == before


@pytest.mark.parametrize("file", ["episodes.parquet", "manifest.json"])
def test_a_damaged_run_is_named_and_the_snapshot_is_kept(study, file):
    study.gvflab("snapshot", "v1")
    before = (study.folder / "snapshots/v1/snapshot.json").read_bytes()
    corrupt(study.artifact("run", "empty.random.observation.1") / file)
    with pytest.raises(UserError, match=f"empty.random.observation.1-.*{file}"):
        study.load("curves")
    assert file in study.gvflab("snapshot", "v1", "--replace", ok=False)
    assert (study.folder / "snapshots/v1/snapshot.json").read_bytes() == before


def test_a_curve_that_is_partly_there_is_left_out_with_a_word(study):
    shutil.rmtree(study.artifact("run", "empty.random.observation.1"))
    with pytest.warns(UserWarning, match="empty/random/observation is left out: 1 of its 2"):
        assert "random" not in study.load("curves", "empty")["policy"]


def test_results_may_be_a_link_and_snapshots_may_hold_notes(study, tmp_path):
    (study.folder / "results").rename(tmp_path / "scratch")
    (study.folder / "results").symlink_to(tmp_path / "scratch")
    (study.folder / "snapshots/notes").mkdir(parents=True)
    (study.folder / "snapshots/notes/ideas.md").touch()
    assert "Sound" in study.gvflab("audit", FIG2)
    assert study.gvflab("gc", "--delete").startswith("0 unused")
    assert "exists" in study.gvflab("snapshot", "notes", "--replace", ok=False)
    assert "Nothing to be done" in study.snakemake()
