"""The one way in which a condition or a sweep changes the study's settings.

Mappings merge, so a mapping is taken apart into an assignment for each of its values. Where two
assignments meet, the more specific one wins.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from gvflab.catalogue import PREDECESSOR_SECTIONS
from gvflab.config.agent import AgentSettings
from gvflab.config.conditions import PARTS
from gvflab.config.names import BUILT_IN
from gvflab.config.study import Config
from gvflab.config.tasks import EvaluationSettings, TaskSettings
from gvflab.config.validation import refusal, validated
from gvflab.config.values import merged, nearest, normalise_name
from gvflab.entries import name_of
from gvflab.json_values import unpacked

Place = tuple[Any, ...]
"""The keys that lead to a value in the config."""
OF_THE_WHOLE_STUDY = {
    *BUILT_IN,
    *PREDECESSOR_SECTIONS,
    *("conditions", "sweep", "cross_sweep", "labels", "figure", "report", "confidence", "files"),
    *("seeds", "seeds_per_encoder", "metric", "learned_at", "tasks", "task_defaults", "options"),
}
"""The settings that no condition or sweep can change as a whole."""
EVERY_TASK, OTHER_TASKS, ONE_PLACE = range(3)
"""How specific a setting's name is: `episodes`, `tasks.others.episodes`, `tasks.empty.episodes`."""


class Setting(NamedTuple):
    """A name that a condition or a sweep may use, and the places that it stands for."""

    name: str
    places: tuple[Place, ...]
    specificity: int = ONE_PLACE

    def child(self, key: Any) -> Setting:
        places = tuple((*place, key) for place in self.places)
        return Setting(f"{self.name}.{key}", places, self.specificity)

    @property
    def holds_users_keys(self) -> bool:
        """Whether the keys of a mapping here go to the user's code, and so stay as typed."""
        return any(place[0] == "options" or "arguments" in place[2:] for place in self.places)


@dataclass(frozen=True)
class Assignment:
    setting: Setting
    value: Any

    def overlaps(self, other: Assignment) -> bool:
        """Whether the two set the same thing, or one sets a part of what the other sets."""
        if self.value == {} or other.value == {}:
            return False
        return any(
            ours[: len(theirs)] == theirs[: len(ours)]
            for ours in self.setting.places
            for theirs in other.setting.places
        )


def assignments_of(setting: Setting, value: Any) -> Iterator[Assignment]:
    value = unpacked(value)
    if not (isinstance(value, Mapping) and value):
        yield Assignment(setting, value)
        return
    for key, item in value.items():
        name = key if setting.holds_users_keys else normalise_name(key)
        yield from assignments_of(setting.child(name), item)


def value_at(settings: Any, place: Place) -> Any:
    """None if there is nothing there."""
    for key in place:
        settings = settings.get(key) if isinstance(settings, Mapping) else None
    return settings


def settings_of(config: Config) -> dict[str, Any]:
    """Every setting as a file would give it. `tasks.others` is already in each task's own."""
    settings: dict[str, Any] = unpacked(config.in_full())
    settings["tasks"].pop("others", None)
    return settings


class Assigner:
    """Finds the settings of one config by name, and makes the configs that differ from it."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self._made: dict[str, Config] = {}

    @cached_property
    def settings(self) -> dict[str, Any]:
        return settings_of(self.config)

    def apply(self, assignments: Sequence[Assignment], context: str = "") -> Config:
        """`context` goes before any complaint about the result."""
        if not assignments:
            return self.config
        key = repr(assignments)
        if key not in self._made:
            settings = self.settings
            for each in sorted(assignments, key=lambda each: each.setting.specificity):
                for place in each.setting.places:
                    settings = merged(settings, _nested(place, each.value))
            self._made[key] = validated(settings, context)
        return self._made[key]

    def swept_setting(self, name: str) -> Setting:
        if setting := self._known.get(normalise_name(name)):
            return setting
        remedy = nearest(name, self._alike(name))
        raise refusal(f"sweep.{name}: no such setting can be swept; {remedy}")

    def conditions_setting(self, name: str, condition: str) -> Setting:
        if setting := self._known.get(normalise_name(name)):
            return setting
        if name.startswith("options.") and name.count(".") > 1:
            _, owner, option = name.split(".", 2)
            owners = {normalise_name(each): each for each in self.config.options}
            return Setting(name, (("options", owners.get(normalise_name(owner), owner), option),))
        if name in OF_THE_WHOLE_STUDY - set(PARTS.values()):
            remedy = "it holds for the whole study"
        else:
            remedy = nearest(name, [*PARTS, *self._alike(name)])
        raise refusal(f"conditions.{condition}.{name}: a condition cannot set this; {remedy}")

    def _alike(self, name: str) -> list[str]:
        """The names to suggest. Those with dots are many, so they go only with a name like them."""
        return [each.name for each in self._known.values() if "." in name or "." not in each.name]

    @cached_property
    def _known(self) -> dict[str, Setting]:
        found = [*self._study_settings(), *self._task_settings(), *self._predecessor_settings()]
        return {normalise_name(setting.name): setting for setting in found}

    def _study_settings(self) -> Iterator[Setting]:
        for name in Config.model_fields:
            if name not in OF_THE_WHOLE_STUDY:
                yield _at(name)
        yield from _children(_at("main_task_learning"), AgentSettings.model_fields)
        for owner, options in self.config.options.items():
            yield from _children(_at("options", owner), options)

    def _task_settings(self) -> Iterator[Setting]:
        names = [name for name in TaskSettings.model_fields if name not in OF_THE_WHOLE_STUDY]
        tasks = list(self.settings["tasks"])
        listed = [name_of(entry) for entry in self.config.environments]
        others = [task for task in tasks if task not in BUILT_IN["environments"]]
        for name in names:
            setting = Setting(name, tuple(("tasks", task, name) for task in listed), EVERY_TASK)
            yield setting
            if name == "evaluation":
                yield from _children(setting, EvaluationSettings.model_fields)
        groups = [_at("tasks", task) for task in tasks]
        groups.append(Setting("tasks.others", tuple(("tasks", t) for t in others), OTHER_TASKS))
        for group in groups:
            yield from _children(group, names)
            yield from _children(group.child("evaluation"), EvaluationSettings.model_fields)
            for _, task in group.places:
                yield from _children(group.child("arguments"), self.config.tasks[task].arguments)

    def _predecessor_settings(self) -> Iterator[Setting]:
        sections = [_at("plinko"), _at("cartpole"), _at("combination")]
        sections += [_at("chains", name) for name in self.config.chains]
        for section in sections:
            names = value_at(self.settings, section.places[0]).keys()
            fixed = ("seeds", "sweep", "trials", "other_betas")
            yield from _children(section, [name for name in names if name not in fixed])


def _at(*place: str) -> Setting:
    return Setting(".".join(place), (place,))


def _children(parent: Setting, names: Iterable[str]) -> list[Setting]:
    return [parent.child(name) for name in names]


def _nested(place: Place, value: Any) -> Any:
    for key in reversed(place):
        value = {key: value}
    return value
