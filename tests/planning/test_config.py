"""What users type."""

import re

import numpy as np
import pytest
import yaml
from snakemake.cli import parse_config
from snakemake.settings.types import ConfigSettings
from snakemake.utils import update_config
from studies import FIG2, ROOT

from gvflab.analysis.budget import Budget
from gvflab.analysis.curves import Curve
from gvflab.analysis.results import Results
from gvflab.config.figure import Figure
from gvflab.config.parsing import parse
from gvflab.config.predecessor import CartPole, Chain
from gvflab.config.study import Config
from gvflab.config.tasks import EvaluationSettings, TaskSettings
from gvflab.config.values import Model, typed
from gvflab.curve_id import CurveId
from gvflab.errors import UserError
from gvflab.plan.load_config import read_config
from gvflab.plan.outputs import Plan

CLEAN = """
environments: [mountain_car, CartPole-v1]
policies: [main_task]
seeds: 2
step_sizes: [0.001, 0.002]
centring: false
tasks:
  mountain_car: {episodes: 100, pretrain_steps: null, dense: [8]}
"""


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def key(tmp_path, text, *overrides):
    (tmp_path / "typed.yaml").write_bytes(text.encode())
    return Plan(read_config(["typed.yaml"], overrides)).output(FIG2).key


def test_every_default_stands_in_the_packaged_config_alone():
    for model in (*Model.__subclasses__(), Config, Chain):
        assert all(field.is_required() for field in model.model_fields.values())
    assert parse(yaml.safe_load((ROOT / "config.yaml").read_text())) == parse({})


def test_learned_at_follows_the_step_limit():
    runs, run = np.arange(2), {"facts": {"step_limit": 500}}
    curve = Curve(
        CurveId("empty", "p"), "steps", np.c_[[249, 250]], runs, runs, runs < 0, ["r"], Budget(1)
    )
    assert Results({}, parse({}).resolved(), {"r": run}).not_learned(curve) == 1


def test_a_blank_section_keeps_its_defaults():
    blank = "{plinko: , tasks: {Empty: , acrobot: {arguments: }}, task_defaults: , sweep: }"
    assert parse(yaml.safe_load(blank)) == parse({"tasks": None}) == parse({})


def test_a_tasks_own_settings_lie_over_others_and_those_over_the_defaults():
    tasks = {"others": {"crop": 1, "episodes": 7}, "CartPole-v1": {"episodes": 8}}
    listed = ["empty", "CartPole-v1", "MiniGrid-Empty-6x6-v0"]
    config = parse({"environments": listed, "tasks": tasks, "task_defaults": {"any": {"cell": 2}}})
    found = [config.tasks[name] for name in listed]
    assert [(task.episodes, task.cropped_pixels, task.cell, task.step_limit) for task in found] == [
        (200, 8, 2, 100),
        (8, 1, 2, 500),
        (7, 1, 2, 250),
    ]


def test_files_and_overrides_merge_as_snakemake_merges_them(tmp_path):
    (tmp_path / "config.yaml").write_text("sweep: {epsilon: [0.2]}")
    (tmp_path / "first.yaml").write_text("sweep: null")
    files, override = [tmp_path / "first.yaml"], "sweep={stickiness: [0.5]}"
    theirs = {"sweep": {"epsilon": [0.2]}}
    update_config(theirs, ConfigSettings(parse_config([override]), files).overwrite_config)
    assert read_config(files, [override]) == parse(typed(theirs))
    assert len(theirs["sweep"]) == 2


def test_every_setting_is_documented():
    text = (ROOT / "docs/configuration.md").read_text()
    models = Config, TaskSettings, EvaluationSettings, Figure, Chain, CartPole
    names = [field.alias or name for model in models for name, field in model.model_fields.items()]
    assert not [name for name in names if f"`{name}`" not in text]
    rows = re.findall(r"^\| (`\w+`(?:, `\w+`)*) \|", text, re.MULTILINE)
    assert set(re.findall(r"\w+", " ".join(rows))) <= set(names)


