"""Named conditions, sweeps, and combinations of settings that mean nothing."""

import shutil

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from jobs import built
from studies import ROOT, SMOKE, UNTUNED

from gvflab.config.parsing import parse
from gvflab.config.values import merged
from gvflab.errors import UserError
from gvflab.plan.outputs import Plan


@pytest.fixture(autouse=True)
def among_the_examples(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def experiments(text):
    plan = Plan(parse({"environments": ["mountain_car"], "seeds": 1} | yaml.safe_load(text)))
    return {each.identity.condition: each for each in plan.experiments}


def test_conditions_share_whatever_they_have_in_common():
    found = experiments("""
    conditions:
      same: {policy: Random, cumulant: observation}
      tuned: {cumulant: observation, transfer: fine-tune}
      raw: {cumulant: observation, centring: false}
      adam: {cumulant: observation, main_task_learning: {optimiser: Adam}}
      both: {cumulant: observation, optimiser: adam}
      wide: {cumulant: observation, tasks: {mountain_car: {dense: [8]}}}
      also wide: {cumulant: observation, dense: 8}
    """)
    plain = found["random/observation"]
    assert found["same"].run == plain.run
    for name in "tuned", "raw", "adam":
        assert found[name].encoder == plain.encoder
        assert found[name].run[0].inputs["choice"] != plain.run[0].inputs["choice"]
    assert (
        plain.encoder
        != found["both"].encoder
        != found["wide"].encoder
        == found["also wide"].encoder
    )


def test_a_crossed_sweep_is_the_full_grid_and_reaches_named_conditions():
    text = """
    policies: []
    baselines: []
    conditions: {it: {cumulant: reward}}
    sweep: {epsilon: [0.2, 0.3], main_task_learning.double_q: [true]}
    """
    assert list(experiments(text))[1:] == [
        "it/epsilon=0.2",
        "it/epsilon=0.3",
        "it/main_task_learning.double_q=true",
    ]
    crossed = experiments(text + "cross_sweep: true")
    assert list(crossed)[1:] == [
        f"it/epsilon={e}; main_task_learning.double_q=true" for e in (0.2, 0.3)
    ]
    learning = list(crossed.values())[-1].run[0].spec.agent.learning
    assert (learning.epsilon, learning.double_q) == (0.3, True)


def test_a_source_keeps_its_own_settings_in_a_saved_config():
    text = """
    environments: [corridor.py]
    conditions: {it: {policy: main_task, cumulant: reward, pretrain_on: CartPole-v1}}
    tasks: {CartPole-v1: {episodes: 7}, acrobot: {episodes: 9}}
    """
    resolved = parse(yaml.safe_load(text)).resolved()
    assert list(resolved["tasks"]) == ["corridor", "CartPole-v1"]
    assert parse(resolved).resolved() == resolved
    (teacher,) = experiments(text)["it"].encoder[0].inputs["teacher"]
    assert (teacher.name, teacher.spec.task.episodes) == ("CartPole-v1.0", 7)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gvf_direction: backward", "greedy/observation: .*backward.*policy = greedy"),
        (
            "conditions: {a: {cumulant: reward, gvf_direction: backward, behaviour: sticky}}",
            "a: .*`behaviour`",
        ),
        (
            "conditions: {a: {cumulant: reward, gvf_direction: backward, transfer: joint}}",
            "a: .*joint",
        ),
        ("{transfer: joint, behaviour: sticky}", "remove `behaviour`"),
        ("objectives: [reconstruct.py]", "greedy/reconstruct: .*has none"),
        ("auxiliary_weight: 2", "only for transfer = joint"),
        (
            "{transfer: joint, tasks: {mountain_car: {pretrain_on: acrobot}}}",
            "no condition has a phase 1",
        ),
        ("conditions: {a: {cumulant: reward, stickiness: 0.5}}", "a.stickiness has no effect"),
        ("conditions: {a: {policy: scratch, transfer: fine_tune}}", "a.transfer has no effect"),
        (
            "conditions: {a: {cumulant: reward, transfer: joint, centring: false}}",
            "a.centring has no effect",
        ),
        (
            "conditions: {a: {objective: reconstruct.py, gvf_discounts: 0}}",
            "a.gvf_discounts has no effect",
        ),
        ("conditions: {a: {policy: sticky}}", "a: it needs a `cumulant`"),
        ("conditions: {a: {policy: scratch, cumulant: reward}}", "scratch has no cumulant"),
        ("conditions: {a: {cumulant: rewards}}", "did you mean reward"),
        ("conditions: {a: {cumulant: reward, transfr: joint}}", "did you mean transfer"),
        (
            "conditions: {a: {cumulant: reward, transfer: thawed}}",
            "conditions.a: transfer = .*'joint'",
        ),
        ("conditions: {a: {cumulant: reward, seeds: 3}}", "a.seeds.*holds for the whole study"),
        ("conditions: {a: 3}", "conditions.a = 3: should be a mapping"),
        ("conditions: {scratch: {cumulant: reward}}", "cannot name a condition"),
        (
            "{conditions: {a: {cumulant: reward, epsilon: 0}}, sweep: {epsilon: [1]}}",
            "`sweep` varies",
        ),
        ("main_task_learning: {optimizer: adam}", "did you mean optimiser"),
        ("main_task_learning: {batch_size: 0}", "batch_size: .*greater than or equal to 1"),
        ("{optimiser: adam, rmsprop_decay: 0.9}", "is for RMSProp"),
        ("{backend: compiled, conditions: {a: {objective: reconstruct.py}}}", "use backend: auto"),
        ("tasks: {mountain_car: {pretrain_on: {arguments: {a: 1}}}}", "takes no arguments"),
        ("tasks: {mountain_car: {pretrain_on: acrobat}}", "did you mean acrobot"),
        (
            f"{{cross_sweep: true, sweep: {{crop: {[*range(40)]}, cell: {[*range(1, 40)]}}}}}",
            "1,560 combinations",
        ),
    ],
)
def test_what_means_nothing_is_refused_by_name(text, message):
    with pytest.raises(UserError, match=message):
        experiments(text)


