"""The study with some settings changed: by a sweep, or by a named condition."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product
from math import prod
from typing import Any

from gvflab.catalogue import PREDECESSOR_SECTIONS
from gvflab.config.assignments import (
    Assigner,
    Assignment,
    Place,
    Setting,
    assignments_of,
    settings_of,
    value_at,
)
from gvflab.config.conditions import PARTS
from gvflab.config.names import mentioned
from gvflab.config.study import Config
from gvflab.config.validation import refusal
from gvflab.config.values import normalise_name
from gvflab.curve_id import AND, CurveId, compact
from gvflab.json_values import unpacked

MOST_COMBINATIONS = 1000


@dataclass(frozen=True)
class SweepPoint:
    """The study at one value of a swept setting, or at one combination of values."""

    setting: str
    value: str
    """As JSON. Under a crossed sweep it is a list, with a value for each setting."""
    assignments: Sequence[Assignment]
    config: Config

    def named(self, curve: CurveId) -> CurveId:
        """The name that a curve has at this point."""
        return curve._replace(swept_setting=self.setting, swept_value=self.value)


class Variations:
    def __init__(self, config: Config) -> None:
        self.assigner = Assigner(config)
        self._config = config

    def check(self) -> None:
        """Refuse what is wrong in the conditions and the sweeps, or between them."""
        self._check_sweeps()
        for name in self._config.conditions:
            self._check_condition(name)

    def assignments_of(self, condition: str) -> list[Assignment]:
        return [
            assignment
            for name, value in self._config.conditions[condition].items()
            if name not in PARTS
            for assignment in assignments_of(
                self.assigner.conditions_setting(name, condition), value
            )
        ]

    def named(self, condition: str) -> Config:
        """The config of a named condition."""
        return self.assigner.apply(self.assignments_of(condition), f"conditions.{condition}: ")

    def swept_in(self, environment: str) -> list[str]:
        """The swept settings that concern an environment, or one in which it may pre-train."""
        config = self._config
        task = self.assigner.settings["tasks"][environment]
        tasks = {
            environment,
            *mentioned(task),
            *mentioned(config.conditions),
            *mentioned(config.sweep),
        }

        def concerns(place: Place) -> bool:
            return place[1] in tasks if place[0] == "tasks" else not self._of_predecessor(place)

        return [name for name in config.sweep if any(map(concerns, self.swept[name].places))]

    @property
    def swept_in_predecessor(self) -> list[str]:
        return [
            name
            for name, setting in self.swept.items()
            if any(map(self._of_predecessor, setting.places))
        ]

    def count(self, names: Sequence[str]) -> int:
        """How many `points` these swept settings have."""
        sweep = self._config.sweep
        return sum(prod(len(sweep[name]) for name in group) for group in self._groups(names))

    def points(self, names: Sequence[str]) -> Iterator[SweepPoint]:
        for group in self._groups(names):
            for values in product(*(self._config.sweep[name] for name in group)):
                yield self._point(dict(zip(group, values, strict=True)))

    @cached_property
    def swept(self) -> dict[str, Setting]:
        """The swept settings, by their names as the config spells them."""
        return {name: self.assigner.swept_setting(name) for name in self._config.sweep}

    @cached_property
    def swept_assignments(self) -> dict[str, list[Assignment]]:
        """For each swept setting, an assignment for everything that any of its values sets."""
        found = {}
        for name, values in self._config.sweep.items():
            every = (each for value in values for each in assignments_of(self.swept[name], value))
            found[name] = list({each.setting: each for each in every if each.value != {}}.values())
        return found

    def _groups(self, names: Sequence[str]) -> list[Sequence[str]]:
        """The sets of settings that vary together."""
        if self._config.cross_sweep and names:
            return [names]
        return [[name] for name in names]

    def _of_predecessor(self, place: Place) -> bool:
        of_a_chain = place[0] == "options" and place[1] in self._config.chains
        return of_a_chain or place[0] in PREDECESSOR_SECTIONS

    def _point(self, values: Mapping[str, Any]) -> SweepPoint:
        settings = [self.swept[name] for name in values]
        assignments = [
            each for name in values for each in assignments_of(self.swept[name], values[name])
        ]
        config = self.assigner.apply(assignments, f"sweep.{' and '.join(values)}: ")
        checked = settings_of(config)
        shown = [
            _as_given(value_at(checked, setting.places[0]), unpacked(value))
            for setting, value in zip(settings, values.values(), strict=True)
        ]
        name = AND.join(setting.name for setting in settings)
        return SweepPoint(name, compact(shown if len(shown) > 1 else shown[0]), assignments, config)

    def _check_sweeps(self) -> None:
        sweep = self._config.sweep
        if self._config.cross_sweep and (count := self.count(list(sweep))) > MOST_COMBINATIONS:
            raise refusal(
                f"cross_sweep makes {count:,} combinations, and the limit is {MOST_COMBINATIONS:,}"
            )
        for first, second in combinations(sweep, 2):
            if _overlap(self.swept_assignments[first], self.swept_assignments[second]):
                raise refusal(f"sweep.{first} and sweep.{second} vary the same thing; remove one")
        for name, values in sweep.items():
            if not self.swept[name].places:
                raise refusal(f"sweep.{name}: every listed environment is built in; remove it")
            seen = set()
            for value in values:
                if (label := self._point({name: value}).value) in seen:
                    raise refusal(f"sweep.{name} = {values}: lists {value} twice; remove one")
                seen.add(label)

    def _check_condition(self, name: str) -> None:
        assignments = self.assignments_of(name)
        for each in assignments:
            setting = each.setting.name
            if any(place[0] in PREDECESSOR_SECTIONS for place in each.setting.places):
                raise refusal(f"conditions.{name}.{setting} is of the predecessor study; sweep it")
            if any(_overlap([each], swept) for swept in self.swept_assignments.values()):
                raise refusal(f"conditions.{name} sets {setting}, which `sweep` varies; remove one")
        for a, b in combinations(assignments, 2):
            if a.setting.specificity == b.setting.specificity and a.overlaps(b):
                raise refusal(f"conditions.{name} sets {a.setting.name} twice; remove one")
        self.named(name)


def _overlap(some: Sequence[Assignment], others: Sequence[Assignment]) -> bool:
    return any(a.overlaps(b) for a, b in product(some, others))


def _as_given(checked: Any, given: Any) -> Any:
    """A swept value in its one spelling, without what a mapping has gained by merging."""
    if not (isinstance(checked, Mapping) and isinstance(given, Mapping)):
        return checked
    spelled = {normalise_name(key): value for key, value in given.items()}
    return {
        key: _as_given(value, spelled[normalise_name(key)])
        for key, value in checked.items()
        if normalise_name(key) in spelled
    }
