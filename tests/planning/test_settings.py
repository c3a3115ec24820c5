"""A setting takes effect or is refused, whether a condition, a sweep or `tasks` gives it."""

import shutil
from dataclasses import fields
from pathlib import Path

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from studies import ROOT

from gvflab.config.assignments import OF_THE_WHOLE_STUDY
from gvflab.config.parsing import parse
from gvflab.config.study import Config
from gvflab.config.tasks import TaskSettings
from gvflab.config.values import merged
from gvflab.errors import UserError
from gvflab.plan.load_config import read_config
from gvflab.plan.outputs import Plan
from gvflab.specs.learning import Learning

BASE = {
    "studies": ["auxiliary"],
    "environments": ["mountain_car"],
    "policies": ["random"],
    "cumulants": ["observation"],
    "baselines": [],
    "controls": [],
    "seeds": 1,
    "tuning_seeds": 1,
}


@pytest.fixture(autouse=True)
def among_the_examples(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def runs(given):
    """The first run of each curve, by the curve's name."""
    given = yaml.safe_load(given) if isinstance(given, str) else given
    plan = Plan(parse(merged(BASE, given)))
    return {each.identity.name: each.run[0] for each in plan.experiments}


IT = "{policy: random, cumulant: observation"
CARTPOLE = "environments: [CartPole-v1]"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            f"conditions: {{a: {IT}, main_task_learning: {{batch_size: 8}}}}}}\n"
            "sweep: {main_task_learning.batch_size: [16, 64]}",
            "a sets main_task_learning.batch_size, which `sweep` varies",
        ),
        (
            f"conditions: {{a: {IT}, main_task_learning.batch_size: 8}}}}\n"
            "sweep: {main_task_learning: [{batch_size: 16}]}",
            "a sets main_task_learning.batch_size, which `sweep` varies",
        ),
        (
            f"conditions: {{a: {IT}, pretrain_on: acrobot}}}}\n"
            "sweep: {pretrain_on: [{environment: empty}]}",
            "a sets pretrain_on, which `sweep` varies",
        ),
        (
            f"conditions: {{a: {IT}, main_task_learning.epsilon: 0, "
            "main_task_learning: {epsilon: 1}}}",
            "sets main_task_learning.epsilon twice",
        ),
        (
            f"conditions: {{a: {IT}, tasks.mountain_car.dense: 8, "
            "tasks: {mountain_car: {dense: 9}}}}",
            "sets tasks.mountain_car.dense twice",
        ),
        ("sweep: {tasks.others.step_limit: [5, 9]}", "tasks.others.step_limit: every listed"),
        ("sweep: {tasks.acrobot.step_limit: [5, 9]}", "tasks.acrobot.step_limit reaches no curve"),
        ("sweep: {combination.beta: [0.5]}", "combination.beta reaches no curve"),
        (
            "{tasks: {mountain_car: {pretrain_steps: 9}}, sweep: {pretrain_episodes: [2, 3]}}",
            "sweep.pretrain_episodes has no effect",
        ),
        (
            "tasks: {mountain_car: {pretrain_step_size: 0.1}}\n"
            "sweep: {pretrain_step_sizes: [[0.2], [0.3]]}",
            "sweep.pretrain_step_sizes has no effect",
        ),
        ("{centring: false, sweep: {feature_norm: [1, 3]}}", "sweep.feature_norm has no effect"),
        ("sweep: {stickiness: [0.5, 0.9]}", "sweep.stickiness has no effect"),
        (
            "{cross_sweep: true, sweep: {episodes: [5, 6], tasks.mountain_car.episodes: [7, 8]}}",
            "sweep.episodes and sweep.tasks.mountain_car.episodes vary the same thing",
        ),
        (
            "{cross_sweep: true, sweep: {centring: [false], feature_norm: [1]}}",
            "sweep.feature_norm has no effect",
        ),
        (
            f"conditions: {{a: {IT}, tasks: {{mountain_car: {{episodes: 9}}}}, episodes: 7}}}}",
            "a.episodes has no effect",
        ),
        (
            f"conditions: {{a: {IT}, tasks: {{others: {{episodes: 9}}}}}}}}",
            "a.tasks.others.episodes has no effect",
        ),
        (
            f"{{policies: [], encoders: [smooth.py], conditions: {{a: {IT}}}}}}}",
            "`encoders` adds no curve",
        ),
        (
            f"{{policies: [], objectives: [reconstruct.py], conditions: {{a: {IT}}}}}}}",
            "`objectives` adds no curve",
        ),
    ],
)
def test_what_would_be_dropped_is_refused_by_name(text, message):
    with pytest.raises(UserError, match=message):
        runs(text)


