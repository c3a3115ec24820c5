"""The parts of a spec that several kinds of job share. Each holds only settings that are in use."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from gvflab.config.study import Config
from gvflab.entries import name_of
from gvflab.plan.conditions import Condition
from gvflab.plan.environments import stepped
from gvflab.plan.recipes import Recipes
from gvflab.specs.auxiliary import (
    AuxiliaryTaskSpec,
    EncoderNetwork,
    ExperimentId,
    ExperimentSpec,
    GridSpec,
    Layers,
    OwnModule,
    ProbeSpec,
    SeedBlock,
    TaskSpec,
    Use,
)
from gvflab.specs.base import Component
from gvflab.specs.environments import BY_ID, EnvironmentSpec, FromTable, Stepped
from gvflab.store.recipe import Recipe

MAIN_TASK_POLICY = "gvflab.auxiliary.policies.main_task"


def make(
    recipes: Recipes, condition: Condition, spec: ExperimentSpec, **inputs: Sequence[Recipe]
) -> Recipe:
    """The recipe of a job that plays in the condition's environment."""
    identity = spec.identity
    name = [identity.environment, *identity.condition]
    if identity.block is not None:
        if identity.use != "reported":
            name.append(str(identity.use))
        name.append(str(identity.block))
    return recipes.make(spec, ".".join(name), {"grid": grid(recipes, condition), **inputs})


def grid(recipes: Recipes, condition: Condition) -> list[Recipe]:
    """The job that enumerates the condition's environment, if that is stepped by a table."""
    if not condition.facts.tabulated:
        return []
    spec = GridSpec(environment=stepped(recipes, condition.config, condition.environment))
    return [recipes.make(spec, condition.identity.environment)]


def environment(recipes: Recipes, condition: Condition) -> EnvironmentSpec:
    if condition.facts.tabulated:
        return FromTable(name=condition.identity.environment)
    return real_environment(recipes, condition)


def real_environment(recipes: Recipes, condition: Condition) -> Stepped:
    """The environment's own code. Its observations are scaled as they were in phase 1."""
    own = stepped(recipes, condition.config, condition.environment)
    if condition.source is not condition:
        source = real_environment(recipes, condition.source)
        if own.component.module == source.component.module == BY_ID:
            return replace(own, scaled_like=source)
    return own


def experiment_id(condition: Condition) -> ExperimentId:
    """The id leaves out a condition's name and most settings, so that conditions share jobs."""
    curve = condition.identity
    config = condition.config
    identity = ExperimentId(
        environment=curve.environment,
        policy=curve.policy,
        cumulant=curve.cumulant,
        control=curve.control,
        encoder=curve.own_encoder,
    )
    if condition.cumulant and condition.objective:
        identity = replace(identity, objective=name_of(condition.objective))
    if condition.transfer and not curve.control:
        if config.behaviour:
            identity = replace(identity, behaviour=name_of(config.behaviour))
        if config.gvf_direction == "backward":
            identity = replace(identity, direction="backward")
    return identity


def in_block(identity: ExperimentId, condition: Condition, use: Use, block: int) -> ExperimentId:
    """Tuning takes no salt, so that a new `stream` keeps the same choices."""
    salt = condition.salt if use == "reported" else None
    return replace(identity, use=use, block=block, salt=salt)


def seed_blocks(seeds: int, size: int) -> tuple[SeedBlock, ...]:
    return tuple(
        SeedBlock(index=index, seeds=tuple(range(first, min(first + size, seeds))))
        for index, first in enumerate(range(0, seeds, size))
    )


def main_task(condition: Condition) -> TaskSpec:
    task = condition.task
    return TaskSpec(
        discount=task.discount,
        step_limit=task.step_limit,
        metric=task.metric,
        episodes=None if task.steps else task.episodes,
        steps=task.steps,
        evaluation=task.evaluated,
    )


def probe(condition: Condition) -> ProbeSpec:
    return ProbeSpec(size=condition.config.probe_size, step_limit=condition.task.probe_step_limit)


def main_task_probe(condition: Condition) -> ProbeSpec | None:
    """None if the encoders were pre-trained on the main task, and so are measured there already."""
    return None if condition.source is condition else probe(condition)


def layers(condition: Condition) -> Layers:
    """The task's own encoder."""
    task = condition.task
    return Layers(
        convolutions=tuple(task.convolutions) if condition.source.facts.pixels else (),
        dense=tuple(task.dense),
        layer_norm=task.layer_norm,
    )


def encoder_network(recipes: Recipes, condition: Condition) -> EncoderNetwork:
    if condition.encoder:
        return OwnModule(component=_plug_in(recipes, condition, "encoders", condition.encoder))
    return layers(condition)


def backend(config: Config, runs_own_module: bool = False) -> Component:
    if runs_own_module or config.backend == "torch" or config.device == "cuda":
        return Component(module="gvflab.learners.torch_backend", options={"device": config.device})
    return Component(module="gvflab.learners.compiled.backend")


def auxiliary_task(recipes: Recipes, condition: Condition) -> AuxiliaryTaskSpec:
    config = condition.config
    task = condition.task
    spec = AuxiliaryTaskSpec(
        policy=_policy(recipes, condition, condition.policy),
        behaviour=_policy(recipes, condition, config.behaviour) if config.behaviour else None,
        backward=config.gvf_direction == "backward",
    )
    if condition.cumulant:
        cells = {"crop": task.cropped_pixels, "cell": task.cell}
        cumulant = _plug_in(recipes, condition, "auxiliary.cumulants", condition.cumulant, cells)
        spec = replace(
            spec,
            cumulant=cumulant,
            discounts=tuple(task.gvf_discounts),
            gvf_head=tuple(task.gvf_head),
        )
    if condition.objective:
        objective = _plug_in(recipes, condition, "objectives", condition.objective)
        spec = replace(spec, objective=objective)
    if condition.source.facts.tabulated and follows_main_task(recipes, condition):
        spec = replace(spec, optimal_discount=condition.source.task.discount)
    return spec


def follows_main_task(recipes: Recipes, condition: Condition) -> bool:
    """Whether the condition's policy or behaviour needs the main task's action values."""
    if condition.transfer is None:
        return False
    entries = filter(None, [condition.policy, condition.config.behaviour])
    modules = (_policy(recipes, condition, entry).module for entry in entries)
    return any(MAIN_TASK_POLICY in recipes.closure(module) for module in modules)


def _policy(recipes: Recipes, condition: Condition, entry: str) -> Component:
    options = {"stickiness": condition.config.stickiness} if entry == "sticky" else {}
    return _plug_in(recipes, condition, "auxiliary.policies", entry, options)


def _plug_in(
    recipes: Recipes,
    condition: Condition,
    package: str,
    entry: str,
    options: Mapping[str, Any] = {},
) -> Component:
    """With gvflab's `options` for it, and over those the user's."""
    own = condition.config.options.get(name_of(entry), {})
    return recipes.component(package, entry, {**options, **own})
