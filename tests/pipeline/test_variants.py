"""Named conditions, the presets, and the predecessor study on the user's own problems."""

import re

import polars as pl
import pytest
import torch
import yaml
from studies import ROOT, UNTUNED, Study, built_once

from gvflab.figures.embedded import payload


def figure(study, name):
    return payload((study.folder / f"results/figures/{name}.html").read_text())


def test_the_follow_up_study_of_the_how_to(tmp_path):
    study, text = Study.create(tmp_path / "study"), (ROOT / "docs/your-study.md").read_text()
    section = text.partition("## A follow-up study")[2].partition("\n## ")[0]
    example = study.folder / "examples/follow_up.yaml"
    settings = yaml.safe_load(example.read_text())
    shown = yaml.safe_load(re.search(r"```yaml\n(.*?)```", section, re.DOTALL)[1])
    assert shown["conditions"] == settings["conditions"]
    example.write_text(
        yaml.safe_dump(settings | {"seeds": 1, "tasks": {"empty": {"pretrain_steps": 50}}})
    )
    study.env["GVFLAB"] = str(tmp_path / "clone")
    (tmp_path / "clone").mkdir()
    (study.folder / "examples").rename(tmp_path / "clone/examples")
    said = study.run("sh", "-exc", "".join(re.findall(r"```sh\n(.*?)```", section, re.DOTALL)))
    assert "torch back end, because of examples/reconstruct.py" in said
    assert re.search(r"empty\W+pixels_joint\W+pixels_frozen", said)
    assert "Sound:" in said
    assert len(figure(study, "conditions")["curves"][0]) == 9 + 2
    assert len(study.manifests("encoder")) == 3 + 1
    contrasts = pl.read_parquet(study.folder / "results/tables/contrasts.parquet")
    assert contrasts.n_unique(["condition", "against_condition"]) == len(contrasts) == 11 * 10

    seen = torch.rand(2, 40, 40, 3)
    for name in "reward_frozen", "pixels_fine_tuned", "decoder_joint", "pixels_joint":
        assert (agent := study.load("agent", "empty", name))(seen).shape == (2, 6)
    assert agent.gvfs(seen).shape == (2, 6, 1, 36)
    assert set(study.load("curves", "empty", "reward_joint")["condition"]) == {"reward_joint"}


@pytest.mark.parametrize(
    ("preset", "target", "curves"),
    [
        ("data_or_question", "conditions", 14),
        ("backward", "conditions", 8),
        ("robustness", "sweep", 9),
    ],
)
def test_a_preset_runs_at_smoke_size(tmp_path, preset, target, curves):
    study = Study.create(tmp_path / "study")
    smaller = ["seeds=1", "step_sizes=5e-4", "pretrain_step_sizes=5e-4", "environments=door_key"]
    smaller += ["policies=greedy", "cumulants=observation"] * (preset == "robustness")
    files = [f"workflow/presets/{name}.yaml" for name in (preset, "smoke")]
    study.snakemake(f"results/figures/{target}.html", "--configfile", *files, "--config", *smaller)
    assert len(figure(study, target)["curves"][0]) == curves
    assert len(study.manifests("encoder")) == {14: 13, 8: 7, 9: 2}[curves]


def test_the_verdicts_along_a_sweep(tiny):
    policies = ["random", "sticky", "main_task", "greedy"]
    tiny.configure(environments=["door_key"], policies=policies, seeds=5, seeds_per_encoder=1)
    tiny.configure(sweep={"epsilon": [0.1]})  # The default, so both have the same runs.
    pages = [f"results/figures/{name}.html" for name in ("variants", "luck")]
    tiny.snakemake(*pages, "results/tables/variant_claims.parquet")
    table = pl.read_parquet(tiny.folder / "results/tables/variant_claims.parquet")
    judged = table.drop_nulls("effect")
    assert judged.select("claim", "variant").rows() == [("A4", "unswept"), ("A4", "epsilon=0.1")]
    plotted = figure(tiny, "variants")["charts"][0]["datasets"]["panel0"]
    assert [row["value"] for row in plotted] == [judged["effect"][0]] * 2
    chances = figure(tiny, "luck")["charts"][0]["datasets"]["panel0"]
    assert [row["label"] for row in chances] == policies
    assert sum(row["value"] for row in chances) == pytest.approx(1)
    assert "Sound" in tiny.gvflab("audit", pages[0])


