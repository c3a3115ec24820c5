"""Tasks that pre-train alike have the same encoders."""

import shutil

import pytest
import yaml
from studies import ROOT

from gvflab.config.parsing import parse
from gvflab.config.values import merged
from gvflab.plan.outputs import Plan
from gvflab.store.recipe import with_ancestors

BASE = {"studies": "auxiliary", "cumulants": "difference", "baselines": [], "seeds": 2}
PHASE_1 = ("teacher", "pretrain_tuning", "encoder")


@pytest.fixture(autouse=True)
def corridors(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "source", "near", "far":
        shutil.copy(ROOT / "examples/corridor.py", f"{name}.py")


def keys(text, stages=PHASE_1, **settings):
    plan = Plan(parse(merged(BASE | yaml.safe_load(text), settings)))
    return {key for key, r in with_ancestors(plan.needs("train")).items() if r.stage in stages}


def test_ten_goals_train_one_set_of_encoders():
    one = """
    environments: [far.py]
    controls: []
    tasks: {far: {arguments: {length: 20}, pretrain_on: {arguments: {length: 6}}}}
    """
    sweep = {"tasks.far.arguments.length": list(range(11, 21))}
    assert keys(one, sweep=sweep) == keys(one)
    assert len(keys(one, ["run"], sweep=sweep)) == 10 * len(keys(one, ["run"]))


def test_listed_tasks_share_the_encoders_of_their_source_whatever_their_own_settings():
    listed = """
    environments: [near.py, far.py]
    tasks:
      near: {pretrain_on: source.py, episodes: 7, discount: 0.5, step_limit: 9, feature_norm: 7}
      far: {pretrain_on: source.py, steps: 5000, probe_step_limit: 3, pretrain_step_size_scale: 9}
    """
    assert keys(listed) == keys("environments: [source.py]")


def test_a_gymnasium_id_shares_those_of_a_built_in_task():
    by_id = """
    environments: [MountainCar-v0]
    tasks: {MountainCar-v0: {pretrain_on: mountain_car}}
    """
    alike = {"pretrain_step_limit": 200}
    tasks = {"MountainCar-v0": alike, "mountain_car": alike}
    built_in = keys("environments: [mountain_car]", tasks=tasks, controls=[])
    assert keys(by_id, tasks=tasks, controls=[]) == built_in


@pytest.mark.parametrize(
    "own",
    [
        {"dense": [7]},
        {"layer_norm": True},
        {"pretrain_episodes": 7},
        {"gvf_discounts": [0.7]},
        {"gvf_head": [7]},
        {"pretrain_on": {"environment": "source.py", "arguments": {"length": 7}}},
    ],
)
def test_tasks_that_pre_train_differently_share_no_encoder(own):
    def encoders(name, settings):
        tasks = {name: {"pretrain_on": "source.py"} | settings}
        return keys(f"environments: [{name}.py]", ["encoder"], tasks=tasks)

    assert not encoders("near", {}) & encoders("far", own)


def test_an_edit_to_the_main_task_retrains_no_encoder(tmp_path):
    study = "{environments: [far.py], tasks: {far: {pretrain_on: source.py}}}"
    before = keys(study), keys(study, ["run"])
    with (tmp_path / "far.py").open("a") as file:
        file.write("EDITED = True\n")
    assert keys(study) == before[0]
    assert not keys(study, ["run"]) & before[1]
