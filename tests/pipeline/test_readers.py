"""What reads a build: the loaders, `compare`, `watch`, and snapshots that are saved in parts."""

import json
import shutil
from contextlib import chdir

import pytest
import torch
from studies import UNTUNED, built_once

from gvflab.cli.compare import compare
from gvflab.cli.redraw import redraw
from gvflab.cli.snapshot import snapshot
from gvflab.cli.watch import watch
from gvflab.errors import UserError
from gvflab.figures.embedded import payload
from gvflab.results.record import Record
from gvflab.results.snapshot_tables import results_of
from gvflab.store import snapshots

SEEN = torch.tensor([[-0.2, 0.5]])


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A listed policy, and a longer named condition of the same name, in two environments."""
    return built_once(
        tmp_path_factory,
        "namesakes",
        ["train"],
        studies=["auxiliary"],
        environments=["mountain_car", "acrobot"],
        policies=["greedy"],
        cumulants=["observation"],
        conditions={"greedy": {"policy": "greedy", "cumulant": "reward", "episodes": 12}},
        baselines=[],
        controls=[],
        seeds=2,
        **UNTUNED,
    )


@pytest.fixture
def study(built, tmp_path, monkeypatch):
    copy = built.copy(tmp_path / "study")
    monkeypatch.chdir(copy.folder)
    return copy


def save(*overrides, replace=False, extend=False):
    return snapshot(Record.read(overrides=overrides), "parts", replace, extend, set())


def delete_runs(study, pattern):
    for folder in study.store.glob(f"run/{pattern}"):
        shutil.rmtree(folder)


def test_loaders_tell_a_listed_policy_from_a_named_condition(built):
    def signals(*names):
        return built.load("encoder", "mountain_car", *names).gvfs(SEEN).shape[-1]

    assert signals("greedy", "observation") == 2
    assert signals("greedy", "reward") == signals("greedy") == 1
    listed, named = (
        built.load("agent", "mountain_car", "greedy", cumulant)(SEEN)
        for cumulant in ("observation", "reward")
    )
    assert not listed.equal(named)
    assert built.load("agent", "mountain_car", "greedy")(SEEN).equal(named)
    for cumulant, condition in ("observation", "greedy/observation"), ("reward", "greedy"):
        assert set(built.load("curves", "acrobot", "greedy", cumulant)["condition"]) == {condition}
    for what in "encoder", "agent":
        with pytest.raises(UserError, match="has the cumulant reward, and not difference"):
            built.load(what, "mountain_car", "greedy", "difference")


@pytest.mark.parametrize("condition", ["greedy", "greedy/observation"])
def test_watch_tells_them_apart_too(study, condition, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    page = payload(watch(Record.read(), "mountain_car", condition, 0).read_text())
    assert list(page["curves"][0]) == [f"mountain_car/{condition}"]


def test_conditions_of_different_lengths_are_not_comparable(built):
    with chdir(built.folder):
        table = compare(Record.read(), "greedy", "greedy/observation")
    first_row = [str(next(iter(column.cells))) for column in table.columns]
    assert first_row[1:3] == ["greedy", "greedy/observation"]
    assert first_row[4:6] == ["not comparable", "over 12 and 4 episodes"]


def test_load_scores_names_what_has_not_run(study):
    assert study.load("scores")["greedy"].shape == (1, 2)
    delete_runs(study, "acrobot.greedy.observation.*")
    with pytest.warns(UserWarning, match="no scores: acrobot/greedy/observation"):
        assert list(study.load("scores")) == ["greedy"]
    delete_runs(study, "acrobot.*")
    with pytest.raises(UserError, match="no finished curves of acrobot"):
        study.load("scores")


def test_a_snapshot_is_not_extended_with_other_seeds(study):
    save()
    before = snapshots.load("parts").seal
    with pytest.raises(UserError, match="seeds: 2 -> 6"):
        save("seeds=6", extend=True)
    assert snapshots.load("parts").seal == before


@pytest.mark.parametrize("store_deleted", [False, True])
def test_a_snapshot_is_extended_with_another_environment(study, store_deleted):
    save()
    whole = results_of(snapshots.load("parts"))
    save("environments=[mountain_car]", replace=True)
    if store_deleted:
        for folder in study.store.glob("*/mountain_car*"):
            shutil.rmtree(folder)
    assert "4 of the config's 4 curves" in save("environments=[acrobot]", extend=True)
    parts = results_of(snapshots.load("parts"))
    assert parts.config == whole.config
    assert parts.table("curves").equals(whole.table("curves"))
    assert parts.manifests == whole.manifests


def test_another_environment_from_other_code_is_refused(study):
    save("environments=[mountain_car]")
    old = snapshots.load("parts")
    manifests = json.loads(json.dumps(old.manifests))
    for each in manifests.values():
        if each["stage"] == "run":
            each["code"]["gvflab.streams"] = "earlier"
    snapshots.save(old.folder, old.tables, old.config, manifests)
    with pytest.raises(UserError, match=r"gvflab\.streams changed"):
        save("environments=[acrobot]", extend=True)


def test_redraw_deletes_what_it_drew_of_a_replaced_snapshot_and_nothing_else(study):
    save()
    drawn = {path.name: path for path in redraw(snapshots.load("parts"), [])}
    own = drawn["conditions.html"].with_name("mine.html")
    own.write_text("mine")
    drawn["training.html"].write_text("edited")
    delete_runs(study, "*.greedy.observation.*")
    snapshot(Record.read(), "parts", True, False, {"training"})
    again = set(redraw(snapshots.load("parts"), []))
    assert drawn["fig2.html"] not in again
    left = set(own.parents[1].rglob("*.*"))
    assert left == again | {own, drawn["training.html"]}