@pytest.fixture(scope="module")
def crossed(tmp_path_factory):
    return built_once(
        tmp_path_factory,
        "crossed",
        ["results/tables/contrasts.parquet", "results/figures/sweep.html"],
        environments=["mountain_car"],
        policies=["random"],
        baselines=[],
        controls=[],
        seeds=2,
        cross_sweep=True,
        sweep={"main_task_learning.epsilon": [0.1, 1], "centring": [True, False]},
        **UNTUNED,
    )


@pytest.mark.parametrize(
    ("first", "second", "rows"),
    [
        ("observation", "difference", 5),
        ("centring=true", "centring=False", 4),
        (
            "observation/main_task_learning.epsilon=1e-1",
            "observation/main_task_learning.epsilon=1",
            2,
        ),
    ],
)
def test_two_cumulants_and_two_swept_values_can_be_compared(crossed, first, second, rows):
    assert crossed.gvflab("compare", first, second).count("steps") == rows


def test_a_crossed_sweep_has_its_panels_and_its_contrasts(crossed):
    panels = [panel["title"] for panel in figure(crossed, "sweep")["charts"][0]["panels"]]
    assert len(panels) == 4
    assert "Mountain Car, difference, centring=false" in panels
    contrasts = pl.read_parquet(crossed.folder / "results/tables/contrasts.parquet")
    assert len(contrasts.filter(condition="random/observation")) == 1 + 4


def test_pretraining_elsewhere(tiny):
    corridor = (tiny.folder / "examples/corridor.py").read_text()
    (tiny.folder / "corridor.py").write_text(corridor)
    source = {"pretrain_on": {"arguments": {"length": 2}}, "pretrain_episodes": 50}
    tiny.configure(environments=["corridor.py", "empty"], policies=["main_task"], seeds=1)
    tiny.configure(
        tasks={
            "corridor": source | {"arguments": {"length": 99}},
            "empty": {"pretrain_on": "door_key"},
        }
    )
    tiny.snakemake("results/figures/fig2.html", "results/figures/visits.html")
    steps = {
        each["name"].split(".")[0]: each["facts"]["steps"]
        for each in tiny.manifests("encoder").values()
    }
    assert steps["door_key"] > 3 * 8  # Door & Key's shortest episodes; Empty's take 5.
    assert steps["corridor"] < 50 * 40
    assert tiny.load("curves", "corridor")["steps"].min() == 40
    chart = figure(tiny, "fig2")["charts"][0]
    assert "Figure 2" not in chart["title"]
    assert "paper" not in " ".join(chart["subtitle"])

    tiny.configure(environments=["acrobot", "empty"], tasks={"empty": {"pretrain_on": "acrobot"}})
    before = tiny.bits()
    assert re.search(r"pretrain_on: acrobot has .*\(7,\).*\(40, 40, 3\)", tiny.snakemake(ok=False))
    assert tiny.bits() == before


def test_the_predecessor_study_on_the_users_problems(tmp_path):
    own = yaml.safe_load((ROOT / "examples/chains.yaml").read_text())
    own["sweep"] = {"options.walk.states": [3, 9], "cartpole.lambda": [0.5]}
    deep = {"environment": "examples/corridor.py", "other_betas": [], "alphas": [1]}
    study = Study.create(tmp_path / "study", **own, cartpole=deep)
    pages = ("chain_walk", "credit_loop", "pf_fig2b", "sweep")
    study.snakemake(*(f"results/figures/{name}.html" for name in pages))
    errors = figure(study, "chain_walk")["charts"][0]["datasets"]["panel2"][0]["value"]
    assert errors[-1] < errors[0] / 3
    assert "corridor" in figure(study, "pf_fig2b")["charts"][0]["title"]
    assert [panel["title"] for panel in figure(study, "sweep")["charts"][0]["panels"]] == [
        "walk",
        "corridor",
    ]
    assert all(each["facts"]["score"] < 0 for each in study.manifests("cartpole").values())
    study.gvflab("snapshot", "mine")
    assert "credit_walk.html" in study.gvflab("redraw", "mine")
    study.gvflab("audit", "results/figures/chain_walk.html")

    study.configure(cartpole={"environment": "empty"})
    assert "needs vector observations" in study.snakemake("results/figures/pf_fig2b.html", ok=False)
