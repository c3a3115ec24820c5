"""The `gvflab` command."""

import json
import re
import shutil

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from studies import FIG2, ROOT, TRAINING, Study, corrupt

from gvflab.figures.embedded import payload
from gvflab.store import snapshots
from gvflab.store.artifacts import Store, sealed
from gvflab.store.files import write_json


def rewrite(study, stage, name, change):
    """Change a manifest and seal it again, as if the job had recorded that."""
    path = study.artifact(stage, name) / "manifest.json"
    manifest = json.loads(path.read_text())
    del manifest["seal"]
    change(manifest)
    write_json(path, sealed(manifest))


def test_the_commands_of_the_how_to(study):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/audit.md").read_text(), re.DOTALL)
    said = study.run("sh", "-exc", "".join(blocks))
    for expected in (
        "Sound:",
        ": identical;",
        "Saved snapshots/before",
        "seeds: 4 -> 2",
        "Deleted",
    ):
        assert expected in said


def test_audit_follows_a_curve_down_to_its_teacher(small):
    found = json.loads(small.gvflab("audit", FIG2, "--curve", "Mountain-Car/main_task", "--json"))
    assert list(found["curves"]) == ["mountain_car/main_task/observation"]
    stages = {node["id"].partition("/")[0] for node in found["artifacts"].values()}
    assert stages == set(TRAINING)
    assert found["numbers_recomputed"] > 100
    assert "did you mean" in small.gvflab(
        "audit", FIG2, "--curve", "empty/main_tusk/observation", ok=False
    )


def test_audit_sees_a_wrong_number_behind_sound_checksums(study):
    store = Store(study.store)
    figure = store.open("figure/" + study.artifact("figure", "fig2").name)
    page = figure.data("figure.html").replace(b'"value":[40.0', b'"value":[39.0', 1)
    order = {k: v for k, v in figure.manifest.items() if k != "seal"}
    store.save(order, {"figure.html": page}, {}, figure.manifest["provenance"])
    study.snakemake()
    assert "plots other numbers" in study.gvflab("audit", FIG2, ok=False)


def test_verify_tells_different_from_not_comparable(study):
    verify = ("verify", FIG2, "--curve", "mountain_car/scratch", "--sample", "9")
    rewrite(study, "run", "mountain_car.scratch.0", lambda m: m["facts"].update(score=39))
    rewrite(study, "run", "mountain_car.scratch.1", lambda m: m["provenance"].update(cpu="Z80"))
    rewrite(
        study,
        "tuning",
        "mountain_car.scratch",
        lambda m: m["code"].update({"gvflab.jit": ""}),
    )
    before, said = study.manifests(), study.gvflab(*verify, ok=False)
    assert "DIFFERENT; score 39 then, 40 now" in said
    assert re.search(r"identical; score 40 then, 40 now; .*\(CPU type Z80 then", said)
    assert re.search(r"tuning/.*: identical;.*\(code changed in gvflab.jit\)", said)
    assert study.manifests() == before


def test_verify_tells_a_harmless_edit_from_one_that_changes_results(study, edit):
    verify = ("verify", FIG2, "--curve", "mountain_car/untrained", "--sample", "1", "--seed", "0")
    edit("environments/mountain_car.py", "class MountainCar(", "UNUSED = 1\n\n\nclass MountainCar(")
    assert re.search(": identical;.*code changed in gvflab.environments", study.gvflab(*verify))
    edit("environments/mountain_car.py", "-1.0,", "-2.0,")
    said = study.gvflab(*verify, "--sample", "9")
    assert re.search(r"run/.*: other bits, but not comparable \(code changed", said)


def test_verify_counts_only_what_the_job_used(study):
    verify = ("verify", FIG2, "--curve", "mountain_car/scratch", "--sample", "1")
    for manifest in study.manifests("run", "tuning").values():
        assert "torch" not in manifest["provenance"]["versions"]
        rewrite(
            study,
            manifest["stage"],
            manifest["name"],
            lambda m: m["provenance"]["versions"].update(torch="0.1"),
        )
    assert ": identical" in study.gvflab(*verify)
    study.env["NUMBA_ENABLE_AVX"] = "1"
    assert re.search("(not comparable|in spite of).*NUMBA_ENABLE_AVX=1 now", study.gvflab(*verify))


def test_a_snapshot_stands_alone(study, tmp_path):
    study.gvflab("snapshot", "first")
    assert "exists" in study.gvflab("snapshot", "first", ok=False)
    assert "cannot name" in study.gvflab("snapshot", "../up", ok=False)
    newcomer = Study.create(tmp_path / "newcomer")
    shutil.copytree(study.folder / "snapshots", newcomer.folder / "snapshots")
    newcomer.gvflab("redraw", "first")
    figure = "results/snapshots/first/figures/fig2.html"
    page, original = (newcomer.folder / figure).read_text(), (study.folder / FIG2).read_text()
    assert payload(page)["charts"][0]["datasets"] == payload(original)["charts"][0]["datasets"]
    assert "not your current results" in page
    assert not newcomer.store.exists()
    assert not (newcomer.folder / FIG2).exists()
    newcomer.gvflab("audit", figure)
    assert ": identical" in newcomer.gvflab(
        "verify", figure, "--curve", "empty/main_task", "--sample", "1", "--seed", "0"
    )
    corrupt(newcomer.folder / "snapshots/first/tables/curves.parquet")
    assert "curves.parquet was changed" in newcomer.gvflab("audit", figure, ok=False)


