"""The table in docs/pipeline.md, row by row."""

import os
import re
import shutil

import polars as pl
import pytest
from studies import FIG2, TRAINING, rules_run

from gvflab.figures.embedded import payload


def names(study, *stages, having=""):
    found = study.manifests(*stages).values()
    return {f"{each['stage']}/{each['name']}" for each in found if having in each["name"]}


def test_nothing_after_a_copy_a_touch_a_commit_a_comment_or_losing_snakemakes_folder(study, edit):
    shutil.rmtree(study.folder / ".snakemake")
    shutil.rmtree(study.folder / "results/jobs/run")
    for path in study.store.glob("encoder/*/*"):
        os.utime(path)
    study.run("git", "init", "-q")
    study.run("git", "-c", "user.name=a", "-c", "user.email=a@b", "commit", "-qm.", "--allow-empty")
    edit("learners/learner.py", "import numpy as np", "import numpy as np  # A comment.")
    edit("learners/learner.py", "TD learning of", "Another docstring on")
    edit("auxiliary/plug_ins.py", "It must ", "Another wording: it must ")
    edit("progress.py", "s left", "seconds to go")
    edit("auxiliary/control.py", "def cost(self, score: float) -> float", "def cost(self, score)")
    assert "Nothing to be done" in study.snakemake(FIG2, "--config", "plinko={seeds: 9}")


def test_confidence_or_a_chart_redraws_only_the_figure(study, edit):
    assert study.would_run("--config", "confidence=0.9") == {"inference/scores", "figure/fig2"}
    edit("figures/predecessor.py", "LAST_EPISODES = 100", "LAST_EPISODES = 50")
    assert not study.would_run()
    edit("figures/page.css", "14px", "15px")
    assert study.would_run() == {"figure/fig2"}


def test_an_edit_to_a_policy_retrains_only_its_artifacts(study, edit):
    edit("auxiliary/policies/random.py", "self.uniform()", "0")
    assert study.would_run(stages=TRAINING) == names(study, *TRAINING, having=".random.")
    why = study.gvflab("why", FIG2)
    assert "policies/random.py changed" in why
    assert "its encoder input changed" in why


def test_more_seeds_or_policies_train_only_the_new(study):
    more_seeds = study.would_run("--config", "seeds=6", stages=TRAINING)
    reported = {name for name in names(study, *TRAINING) if ".tuning." not in name}
    assert more_seeds == {name[:-1] + "2" for name in reported if name.endswith(".1")}
    more = study.would_run(
        "--config", "policies=[random,main_task,examples/bursts.py]", stages=TRAINING
    )
    assert more == {
        n.replace("random", "bursts") for n in names(study, *TRAINING, having=".random.")
    }


@pytest.mark.parametrize("change", ["step_sizes=[1e-4,5e-4]", "tuning_seeds=2"])
def test_tuning_settings_spare_every_encoder(study, change):
    assert study.would_run("--config", change, stages=TRAINING) == names(study, "tuning", "run")


def test_main_task_episodes_spare_the_encoders_that_need_no_teacher(study):
    expected = names(study, "teacher", "tuning", "run")
    expected |= names(study, "pretrain_tuning", "encoder", having="mountain_car.main_task")
    change = "tasks={empty: {episodes: 5}, mountain_car: {episodes: 5}}"
    assert study.would_run("--config", change, stages=TRAINING) == expected


def test_a_pretraining_setting_spares_baselines_and_other_environments(study):
    change = ["--config", "tasks={empty: {pretrain_episodes: 5}}"]
    expected = names(study, *TRAINING, having="empty.random")
    expected |= names(study, *TRAINING, having="empty.main_task")
    assert study.would_run(*change, stages=TRAINING) == expected
    why = study.gvflab("why", FIG2, *change, "seeds=4")
    assert "pretraining.episodes: 3 -> 5" in why
    assert "and 0 guessed" in why
    assert not re.search(r": (.+) -> \1(;|$)", why, re.MULTILINE)


def test_a_then_b_then_a_trains_nothing_and_shows_a(study):
    figure = study.folder / FIG2
    first = figure.read_text()
    study.snakemake(FIG2, "--config", "policies=[random]")
    assert "empty/main_task/observation" not in payload(figure.read_text())["curves"][0]
    shutil.rmtree(study.folder / ".snakemake")
    assert rules_run(study.snakemake()) == ["publish"]
    assert figure.read_text() == first
    assert set(study.load("curves")["policy"]) > {"random", "main_task"}


def test_several_stale_outputs_are_all_replaced(tiny):
    tables = [f"results/tables/{name}.parquet" for name in ("curves", "costs")]
    tiny.snakemake(*tables, "--config", "seeds=1")
    before = [(tiny.folder / path).read_bytes() for path in tables]
    tiny.snakemake(*tables, "--config", "seeds=2")
    assert not {(tiny.folder / path).read_bytes() for path in tables} & set(before)


def test_a_file_from_the_future_is_replaced(tiny):
    path = "results/tables/curves.parquet"
    tiny.snakemake(path, "--config", "seeds=2")
    tiny.run("sh", "-c", f"touch -d '+2 min' {path} results/jobs/*/*.done")
    tiny.snakemake(path, "--config", "seeds=3")
    assert pl.read_parquet(tiny.folder / path)["seed"].n_unique() == 3


def test_figure_2_trains_nothing_for_figure_3(small):
    assert names(small, "encoder", having="observation")
    assert not names(small, having="difference")


def test_a_figure_that_the_config_no_longer_makes_is_refused(study):
    said = study.snakemake(FIG2, "--config", "cumulants=[difference]", ok=False)
    assert "needs observation in `cumulants`" in said
