"""From a stage's settings to what is asked of its encoder."""

from importlib import import_module

from gvflab.auxiliary.auxiliary_learner import AuxiliaryTask
from gvflab.auxiliary.cumulants.cumulant import Cumulant
from gvflab.auxiliary.policies.policy import Policy, Values
from gvflab.environments.environment import Environment
from gvflab.environments.exact import optimal_action_values
from gvflab.environments.tabulated import Tabulated
from gvflab.stages.auxiliary import agents
from gvflab.stages.components import component
from gvflab.stages.contract import Inputs, Settings


def auxiliary(
    settings: Settings, inputs: Inputs, index: int, environment: Environment
) -> AuxiliaryTask:
    """`index` is that of its teacher among the inputs, if it has one."""
    given = settings.get("joint") or settings["pretraining"]
    bases = {"policy": Policy, "behaviour": Policy, "cumulant": Cumulant}
    bases |= {"objective": import_module("torch.nn").Module} if "objective" in settings else {}
    return AuxiliaryTask(
        **{
            role: component(settings[role], base)
            for role, base in bases.items()
            if role in settings
        },
        discounts=tuple(given.get("discounts", ())),
        backward=settings.get("backward", False),
        weight=given.get("weight", 1),
        teacher=_main_task_values(settings, inputs, index, environment),
    )


def _main_task_values(
    settings: Settings, inputs: Inputs, index: int, environment: Environment
) -> Values | None:
    if "optimal_discount" in settings:
        assert isinstance(environment, Tabulated)
        q = optimal_action_values(environment.table, settings["optimal_discount"])
        return lambda state: q[state, :, None]
    if "teacher" not in inputs:
        return None
    teacher = inputs["teacher"][index]
    agent = agents.agent(teacher.settings, environment, teacher.settings["step_size"])
    return agent.frozen_values(environment, teacher.read("weights.safetensors"))
