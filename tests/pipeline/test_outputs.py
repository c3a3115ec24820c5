"""The tables and figures of the smoke preset."""

import re

import numpy as np
import polars as pl
import pytest
import torch
from scipy import stats
from studies import FIG2, ROOT

import gvflab
from gvflab.auxiliary.freezing import Encoded
from gvflab.catalogue import TABLES
from gvflab.environments.tabulated import Table, Tabulated
from gvflab.errors import UserError
from gvflab.figures.embedded import payload
from gvflab.figures.lines import mean_series
from gvflab.specs.auxiliary import EncoderSpec
from gvflab.stages.auxiliary.agents import frozen_encoder
from gvflab.store.artifacts import Store


def table(study, name):
    return pl.read_parquet(study.folder / f"results/tables/{name}.parquet")


def documented_columns():
    """The columns that docs/tables.md gives for all tables, and those under each heading."""
    shared, *parts = (ROOT / "docs/tables.md").read_text().split("\n### ")

    def columns(text):
        return set(re.findall(r"`(\w+)`", " ".join(re.findall(r"^\| (.*?) \|", text, re.M))))

    own = {tuple(re.findall(r"\w+", part.splitlines()[0])): columns(part) for part in parts}
    return columns(shared), own


def test_every_table_is_documented_with_the_columns_that_it_has(whole):
    shared, own = documented_columns()
    assert {name for names in own for name in names} == set(TABLES)
    built = {path.stem for path in (whole.folder / "results/tables").glob("*.parquet")}
    assert len(built) >= 18
    for names, columns in own.items():
        found = {column for name in built & set(names) for column in table(whole, name).columns}
        assert found <= shared | columns, names
        if built >= set(names):
            assert columns <= found, names


