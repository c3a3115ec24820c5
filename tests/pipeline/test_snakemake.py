"""Snakemake's own options."""

import json
import re
import shutil

import pytest
from studies import CURVES, FIG2, TRAINING

CHAIN = {*TRAINING, "grid", "table", "inference", "figure", "publish"}


def test_the_whole_chain_shows_before_and_after_a_build(study, tmp_path):
    def graphs():
        rules, jobs = (study.snakemake(FIG2, flag) for flag in ("--rulegraph", "--dag"))
        assert set(re.findall(r'label = "(\w+)"', rules)) == CHAIN
        return rules.count("->"), jobs.count("->")

    after, summary = graphs(), study.snakemake(FIG2, "--summary")
    assert summary.count("no update") == len(study.manifests()) + 1
    (study.folder / "results").rename(tmp_path / "gone")
    assert graphs() == after
    assert study.snakemake(FIG2, "--summary").count("update pending") == summary.count("no update")
    assert not (study.folder / "results").exists()


def test_until_with_no_hooks_stops_after_encoders_that_need_each_other(tiny):
    tiny.configure(policies=["main_task"], controls=["equal_steps"], seeds=1)
    tiny.snakemake("train", "--until", "encoder", "--no-hooks")
    stages = sorted(each["stage"] for each in tiny.manifests().values())
    assert stages == ["encoder"] * 3 + ["teacher"]
    assert "has stopped without building all of its targets" in tiny.gvflab("status")
    tiny.gvflab("gc", "--delete")
    assert tiny.load("encoder", "mountain_car", "main_task", variant="equal_steps")


@pytest.mark.parametrize("force", [["-F"], ["-R", "encoder"]])
def test_forcing_keeps_sound_artifacts_and_says_why(tiny, force):
    tiny.configure(seeds=1)
    tiny.snakemake("train")
    before = tiny.manifests()
    assert re.search("keep their artifact.*gvflab verify", tiny.snakemake("train", *force))
    assert tiny.manifests() == before


def test_snakemakes_report_shows_the_figures(study):
    study.snakemake(FIG2, "--report", "report.html")
    assert '"filename": "fig2.html"' in (study.folder / "report.html").read_text()


def test_why_names_a_few_differences_and_counts_the_rest(study):
    said = study.gvflab("why", FIG2, "--config", "confidence=0.9")
    assert "scores: config.confidence: 0.95 -> 0.9\n" in said
    assert re.search(r"fig2: config.confidence: 0.95 -> 0.9; .*input changed\n", said)
    labels = "labels={random: A, main_task: B, scratch: C, untrained: D, empty: E}"
    said = study.gvflab("why", FIG2, "--config", labels)
    assert re.search(r"scores: (config.labels.\w+: null -> ...; ){3}and 2 more differences\n", said)


@pytest.mark.parametrize("command", [("snakemake", "-j1"), ("gvflab", "why")])
def test_a_repeated_option_is_refused_with_the_right_spelling(tiny, command):
    (tiny.folder / "a.yaml").write_text("seeds: 1")
    (tiny.folder / "b.yaml").write_text("epsilon: 0.2")
    files = ["--configfile", "a.yaml", "--configfiles=b.yaml"]
    assert "--configfile a.yaml b.yaml" in tiny.run(*command, CURVES, *files, ok=False)
    overrides = ["--config", "seeds=1", "-C", "epsilon=0.2"]
    assert "--config is given more than once" in tiny.run(*command, CURVES, *overrides, ok=False)
    assert not tiny.store.exists()


def test_why_applies_several_config_files(tiny):
    (tiny.folder / "a.yaml").write_text("seeds: 1")
    (tiny.folder / "b.yaml").write_text("baselines: [scratch]")
    said = tiny.gvflab("why", CURVES, "--configfile", "a.yaml", "b.yaml")
    assert "encoder: 1 to run" in said
    assert "run: 2 to run" in said


def test_local_jobs_have_no_rate_limit(tiny):
    tiny.add_rules(
        "onstart:\n    print('Limit:', workflow.scheduler.job_rate_limiter)\n"
        "rule mine:\n    shell: 'true'\n"
    )
    assert "Limit: None" in tiny.snakemake("mine")


def test_a_node_runs_only_its_own_jobs_and_goes_on_after_a_failure(tiny):
    """The command is the one that a cluster's executor submits for a group of jobs."""
    (tiny.folder / "broken.py").write_text("raise SystemExit")
    tiny.configure(policies=["broken.py", "random"], controls=["equal_steps"], seeds=1)
    tiny.snakemake("train", "-k", ok=False)
    made = tiny.manifests("encoder")
    orders = sorted(tiny.folder.glob("results/jobs/orders/*.json"))
    ids = (json.loads(path.read_text())["order"]["id"] for path in orders)
    jobs = [id.replace("/", ":artifact=") for id in ids if id.startswith("encoder/")]
    shutil.rmtree(tiny.store)
    node = ["--mode", "remote", "--force", "--nolock", "--allowed-rules", "encoder"]
    tiny.run("snakemake", "-c1", *node, "--target-jobs", *jobs, ok=False)
    assert made
    assert tiny.manifests().keys() == made.keys()
