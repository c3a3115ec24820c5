"""How a budget of steps, evaluation and DQN's parts are planned."""

import pytest
import yaml
from jobs import built

from gvflab.config.parsing import parse
from gvflab.config.values import merged
from gvflab.errors import UserError
from gvflab.plan import costs
from gvflab.plan.outputs import Plan
from gvflab.store.recipe import with_ancestors

BASE = {
    "environments": ["mountain_car"],
    "policies": ["main_task"],
    "cumulants": ["observation"],
    "baselines": [],
    "controls": [],
    "seeds": 1,
    "tuning_seeds": 1,
}


def run_of(text="{}", **task):
    given = merged(BASE | {"tasks": {"mountain_car": task}}, yaml.safe_load(text))
    return Plan(parse(given)).experiments[0].run[0]


def stages_changed(before, after):
    known = with_ancestors([before])
    return {each.stage for id, each in with_ancestors([after]).items() if id not in known}


def test_runs_tuning_and_teachers_follow_a_budget_of_steps():
    run = run_of(steps=5_000_000, tuning_steps=2000)
    (teacher,) = run.inputs["encoder"][0].inputs["teacher"]
    tasks = [each.spec.task for each in (run, run.inputs["choice"][0], teacher)]
    assert [(task.steps, task.episodes) for task in tasks] == [
        (5_000_000, None),
        (2000, None),
        (5_000_000, None),
    ]


def test_evaluation_and_n_step_retrain_no_encoder():
    fixed = "{policies: [random], pretrain_step_sizes: 1e-3}"
    assert stages_changed(run_of(fixed), run_of(fixed[:-1] + ", n_step: 3}")) == {"tuning", "run"}
    assert stages_changed(run_of(), run_of(evaluation={"points": 5})) == {"tuning", "run"}


def test_a_jobs_time_follows_its_steps_and_its_evaluations():
    plain, longer = (costs.longest_seconds(run_of(steps=n)) for n in (10**5, 10**6))
    assert longer == pytest.approx(10 * plain)
    assert costs.longest_seconds(run_of(steps=10**5, evaluation=True)) > plain
    requests = [costs.resources(run_of(steps=n)) for n in (10**5, 5 * 10**6)]
    assert requests[0]["mem_mb"] == requests[1]["mem_mb"]
    assert requests[0]["runtime"] < requests[1]["runtime"]


@pytest.mark.parametrize("transfer", ["frozen", "fine_tune", "joint"])
def test_evaluation_changes_no_training_number(transfer):
    study = f"""
    transfer: {transfer}
    policies: [random]
    step_sizes: 1e-3
    pretrain_step_sizes: 1e-3
    probe_size: 20
    """
    task = {"steps": 130, "step_limit": 40, "pretrain_steps": 50}
    plain = built(run_of(study, **task))
    evaluated = built(run_of(study, evaluation={"points": 3, "episodes": 1}, **task))
    assert plain.read("episodes.parquet")["step"].to_pylist() == [40, 80, 120]
    assert plain.facts["updates"] == 130 - 31
    assert evaluated.read("evaluation.parquet")["step"].to_pylist() == [43, 86, 130]
    for name, weights in plain.read("seed0.safetensors").items():
        assert (weights == evaluated.read("seed0.safetensors")[name]).all()


@pytest.mark.parametrize(
    ("text", "task", "message"),
    [
        ("{}", {"steps": 999}, "steps = 999 on mountain_car is less than step_limit = 1,000"),
        ("{}", {"steps": 5000, "tuning_steps": 9}, "tuning_steps = 9 on mountain_car is less"),
        ("{}", {"episodes": 5, "evaluation": True}, "no room for evaluation.points = 20"),
        ("{}", {"evaluation": {"point": 3}}, "evaluation.point = 3.*did you mean points"),
        ("{}", {"evaluation": {"epsilon": 2}}, "evaluation.epsilon = 2"),
        ("epsilon_start: 1", {}, "epsilon_start and epsilon_steps go together"),
        ("loss: absolute", {}, "'squared' or 'huber'"),
        ("update_period: 0", {}, "update_period = 0"),
        ("{n_step: 3, transfer: joint}", {}, "n_step cannot go with transfer = joint"),
        ("{n_step: 9, warm_up: 5}", {}, "warm_up = 5 is over before"),
        ("warm_up: 5000", {"steps": 4000}, "steps = 4,000 on mountain_car would be over before"),
        ("warm_up: 5000", {"pretrain_steps": 4000}, "pre-training on mountain_car would be over"),
        ("sweep: {episodes: [5, 9]}", {"steps": 4000}, "sweep.episodes has no effect"),
    ],
)
def test_what_cannot_work_is_refused_by_name(text, task, message):
    with pytest.raises(UserError, match=message):
        run_of(text, **task)