@pytest.mark.parametrize(("part", "count"), [(0, 20), (2, 10)], ids=["study", "task"])
def test_the_documented_defaults_are_the_real_ones(part, count):
    text = (ROOT / "docs/configuration.md").read_text().partition("## Each environment")[part]
    defaults = yaml.safe_load((ROOT / "workflow/config.yaml").read_text())
    defaults = defaults["task_defaults"]["any"] if part else defaults
    not_in_words = r"^\| `(\w+)` \| (`[\w-]+`|true|false|null|[\d.e, -]+) \|"
    rows = re.findall(not_in_words, text, re.MULTILINE)
    assert len(rows) >= count
    for name, shown in rows:
        values = yaml.safe_load(f"[{re.sub(r'`|,(?! )', '', shown)}]")
        real = defaults[name] if isinstance(defaults[name], list) else [defaults[name]]
        assert typed(values) == real, name


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("0.001, 0.002", "2e-3, '1E-3'"),
        ("[0.001, 0.002]", "0.001, 0.002"),
        ("seeds: 2", "Seeds: '2'"),
        ("100", "1e2"),
        ("100", "100.0"),
        ("false", "'False'"),
        ("false", "no"),
        ("null", "None"),
        ("[8]", "8"),
        ("\n", "\r\n"),
        ("\nenv", "\ufeffenv"),
        ("mountain_car", "Mountain-Car"),
        ("CartPole-v1", "cartpole-V1"),
        ("[main_task]", "MAIN_TASK"),
        ("episodes: 100, pretrain_steps: null, dense: [8]", "dense: [8], Episodes: 100"),
    ],
)
def test_ordinary_spellings_give_the_same_keys(tmp_path, old, new):
    assert old in CLEAN
    assert key(tmp_path, CLEAN.replace(old, new)) == key(tmp_path, CLEAN)


def test_nested_overrides_give_the_same_keys(tmp_path):
    other = CLEAN.replace("100", "7").replace("false", "true")
    assert key(tmp_path, other) != key(tmp_path, CLEAN)
    overrides = ["tasks={mountain_car: {episodes: 100, dense: [8]}}", "centring=false"]
    assert key(tmp_path, other, *overrides) == key(tmp_path, CLEAN)


def test_a_resolved_config_reads_back_as_itself(tmp_path):
    resolved = parse(yaml.safe_load(CLEAN) | {"sweep": {"dense": [[8], [16]]}}).resolved()
    assert parse(resolved).resolved() == resolved


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("polices: [random]", "polices = .*did you mean policies"),
        ("episodes: 5", r"set tasks.<environment>.episodes"),
        ("tasks: {acrobat: {episodes: 5}}", "acrobat is unknown; did you mean acrobot"),
        ("tasks: {acrobot: {episode: 5}}", "tasks.acrobot.episode = 5.*did you mean episodes"),
        ("tasks: {acrobot: 5}", "tasks.acrobot = 5: should be a mapping"),
        ("environments: [CartPol-v1]", "did you mean CartPole-v1"),
        ("policies: [missing.py]", "there is no file missing.py"),
        ("seeds: many", 'seeds = "many": should be a valid integer'),
        ("seeds: true", "seeds = true: must be a number"),
        ("seeds: 2.5", "seeds = 2.5"),
        ("seeds: 0", "seeds = 0: should be greater than or equal to 1"),
        ("confidence: 95", "confidence = 95: should be less than 1"),
        ("step_sizes: [.nan]", r"step_sizes\[0\] = NaN: should be a finite number"),
        ("epsilon: nan", "epsilon = .*finite"),
        ("step_sizes: []", "is empty"),
        ("policies:", "policies = null: is empty"),
        ("step_sizes: [1e-3, 0.001]", "lists 0.001 twice"),
        ("policies: [greedy, Greedy]", "lists greedy twice"),
        ("backend: jax", "'auto', 'compiled' or 'torch'"),
        ("{backend: compiled, device: cuda}", "use backend: auto"),
        ("batch_size: 64\nreplay_capacity: 10", "raise the capacity"),
        ("target_lag: 2", "target_lag = 2: should be greater than or equal to 3"),
        ("{target_lag: 30, target_period: 8}", "is for a soft target, but target_period = 8"),
        ("tasks: {empty: {evaluation: {point: 1}}}", "evaluation.point = 1.*did you mean points"),
        ("labels: {gredy: x}", "did you mean greedy"),
        ("plinko: {lamda: 1}", "did you mean lambda"),
        ("sweep: {stickyness: [0.5]}", "did you mean stickiness"),
        ("sweep: {stickiness: [2]}", "sweep.stickiness: stickiness = 2"),
        ("sweep: {stickiness: [0.5, 5e-1]}", "twice"),
        ("figure: {colours: {gredy: red}}", "did you mean greedy"),
        ("figure: {colours: {greedy: blu}}", "should be a CSS colour"),
        ("figure: {title: {figg2: x}}", "did you mean fig2"),
        ("figure: {x_axes: steps}", "did you mean x_axis"),
        ("chains: {a: {transitions: [[0]]}}", "give either a `file`, or"),
        ("chains: {a/b: x.py}", "cannot name a figure"),
        ("chains: [walk.py]", "there is no file walk.py"),
        ("seeds: 9000", "too large"),
        ("tasks: {empty: {episodes: 1e8}}", "too large"),
    ],
)
def test_refusals_name_the_key_the_value_and_the_remedy(text, message):
    with pytest.raises(UserError, match=message):
        Plan(parse(yaml.safe_load(text)))
