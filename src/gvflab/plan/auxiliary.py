"""One condition's recipes. Each gets only the settings that its stage uses."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from gvflab.config.names import name_of
from gvflab.environments.built_in import ENVIRONMENTS, OTHER
from gvflab.plan.conditions import Condition
from gvflab.plan.environments import world
from gvflab.plan.recipes import Component, Recipes, salted
from gvflab.store.recipe import Recipe

LEARNING = ("batch_size", "replay_capacity", "rmsprop_decay", "rmsprop_epsilon")
Settings = dict[str, Any]


class Experiment:
    """A public property holds the recipes that tables can read from the stage of its name."""

    def __init__(self, recipes: Recipes, condition: Condition) -> None:
        self.identity, self._recipes, self._condition = condition.identity, recipes, condition
        config, task = self._config, self._task = condition.config, condition.task
        self._facts = ENVIRONMENTS.get(condition.environment, OTHER)
        self._model = condition.as_long_as and Experiment(recipes, condition.as_long_as)
        self._blocks = _blocks(config.seeds, config.seeds_per_encoder)
        self._salt = salted(task.stream or config.stream)
        self._step_sizes = [size * task.step_size_scale for size in config.step_sizes]
        scaled = [size * task.pretrain_step_size_scale for size in config.pretrain_step_sizes]
        self._pretrain_step_sizes = [task.pretrain_step_size] if task.pretrain_step_size else scaled
        self.feature_norm = task.feature_norm if config.centring else None
        self._goal = task.model_dump(include={"discount", "step_limit", "episodes", "metric"})
        target = "target_period" if config.target_period else "target_lag"
        learning = {name: getattr(config, name) for name in (*LEARNING, target)}
        self._learning = {"learning": learning, "epsilon": config.epsilon}

    @cached_property
    def grid(self) -> list[Recipe]:
        name = self.identity.environment
        return [self._recipes.make("grid", name, self._world)] if self._facts.tabulated else []

    @cached_property
    def trial(self) -> list[Recipe]:
        """No key holds it: it only comes first."""
        if self._facts is not OTHER:
            return []
        config, task = self._config, self._task
        episodes = max(task.episodes, task.pretrain_episodes)
        settings = {
            "task": {"step_limit": task.step_limit, "episodes": episodes},
            "convolutions": task.convolutions,
            "cells": {"crop": task.crop, "cell": task.cell},
            "replay_capacity": config.replay_capacity,
        }
        return [self._make("trial", {}, settings)]

    @cached_property
    def encoder(self) -> list[Recipe]:
        return self._encoders("reported", range(len(self._blocks)))

    @cached_property
    def run(self) -> list[Recipe]:
        settings = self._main_task | ({} if self._choice else {"step_size": self._step_sizes[0]})
        return [
            self._make(
                "run",
                self._place("reported", block),
                settings | {"seeds": seeds},
                encoder=self.encoder[block : block + 1],
                choice=self._choice,
            )
            for block, seeds in enumerate(self._blocks)
        ]

    @cached_property
    def diagnostics(self) -> list[Recipe]:
        settings = {"task": self._goal}
        return [self._make("diagnostics", {}, settings, encoder=self.encoder, run=self.run)]

    @cached_property
    def combination(self) -> list[Recipe]:
        task = self._task.model_dump(include={"discount", "step_limit"})
        settings = self._config.combination.model_dump(by_alias=True) | {"task": task}
        return [self._make("combination", self._salt, settings, encoder=self.encoder)]

    @cached_property
    def _choice(self) -> list[Recipe]:
        """Of the main-task step size, if there is one to make."""
        if len(self._step_sizes) == 1:
            return []
        episodes = min(self._task.episodes, self._task.tuning_episodes or self._task.episodes)
        blocks = _blocks(self._config.tuning_seeds, self._config.seeds_per_encoder)
        settings = self._main_task | {"task": self._goal | {"episodes": episodes}}
        settings |= {"step_sizes": self._step_sizes, "blocks": blocks}
        encoders = self._encoders("tuning", range(len(blocks)))
        return [self._make("tuning", {"stream": "tuning"}, settings, encoder=encoders)]

    @cached_property
    def _pretrain_choice(self) -> list[Recipe]:
        """Of the pre-training step size, if there is one to make."""
        if len(self._pretrain_step_sizes) == 1 or not self._condition.cumulant:
            return []
        judge = self._task.judge
        blocks = _blocks(judge.seeds, judge.seeds_per_encoder)
        settings = self._learning | {
            "task": self._goal | {"episodes": judge.episodes},
            "network": {"backend": self._backend(custom=False), "head": judge.head},
            "feature_norm": judge.feature_norm,
            "step_size": judge.step_size,
            "encoder": self._pretraining,
            "step_sizes": self._pretrain_step_sizes,
            "blocks": blocks,
        }
        inputs = {"teacher": self._teachers("tuning", range(len(blocks)))}
        inputs["budget"] = self._model._pretrain_choice if self._model else []
        return [self._make("pretrain_tuning", {"stream": "judging"}, settings, **inputs)]

    def _encoders(self, stream: str, blocks: Iterable[int]) -> list[Recipe]:
        if self._condition.policy == "scratch":
            return []
        settings, choice = self._pretraining, self._pretrain_choice
        if self._condition.cumulant:
            fixed = {} if choice else {"step_size": self._pretrain_step_sizes[0]}
            settings = settings | self._learning | fixed
        return [
            self._make(
                "encoder",
                self._place(stream, block),
                settings,
                teacher=self._teachers(stream, [block]),
                budget=self._model._encoders(stream, [block]) if self._model else [],
                choice=choice,
            )
            for block in blocks
        ]

    def _teachers(self, stream: str, blocks: Iterable[int]) -> list[Recipe]:
        if self.grid or not self._follows_main_task:
            return []
        settings = self._learning | {
            "network": self._network(None) | {"head": self._config.head},
            "task": self._goal,
            "step_size": self._config.teacher_step_size * self._task.step_size_scale,
            "solved_at": self._task.solved_at,
            "restarts": self._config.teacher_restarts,
        }
        return [self._make("teacher", self._place(stream, block), settings) for block in blocks]

    @cached_property
    def _main_task(self) -> Settings:
        settings, head = {"task": self._goal} | self._learning, {"head": self._config.head}
        if self._condition.policy == "scratch":
            return settings | {"network": self._network(self._condition.encoder) | head}
        return settings | {
            "network": {"backend": self._backend(custom=False)} | head,
            "feature_norm": self.feature_norm,
        }

    @cached_property
    def _pretraining(self) -> Settings:
        """What the encoder is, and what it is pre-trained on."""
        task, cumulant = self._task, self._condition.cumulant
        probe = {"size": self._config.probe_size, "step_limit": task.probe_step_limit}
        settings: Settings = {"network": self._network(self._condition.encoder), "probe": probe}
        if cumulant is None:
            return settings
        budget = {"discounts": task.gvf_discounts, "step_limit": task.pretrain_step_limit}
        if not self._model:
            steps = task.pretrain_steps
            budget |= {"steps": steps} if steps else {"episodes": task.pretrain_episodes}
        if self.grid and self._follows_main_task:
            settings["optimal_discount"] = task.discount
        signals = self._component("auxiliary.cumulants", cumulant, crop=task.crop, cell=task.cell)
        return settings | {"policy": self._policy, "cumulant": signals, "pretraining": budget}

    @cached_property
    def _policy(self) -> Component:
        entry = self._condition.policy
        own = {"stickiness": self._config.stickiness} if entry == "sticky" else {}
        return self._component("auxiliary.policies", entry, **own)

    @cached_property
    def _follows_main_task(self) -> bool:
        code = self._recipes.closure(self._policy["module"]) if self._condition.cumulant else {}
        return "gvflab.auxiliary.policies.main_task" in code

    @cached_property
    def _world(self) -> Settings:
        return world(self._recipes, self._config, self._condition.environment)

    def _network(self, encoder: str | None) -> Settings:
        if encoder:
            custom = self._component("encoders", encoder)
            return {"backend": self._backend(custom=True), "custom": custom}
        convolutions = self._task.convolutions if self._facts.pixels else []
        layers = {"convolutions": convolutions, "dense": self._task.dense}
        return {"backend": self._backend(custom=False)} | layers

    def _backend(self, custom: bool) -> Component:
        if custom or self._config.backend == "torch" or self._config.device == "cuda":
            return self._recipes.component("learners", "torch_backend", device=self._config.device)
        return self._recipes.component("learners", "compiled.backend")

    def _component(self, package: str, entry: str, **options: Any) -> Component:
        given = self._config.options.get(name_of(entry), {})
        return self._recipes.component(package, entry, **options | given)

    def _place(self, stream: str, block: int) -> Settings:
        """Tuning takes no salt, so new streams keep the same choices."""
        return {"stream": stream, "block": block} | (self._salt if stream == "reported" else {})

    def _make(
        self, stage: str, place: Settings, settings: Settings, **inputs: list[Recipe]
    ) -> Recipe:
        """Its `identity` names its random streams, so it leaves out what a sweep varies."""
        parts = ("environment", "policy", "cumulant", "control", "encoder")
        names = zip(
            parts[:1] if stage in ("trial", "teacher") else parts, self.identity, strict=False
        )
        identity = {part: name for part, name in names if name}
        where = [place["stream"], str(place["block"])] if "block" in place else []
        name = ".".join([*identity.values(), *(each for each in where if each != "reported")])
        settings = {"identity": identity | place} | settings | ({} if self.grid else self._world)
        loaded = inputs.get("encoder", []) + inputs.get("teacher", [])
        networks = [each.settings["network"] for each in loaded]
        return self._recipes.make(stage, name, settings, {"grid": self.grid} | inputs, networks)


def _blocks(seeds: int, size: int) -> list[list[int]]:
    return [list(range(first, min(first + size, seeds))) for first in range(0, seeds, size)]
