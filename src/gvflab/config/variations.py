"""The study with some settings changed: by a sweep, or by a named condition."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import product
from math import prod
from typing import Any

from gvflab.catalogue import PREDECESSOR_SECTIONS
from gvflab.config.agent import AgentSettings
from gvflab.config.conditions import PARTS
from gvflab.config.names import BUILT_IN, name_of
from gvflab.config.study import Config
from gvflab.config.tasks import Judge, TaskSettings
from gvflab.config.validation import refusal, validated
from gvflab.config.values import merged, nearest, normalise_name
from gvflab.curve_id import AND, compact
from gvflab.json_values import unpacked

FIXED = {*BUILT_IN, *PREDECESSOR_SECTIONS, "labels", "sweep", "cross_sweep", "conditions", "figure"}
FIXED |= {"confidence", "metric", "seeds", "seeds_per_encoder", "learned_at", "tasks", "options"}
FIXED |= {"task_defaults", "files"}
MOST_COMBINATIONS = 1000
Place = tuple[str, ...]


@dataclass(frozen=True)
class Swept:
    """The study at one value of a swept setting, or at one combination of values."""

    label: dict[str, str]
    """As an `CurveId` has it."""
    config: Config


class Variations:
    def __init__(self, config: Config) -> None:
        self._config, self._made = config, dict[str, Config]()

    def check(self) -> None:
        config, swept = self._config, {p for name in self._config.sweep for p in self._swept(name)}
        if (
            config.cross_sweep
            and (count := prod(map(len, config.sweep.values()))) > MOST_COMBINATIONS
        ):
            raise refusal(
                f"cross_sweep makes {count:,} combinations, and the limit is {MOST_COMBINATIONS:,}"
            )
        for setting, values in config.sweep.items():
            labels = [self._at({setting: value}).label for value in values]
            if twice := [value for n, value in enumerate(values) if labels[n] in labels[:n]]:
                raise refusal(f"sweep.{setting} = {values}: lists {twice[0]} twice; remove one")
        for name in config.conditions:
            for setting in self.settings_of(name):
                places = self._places(setting, f"conditions.{name}")
                if places[0][0] in PREDECESSOR_SECTIONS:
                    raise refusal(
                        f"conditions.{name}.{setting} is of the predecessor study; sweep it"
                    )
                if swept.intersection(places):
                    raise refusal(
                        f"conditions.{name} sets {setting}, which `sweep` varies; remove one"
                    )
            self.named(name)

    def settings_of(self, name: str) -> dict[str, Any]:
        return {
            key: value for key, value in self._config.conditions[name].items() if key not in PARTS
        }

    def named(self, name: str, without: str | None = None) -> Config:
        """The config of a named condition. As between config files, its mappings merge."""
        changes = {k: v for k, v in self.settings_of(name).items() if k != without}
        return self._changed(changes, f"conditions.{name}", merges=True)

    def of_environment(self, environment: str) -> Iterator[Swept]:
        def reaches(place: Place) -> bool:
            return not self._of_predecessor(place) and (
                place[0] != "tasks" or place[1] == environment
            )

        return self._sweeps([s for s in self._config.sweep if any(map(reaches, self._swept(s)))])

    def of_predecessor(self) -> Iterator[Swept]:
        return self._sweeps(
            [s for s in self._config.sweep if self._of_predecessor(self._swept(s)[0])]
        )

    def _of_predecessor(self, place: Place) -> bool:
        return place[0] in PREDECESSOR_SECTIONS or (
            place[0] == "options" and place[1] in self._config.chains
        )

    def _sweeps(self, settings: Sequence[str]) -> Iterator[Swept]:
        groups = (
            [settings] * bool(settings) if self._config.cross_sweep else [[s] for s in settings]
        )
        for group in groups:
            for values in product(*(self._config.sweep[setting] for setting in group)):
                yield self._at(dict(zip(group, values, strict=True)))

    def _at(self, values: Mapping[str, Any]) -> Swept:
        config = self._changed(values, "sweep", merges=False)
        places, settings = [self._swept(setting)[0] for setting in values], config.in_full()
        names = [".".join(p) if "." in s else p[-1] for s, p in zip(values, places, strict=True)]
        read = [unpacked(reduce(dict.__getitem__, place, settings)) for place in places]
        value = compact(read if read[1:] else read[0])
        return Swept({"swept_setting": AND.join(names), "swept_value": value}, config)

    def _changed(self, changes: Mapping[str, Any], owner: str, merges: bool) -> Config:
        if not changes:
            return self._config
        if (key := compact([changes, merges])) not in self._made:
            settings = self._settings
            for setting, value in changes.items():
                for place in self._places(setting, owner):
                    settings = _with(settings, place, value, merges or place[-1] == "judge")
            context = f"{owner}: " if merges else f"sweep.{' and '.join(changes)}: "
            self._made[key] = validated(settings, context)
        return self._made[key]

    @cached_property
    def _settings(self) -> dict[str, Any]:
        return self._config.in_full()

    def _swept(self, setting: str) -> list[Place]:
        return self._places(setting, "sweep")

    def _places(self, setting: str, owner: str) -> list[Place]:
        """Where a setting stands. A task's setting, named alone, stands in every task."""
        if places := self._known.get(normalise_name(setting)):
            return places[1]
        if owner != "sweep" and setting.startswith("options.") and setting.count(".") > 1:
            return [tuple(setting.split(".", 2))]
        names = [name for name, _ in self._known.values() if "." in setting or "." not in name]
        if owner == "sweep":
            raise refusal(
                f"sweep.{setting}: no such setting can be swept; {nearest(setting, names)}"
            )
        remedy = nearest(setting, [*PARTS, *names])
        remedy = (
            "it holds for the whole study"
            if setting in FIXED - {f"{p}s" for p in PARTS} - {"policies"}
            else remedy
        )
        raise refusal(f"{owner}.{setting}: a condition cannot set this; {remedy}")

    @cached_property
    def _known(self) -> dict[str, tuple[str, list[Place]]]:
        config, listed = self._config, [name_of(entry) for entry in self._config.environments]
        of_task = [name for name in TaskSettings.model_fields if name not in FIXED]
        known: dict[str, list[Place]] = {
            **{name: [(name,)] for name in Config.model_fields if name not in FIXED},
            **{name: [("tasks", task, name) for task in listed] for name in of_task},
        }
        parents: dict[Place, Any] = {("main_task_learning",): AgentSettings.model_fields}
        for task, own in config.tasks.items():
            parents[("tasks", task)], parents["tasks", task, "judge"] = of_task, Judge.model_fields
            parents["tasks", task, "arguments"] = own.arguments
        parents |= {("options", owner): given for owner, given in config.options.items()}
        for place in (
            ("plinko",),
            ("cartpole",),
            ("combination",),
            *(("chains", n) for n in config.chains),
        ):
            section = reduce(dict.__getitem__, place, self._settings)
            parents[place] = [
                n for n in section if n not in ("seeds", "sweep", "trials", "other_betas")
            ]
        known |= {
            ".".join((*at, name)): [(*at, name)] for at, names in parents.items() for name in names
        }
        return {normalise_name(name): (name, places) for name, places in known.items()}


def _with(tree: Any, place: Place, value: Any, merges: bool) -> Any:
    if not place:
        return merged(tree, value) if merges else value
    return {**(tree or {}), place[0]: _with((tree or {}).get(place[0]), place[1:], value, merges)}