@pytest.mark.parametrize(
    "text",
    [
        "stickiness: 0.5",
        "tasks: {acrobot: {episodes: 9}, others: {episodes: 9}}",
        "sweep: {stickiness: [0.9]}",
        "sweep: {backend: [compiled]}",
        "{policies: [random, sticky], sweep: {stickiness: [0.5]}}",
        "{cross_sweep: true, sweep: {centring: [false, true], feature_norm: [1]}}",
        f"conditions: {{a: {IT}, stickiness: 0.9, backend: compiled, tuning_episodes: 400}}}}",
        f"conditions: {{a: {IT}, main_task_learning: {{batch_size: 32, optimiser: rmsprop}}}}}}",
    ],
)
def test_what_is_idle_or_restates_a_default_is_allowed(text):
    name = "mountain_car/random/observation"
    assert runs(text)[name].key == runs({})[name].key


def test_a_swept_mapping_merges():
    found = runs("""
    environments: [FrozenLake-v1]
    tasks: {FrozenLake-v1: {arguments: {map_name: 8x8, is_slippery: true}}}
    sweep: {arguments: [{is_slippery: false}]}
    """)
    run = found['FrozenLake-v1/random/observation/arguments={"is_slippery":false}']
    assert arguments_of(run.spec.environment) == {"map_name": "8x8", "is_slippery": False}


def arguments_of(environment):
    return environment.component.options["arguments"]


def test_others_reaches_the_environments_that_are_not_built_in():
    found = runs(f"""
    environments: [mountain_car, CartPole-v1]
    tasks: {{CartPole-v1: {{episodes: 4}}}}
    conditions: {{a: {IT}, tasks: {{others: {{episodes: 9}}}}}}}}
    sweep: {{tasks.others.step_limit: [5]}}
    """)
    tasks = {
        name: (run.spec.task.episodes, run.spec.task.step_limit) for name, run in found.items()
    }
    assert tasks == {
        "mountain_car/random/observation": (400, 1000),
        "mountain_car/a": (400, 1000),
        "CartPole-v1/random/observation": (4, 500),
        "CartPole-v1/a": (9, 500),
        "CartPole-v1/random/observation/tasks.others.step_limit=5": (4, 5),
        "CartPole-v1/a/tasks.others.step_limit=5": (9, 5),
    }


@pytest.mark.parametrize("order", [1, -1])
def test_the_more_specific_place_wins_in_any_order(order):
    places = {"tasks.CartPole-v1.episodes": 9, "tasks.others.episodes": 8, "episodes": 7}
    condition = dict(list(places.items())[::order], cumulant="reward")
    environments = ["CartPole-v1", "FrozenLake-v1", "mountain_car"]
    found = runs({"environments": environments, "conditions": {"a": condition}})
    assert [found[f"{name}/a"].spec.task.episodes for name in environments] == [9, 8, 7]


def test_a_sweep_reaches_the_environment_of_phase_1():
    found = runs("""
    policies: [main_task]
    tasks: {mountain_car: {pretrain_on: MountainCar-v0}}
    sweep: {tasks.MountainCar-v0.episodes: [7]}
    """)
    (teacher,) = list(found.values())[-1].inputs["encoder"][0].inputs["teacher"]
    assert teacher.spec.task.episodes == 7


