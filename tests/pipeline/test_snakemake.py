"""Snakemake's own options."""

import re

import pytest
from studies import FIG2, TRAINING

CHAIN = {*TRAINING, "grid", "table", "figure", "publish"}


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
    assert "has finished" in tiny.gvflab("status")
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
    assert "fig2: config.confidence: 0.95 -> 0.9\n" in said
    labels = "labels={random: A, main_task: B, scratch: C, untrained: D, empty: E}"
    said = study.gvflab("why", FIG2, "--config", labels)
    assert re.search(r"fig2: (config.labels.\w+: null -> ...; ){3}and 2 more differences\n", said)


def test_why_takes_repeated_options_as_snakemake_does(study):
    options = ["--config", "epsilon=0.2", "--config", "seeds=2"]
    assert study.would_run(*options) == {"table/curves", "figure/fig2"}
    assert "\n2 jobs" in study.gvflab("why", FIG2, *options)