def test_a_snapshot_has_the_stores_rows_but_for_what_is_left_out(study):
    study.snakemake("results/tables/training.parquet", "results/tables/plinko_trials.parquet")
    study.gvflab("snapshot", "whole")
    whole = snapshots.load(study.folder / "snapshots/whole").tables
    for name in "training", "plinko_trials":
        built = pl.read_parquet(study.folder / f"results/tables/{name}.parquet")
        assert_frame_equal(pl.read_parquet(whole[name]), built, check_exact=True)
    study.gvflab("snapshot", "lean", "--without", "training", "--without", "predecessor")
    lean = snapshots.load(study.folder / "snapshots/lean").tables
    assert lean["curves"] == whole["curves"]
    assert not {"training", "plinko_trials"} & lean.keys()
    assert "training.html" not in study.gvflab("redraw", "lean")
    study.gvflab("snapshot", "whole", "--extend", "--without", "training")
    assert snapshots.load(study.folder / "snapshots/whole").tables == whole


def test_a_snapshot_can_be_extended_from_a_store_that_lacks_its_runs(study, small, tmp_path):
    for folder in study.store.glob("run/empty.*"):
        shutil.rmtree(folder)
    assert "4 of the config's" in study.gvflab("snapshot", "parts")
    later = small.copy(tmp_path / "later")
    for folder in later.store.glob("*/mountain_car.*"):
        shutil.rmtree(folder)
    shutil.copytree(study.folder / "snapshots", later.folder / "snapshots")
    assert "8 of the config's" in later.gvflab("snapshot", "parts", "--extend")
    results = snapshots.load(later.folder / "snapshots/parts")
    assert small.manifests("run").keys() <= {each["id"] for each in results.manifests.values()}
    said = later.gvflab("snapshot", "parts", "--extend", "--config", "epsilon=0.2", ok=False)
    assert "other settings or code" in said


def test_gc_spares_the_full_study_after_a_preset_and_deletes_only_when_told(study):
    (study.folder / "trial.yaml").write_text(
        "{environments: [mountain_car], policies: [sticky], baselines: [], step_sizes: 1e-3}"
    )
    full = study.manifests()
    study.snakemake(FIG2, "--configfile", "trial.yaml")
    trial = study.manifests().keys() - full.keys()
    assert "\n0 unused" in "\n" + study.gvflab("gc")  # The trial's figure is on show.
    study.gvflab("snapshot", "trial")
    study.snakemake()
    assert "sticky" not in study.gvflab("gc")
    shutil.rmtree(study.folder / "snapshots")
    assert "sticky" not in study.gvflab("gc", "--keep", "trial.yaml")
    listed = study.gvflab("gc")
    assert all(id in listed for id in trial)
    assert study.manifests().keys() == full.keys() | trial
    study.gvflab("gc", "--keep", "trial.yaml")
    assert "did not list" in study.gvflab("gc", "--delete")
    assert study.manifests().keys() == full.keys() | trial
    study.gvflab("gc")
    study.gvflab("gc", "--delete")
    assert study.manifests() == full


def test_status_of_a_finished_build(small):
    said = small.gvflab("status")
    assert "has finished" in said
    assert re.search(r"run +16 +0", said)
    assert "Unhealthy on mountain_car: 0 of 4 scratch runs ended having learned." in said
    assert "The agent is not healthy on mountain_car, empty." in said


def test_status_notes_a_constant_encoder_apart_from_the_agents_health(study):
    rewrite(study, "encoder", "empty.random.observation.0", lambda m: m["facts"].update(constant=1))
    said = study.gvflab("status")
    assert "A note on empty: Encoders with constant features: random/observation 1 of 2." in said


def test_compare(whole):
    whole = Study(whole.folder)
    whole.env["COLUMNS"] = "60"
    said = whole.gvflab("compare", "Greedy", "main_task/equal_steps")
    assert re.search(r"acrobot\W+greedy/difference\W+main_task/\S+\W+steps", said)
    assert "door_key" in said
    assert "did you mean sticky?" in whole.gvflab("compare", "stick", "greedy", ok=False)


@pytest.mark.parametrize(
    "command", [("audit", FIG2), ("snapshot", "x"), ("redraw", "x"), ("status",)]
)
def test_nothing_built_yet(tiny, command):
    assert re.search("snakemake|no snapshot", tiny.gvflab(*command, ok=False))
