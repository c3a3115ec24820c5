"""Settings that mean nothing together, or that nothing uses, are refused and never ignored."""

from collections.abc import Iterator, Sequence

from gvflab.config.defaults import DEFAULTS
from gvflab.config.study import Config
from gvflab.config.validation import refusal
from gvflab.config.variations import Variations
from gvflab.errors import UserError
from gvflab.plan.auxiliary import Experiment
from gvflab.plan.conditions import Condition, named
from gvflab.plan.recipes import Recipes


def check(recipes: Recipes, config: Config, conditions: Sequence[Condition]) -> None:
    clashes = [f"{each.identity.condition}: {why}" for each in conditions for why in _clashes(each)]
    if problems := clashes or [*_unused(config, conditions), *_without_effect(recipes, config)]:
        raise refusal(*problems)


def _clashes(condition: Condition) -> Iterator[str]:
    config, joint = condition.config, condition.transfer == "joint"
    if config.backend == "compiled" and (condition.objective or condition.encoder):
        yield "backend = compiled cannot run your own `objective` or `encoder`; use backend: auto"
    if not condition.transfer:
        return
    others = {"policy = greedy": condition.policy == "greedy", "`behaviour`": config.behaviour}
    others |= {"transfer = joint": joint, "an `objective`": condition.objective}
    if config.gvf_direction == "backward":
        for other in filter(others.get, others):
            yield (
                "gvf_direction = backward sums the past of its own policy, so it cannot go with "
                f"{other}"
            )
    if joint and config.behaviour:
        yield "under transfer = joint the main task's agent collects the data; remove `behaviour`"
    if condition.cumulant:
        return
    if joint and condition.policy != "random":
        yield "an `objective` under transfer = joint has no use for a `policy`; leave it at random"
    elif condition.policy == "greedy":
        yield "policy = greedy follows GVFs, and an `objective` has none; choose another policy"
    if config.behaviour:
        yield "an `objective` learns from the data of its `policy`; remove `behaviour`"


def _unused(config: Config, conditions: Sequence[Condition]) -> Iterator[str]:
    weights = {each.config.auxiliary_weight for each in conditions} - {DEFAULTS["auxiliary_weight"]}
    if weights and not any(each.transfer == "joint" for each in conditions):
        yield "auxiliary_weight is only for transfer = joint, which no condition has"
    places = {each.identity.environment for each in conditions if each.task.pretrain_on}
    places -= {c.identity.environment for c in conditions if c.transfer in ("frozen", "fine_tune")}
    yield from (f"tasks.{name}.pretrain_on: no condition has a phase 1" for name in sorted(places))


def _without_effect(recipes: Recipes, config: Config) -> Iterator[str]:
    """A named condition's setting has no effect if its runs have the same key without it."""

    def key(condition: Condition, own: Config) -> str:
        return (
            Experiment(recipes, condition.varied({}, config=own).with_settings(seeds=1)).run[0].key
        )

    variations = Variations(config)
    everywhere = zip(
        *(named(variations, config, each) for each in config.environments), strict=True
    )
    for name, conditions in zip(config.conditions, everywhere, strict=True):
        for setting in variations.settings_of(name):
            try:
                own, other = variations.named(name), variations.named(name, without=setting)
            except UserError:  # Its other settings need this one.
                continue
            differs = own.resolved() != other.resolved()
            if differs and all(key(each, own) == key(each, other) for each in conditions):
                yield f"conditions.{name}.{setting} has no effect on this condition; remove it"