@pytest.mark.parametrize(
    "text",
    [
        "tasks: {CartPole-v1: {pretrain_on: null}}",
        f"conditions: {{a: {IT}, pretrain_on: null}}}}",
    ],
)
def test_null_turns_off_a_mapping_that_lies_beneath(text):
    study = yaml.safe_load(
        f"{CARTPOLE}\ntasks: {{others: {{pretrain_on: {{environment: acrobot}}}}}}"
    )
    run = list(runs(merged(study, yaml.safe_load(text))).values())[-1]
    assert run.inputs["encoder"][0].spec.environment == run.spec.environment


def test_a_study_that_is_too_large_is_refused_before_its_curves_are_made(monkeypatch):
    conditions = {f"c{n}": {"cumulant": "reward", "batch_size": n + 1} for n in range(200)}
    sweep = {"epsilon": [n / 100 for n in range(100)]}
    config = parse(BASE | {"conditions": conditions, "sweep": sweep, "tuning_seeds": 6})
    monkeypatch.delattr("gvflab.config.variations.Variations.points")
    with pytest.raises(UserError, match="too large: 20,301 curves"):
        Plan(config)


@pytest.mark.parametrize(
    "path",
    [*ROOT.glob("workflow/presets/*.yaml"), *ROOT.glob("examples/*.yaml")],
    ids=lambda p: p.stem,
)
def test_every_shipped_config_plans(path):
    shutil.copytree(ROOT / "examples", "examples")
    assert Plan(read_config([path], ["seeds=1"])).needs("train")


def write_namesakes(example):
    for folder in "old", "new":
        Path(folder).mkdir()
        shutil.copy(example, f"{folder}/mine.py")


def test_files_of_one_name_stay_apart_in_conditions_and_sweeps():
    write_namesakes("bursts.py")
    found = runs("""
    policies: []
    conditions:
      a: {policy: old/mine.py, cumulant: reward}
      b: {policy: new/mine.py, cumulant: reward}
      both: {policy: old/mine.py, behaviour: new/mine.py, cumulant: reward}
    """)
    found |= runs("sweep: {behaviour: [old/mine.py, new/mine.py]}")
    files = [set(run.inputs["encoder"][0].user_files.values()) for run in found.values()]
    old, new = {"old/mine.py"}, {"new/mine.py"}
    assert files == [old, new, old | new, set(), old, new]
    assert len({run.key for run in found.values()}) == len(found)


def test_the_main_task_runs_in_its_own_file_after_pre_training_in_a_namesake():
    write_namesakes("corridor.py")
    (run,) = runs(
        "{environments: [new/mine.py], tasks: {mine: {pretrain_on: old/mine.py}}}"
    ).values()
    (encoder,) = run.inputs["encoder"]
    assert run.user_files[run.spec.environment.component.module] == "new/mine.py"
    source = encoder.spec.environment
    assert encoder.user_files[source.component.module] == "old/mine.py"


def test_options_for_one_of_two_namesakes_are_refused():
    write_namesakes("bursts.py")
    conditions = {
        name: {"policy": f"{name}/mine.py", "cumulant": "reward"} for name in ("old", "new")
    }
    with pytest.raises(UserError, match=r"options\.old/mine\.py would hold for new/mine\.py and"):
        runs({"conditions": conditions, "options": {"old/mine.py": {"exponent": 3}}})


def encoder(run):
    return run.inputs["encoder"][0]


def pretraining(run):
    return encoder(run).spec.encoder.pretraining


def choice(recipe):
    return recipe.inputs["choice"][0].spec


def teacher(run):
    return encoder(run).inputs["teacher"][0].spec


def learned_with(name):
    return lambda run: getattr(run.spec.agent.learning, name)