def test_a_row_for_each_episode(whole):
    curves = table(whole, "curves")
    assert len(curves) == 2 * (3 + 2 + 1) * 3 * 4
    assert (curves["encoder"] == curves["seed"] // 2).all()
    assert set(curves.filter(pl.col("cumulant").is_null())["policy"]) == {"scratch", "untrained"}
    assert set(curves["variant"]) == {None, "equal_steps"}
    assert curves["condition"].null_count() == 0
    assert curves.n_unique(["environment", "condition"]) == 2 * (3 + 2 + 1)
    assert table(whole, "claims")["claim"].n_unique() == 15
    assert gvflab.load_curves(directory=whole.folder).equals(curves)


def test_the_control_gets_the_random_policys_steps(whole):
    steps = {
        each["name"]: each["facts"].get("steps") for each in whole.manifests("encoder").values()
    }
    for name in ("acrobot.{}.0", "door_key.{}.1"):
        control = steps[name.format("main_task.difference.equal_steps")]
        assert control == steps[name.format("random.difference")]


def test_the_plotted_band_is_the_t_interval_over_encoders(small):
    rows = gvflab.load_curves("empty", "random", directory=small.folder)
    blocks = rows.pivot("episode", index="encoder", values="steps", aggregate_function="mean")
    means = blocks.drop("encoder").to_numpy()
    chart = payload((small.folder / FIG2).read_text())["charts"][0]
    plotted = chart["datasets"]["panel1"][0]
    assert (plotted["curve"], plotted["view"]) == ("empty/random/observation", "mean")
    np.testing.assert_allclose(plotted["value"], means.mean(0), rtol=1e-3)
    high = means.mean(0) + stats.t.ppf(0.975, 1) * stats.sem(means)
    np.testing.assert_allclose(plotted["high"], high.clip(max=40), rtol=1e-3)
    # Wide bands are cut off at the step limit, so check a narrow one too.
    narrow = mean_series(means, 0.2)["low"]
    np.testing.assert_allclose(
        narrow, means.mean(0) - stats.t.ppf(0.6, 1) * stats.sem(means), rtol=1e-3
    )
    assert means.std(0).any()
    subtitle = " ".join(chart["subtitle"])
    assert "4 seeds on 2 encoders" in subtitle
    assert "Smaller than the paper" in subtitle
    assert "teachers never solved the task" in str(chart)


def test_each_encoder_and_run_takes_the_step_size_that_tuning_chose(small):
    every, chosen = small.manifests(), []
    for each in small.manifests("encoder", "run").values():
        for link in each["inputs"].get("choice", ()):
            choice = every[link["id"]]
            chosen.append(choice["stage"])
            assert each["facts"]["step_size"] == choice["facts"]["step_size"]
            if choice["stage"] == "tuning":
                best = min(choice["facts"]["sweep"], key=lambda trial: trial["score"])
                assert choice["facts"]["step_size"] == best["step_size"]
    assert (chosen.count("pretrain_tuning"), chosen.count("tuning")) == (4 * 3, 8 * 2)


def test_the_goal_is_visited_and_a_grid_needs_no_teacher(small):
    assert {each["name"].split(".")[0] for each in small.manifests("teacher").values()} == {
        "mountain_car"
    }
    store = Store(small.store)
    encoder = store.open(
        "encoder/" + small.artifact("encoder", "empty.main_task.observation.0").name
    )
    terminal = store.inputs(encoder.manifest)["grid"][0].read("table.safetensors")["terminal"]
    assert encoder.read("visits.safetensors")["visits"][terminal].sum() == 3


def test_print_formats(study):
    marks = {"png": b"\x89PNG", "svg": b"<svg", "pdf": b"%PDF"}
    study.snakemake(*(f"results/figures/fig2.{kind}" for kind in marks))
    for kind, mark in marks.items():
        assert (study.folder / f"results/figures/fig2.{kind}").read_bytes().startswith(mark)
    assert (study.folder / "results/figures/fig2.svg").read_text().count("mark-line role-mark") == 8


def test_a_figure_for_one_column_of_a_paper(study):
    look = {"title": "Mine", "width": 240, "colours": {"Random": "#123456"}, "x_axis": "steps"}
    study.configure(figure=look, environments=["empty"])
    study.snakemake("results/figures/fig2.svg", "results/figures/fig2.pdf", FIG2)
    svg, pdf = (
        (study.folder / f"results/figures/fig2.{kind}").read_bytes() for kind in ("svg", "pdf")
    )
    assert float(re.search(rb"/MediaBox ?\[0 0 ([\d.]+)", pdf)[1]) == pytest.approx(240, abs=3)
    assert min(map(float, re.findall(rb'font-size="([\d.]+)px"', svg))) >= 8
    assert all(text in svg for text in (b">Mine<", b"#123456", b">Step<"))
    assert b"Figure 2" not in svg
    curves = study.load("curves", "empty", "main_task")
    totals = curves.group_by("seed").agg(pl.sum("steps"))["steps"]
    rows = payload((study.folder / FIG2).read_text())["charts"][0]["datasets"]["panel0"]
    assert {row["end"] for row in rows if row["condition"] == "main_task"} == {totals.min()}
    study.gvflab("audit", FIG2)


def test_scores_in_every_form(whole):
    scores, curves = table(whole, "scores"), table(whole, "curves")
    by_block = curves.group_by("environment", "condition", "encoder").agg(pl.mean("steps"))
    expected = by_block.group_by("environment", "condition").agg(pl.mean("steps"))
    both = scores.join(expected, on=["environment", "condition"])
    np.testing.assert_allclose(both["score"], both["steps"])
    assert pl.read_csv(whole.folder / "results/tables/scores.csv")["score"].equals(scores["score"])
    assert r"& Acrobot & Door \& Key \\" in (whole.folder / "results/tables/scores.tex").read_text()
    raw = whole.load("scores", normalised=False)["greedy/difference"]
    own = by_block.filter(condition="greedy/difference").sort("encoder", "environment")
    np.testing.assert_allclose(raw, own["steps"].to_numpy().reshape(2, 2))
    whole.gvflab("audit", "results/tables/scores.tex")


def test_the_report_audits(whole):
    whole.gvflab("audit", "results/report.html")


def test_a_loaded_encoder_gives_the_features_that_the_runs_used(whole):
    store = Store(whole.store)
    run = store.open("run/" + whole.artifact("run", "door_key.greedy.difference.1").name)
    inputs = store.inputs(run.manifest)
    (encoder,), world = (
        inputs["encoder"],
        Tabulated(Table(**inputs["grid"][0].read("table.safetensors"))),
    )
    setup = encoder.spec(EncoderSpec).encoder
    used = Encoded(world, frozen_encoder(setup, encoder.read, world.shape), 1).frames

    module = gvflab.load_encoder("door_key", "greedy", "difference", 1, directory=whole.folder)
    np.testing.assert_allclose(module(torch.tensor(world.frames)), used, atol=1e-3)
    assert not any(parameter.requires_grad for parameter in module.parameters())
    with pytest.raises(UserError, match="did you mean"):
        gvflab.load_encoder("door_key", "gredy", "difference", directory=whole.folder)


def test_loaded_agents_and_gvfs_give_the_values_that_they_learned(tiny):
    task = {"episodes": 200, "step_limit": 100, "pretrain_episodes": 300}
    tiny.configure(environments=["empty"], policies=["main_task"], baselines=["scratch"], seeds=2)
    tiny.configure(tasks={"empty": task | {"gvf_discounts": [0, 0.9]}})
    tiny.snakemake("results/figures/training.html", "results/tables/training.parquet")
    (grid,) = tiny.manifests("grid")
    world = Table(**Store(tiny.store).open(grid).read("table.safetensors"))
    frames, options = torch.tensor(world.frames), {"directory": tiny.folder}
    for policy in "main_task", "scratch":
        q = gvflab.load_agent("empty", policy, seed=1, **options)(frames).detach()
        assert q[world.starts].max() == pytest.approx(0.99**4, abs=0.1)
        assert not q.equal(gvflab.load_agent("empty", policy, seed=0, **options)(frames))
    with pytest.raises(UserError, match="has seeds 0 to 1"):
        gvflab.load_agent("empty", "scratch", seed=2, **options)

    # With a discount of 0, a GVF is the next frame's cell. The first step is mostly forward.
    predicted = gvflab.load_encoder("empty", "main_task", **options).gvfs(frames[world.starts])
    ahead = world.frames[world.successor[world.starts[0], 2], 8:32, 8:32]
    cells = ahead.reshape(6, 4, 6, 12).mean((1, 3)).ravel()
    assert predicted.shape == (1, 1, 2, 36)
    np.testing.assert_allclose(predicted[0, 0, 0], cells, atol=0.1)

    command = re.search(r"```sh\n(.*)\n```", (ROOT / "docs/figures.md").read_text())[1]
    watched = payload((tiny.folder / tiny.run("sh", "-c", command).strip()).read_text())["charts"]
    starts = [action["value"][0] for action in watched[0]["datasets"]["panel0"]]
    q = gvflab.load_agent("empty", "main_task", seed=1, **options)(frames[world.starts])
    np.testing.assert_allclose(starts, q[0].detach(), atol=1e-4)
    assert len(watched[0]["slider"]["pictures"]) == len(watched[0]["datasets"]["panel0"][0]["step"])
    values, gvfs = (each["datasets"]["panel2"][0] for each in watched[1:])
    assert (min(values["Exact"][0]), max(values["Exact"][0])) == pytest.approx(
        (0.99**6, 1), abs=0.011
    )
    # The main-task policy hardly visits some states, but it always visits the first.
    first = (~world.terminal[: world.starts[0]]).sum()
    learned, exact = (np.array(gvfs[name])[:, first] for name in ("Learned", "Exact"))
    assert np.abs(learned - exact).mean() < 0.2 * exact.std()

    rows = table(tiny, "training")
    assert dict(rows["phase"].value_counts().rows()) == {"pretraining": 40, "main_task": 4 * 40}
    loss = rows.filter(phase="pretraining")["loss"]
    assert loss[-1] < loss[0] / 10
    chart = payload((tiny.folder / "results/figures/training.html").read_text())["charts"][0]
    np.testing.assert_allclose(chart["datasets"]["panel0"][0]["value"], loss.log10(), rtol=1e-3)
    log = next(tiny.folder.glob("results/jobs/run/*.log")).read_text()
    assert re.search(r"episode 200, recent steps \d", log)


def test_a_wrecked_encoder_is_named(tiny):
    corridor = (tiny.folder / "examples/corridor.py").read_text()
    (tiny.folder / "dark.py").write_text(
        corridor.replace("[2 * self.position", "[0 * self.position")
    )
    tiny.configure(environments=["mountain_car", "dark.py"], seeds=1)
    tiny.configure(tasks={"mountain_car": {"pretrain_step_size": 10}})
    assert re.search(r"Warning: encoder/mountain_car\S* diverged", tiny.snakemake())
    notes = " ".join(panel_notes(tiny, "fig2"))
    assert "Encoders that diverged on Mountain Car: random, observation 1 of 1." in notes
    said = tiny.gvflab("status")
    assert "on dark: Encoders with constant features: random/observation 1 of 1." in said
    assert "on dark: Encoders that diverged" not in said


def test_the_torch_back_end_runs_the_pipeline(tiny):
    tiny.configure(backend="torch", seeds=1)
    tiny.snakemake("results/tables/costs.parquet")
    assert set(table(tiny, "costs")["backend"]) == {"torch"}


def test_divergence_is_plotted_and_counted(tiny):
    tiny.configure(step_sizes=[1e30], seeds=2, plinko={"alpha": 50, "sweep": {"alpha": [50]}})
    tiny.configure(pretrain_step_sizes=[1e29, 1e30])
    tiny.snakemake(*(f"results/figures/{name}.html" for name in ("fig2", "pf_fig2a", "training")))
    assert "Encoders that diverged on Mountain Car: random, observation 1 of 1" in " ".join(
        panel_notes(tiny, "fig2")
    )
    assert "Runs that diverged: random 2" in " ".join(panel_notes(tiny, "fig2"))
    assert "TD(λ): 3 of 3 diverged." in " ".join(panel_notes(tiny, "pf_fig2a"))


def panel_notes(study, name):
    chart = payload((study.folder / f"results/figures/{name}.html").read_text())["charts"][0]
    return chart["panels"][0]["notes"]
