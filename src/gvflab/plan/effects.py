"""A setting in a condition or a sweep is refused if no value of it could change a spec there.

That is found by planning with the setting and without it, so no list says which job uses which.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, get_args

from gvflab.config.assignments import Assigner, Assignment, settings_of, value_at
from gvflab.config.study import Config
from gvflab.config.variations import Variations
from gvflab.curve_filters import on_door_key
from gvflab.entries import name_of
from gvflab.errors import UserError
from gvflab.plan.auxiliary.runs import runs
from gvflab.plan.conditions import Condition, named_condition, sweepable
from gvflab.plan.predecessor import problems
from gvflab.plan.recipes import Recipes

Keys = Callable[[Config], Iterator[str]]
"""The keys that some curves have under a config. A key covers every spec behind its curve."""


def without_effect(
    recipes: Recipes, config: Config, conditions: Sequence[Condition]
) -> Iterator[str]:
    """A complaint about each such setting."""
    variations = Variations(config)
    for name in config.conditions:
        keys = partial(_keys_of_condition, recipes, name)
        assignments = variations.assignments_of(name)
        for each in assignments:
            if not _takes_effect(variations.assigner, each, assignments, keys):
                setting = each.setting.name
                yield f"conditions.{name}.{setting} has no effect on this condition; remove it"

    on_features = [each for each in conditions if on_door_key(each.identity)]
    for name, assignments in variations.swept_assignments.items():
        if name in variations.swept_in_predecessor:
            together = variations.swept_in_predecessor
            keys = partial(_keys_of_problems, recipes, on_features, variations.swept[name].name)
        else:
            swept_in = {each: variations.swept_in(name_of(each)) for each in config.environments}
            reached = [each for each, names in swept_in.items() if name in names]
            together = list(dict.fromkeys(other for each in reached for other in swept_in[each]))
            keys = partial(_keys_of_curves, recipes, reached)
        if not any(keys(config)):
            yield f"sweep.{name} reaches no curve; list its environment, or remove it"
            continue
        for each in assignments:
            if not _swept_with_effect(
                variations, each, together if config.cross_sweep else [name], keys
            ):
                yield f"sweep.{each.setting.name} has no effect on any curve; remove it"


def _swept_with_effect(
    variations: Variations, swept: Assignment, together: Sequence[str], keys: Keys
) -> bool:
    """Whether it takes effect at any point of the sweep of the settings that vary `together`."""
    only_restated = True
    tried = set()
    for point in variations.points(together):
        for each in point.assignments:
            if each.setting != swept.setting or _restates(variations.assigner, each):
                continue
            only_restated = False
            beside = repr([other for other in point.assignments if other is not each])
            if beside not in tried:
                tried.add(beside)
                if _takes_effect(variations.assigner, each, point.assignments, keys):
                    return True
    return only_restated


def _takes_effect(
    assigner: Assigner, assignment: Assignment, among: Sequence[Assignment], keys: Keys
) -> bool:
    if _restates(assigner, assignment):
        return True
    others = [each for each in among if each is not assignment]
    try:
        without = assigner.apply(others)
    except UserError:
        return True  # The other settings need this one.
    for value in _values_to_try(assigner.apply(among), assignment):
        try:
            config = assigner.apply([*others, replace(assignment, value=value)])
        except UserError:
            continue
        if any(a != b for a, b in zip(keys(config), keys(without), strict=True)):
            return True
    return False


def _restates(assigner: Assigner, assignment: Assignment) -> bool:
    """Whether it only says what the study's settings already do, which is allowed."""
    try:
        restated = settings_of(assigner.apply([assignment])) == assigner.settings
    except UserError:
        return False
    return restated and bool(assignment.setting.places)


def _values_to_try(config: Config, assignment: Assignment) -> Iterator[Any]:
    """Its own value, and then others: `backend: compiled` gives the specs of `auto`, but counts."""
    yield assignment.value
    for place in assignment.setting.places[:1]:
        value = value_at(settings_of(config), place)
        if isinstance(value, bool):
            yield not value
        elif isinstance(value, int | float):
            yield from (1, 2 * value, value / 2)
        elif field := Config.model_fields.get(place[-1]):
            yield from (word for word in get_args(field.annotation) if isinstance(word, str))


def _key(recipes: Recipes, condition: Condition) -> str:
    (run,) = runs(recipes, condition.with_settings(seeds=1))
    return run.key


def _keys_of_condition(recipes: Recipes, name: str, config: Config) -> Iterator[str]:
    for environment in config.environments:
        yield _key(recipes, named_condition(name, config, environment))


def _keys_of_curves(recipes: Recipes, environments: Sequence[str], config: Config) -> Iterator[str]:
    variations = Variations(config)
    for environment in environments:
        for condition in sweepable(variations, environment):
            yield _key(recipes, condition)


def _keys_of_problems(
    recipes: Recipes, on_features: Sequence[Condition], setting: str, config: Config
) -> Iterator[str]:
    for _, some in problems(recipes, config, on_features, [setting]):
        yield from (recipe.key for recipe in some)
