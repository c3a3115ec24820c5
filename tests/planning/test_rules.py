"""The rules, held to the recipes that they schedule."""

from collections import defaultdict

from snakemake.api import SnakemakeApi
from snakemake.settings.types import ResourceSettings
from studies import ROOT

from gvflab.config.parsing import parse
from gvflab.plan.costs import PLAYING_STAGES
from gvflab.plan.outputs import Plan
from gvflab.store.recipe import with_ancestors


def test_each_stage_has_a_documented_rule_whose_inputs_are_its_roles(tmp_path):
    conditions = {"joint": {"policy": "main_task", "cumulant": "reward", "transfer": "joint"}}
    settings = {
        "seeds": 1,
        "conditions": conditions,
        "tasks": {"empty": {"pretrain_on": "door_key"}},
    }
    plan, roles = Plan(parse(settings)), defaultdict(set)
    for recipe in with_ancestors(make() for make in plan.outputs.values()).values():
        roles[recipe.stage] |= recipe.inputs.keys()
    roles["trial"] = set()
    for stage in PLAYING_STAGES:
        roles[stage].add("trial")
    with SnakemakeApi() as api:
        workflow = api.workflow(ResourceSettings(), snakefile=ROOT / "Snakefile", workdir=tmp_path)
        rules = list(workflow._workflow.rules)
    assert all(rule.docstring for rule in rules)
    of_stages = (rule for rule in rules if rule.name not in ("all", "train", "publish"))
    assert {rule.name: set(rule.input.keys()) for rule in of_stages} == roles
