"""Phase 1: the encoders, and the choice of their step size.

These recipes name the environment of pre-training, and never the main task. So tasks that
pre-train alike get the same recipes, and share their encoders.
"""

import dataclasses

from msgspec.structs import replace

from gvflab.plan.auxiliary import shared
from gvflab.plan.auxiliary.teachers import teachers
from gvflab.plan.conditions import Condition
from gvflab.plan.recipes import Recipes
from gvflab.specs.auxiliary import (
    EncoderSetup,
    EncoderSpec,
    ExperimentId,
    PretrainingSpec,
    PretrainTuningSpec,
    Use,
)
from gvflab.specs.environments import StepLimit
from gvflab.store.recipe import Recipe

ENCODERS_PER_CANDIDATE = 2


def encoders(recipes: Recipes, condition: Condition, use: Use, blocks: int) -> list[Recipe]:
    """One for each block, or none if the main task starts from fresh weights."""
    if condition.policy == "scratch" or condition.transfer == "joint":
        return []
    identity = _identity(condition)
    environment = shared.environment(recipes, condition.source)
    setup = _setup(recipes, condition)
    choice = _choice(recipes, condition)
    step_size = _step_sizes(condition)[0] if setup.pretraining and not choice else None
    own_teachers = teachers(recipes, condition, use, blocks)
    budgets = encoders(recipes, condition.as_long_as, use, blocks) if condition.as_long_as else []
    return [
        shared.make(
            recipes,
            condition.source,
            EncoderSpec(
                identity=shared.in_block(identity, condition, use, block),
                environment=environment,
                encoder=setup,
                step_size=step_size,
            ),
            teacher=own_teachers[block : block + 1],
            budget=budgets[block : block + 1],
            choice=choice,
        )
        for block in range(blocks)
    ]


def _choice(recipes: Recipes, condition: Condition) -> list[Recipe]:
    """The job that chooses the pre-training step size, if there is a choice to make."""
    step_sizes = _step_sizes(condition)
    if len(step_sizes) == 1 or not condition.is_pretrained:
        return []
    spec = PretrainTuningSpec(
        identity=replace(_identity(condition), use="pretrain_tuning"),
        environment=shared.environment(recipes, condition.source),
        encoder=_setup(recipes, condition),
        step_sizes=step_sizes,
        encoders=ENCODERS_PER_CANDIDATE,
    )
    recipe = shared.make(
        recipes,
        condition.source,
        spec,
        teacher=teachers(recipes, condition, "tuning", spec.encoders),
        budget=_choice(recipes, condition.as_long_as) if condition.as_long_as else [],
    )
    return [recipe]


def _identity(condition: Condition) -> ExperimentId:
    place = condition.source.identity.environment
    return replace(shared.experiment_id(condition), environment=place)


def _step_sizes(condition: Condition) -> tuple[float, ...]:
    """The grid is that of the environment in which pre-training happens."""
    source = condition.source.task
    if fixed := condition.task.pretrain_step_size or source.pretrain_step_size:
        return (fixed,)
    sizes = condition.config.pretrain_step_sizes
    return tuple(size * source.pretrain_step_size_scale for size in sizes)


def _setup(recipes: Recipes, condition: Condition) -> EncoderSetup:
    config = condition.config
    return EncoderSetup(
        network=shared.encoder_network(recipes, condition),
        backend=shared.backend(config, runs_own_module=bool(condition.encoder)),
        probe=shared.probe(condition.source),
        pretraining=_pretraining(recipes, condition) if condition.is_pretrained else None,
    )


def _pretraining(recipes: Recipes, condition: Condition) -> PretrainingSpec:
    task = condition.task
    runs_own_module = bool(condition.encoder or condition.objective)
    spec = PretrainingSpec(
        auxiliary=shared.auxiliary_task(recipes, condition),
        backend=shared.backend(condition.config, runs_own_module),
        learning=dataclasses.replace(condition.config.learning, n_step=1),  # GVFs take one step.
        step_limit=_step_limit(condition),
    )
    if condition.as_long_as:
        return spec
    if task.pretrain_steps:
        return replace(spec, steps=task.pretrain_steps)
    return replace(spec, episodes=task.pretrain_episodes)


def _step_limit(condition: Condition) -> StepLimit:
    """A limit that is left to the environment is left to the one in which pre-training happens."""
    limit: StepLimit = condition.task.pretrain_step_limit
    return condition.source.task.pretrain_step_limit if limit == "registered" else limit
