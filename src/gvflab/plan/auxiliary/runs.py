"""Phase 2: the reported runs on the main task, and the choice of their step size."""

from msgspec.structs import replace

from gvflab.plan.auxiliary import shared
from gvflab.plan.auxiliary.encoders import encoders
from gvflab.plan.auxiliary.teachers import teachers
from gvflab.plan.conditions import Condition
from gvflab.plan.recipes import Recipes
from gvflab.specs.auxiliary import (
    AgentSpec,
    ExperimentId,
    FineTune,
    Frozen,
    Joint,
    RunSpec,
    Scratch,
    TaskSpec,
    TuningSpec,
    Use,
)
from gvflab.store.recipe import Recipe


def runs(recipes: Recipes, condition: Condition) -> list[Recipe]:
    """One for each block of seeds."""
    blocks = shared.seed_blocks(condition.config.seeds, condition.config.seeds_per_encoder)
    identity = _identity(condition)
    environment = shared.environment(recipes, condition)
    agent = _agent(recipes, condition)
    choice = _choice(recipes, condition)
    inputs = _inputs(recipes, condition, "reported", len(blocks))
    return [
        shared.make(
            recipes,
            condition,
            RunSpec(
                identity=shared.in_block(identity, condition, "reported", block.index),
                environment=environment,
                task=shared.main_task(condition),
                agent=agent,
                step_size=None if choice else _step_sizes(condition)[0],
                seeds=block.seeds,
            ),
            **{role: some[block.index : block.index + 1] for role, some in inputs.items()},
            choice=choice,
        )
        for block in blocks
    ]


def _choice(recipes: Recipes, condition: Condition) -> list[Recipe]:
    """The job that chooses the main task's step size, if there is a choice to make."""
    step_sizes = _step_sizes(condition)
    if len(step_sizes) == 1:
        return []
    config, repeats = condition.config, condition.task.tuning_repeats
    spec = TuningSpec(
        identity=replace(_identity(condition), use="tuning"),
        environment=shared.environment(recipes, condition),
        task=tuning_task(condition),
        agent=_agent(recipes, condition),
        step_sizes=step_sizes,
        blocks=shared.seed_blocks(
            repeats * config.tuning_seeds, repeats * config.seeds_per_encoder
        ),
    )
    inputs = _inputs(recipes, condition, "tuning", len(spec.blocks))
    return [shared.make(recipes, condition, spec, **inputs)]


def tuning_task(condition: Condition) -> TaskSpec:
    """The main task, with the budget of a tuning run."""
    task = shared.main_task(condition)
    given = condition.task
    if given.steps:
        return replace(task, steps=min(given.tuning_steps or given.steps, given.steps))
    return replace(task, episodes=min(given.tuning_episodes or given.episodes, given.episodes))


def _inputs(
    recipes: Recipes, condition: Condition, use: Use, blocks: int
) -> dict[str, list[Recipe]]:
    """What each block starts from, by role."""
    if condition.transfer == "joint":
        return {"teacher": teachers(recipes, condition, use, blocks)}
    return {"encoder": encoders(recipes, condition, use, blocks)}


def _step_sizes(condition: Condition) -> tuple[float, ...]:
    return tuple(size * condition.task.step_size_scale for size in condition.config.step_sizes)


def _identity(condition: Condition) -> ExperimentId:
    identity = shared.experiment_id(condition)
    if condition.transfer in ("fine_tune", "joint"):
        return replace(identity, transfer=condition.transfer)
    return identity


def _agent(recipes: Recipes, condition: Condition) -> AgentSpec:
    config = condition.config
    transfer = _transfer(recipes, condition)
    trains_own_encoder = bool(condition.encoder) and not isinstance(transfer, Frozen)
    trains_own_objective = bool(condition.objective) and isinstance(transfer, Joint)
    return AgentSpec(
        backend=shared.backend(config, trains_own_encoder or trains_own_objective),
        learning=config.main_task_agent,
        head=tuple(config.head),
        transfer=transfer,
        probe=shared.main_task_probe(condition) if config.centring else None,
    )


def _transfer(recipes: Recipes, condition: Condition) -> Scratch | Frozen | FineTune | Joint:
    network = shared.encoder_network(recipes, condition)
    if condition.policy == "scratch":
        return Scratch(network=network)
    if condition.transfer == "joint":
        auxiliary = shared.auxiliary_task(recipes, condition)
        return Joint(network=network, auxiliary=auxiliary, weight=condition.config.auxiliary_weight)
    if condition.transfer == "fine_tune":
        return FineTune(network=network, feature_norm=condition.feature_norm)
    return Frozen(feature_norm=condition.feature_norm)
