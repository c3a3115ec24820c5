"""Manifests of runs that never ran, for tests of what reads them."""

from msgspec import to_builtins

from gvflab.specs.auxiliary import AgentSpec, ExperimentId, Frozen, RunSpec, TaskSpec
from gvflab.specs.base import Component
from gvflab.specs.environments import Stepped
from gvflab.specs.learning import Learning


def run_manifest(facts, **task):
    nothing = Component(module="nothing")
    spec = RunSpec(
        identity=ExperimentId(environment="e"),
        environment=Stepped(name="e", component=nothing, packages={}),
        task=TaskSpec(discount=1, step_limit=100, **task),
        agent=AgentSpec(
            backend=nothing, learning=Learning(), head=(), transfer=Frozen(feature_norm=None)
        ),
        step_size=0.1,
        seeds=(0,),
    )
    return {"stage": "run", "settings": to_builtins(spec), "facts": facts, "inputs": {}}
