"""Whatever goes wrong, finished work survives and nothing wrong is plotted."""

import json
import os
import re
import resource
import shutil
import signal
import time

import pytest
from studies import FIG2, ROOT, corrupt, wait_for

from gvflab.store.artifacts import Store
from gvflab.store.files import write_json


def forget(study, pattern):
    for folder in study.store.glob(pattern):
        shutil.rmtree(folder)


def test_a_run_killed_again_and_again_resumes_to_the_same_bits(study, small):
    forget(study, "*/mountain_car.main_task*")
    for delay in (0, 0.13, 0.3):
        forget(study, "run/empty.random*")  # However far the last run got, this one has work.
        before, run = study.manifests(), study.start(FIG2)
        wait_for(run, lambda before=before: len(study.manifests()) > len(before))
        time.sleep(delay)
        os.killpg(run.pid, signal.SIGKILL)
        run.wait()
        assert before.items() <= study.manifests().items()
        if not delay:
            shutil.rmtree(study.folder / ".snakemake")
    study.snakemake()
    assert study.bits() == small.bits()
    study.gvflab("audit", FIG2)


def test_a_full_disk_leaves_no_partial_result(study, small):
    def cap_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    forget(study, "teacher/mountain_car.0*")
    before = study.manifests()
    assert "Cannot make teacher/" in study.snakemake(ok=False, preexec_fn=cap_file_size)
    assert study.manifests() == before
    assert not list(study.store.glob("teacher/mountain_car.0*/*"))
    study.snakemake()
    assert study.bits() == small.bits()


def test_one_job_at_a_time_and_eight_from_a_cold_cache_give_the_same_bits(tiny, tmp_path):
    tiny.configure(seeds=8, seeds_per_encoder=1, tasks={"mountain_car": {"episodes": 1}})
    crowded = tiny.copy(tmp_path / "crowded")
    crowded.env["NUMBA_CACHE_DIR"] = str(tmp_path / "cold")
    crowded.run("snakemake", "train", "-j", "8")
    assert list((tmp_path / "cold").rglob("*.nbc"))
    tiny.run("snakemake", "train", "-j", "1")
    assert tiny.bits() == crowded.bits()
    weights = {each["files"]["weights.safetensors"] for each in tiny.manifests("encoder").values()}
    assert len(weights) == 8


GATE = """
import pathlib, time
from gvflab.auxiliary.policies.policy import Policy

class Gate(Policy):
    def act(self, observation):
        pathlib.Path("waiting").touch()
        while not pathlib.Path("open").exists():
            time.sleep(0.01)
        return 0
"""


def test_a_second_run_is_refused_and_an_edit_cannot_poison_the_first(tiny, tmp_path):
    (tiny.folder / "gate.py").write_text(GATE)
    tiny.configure(policies=["gate.py"], seeds=6)
    clean, first = tiny.copy(tmp_path / "clean"), tiny.start("train")
    try:
        wait_for(first, (tiny.folder / "waiting").exists)
        assert "Another run is using" in tiny.snakemake("train", ok=False)
        assert "Another run is using" in tiny.gvflab("gc", "--delete", ok=False)
        tiny.snakemake("-n", "train")
        said = tiny.gvflab("status")
        assert re.search(r"is running.*encoder +0 +3.*About \d+ s left.*Running: enc", said, re.S)
        (tiny.folder / "gate.py").write_text(GATE.replace("return 0", "return 1"))
    finally:
        (tiny.folder / "open").touch()
    assert first.wait() != 0
    logs = "".join(path.read_text() for path in tiny.folder.glob("results/jobs/*/*.log"))
    assert "gate.py changed after this job was planned" in logs

    (clean.folder / "open").touch()
    clean.snakemake("train")
    assert tiny.bits()
    assert tiny.bits().items() < clean.bits().items()


def test_a_failed_job_loses_nothing_else(tiny):
    (tiny.folder / "wrong.py").write_text(GATE.replace("return 0", "return [0]"))
    (tiny.folder / "open").touch()
    tiny.configure(policies=["wrong", "random"])
    assert "The policy Gate returned [0]" in tiny.snakemake(FIG2, "--keep-going", ok=False)
    assert len(tiny.manifests("run")) == 2
    assert re.search("has stopped.*Failed: encoder/mountain_car.wrong", tiny.gvflab("status"), re.S)
    assert not (tiny.folder / FIG2).exists()


ENDING = """
import os, signal, sys
from gvflab.auxiliary.policies.policy import Policy

class Ending(Policy):
    def act(self, observation):
        {}
"""
ENDINGS = {
    "os._exit(137)": "exited with code 137 before the job was done",
    "os._exit(0)": "exited with code 0 before the job was done",
    "os.kill(os.getpid(), signal.SIGKILL)": "killed by SIGKILL",
    "sys.exit(0)": "called sys.exit(0)",
    "sys.exit('bye')": "called sys.exit('bye')",
}


