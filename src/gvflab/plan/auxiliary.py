"""The auxiliary-task study: each recipe gets only the settings that its stage uses."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.metadata import packages_distributions, version
from pathlib import Path
from typing import Any

from gvflab.config.names import GYMNASIUM_ID, is_file, name_of
from gvflab.config.study import Config
from gvflab.plan.recipes import Component, Recipes, salted
from gvflab.store.recipe import Recipe

TABULATED = ("empty", "door_key")
"""The tasks that are deterministic, show their whole state and start uniformly."""
LEARNING = ("batch_size", "replay_capacity", "rmsprop_decay", "rmsprop_epsilon")


@dataclass(frozen=True)
class Condition:
    policy: str
    """A policy's entry in the config, or a baseline."""
    cumulant: str | None = None
    control: str | None = None
    encoder: str | None = None
    """The user's own, in place of the task's."""

    @property
    def as_long_as(self) -> "Condition | None":
        """The condition whose pre-training steps it gets, in place of a budget of its own."""
        return Condition("random", self.cumulant) if self.control == "equal_steps" else None


class Experiment:
    """One environment under one config."""

    def __init__(self, recipes: Recipes, config: Config, entry: str) -> None:
        self.recipes, self.config, self.entry = recipes, config, entry
        self.name = name_of(entry)
        self.task = config.tasks[self.name]
        self.step_sizes = [size * self.task.step_size_scale for size in config.step_sizes]
        fixed, scale = self.task.pretrain_step_size, self.task.pretrain_step_size_scale
        scaled = [size * scale for size in config.pretrain_step_sizes]
        self.pretrain_step_sizes = [fixed] if fixed else scaled
        self.pretrain_choice = cache(self._pretrain_choice)
        self._salt = salted(self.task.stream or config.stream)

    def runs(self, condition: Condition) -> list[Recipe]:
        choice = self._choice(condition)
        settings = self._main_task(condition) | (
            {} if choice else {"step_size": self.step_sizes[0]}
        )
        return [
            self._make(
                "run",
                self._identity(condition) | self._place("reported", block),
                settings | {"seeds": seeds},
                encoder=self._encoders(condition, "reported", [block]),
                choice=choice,
            )
            for block, seeds in enumerate(_blocks(self.config.seeds, self.config.seeds_per_encoder))
        ]

    def diagnostics(self, condition: Condition, runs: list[Recipe]) -> Recipe:
        identity, settings = self._identity(condition), {"task": self._task}
        return self._make("diagnostics", identity, settings, encoder=encoders_of(runs), run=runs)

    def combination(self, condition: Condition, runs: list[Recipe]) -> Recipe:
        task = self.task.model_dump(include={"discount", "step_limit"})
        settings = self.config.combination.model_dump(by_alias=True) | {"task": task}
        identity = self._identity(condition) | self._salt
        return self._make("combination", identity, settings, encoder=encoders_of(runs))

    def _main_task(self, condition: Condition) -> dict[str, Any]:
        settings, head = {"task": self._task} | self._learning, {"head": self.config.head}
        if condition.policy == "scratch":
            return settings | {"network": self._network(condition.encoder) | head}
        return settings | {
            "network": {"backend": self._backend(custom=False)} | head,
            "feature_norm": self.task.feature_norm if self.config.centring else None,
        }

    def _choice(self, condition: Condition) -> list[Recipe]:
        """Of the main-task step size, if there is one to make."""
        if len(self.step_sizes) == 1:
            return []
        episodes = min(self.task.episodes, self.task.tuning_episodes or self.task.episodes)
        blocks = _blocks(self.config.tuning_seeds, self.config.seeds_per_encoder)
        settings = self._main_task(condition) | {"task": self._task | {"episodes": episodes}}
        settings |= {"step_sizes": self.step_sizes, "blocks": blocks}
        encoders = self._encoders(condition, "tuning", range(len(blocks)))
        identity = self._identity(condition) | {"stream": "tuning"}
        return [self._make("tuning", identity, settings, encoder=encoders)]

    def _pretrain_choice(self, condition: Condition) -> list[Recipe]:
        """Of the pre-training step size, if there is one to make."""
        if len(self.pretrain_step_sizes) == 1:
            return []
        judge = self.task.judge
        blocks = _blocks(judge.seeds, judge.seeds_per_encoder)
        settings = self._learning | {
            "task": self._task | {"episodes": judge.episodes},
            "network": {"backend": self._backend(custom=False), "head": judge.head},
            "feature_norm": judge.feature_norm,
            "step_size": judge.step_size,
            "encoder": self._encoder(condition),
            "step_sizes": self.pretrain_step_sizes,
            "blocks": blocks,
        }
        teachers = self._teachers(condition, "tuning", range(len(blocks)))
        budget = self._pretrain_choice(model) if (model := condition.as_long_as) else []
        identity = self._identity(condition) | {"stream": "judging"}
        return [self._make("pretrain_tuning", identity, settings, teacher=teachers, budget=budget)]

    def _encoders(self, condition: Condition, stream: str, blocks: Iterable[int]) -> list[Recipe]:
        if condition.policy == "scratch":
            return []
        settings, choice, model = self._encoder(condition), [], condition.as_long_as
        if condition.cumulant:
            choice = self.pretrain_choice(condition)
            settings |= self._learning | (
                {} if choice else {"step_size": self.pretrain_step_sizes[0]}
            )
        return [
            self._make(
                "encoder",
                self._identity(condition) | self._place(stream, block),
                settings,
                teacher=self._teachers(condition, stream, [block]),
                budget=self._encoders(model, stream, [block]) if model else [],
                choice=choice,
            )
            for block in blocks
        ]

    def _encoder(self, condition: Condition) -> dict[str, Any]:
        """What it is, and what it is pre-trained on."""
        task = self.task
        probe = {"size": self.config.probe_size, "step_limit": task.probe_step_limit}
        settings: dict[str, Any] = {"network": self._network(condition.encoder), "probe": probe}
        if condition.cumulant is None:
            return settings
        pretraining = {"discounts": task.gvf_discounts, "step_limit": task.pretrain_step_limit}
        if not condition.as_long_as:
            steps = task.pretrain_steps
            pretraining |= {"steps": steps} if steps else {"episodes": task.pretrain_episodes}
        if self.grid and self._follows_main_task(condition):
            settings["optimal_discount"] = task.discount
        options = {"crop": task.crop, "cell": task.cell} | self._options(condition.cumulant)
        return settings | {
            "policy": self._policy(condition),
            "cumulant": self.recipes.component(
                "auxiliary.cumulants", condition.cumulant, **options
            ),
            "pretraining": pretraining,
        }

    def _teachers(self, condition: Condition, stream: str, blocks: Iterable[int]) -> list[Recipe]:
        if self.grid or not self._follows_main_task(condition):
            return []
        settings = self._learning | {
            "network": self._network(None) | {"head": self.config.head},
            "task": self._task,
            "step_size": self.config.teacher_step_size * self.task.step_size_scale,
            "solved_at": self.task.solved_at,
            "restarts": self.config.teacher_restarts,
        }
        identities = ({"environment": self.name} | self._place(stream, block) for block in blocks)
        return [self._make("teacher", identity, settings) for identity in identities]

    def _follows_main_task(self, condition: Condition) -> bool:
        code = self.recipes.closure(self._policy(condition)["module"]) if condition.cumulant else {}
        return "gvflab.auxiliary.policies.main_task" in code

    def _make(
        self, stage: str, identity: dict[str, Any], settings: dict[str, Any], **inputs: list[Recipe]
    ) -> Recipe:
        loaded = inputs.get("encoder", []) + inputs.get("teacher", [])
        networks = [each.settings["network"] for each in loaded]
        world = {} if self.grid else self.world
        settings = {"identity": identity} | settings | world
        inputs = {"grid": self.grid} | inputs
        return self.recipes.make(stage, _name(identity), settings, inputs, networks)

    def _identity(self, condition: Condition) -> dict[str, Any]:
        """Names the random streams, so it leaves out what a sweep varies."""
        parts = {part: name_of(entry) for part, entry in vars(condition).items() if entry}
        return {"environment": self.name} | parts

    def _place(self, stream: str, block: int) -> dict[str, Any]:
        """The rest of an identity. Tuning takes no salt, so new streams keep the same choices."""
        return {"stream": stream, "block": block} | (self._salt if stream == "reported" else {})

    def _policy(self, condition: Condition) -> Component:
        entry, options = condition.policy, self._options(condition.policy)
        if condition.control == "action_values":
            entry = "random_action_values"
        if entry == "sticky":
            options = {"stickiness": self.config.stickiness}
        return self.recipes.component("auxiliary.policies", entry, **options)

    def _options(self, entry: str) -> dict[str, Any]:
        return self.config.options.get(name_of(entry), {})

    def _network(self, encoder: str | None) -> dict[str, Any]:
        if encoder:
            custom = self.recipes.component("encoders", encoder, **self._options(encoder))
            return {"backend": self._backend(custom=True), "custom": custom}
        images = self.name not in ("mountain_car", "acrobot")
        layers = {
            "convolutions": self.task.convolutions if images else [],
            "dense": self.task.dense,
        }
        return {"backend": self._backend(custom=False)} | layers

    def _backend(self, custom: bool) -> Component:
        if custom or self.config.backend == "torch" or self.config.device == "cuda":
            return self.recipes.component("learners", "torch_backend", device=self.config.device)
        return self.recipes.component("learners", "compiled.backend")

    @cached_property
    def _task(self) -> dict[str, Any]:
        return self.task.model_dump(include={"discount", "step_limit", "episodes", "metric"})

    @cached_property
    def _learning(self) -> dict[str, Any]:
        target = "target_period" if self.config.target_period else "target_lag"
        learning = {name: getattr(self.config, name) for name in (*LEARNING, target)}
        return {"learning": learning, "epsilon": self.config.epsilon}

    @cached_property
    def grid(self) -> list[Recipe]:
        return [self.recipes.make("grid", self.name, self.world)] if self.entry in TABULATED else []

    @cached_property
    def world(self) -> dict[str, Any]:
        """The environment, and the minor versions of the packages that define it."""
        entry, options = self.entry, self.task.arguments | self._options(self.entry)
        packages = (
            ["gymnasium"] if entry in ("mountain_car", "acrobot") else ["gymnasium", "minigrid"]
        )
        extra = {}
        if GYMNASIUM_ID.fullmatch(entry) and not is_file(entry):
            module, colon, _ = entry.partition(":")
            path = Path(*module.split("."))
            local = [p for p in (path / "__init__.py", path.with_suffix(".py")) if p.is_file()]
            if colon and local:
                registrar = self.recipes.user_module(module, local[0])
                extra = {"registered_by": {"module": registrar, "options": {}}}
            elif colon:
                packages += packages_distributions().get(path.parts[0], [])
            entry, options = "registered", options | {"id": entry, "bounds": self.task.bounds}
        environment = self.recipes.component("environments", entry, **options)
        return {"environment": environment, "packages": {p: _minor(p) for p in packages}} | extra


def encoders_of(runs: list[Recipe]) -> list[Recipe]:
    return [run.inputs["encoder"][0] for run in runs]


def _blocks(seeds: int, size: int) -> list[list[int]]:
    return [list(range(first, min(first + size, seeds))) for first in range(0, seeds, size)]


@cache
def _minor(package: str) -> str:
    return ".".join(version(package).split(".")[:2])


def _name(identity: dict[str, Any]) -> str:
    """A block's name says whether it is for tuning."""
    tuning = "block" in identity and identity["stream"] == "tuning"
    hidden = ("salt",) if tuning else ("salt", "stream")
    return ".".join(str(value) for part, value in identity.items() if part not in hidden)
