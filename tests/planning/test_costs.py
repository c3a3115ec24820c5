"""What a job is thought to need: by a scheduler, by `gvflab why`, and for a build's time left."""

import json
from collections import Counter

import msgspec
import pytest
from studies import ROOT

from gvflab.config.parsing import parse
from gvflab.layout import order_file
from gvflab.plan import costs
from gvflab.plan.outputs import Plan
from gvflab.plan.workload import plays
from gvflab.results.estimates import Basis, Estimates, Job
from gvflab.results.jobs import TimeLeft
from gvflab.store import files, snapshots
from gvflab.store.recipe import with_ancestors

SMALL = {"seeds": 1, "step_sizes": [1e-3], "pretrain_step_sizes": [1e-3], "controls": []}
SMALL |= {"policies": ["random"], "cumulants": ["observation"], "studies": ["auxiliary"]}


def cart_pole(**task):
    return Plan(parse(SMALL | {"environments": ["CartPole-v1"], "tasks": {"CartPole-v1": task}}))


def first(plan, stage):
    recipes = with_ancestors(plan.needs("train")).values()
    return next(each for each in recipes if each.stage == stage)


def finished(recipe, facts=None, **provenance):
    made = {"seconds": 1.0, "start_up_seconds": 1.0, "finished": "2000-01-01"} | provenance
    return recipe.order() | {"facts": facts or {}, "provenance": made}


def trial(plan, step_seconds, waiting_share=0.0):
    facts = {"shape": [4], "step_limit": 500, "episode_steps": 20, "convolution_products": 0}
    return finished(plan.trials[0], facts, step_seconds=step_seconds, waiting_share=waiting_share)


def estimate(recipe, *manifests):
    return Estimates(manifests).of(Job.of(recipe.order(), plays(recipe)))


def test_a_slow_environments_time_is_that_of_its_steps():
    """Pre-training plays 100 episodes of 20 steps. The probe and the fit take 10,000 each."""
    plan = cart_pole(pretrain_episodes=100)
    encoder = first(plan, "encoder")
    assert estimate(encoder).basis is Basis.SIZE
    seconds, basis = estimate(encoder, trial(plan, step_seconds=1))
    assert (seconds, basis) == (pytest.approx(22_000, rel=1e-3), Basis.TRIAL)
    longest = costs.longest_seconds(encoder, trial(plan, step_seconds=1))
    assert longest == pytest.approx(100 * 500 + 20_000, rel=1e-3)


def test_a_similar_job_outranks_the_trial_unless_the_environment_waits():
    plan = cart_pole(episodes=300)
    shorter = finished(first(cart_pole(episodes=100), "run"), seconds=7, start_up_seconds=2)
    run = first(plan, "run")
    assert estimate(run, shorter, trial(plan, 1e-3)) == (2 + 3 * 7, Basis.SIMILAR_JOBS)
    assert estimate(run, shorter, trial(plan, 1e-3, waiting_share=0.9)).basis is Basis.TRIAL


@pytest.mark.parametrize(("slots", "seconds"), [(1, 10 + 2 * 5), (100, 10 + 5)])
def test_the_time_left_is_shared_by_the_slots_but_a_job_waits_for_its_inputs(
    slots, seconds, tmp_path, monkeypatch
):
    plan = cart_pole()
    encoder = first(plan, "encoder")
    runs = plan.experiments[0].run + plan.experiments[1].run
    monkeypatch.chdir(tmp_path)
    for recipe in encoder, *runs:
        needs = {"encoder": [each.id for each in recipe.parents]}
        told = {"order": recipe.order(), "needs": needs, "longest_seconds": 0}
        told["plays"] = msgspec.to_builtins(plays(recipe))
        files.write(order_file(recipe.id), json.dumps(told).encode())
    earlier = [finished(encoder, seconds=9), *(finished(run, seconds=4) for run in runs)]
    left = [encoder.id, *(run.id for run in runs)]
    assert TimeLeft(Estimates(earlier), slots).seconds(left, running=()) == seconds


def test_only_jobs_that_run_a_network_on_cuda_ask_for_a_gpu():
    def stages_on_gpu(**settings):
        plan = Plan(parse({"seeds": 1} | settings))
        recipes = with_ancestors(plan.needs("all")).values()
        return {each.stage for each in recipes if costs.resources(each)["gpu"]}

    assert stages_on_gpu(device="cuda") == {*costs.PLAYING_STAGES, "combination"}
    assert stages_on_gpu(backend="torch") == set()


def test_the_first_estimate_of_each_built_in_task_is_near_what_the_reference_run_took():
    estimated, recorded = Counter(), Counter()
    for recipe in with_ancestors(Plan(parse({})).needs("train")).values():
        if plays(recipe):
            estimated[recipe.spec.environment.name] += estimate(recipe).seconds
    for manifest in snapshots.load(ROOT / "snapshots/reference").manifests.values():
        made = manifest["provenance"]
        recorded[Job.of(manifest).environment] += made["seconds"] + made["start_up_seconds"]
    assert len(estimated) == 4
    for name, seconds in estimated.items():
        assert 1 / 3 < seconds / recorded[name] < 3, name
