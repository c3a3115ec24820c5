"""A rule that a user adds to the Snakefile behaves as it would in any workflow."""

import shutil

import polars as pl
import pytest
from studies import CURVES, one_curve, rules_run

NOTE = "results/note.txt"
COPY = "results/copy.parquet"
RULE = f"""
rule mine:
    input: "{CURVES}"
    output: note="{NOTE}", table="{COPY}"
    params: word="first"
    shell: "cp {{input}} {{output.table}}; echo {{params.word}} draft > {{output.note}}"
"""
FORMAT_2_PROFILE = "rerun-triggers: [mtime]  # Keys already cover code and settings.\n"
FORMAT_1_PROFILE = FORMAT_2_PROFILE + "drop-metadata: true\n"


@pytest.fixture
def built(tmp_path_factory, tmp_path):
    study = one_curve(tmp_path_factory).copy(tmp_path / "study")
    study.add_rules(RULE)
    return study


def add_to_profile(study, lines):
    with (study.folder / "profiles/default/config.yaml").open("a") as profile:
        profile.write(lines)


@pytest.mark.parametrize("profile", ["", FORMAT_1_PROFILE], ids=["today", "old profile"])
def test_an_edit_to_its_params_or_code_reruns_it_and_nothing_else(built, profile):
    add_to_profile(built, profile)
    assert rules_run(built.snakemake(NOTE)) == ["mine"]
    for old, new in ("first", "second"), ("draft", "version"):
        built.replace("Snakefile", old, new)
        assert rules_run(built.snakemake(NOTE)) == ["mine"]
    assert (built.folder / NOTE).read_text() == "second version\n"


def test_the_command_line_can_still_choose_the_triggers(built):
    add_to_profile(built, FORMAT_2_PROFILE)
    built.snakemake(NOTE)
    built.replace("Snakefile", "first", "second")
    assert "Nothing to be done" in built.snakemake(NOTE, "--rerun-triggers", "mtime")
    assert rules_run(built.snakemake(NOTE)) == ["mine"]


def test_it_follows_its_table_and_rests_while_that_is_unchanged(built):
    def seeds():
        return pl.read_parquet(built.folder / COPY)["seed"].n_unique()

    built.snakemake(NOTE)
    assert "Nothing to be done" in built.snakemake(NOTE, "-R", "encoder")
    shutil.rmtree(built.folder / "results/tables")
    built.snakemake(NOTE, "--config", "seeds=2")
    assert seeds() == 2
    assert rules_run(built.snakemake(CURVES)) == ["publish"]
    assert rules_run(built.snakemake(NOTE)) == ["mine"]
    assert seeds() == 1


def test_it_may_be_python_and_write_among_the_figures(built):
    built.add_rules(
        f'rule plot:\n    input: "{CURVES}"\n    output: "results/figures/mine.{{kind}}"\n'
        '    run:\n        open(output[0], "w").write(wildcards.kind)\n'
    )
    assert rules_run(built.snakemake("results/figures/mine.txt")) == ["plot"]
    assert (built.folder / "results/figures/mine.txt").read_text() == "txt"


def test_a_checkpoint_may_ask_for_a_table_that_must_be_trained(built):
    built.add_rules(
        f'checkpoint choose:\n    output: "choice.txt"\n    shell: "echo {CURVES} > {{output}}"\n'
        "rule chosen:\n"
        "    input: lambda _: open(checkpoints.choose.get().output[0]).read().split()\n"
        "    shell: 'true'\n"
    )
    said = built.snakemake("chosen", "--config", "seeds=2")
    assert rules_run(said) == ["choose", "run", "table", "publish", "chosen"]
    assert pl.read_parquet(built.folder / CURVES)["seed"].n_unique() == 2