LEARNING = {
    "batch_size": 17,
    "replay_capacity": 777,
    "target_lag": 7,
    "target_period": 19,
    "epsilon": 0.37,
    "epsilon_start": 0.7,
    "epsilon_steps": 77,
    "warm_up": 77,
    "update_period": 7,
    "loss": "huber",
    "n_step": 7,
    "double_q": True,
    "optimiser": "adam",
    "rmsprop_decay": 0.77,
    "rmsprop_epsilon": 0.007,
}
OF_STUDY = {name: (value, learned_with(name)) for name, value in LEARNING.items()} | {
    "transfer": ("fine_tune", lambda run: run.spec.agent.transfer.__struct_config__.tag),
    "auxiliary_weight": (0.7, lambda run: run.spec.agent.transfer.weight),
    "behaviour": ("greedy", lambda run: run.spec.identity.behaviour),
    "gvf_direction": ("backward", lambda run: pretraining(run).auxiliary.backward and "backward"),
    "tuning_seeds": (3, lambda run: sum(len(block.seeds) for block in choice(run).blocks)),
    "step_sizes": ((0.07, 0.7), lambda run: choice(run).step_sizes),
    "pretrain_step_sizes": ((0.07, 0.7), lambda run: choice(encoder(run)).step_sizes),
    "stream": ("seven", lambda run: run.spec.identity.salt),
    "backend": ("torch", lambda run: run.spec.agent.backend.module.split(".")[-1].split("_")[0]),
    "device": ("cuda", lambda run: run.spec.agent.backend.options["device"]),
    "head": ((7,), lambda run: run.spec.agent.head),
    "stickiness": (0.7, lambda run: pretraining(run).auxiliary.policy.options["stickiness"]),
    "centring": (False, lambda run: run.spec.agent.transfer.feature_norm is not None),
    "probe_size": (77, lambda run: encoder(run).spec.encoder.probe.size),
    "teacher_step_size": (0.7, lambda run: teacher(run).step_size),
    "teacher_restarts": (7, lambda run: teacher(run).restarts),
}
"""For each setting, a value that is not its default, and where a run's specs must then have it."""
OF_TASK = {
    "episodes": (7, lambda run: run.spec.task.episodes),
    "steps": (7000, lambda run: run.spec.task.steps),
    "tuning_steps": (700, lambda run: choice(run).task.steps),
    "evaluation": ({"points": 2}, lambda run: {"points": run.spec.task.evaluation.points}),
    "view": ("agent", lambda run: run.spec.environment.component.options["view"]),
    "ignore_mission": (True, lambda run: run.spec.environment.component.options["ignore_mission"]),
    "step_limit": (77, lambda run: run.spec.task.step_limit),
    "discount": (0.7, lambda run: run.spec.task.discount),
    "step_size_scale": (4, lambda run: choice(run).step_sizes[-1] / 1.6e-2),
    "tuning_repeats": (4, lambda run: len(choice(run).blocks[0].seeds)),
    "tuning_episodes": (3, lambda run: choice(run).task.episodes),
    "solved_at": (7, lambda run: teacher(run).solved_at),
    "pretrain_on": ("acrobot", lambda run: encoder(run).spec.environment.name),
    "pretrain_episodes": (7, lambda run: pretraining(run).episodes),
    "pretrain_steps": (77, lambda run: pretraining(run).steps),
    "pretrain_step_limit": (77, lambda run: pretraining(run).step_limit),
    "pretrain_step_size": (0.7, lambda run: encoder(run).spec.step_size),
    "pretrain_step_size_scale": (4, lambda run: choice(encoder(run)).step_sizes[-1] / 5e-4),
    "gvf_discounts": ((0.7,), lambda run: pretraining(run).auxiliary.discounts),
    "gvf_head": ((7,), lambda run: pretraining(run).auxiliary.gvf_head),
    "layer_norm": (True, lambda run: encoder(run).spec.encoder.network.layer_norm),
    "crop": (7, lambda run: pretraining(run).auxiliary.cumulant.options["crop"]),
    "cell": (7, lambda run: pretraining(run).auxiliary.cumulant.options["cell"]),
    "convolutions": (((7, 7, 7),), lambda run: encoder(run).spec.encoder.network.convolutions),
    "dense": ((7,), lambda run: encoder(run).spec.encoder.network.dense),
    "feature_norm": (7, lambda run: run.spec.agent.transfer.feature_norm),
    "probe_step_limit": (77, lambda run: encoder(run).spec.encoder.probe.step_limit),
    "arguments": ({"seven": 7}, lambda run: arguments_of(run.spec.environment)),
    "layout": ("vector", lambda run: run.spec.environment.component.options["layout"]),
    "bounds": (
        [[0, 7]],
        lambda run: list(map(list, run.spec.environment.component.options["bounds"])),
    ),
}
SETTINGS = OF_STUDY | OF_TASK
CONTEXTS = [
    {},
    {},
    {"centring": False},
    {"epsilon_start": 1, "epsilon_steps": 9, "tasks": {"others": {"steps": 9000}}},
    {"tasks": {"others": {"pretrain_steps": 50}}},
    {"tasks": {"others": {"pretrain_step_size": 0.1}}},
    {"main_task_learning": {"batch_size": 5}},
]
"""Settings of the study under which some others lose their use."""