OPTIONS = {
    "policy": ["random", "sticky", "main_task", "greedy", "bursts.py", "scratch"],
    "objective": ["reconstruct.py", "next_state.py"],
    "encoder": ["smooth.py"],
    "transfer": ["fine_tune", "joint"],
    "auxiliary_weight": [0.5],
    "behaviour": ["random", "main_task", "greedy", "bursts.py"],
    "gvf_direction": ["backward"],
    "double_q": [True],
    "optimiser": ["adam"],
    "main_task_learning": [{"optimiser": "adam", "target_period": 8}],
    "centring": [False],
    "gvf_head": [[8]],
    "layer_norm": [True],
    "loss": ["huber"],
    "n_step": [3],
    "update_period": [2],
    "steps": [12],
    "evaluation": [{"points": 1, "episodes": 1}],
    "pretrain_on": ["mountain_car", "door_key"],
    "backend": ["torch"],
}
bundles = st.lists(st.sampled_from([(k, v) for k in OPTIONS for v in OPTIONS[k]]), max_size=4).map(
    dict
)
SMALL = {"policies": [], "baselines": [], "seeds": 1, "batch_size": 4, "probe_size": 10}
SHORT = {"episodes": 1, "pretrain_episodes": 1, "step_limit": 8, "pretrain_step_limit": 8}


def updates_under(bundle, environment):
    study = SMALL | {
        "environments": [environment],
        "conditions": {"it": bundle},
        "tasks": {environment: SHORT},
    }
    (experiment,) = Plan(parse(merged(SMOKE | UNTUNED, study))).experiments
    *_, run = map(built, [*experiment.trial, *experiment.run])
    return run.facts["updates"]


@pytest.mark.parametrize("name", OPTIONS)
def test_each_option_trains(name):
    needs = {
        "policy": {"cumulant": None},
        "objective": {"cumulant": None},
        "auxiliary_weight": {"transfer": "joint"},
    }
    bundle = {"cumulant": "difference", name: OPTIONS[name][-1]} | needs.get(name, {})
    assert updates_under(bundle, "empty") > 0


def test_any_combination_trains_or_is_refused_by_name():
    trained = []

    @settings(max_examples=100, suppress_health_check=list(HealthCheck))
    @given(
        bundles,
        st.sampled_from(["reward", "difference", "squares.py", None]),
        st.sampled_from(["mountain_car", "empty"]),
    )
    def check(bundle, cumulant, environment):
        bundle = bundle | {"cumulant": cumulant}
        try:
            updates = updates_under(bundle, environment)
        except UserError as error:
            assert any(name in str(error) for name in bundle), error  # noqa: PT017
        else:
            assert updates > 0
            trained.append(bundle)

    check()
    assert len(trained) >= 25
