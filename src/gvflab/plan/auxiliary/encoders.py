"""Phase 1: the encoders, and the choice of their step size."""

import dataclasses

from msgspec.structs import replace

from gvflab.plan.auxiliary import shared
from gvflab.plan.auxiliary.teachers import teachers
from gvflab.plan.conditions import Condition
from gvflab.plan.recipes import Recipes
from gvflab.specs.auxiliary import (
    AgentSpec,
    EncoderSetup,
    EncoderSpec,
    Frozen,
    PretrainingSpec,
    PretrainTuningSpec,
    ProbeSpec,
    Use,
)
from gvflab.store.recipe import Recipe


def encoders(recipes: Recipes, condition: Condition, use: Use, blocks: int) -> list[Recipe]:
    """One for each block, or none if the main task starts from fresh weights."""
    if condition.policy == "scratch" or condition.transfer == "joint":
        return []
    identity = shared.experiment_id(condition)
    environment = shared.environment(recipes, condition)
    setup = _setup(recipes, condition)
    choice = _choice(recipes, condition)
    step_size = _step_sizes(condition)[0] if setup.pretraining and not choice else None
    own_teachers = teachers(recipes, condition, use, blocks)
    budgets = encoders(recipes, condition.as_long_as, use, blocks) if condition.as_long_as else []
    return [
        shared.make(
            recipes,
            condition,
            EncoderSpec(
                identity=shared.in_block(identity, condition, use, block),
                environment=environment,
                encoder=setup,
                step_size=step_size,
            ),
            teacher=own_teachers[block : block + 1],
            budget=budgets[block : block + 1],
            choice=choice,
            source_grid=_source_grid(recipes, condition),
        )
        for block in range(blocks)
    ]


def _choice(recipes: Recipes, condition: Condition) -> list[Recipe]:
    """The job that chooses the pre-training step size, if there is a choice to make."""
    step_sizes = _step_sizes(condition)
    if len(step_sizes) == 1 or not condition.is_pretrained:
        return []
    judge = condition.task.judge
    spec = PretrainTuningSpec(
        identity=replace(shared.experiment_id(condition), use="judging"),
        environment=shared.environment(recipes, condition),
        encoder=_setup(recipes, condition),
        step_sizes=step_sizes,
        blocks=shared.seed_blocks(judge.seeds, judge.seeds_per_encoder),
        task=replace(
            shared.main_task(condition), episodes=judge.episodes, steps=None, evaluation=None
        ),
        judge=AgentSpec(
            backend=shared.backend(condition.config),
            learning=condition.config.learning,
            head=tuple(judge.head),
            transfer=Frozen(feature_norm=judge.feature_norm),
        ),
        judge_step_size=judge.step_size,
    )
    recipe = shared.make(
        recipes,
        condition,
        spec,
        teacher=teachers(recipes, condition, "tuning", len(spec.blocks)),
        budget=_choice(recipes, condition.as_long_as) if condition.as_long_as else [],
        source_grid=_source_grid(recipes, condition),
    )
    return [recipe]


def _step_sizes(condition: Condition) -> tuple[float, ...]:
    task = condition.task
    if task.pretrain_step_size:
        return (task.pretrain_step_size,)
    sizes = condition.config.pretrain_step_sizes
    return tuple(size * task.pretrain_step_size_scale for size in sizes)


def _setup(recipes: Recipes, condition: Condition) -> EncoderSetup:
    config = condition.config
    return EncoderSetup(
        network=shared.encoder_network(recipes, condition),
        backend=shared.backend(config, runs_own_module=bool(condition.encoder)),
        probe=ProbeSpec(size=config.probe_size, step_limit=condition.task.probe_step_limit),
        pretraining=_pretraining(recipes, condition) if condition.is_pretrained else None,
    )


def _pretraining(recipes: Recipes, condition: Condition) -> PretrainingSpec:
    task = condition.task
    runs_own_module = bool(condition.encoder or condition.objective)
    spec = PretrainingSpec(
        auxiliary=shared.auxiliary_task(recipes, condition),
        backend=shared.backend(condition.config, runs_own_module),
        learning=dataclasses.replace(condition.config.learning, n_step=1),  # GVFs take one step.
        step_limit=task.pretrain_step_limit,
    )
    if condition.source is not condition:
        spec = replace(spec, source=shared.environment(recipes, condition.source))
    if condition.as_long_as:
        return spec
    if task.pretrain_steps:
        return replace(spec, steps=task.pretrain_steps)
    return replace(spec, episodes=task.pretrain_episodes)


def _source_grid(recipes: Recipes, condition: Condition) -> list[Recipe]:
    return [] if condition.source is condition else shared.grid(recipes, condition.source)
