"""Configs from when a judge chose the pre-training step size."""

from pathlib import Path

import pytest

from gvflab.errors import UserError
from gvflab.plan.load_config import read_built_config, read_config
from gvflab.store import configs


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "tasks: {empty: {judge: {episodes: 200}}}",
        "Tasks: {others: {Judge: }}",
        "task_defaults: {any: {judge: {seeds: 4}}}",
        "sweep: {tasks.empty.judge.seeds: [2, 4]}",
        "conditions: {a: {cumulant: reward, judge: {seeds: 2}}}",
    ],
)
def test_planning_names_the_file_and_the_step_but_reading_goes_on(text):
    Path("config.yaml").write_text("seeds: 3")
    Path("preset.yaml").write_text(text)
    with pytest.raises(UserError, match=r"(?s)set in preset\.yaml\.\nDelete.*feature_norm.*seeds_"):
        read_config(["preset.yaml"])
    assert read_built_config(["preset.yaml"]).seeds == 3


def test_every_place_is_named_at_once():
    for name in "config.yaml", "preset.yaml":
        Path(name).write_text("tasks: {empty: {judge: {seeds: 1}}}")
    with pytest.raises(UserError, match=r"in config\.yaml and preset\.yaml and --config\."):
        read_config(["preset.yaml"], ["tasks={acrobot: {judge: {seeds: 1}}}"])


def test_a_saved_config_is_to_be_copied():
    old = {"tasks": {"empty": {"judge": {"seeds": 1}}}}
    configs.save(configs.path_of(old), old)
    with pytest.raises(UserError, match="copy it out of its folder"):
        read_config([configs.path_of(old)])


def test_the_users_own_names_may_be_judge():
    Path("judge.py").write_text("")
    Path("config.yaml").write_text("""
    environments: [judge.py]
    conditions: {judge: {cumulant: reward, tasks.judge.arguments.judge: 2}}
    tasks: {judge: {arguments: {judge: 1}}}
    sweep: {tasks.judge.episodes: [5]}
    """)
    config = read_config()
    assert config.tasks["judge"].arguments == {"judge": 1}
    assert list(config.sweep) == ["tasks.judge.episodes"]
    assert "tasks.judge.arguments.judge" in config.conditions["judge"]


def test_an_old_config_is_read_with_the_defaults_that_it_had():
    Path("config.yaml").write_text("""
    tasks: {Acrobot: {feature_norm: 5}}
    task_defaults: {any: {judge: {seeds: 4}, feature_norm: 3, pretrain_step_size_scale: 1}}
    """)
    tasks = read_built_config().tasks
    assert (tasks["mountain_car"].feature_norm, tasks["acrobot"].feature_norm) == (3, 5)
    assert tasks["mountain_car"].pretrain_step_size_scale == 1
