"""A build that exits 0 has built its targets, whatever the flags and whatever was killed."""

import json
import os
import shutil
import signal
from contextlib import chdir

import polars as pl
import pytest
from studies import CURVES, one_curve, rules_run, wait_for

from gvflab.errors import UserError
from gvflab.plan.build import Build
from gvflab.plan.load_config import read_config

NINE_EPISODES = ["--config", "tasks={mountain_car: {episodes: 9}}"]
GATED = """
import os, time
from gvflab.auxiliary.policies.policy import Policy

class Gated(Policy):
    def act(self, observation):
        if not os.path.exists("open"):
            with open("arrivals", "a") as arrivals:
                arrivals.write(f"{os.getpid()}\\n")
            while not os.path.exists("open"):
                time.sleep(0.01)
        return 0
"""


@pytest.fixture
def built(tmp_path_factory, tmp_path):
    return one_curve(tmp_path_factory).copy(tmp_path / "study")


def episodes(study):
    return pl.read_parquet(study.folder / CURVES)["episode"].max()


def policies(study):
    return set(pl.read_parquet(study.folder / CURVES)["policy"])


def test_forcing_a_sound_stage_hides_no_job_below_it(built):
    said = built.snakemake(CURVES, "-R", "encoder", *NINE_EPISODES)
    assert rules_run(said) == ["run", "table", "publish"]
    assert episodes(built) == 9


@pytest.fixture
def gated(built):
    """A build of another policy, whose encoder's job has started and waits for the file `open`."""
    (built.folder / "gated.py").write_text(GATED)
    built.configure(policies=["gated.py"])
    run = built.start(CURVES)
    try:
        wait_for(run, (built.folder / "arrivals").exists)
        yield run
    finally:
        (built.folder / "open").touch()
        run.communicate()


def test_after_snakemake_alone_is_killed_and_its_job_ends(built, gated):
    gated.kill()
    (built.folder / "open").touch()
    gated.stdout.read()  # It ends when the job does.
    status = built.gvflab("status")
    assert "has stopped without building all of its targets" in status
    assert f"Outdated: {CURVES} is not the latest build's." in status
    assert rules_run(built.snakemake(CURVES)) == ["run", "table", "publish"]
    assert policies(built) == {"gated"}
    status = built.gvflab("status")
    assert "has finished" in status
    assert "Outdated" not in status


def test_the_next_build_waits_for_a_job_that_outlived_snakemake(built, gated):
    gated.kill()
    gated.wait()
    second = built.start(CURVES)
    (log,) = built.folder.glob("results/jobs/encoder/*gated*.log")

    def is_waiting():
        try:
            return "waiting for an earlier build's job" in log.read_text()
        except FileNotFoundError:
            return False

    try:
        wait_for(second, is_waiting)
    finally:
        (built.folder / "open").touch()
        second.communicate()
    assert second.returncode == 0
    assert policies(built) == {"gated"}
    assert "started" not in log.read_text()


def test_after_the_group_is_killed_just_after_a_job_has_saved(built, gated):
    gated.send_signal(signal.SIGSTOP)  # So that it cannot see the job end before the kill.
    try:
        (built.folder / "open").touch()
        wait_for(gated, lambda: len(built.manifests("encoder")) == 2)
    finally:
        os.killpg(gated.pid, signal.SIGKILL)
    gated.wait()
    built.snakemake("-n", CURVES)  # It puts the job's stamp back, beside the marker of the kill.
    said = built.snakemake(CURVES, "--workflow-profile", "none", "--nolock")
    assert rules_run(said) == ["run", "table", "publish"]
    assert policies(built) == {"gated"}


def test_a_job_that_outlived_its_build_cannot_replace_a_newer_target(built):
    receipt = json.loads(
        (built.folder / "results/.receipts/tables/curves.parquet.json").read_text()
    )
    built.snakemake(CURVES, *NINE_EPISODES)
    job = ["python", "-m", "gvflab.store.publishing", CURVES, receipt["id"], receipt["config"]]
    assert "the latest build did not ask for" in built.run(*job, ok=False)
    assert episodes(built) == 9


def test_touch_and_until_never_mark_an_old_target_as_current(built):
    assert "--touch skips 3 of gvflab's jobs" in built.snakemake(CURVES, "--touch", *NINE_EPISODES)
    assert "Sound" in built.gvflab("audit", CURVES)  # A touch is not a build.
    built.snakemake(CURVES, "--until", "table", *NINE_EPISODES)
    assert episodes(built) == 4
    assert "has stopped without building all of its targets" in built.gvflab("status")
    said = built.gvflab("audit", CURVES)
    assert "Intact, but outdated" in said
    update = said.partition("For that one's, run: ")[2].splitlines()[0]
    assert rules_run(built.run("sh", "-c", update)) == ["publish"]
    assert episodes(built) == 9


def test_only_a_file_that_the_latest_config_would_change_is_outdated(built):
    built.snakemake("train", "--config", "plinko={seeds: 9}")
    assert not json.loads(built.gvflab("audit", CURVES, "--json"))["outdated"]
    built.snakemake("train", *NINE_EPISODES)
    found = json.loads(built.gvflab("audit", CURVES, "--json"))
    assert found["outdated"]
    assert found["ok"]


@pytest.mark.parametrize(
    ("damaged", "fault"),
    [(CURVES, "is not a copy of table/"), ("results/store/run/*/episodes.parquet", "is damaged")],
)
def test_what_is_damaged_while_the_build_runs_fails_it_even_without_hooks(built, damaged, fault):
    built.add_rules(f'rule spoil:\n    input: "{CURVES}"\n    shell: "truncate -s 1 {damaged}"\n')
    said = built.snakemake("spoil", "--no-hooks", ok=False)
    assert rules_run(said) == ["spoil"]
    assert "The build has not made what was asked for" in said
    assert fault in said


def test_a_target_is_checked_even_when_snakemake_finds_nothing_to_do(built):
    # This input function deletes the run just after the build has found it sound.
    built.add_rules(
        "import shutil\n"
        "def spoil(_):\n"
        f"    build.must_make('{CURVES}')\n"
        "    shutil.rmtree('results/store/run', ignore_errors=True)\n"
        f"    return '{CURVES}'\n"
        "rule mine:\n    input: spoil\n"
    )
    said = built.snakemake("mine", ok=False)
    assert "Nothing to be done" in said
    assert "is not in the store. Run the same command again." in said
    assert "has stopped without building" in built.gvflab("status")


def test_other_text_in_the_rules_or_lost_metadata_runs_no_job(built):
    built.snakemake(CURVES, *NINE_EPISODES)
    upgrade = 'JOB += " "\ninclude: RULES / "outputs.smk"'
    built.replace("Snakefile", 'include: RULES / "outputs.smk"', upgrade)
    assert "Nothing to be done" in built.snakemake(CURVES, *NINE_EPISODES)
    shutil.rmtree(built.folder / ".snakemake")
    shutil.rmtree(built.folder / "results/jobs")
    assert "Nothing to be done" in built.snakemake(CURVES, *NINE_EPISODES)


def test_a_stamp_is_refused_as_a_target(built):
    with pytest.raises(UserError, match="is not a target itself"), chdir(built.folder):
        Build(read_config()).needs(f"any-{'0' * 16}")
