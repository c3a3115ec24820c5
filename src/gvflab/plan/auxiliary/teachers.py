"""The teachers, which supply the main-task policy where no table gives the optimal one."""

from msgspec.structs import replace

from gvflab.plan.auxiliary import shared
from gvflab.plan.conditions import Condition
from gvflab.plan.recipes import Recipes
from gvflab.specs.auxiliary import AgentSpec, ExperimentId, Scratch, TeacherSpec, Use
from gvflab.store.recipe import Recipe


def teachers(recipes: Recipes, condition: Condition, use: Use, blocks: int) -> list[Recipe]:
    """One for each block, or none if the condition needs none. All conditions share them."""
    source = condition.source
    if source.facts.tabulated or not shared.follows_main_task(recipes, condition):
        return []
    config = source.config
    identity = ExperimentId(environment=source.identity.environment)
    agent = AgentSpec(
        backend=shared.backend(config),
        learning=config.learning,
        head=tuple(config.head),
        transfer=Scratch(network=shared.layers(source)),
    )
    specs = (
        TeacherSpec(
            identity=shared.in_block(identity, source, use, block),
            environment=shared.environment(recipes, source),
            task=replace(shared.main_task(source), evaluation=None),
            agent=agent,
            step_size=config.teacher_step_size * source.task.step_size_scale,
            solved_at=source.task.solved_at,
            restarts=config.teacher_restarts,
        )
        for block in range(blocks)
    )
    return [shared.make(recipes, source, spec) for spec in specs]
