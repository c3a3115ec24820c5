"""From specs to the agents, tasks and encoders that learning code takes."""

from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from typing import Any

from msgspec import to_builtins
from numpy.random import Generator

from gvflab.auxiliary.agent import Agent
from gvflab.auxiliary.auxiliary_learner import AuxiliaryTask
from gvflab.auxiliary.cumulants.cumulant import Cumulant
from gvflab.auxiliary.freezing import Centring
from gvflab.auxiliary.freezing import Frozen as Encoder
from gvflab.auxiliary.policies.policy import Policy, Values
from gvflab.environments.environment import Environment
from gvflab.environments.exact import optimal_action_values
from gvflab.environments.tabulated import Tabulated
from gvflab.learners.architecture import Architecture, Shape
from gvflab.learners.learner import Backend
from gvflab.specs.auxiliary import (
    AgentSpec,
    AuxiliaryTaskSpec,
    EncoderNetwork,
    EncoderSetup,
    ExperimentId,
    FineTune,
    Frozen,
    Joint,
    OwnModule,
    TeacherSpec,
)
from gvflab.specs.base import Component
from gvflab.stages.components import load
from gvflab.stages.contract import Input, Inputs
from gvflab.streams import stream


def stream_of(stage: str, identity: ExperimentId, *more: object) -> Generator:
    return stream(stage, to_builtins(identity), *more)


def step_size_of(fixed: float | None, inputs: Inputs) -> float:
    """The spec's own step size, or else the one that tuning chose."""
    return float(inputs["choice"][0].facts["step_size"]) if fixed is None else fixed


def input_at(inputs: Inputs, role: str, index: int) -> Input | None:
    """One block's input in a role, if the job has any in that role."""
    return inputs[role][index] if role in inputs else None


def backend_of(component: Component) -> Backend:
    backend: Backend = load(component, Backend)()
    return backend


def architecture_of(
    network: EncoderNetwork, shape: Shape, block: int | None = None
) -> Architecture:
    """An encoder's layers. A user's class may ask for its `block` when fresh weights are drawn."""
    if isinstance(network, OwnModule):
        return Architecture(shape, custom=_torch_module(network.component), index=block)
    return Architecture(shape, network.convolutions, network.dense, layer_norm=network.layer_norm)


def agent_architecture(spec: AgentSpec, shape: Shape, block: int | None = None) -> Architecture:
    """The layers that the main task trains. Under a frozen encoder, `shape` is its features'."""
    transfer = spec.transfer
    if isinstance(transfer, Frozen):
        return Architecture(shape, head=spec.head)
    return replace(
        architecture_of(transfer.network, shape, block),
        head=spec.head,
        centred=isinstance(transfer, FineTune),
        gvf_head=transfer.auxiliary.gvf_head if isinstance(transfer, Joint) else (),
    )


def agent_of(spec: AgentSpec, shape: Shape, step_size: float, block: int | None = None) -> Agent:
    architecture = agent_architecture(spec, shape, block)
    return Agent(backend_of(spec.backend), architecture, spec.learning, step_size)


def pretraining_agent(
    setup: EncoderSetup, shape: Shape, step_size: float, block: int | None
) -> Agent:
    spec = setup.pretraining
    assert spec
    architecture = architecture_of(setup.network, shape, block)
    architecture = replace(architecture, gvf_head=spec.auxiliary.gvf_head)
    return Agent(backend_of(spec.backend), architecture, spec.learning, step_size)


def frozen_encoder(setup: EncoderSetup, read: Callable[[str], Any], shape: Shape) -> Encoder:
    """An encoder as a function. `read` gives the files that the `encoder` stage made."""
    weights = read("weights.safetensors")
    encode = backend_of(setup.backend).function(architecture_of(setup.network, shape), weights)
    return Encoder(encode, Centring(**read("centring.safetensors")), weights)


def auxiliary_task_of(
    spec: AuxiliaryTaskSpec, environment: Environment, teacher: Input | None, weight: float = 1
) -> AuxiliaryTask:
    return AuxiliaryTask(
        policy=load(spec.policy, Policy),
        behaviour=load(spec.behaviour, Policy) if spec.behaviour else None,
        cumulant=load(spec.cumulant, Cumulant) if spec.cumulant else None,
        objective=_torch_module(spec.objective) if spec.objective else None,
        discounts=spec.discounts,
        backward=spec.backward,
        weight=weight,
        teacher=_main_task_values(spec, environment, teacher),
    )


def _main_task_values(
    spec: AuxiliaryTaskSpec, environment: Environment, teacher: Input | None
) -> Values | None:
    if spec.optimal_discount is not None:
        assert isinstance(environment, Tabulated)
        q = optimal_action_values(environment.table, spec.optimal_discount)
        return lambda state: q[state, :, None]
    if teacher is None:
        return None
    taught = teacher.spec(TeacherSpec)
    agent = agent_of(taught.agent, environment.shape, taught.step_size)
    return agent.frozen_values(environment, teacher.read("weights.safetensors"))


def _torch_module(component: Component) -> Callable[..., Any]:
    """torch takes seconds to import, so only jobs with such a module do."""
    return load(component, import_module("torch.nn").Module)