def test_the_property_test_knows_every_setting():
    assert LEARNING.keys() == {field.name for field in fields(Learning)}
    settable = {*Config.model_fields, *TaskSettings.model_fields} - OF_THE_WHOLE_STUDY
    assert SETTINGS.keys() == settable - {"main_task_learning"}


def as_typed(value):
    return list(map(as_typed, value)) if isinstance(value, tuple) else value


@st.composite
def spellings(draw):
    """A setting's name, a key and a value that give it, and the route that they take."""
    name = draw(st.sampled_from(sorted(SETTINGS)))
    value = as_typed(SETTINGS[name][0])
    ways = [(name, value)]
    if name in LEARNING:
        ways += [(f"main_task_learning.{name}", value), ("main_task_learning", {name: value})]
    if name in OF_TASK:
        ways += [(f"tasks.{task}.{name}", value) for task in ("CartPole-v1", "others")]
    return name, *draw(st.sampled_from(ways)), draw(st.sampled_from(["condition", "sweep"]))


def has(run, name):
    value, where = SETTINGS[name]
    try:
        return where(run) == value
    except AttributeError, KeyError:  # The part of the spec that would hold it is not there.
        return False


def test_every_setting_reaches_the_runs_spec_or_is_refused():
    outcomes = []

    @settings(max_examples=150, suppress_health_check=list(HealthCheck))
    @given(
        st.lists(spellings(), min_size=1, max_size=2, unique_by=lambda each: each[1]),
        st.sampled_from(["sticky", "main_task"]),
        st.sampled_from(CONTEXTS),
    )
    def check(drawn, policy, context):
        condition = {key: value for _, key, value, route in drawn if route == "condition"}
        study = context | {
            "environments": ["CartPole-v1"],
            "policies": [],
            "conditions": {"it": condition | {"policy": policy, "cumulant": "observation"}},
            "sweep": {key: [value] for _, key, value, route in drawn if route == "sweep"},
            "cross_sweep": True,
        }
        try:
            run = list(runs(study).values())[-1]
        except UserError as error:
            outcomes.append("refused")
            assert any(name in str(error) for name, *_ in drawn), error  # noqa: PT017
            return
        outcomes.append("planned")
        for name, key, *_ in drawn:
            overridden = key in context.get("main_task_learning", ())
            if overridden:
                assert getattr(pretraining(run).learning, name) == SETTINGS[name][0]
            else:
                assert has(run, name) or _scaled_by_another(name, drawn), name

    check()
    assert outcomes.count("planned") > 70
    assert outcomes.count("refused") > 10


def _scaled_by_another(name, drawn):
    """A step size that is drawn with its scale shows as their product, or in another's place."""
    return "step_size" in name and sum("step_size" in each[0] for each in drawn) > 1


@pytest.mark.parametrize("task", ["CartPole-v1", "others"])
@pytest.mark.parametrize("name", OF_TASK)
def test_every_setting_of_a_task_reaches_the_runs_spec(name, task):
    given = {task: {name: as_typed(OF_TASK[name][0])}}
    if name == "tuning_steps":
        given[task]["steps"] = 9000
    (run,) = runs(
        {"environments": ["CartPole-v1"], "policies": ["main_task"], "tasks": given}
    ).values()
    assert has(run, name)
