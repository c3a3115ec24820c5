"""Settings that mean nothing together, or that nothing uses, are refused and never ignored."""

from collections.abc import Iterator, Sequence

from gvflab.config.defaults import DEFAULTS
from gvflab.config.study import Config
from gvflab.config.validation import refusal
from gvflab.plan.auxiliary import shared
from gvflab.plan.auxiliary.runs import tuning_task
from gvflab.plan.conditions import Condition
from gvflab.plan.effects import without_effect
from gvflab.plan.recipes import Recipes
from gvflab.specs.environments import StepLimit
from gvflab.specs.learning import Learning


def check(recipes: Recipes, config: Config, conditions: Sequence[Condition]) -> None:
    # A clash that many curves share is named once, by the first of them.
    clashes: dict[str, str] = {}
    for each in conditions:
        for why in _clashes(each):
            clashes.setdefault(why, f"{each.identity.condition}: {why}")
    problems = list(clashes.values())
    if not problems:
        problems = [*_unused(config, conditions), *without_effect(recipes, config, conditions)]
    if problems:
        raise refusal(*problems)


def _clashes(condition: Condition) -> Iterator[str]:
    config = condition.config
    joint = condition.transfer == "joint"
    if config.backend == "compiled" and (condition.objective or condition.encoder):
        yield "backend = compiled cannot run your own `objective` or `encoder`; use backend: auto"
    yield from _budget_clashes(condition)
    if not condition.transfer:
        return
    others = {
        "policy = greedy": condition.policy == "greedy",
        "`behaviour`": config.behaviour,
        "transfer = joint": joint,
        "an `objective`": condition.objective,
    }
    if config.gvf_direction == "backward":
        for other in filter(others.get, others):
            yield (
                "gvf_direction = backward sums the past of its own policy, so it cannot go with "
                f"{other}"
            )
    if joint and config.behaviour:
        yield "under transfer = joint the main task's agent collects the data; remove `behaviour`"
    if joint and config.main_task_agent.n_step > 1:
        yield "n_step cannot go with transfer = joint, whose GVFs learn from the same single steps"
    if condition.cumulant:
        return
    if joint and condition.policy != "random":
        yield "an `objective` under transfer = joint has no use for a `policy`; leave it at random"
    elif condition.policy == "greedy":
        yield "policy = greedy follows GVFs, and an `objective` has none; choose another policy"
    if config.behaviour:
        yield "an `objective` learns from the data of its `policy`; remove `behaviour`"


def _budget_clashes(condition: Condition) -> Iterator[str]:
    """A step limit that only the environment's code can tell is checked by the job."""
    config = condition.config
    task = condition.task
    budgets = {"": shared.main_task(condition)}
    if len(config.step_sizes) > 1:
        budgets["tuning_"] = tuning_task(condition)
    for prefix, spec in budgets.items():
        budget = spec.steps or spec.episodes or 0
        named = f"{prefix}{'steps' if spec.steps else 'episodes'} = {budget:,}"
        where = f"{named} on {condition.identity.environment}"
        if spec.steps and isinstance(spec.step_limit, int) and spec.steps < spec.step_limit:
            yield f"{where} is less than step_limit = {spec.step_limit:,}; it must fit an episode"
        if spec.evaluation and spec.evaluation.points > budget:
            yield f"{where} has no room for evaluation.points = {spec.evaluation.points:,}"
        if _ends_in_warm_up(config.main_task_agent, spec.steps, spec.episodes, spec.step_limit):
            yield f"{where} would be over before warm_up is, so nothing would be learned"
    if condition.is_pretrained and not condition.as_long_as:
        length = task.pretrain_steps, task.pretrain_episodes, task.pretrain_step_limit
        if _ends_in_warm_up(config.learning, *length):
            yield (
                f"pre-training on {condition.identity.environment} would be over before warm_up "
                "is; raise pretrain_steps, or put warm_up in main_task_learning"
            )


def _ends_in_warm_up(
    learning: Learning, steps: int | None, episodes: int | None, step_limit: StepLimit
) -> bool:
    if steps is None and episodes and isinstance(step_limit, int):
        steps = episodes * step_limit
    return bool(learning.warm_up and steps and steps < learning.warm_up)


def _unused(config: Config, conditions: Sequence[Condition]) -> Iterator[str]:
    weights = {each.config.auxiliary_weight for each in conditions} - {DEFAULTS["auxiliary_weight"]}
    if weights and not any(each.transfer == "joint" for each in conditions):
        yield "auxiliary_weight is only for transfer = joint, which no condition has"
    places = {each.identity.environment for each in conditions if each.task.pretrain_on}
    places -= {each.identity.environment for each in conditions if each.is_pretrained}
    for name in sorted(places):
        yield f"tasks.{name}.pretrain_on: no condition has a phase 1"
    listed = [each for each in conditions if not each.identity.named]
    if config.encoders and not any(each.encoder for each in listed):
        yield _adds_no_curve("encoders", "encoder")
    if config.objectives and not any(each.objective for each in listed):
        yield _adds_no_curve("objectives", "objective")


def _adds_no_curve(setting: str, part: str) -> str:
    return (
        f"`{setting}` adds no curve, because it goes with the listed `policies`, and there are "
        f"none; give a named condition its `{part}`"
    )