def test_a_job_whose_code_ends_the_process_has_failed_and_says_how(tiny):
    for index, statement in enumerate(ENDINGS):
        (tiny.folder / f"ends{index}.py").write_text(ENDING.format(statement))
    tiny.configure(policies=[f"ends{index}.py" for index in range(len(ENDINGS))], seeds=1)
    tiny.snakemake("train", "-k", ok=False)
    assert not tiny.manifests()
    status = tiny.gvflab("status")
    assert re.search(r"has stopped.*encoder +0 +5", status, re.S)
    for index, how in enumerate(ENDINGS.values()):
        assert re.search(f"Failed: encoder/mountain_car.ends{index}.*{re.escape(how)}", status)
        (log,) = tiny.folder.glob(f"results/jobs/encoder/*ends{index}*.log")
        assert how in log.read_text()


def test_damage_is_named_by_audit_and_mended_by_its_command(study, small):
    run = study.artifact("run", "empty.random.observation.0") / "episodes.parquet"
    weights = study.artifact("encoder", "empty.untrained.1") / "weights.safetensors"
    teacher = study.artifact("teacher", "mountain_car.0") / "weights.safetensors"
    choice = study.artifact("tuning", "mountain_car.scratch") / "manifest.json"
    corrupt(run)
    weights.write_bytes(weights.read_bytes()[:100])
    teacher.unlink()
    choice.write_text(choice.read_text().replace('"step_size": 0.0', '"step_size": 1.0'))
    corrupt(study.folder / FIG2)
    found = json.loads(study.gvflab("audit", FIG2, "--json", ok=False))
    for path in (run, weights, teacher, choice, study.folder / FIG2):
        assert any(str(path.relative_to(study.folder)) in each for each in found["problems"])

    assert "It will be made again" in study.run("sh", "-c", found["rebuild"])
    assert study.bits() == small.bits()
    untouched = "run/" + study.artifact("run", "empty.untrained.1").name
    assert study.manifests()[untouched] == small.manifests()[untouched]
    study.gvflab("audit", FIG2)


def test_a_stage_refuses_an_input_that_was_damaged_after_planning(study):
    job = f"results/jobs/orders/{study.artifact('run', 'empty.untrained.0').name}.json"
    forget(study, "run/empty.untrained.0*")
    corrupt(study.artifact("encoder", "empty.untrained.0") / "weights.safetensors")
    said = study.run("python", "-m", "gvflab.stages.job", job, "job.log", ok=False)
    assert "weights.safetensors was changed" in said


def test_an_input_with_other_bits_makes_its_descendants_stale(study):
    store = Store(study.store)
    encoder = store.open("encoder/" + study.artifact("encoder", "empty.untrained.0").name)
    contents = {name: encoder.read(name) for name in encoder.manifest["files"]}
    contents["centring.safetensors"]["mean"] += 1
    order = {k: v for k, v in encoder.manifest.items() if k != "seal"}
    store.save(order, contents, encoder.facts, encoder.manifest["provenance"] | {"cpu": "other"})
    assert "was made from other bits" in study.gvflab("audit", FIG2, ok=False)
    assert study.would_run() == {
        "run/empty.untrained.0",
        "table/curves",
        "inference/scores",
        "figure/fig2",
    }
    study.snakemake()
    assert "empty/untrained mixes CPU type" in study.gvflab("audit", FIG2)


@pytest.mark.parametrize("command", [("snakemake", "-j1"), ("gvflab", "audit")])
def test_a_newer_format_is_refused_by_name(study, command):
    path = study.artifact("grid", "empty") / "manifest.json"
    write_json(path, json.loads(path.read_text()) | {"format": 4})
    assert f"{path.parent.name}/manifest.json has format version 4" in study.run(
        *command, FIG2, ok=False
    )


def test_bad_config_is_one_message_before_any_job(tiny):
    said = tiny.snakemake(FIG2, "--config", "seed=3", "policies=[gredy]", ok=False)
    assert "seed = 3: unknown key; did you mean seeds?" in said
    assert "did you mean greedy?" in said
    assert not tiny.store.exists()


def test_directory_with_spaces(tiny, tmp_path):
    elsewhere = tmp_path / "other folder"
    options = ["--directory", str(elsewhere), "--configfile", str(tiny.folder / "config.yaml")]
    tiny.run("snakemake", FIG2, "-j2", "--snakefile", ROOT / "Snakefile", *options)
    assert "Sound" in tiny.gvflab("audit", str(elsewhere / FIG2))
    assert "Sound" in tiny.gvflab("audit", FIG2, "--directory", str(elsewhere))
    assert "up to date" in tiny.gvflab("why", FIG2, *options)
    assert not tiny.store.exists()
