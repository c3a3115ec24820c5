"""One condition's recipes. Each gets only the settings that its stage uses."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from gvflab.config.agent import AgentSettings
from gvflab.config.names import name_of
from gvflab.environments.built_in import ENVIRONMENTS, OTHER
from gvflab.plan.conditions import Condition
from gvflab.plan.environments import world
from gvflab.plan.recipes import Component, Recipes, salted
from gvflab.store.recipe import Recipe

Settings = dict[str, Any]


class Experiment:
    """A public property holds the recipes that a table reads."""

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
        self._learning, self._joint = _learning(config), condition.transfer == "joint"
        self._pretrained = condition.transfer in ("frozen", "fine_tune")

    @cached_property
    def grid(self) -> list[Recipe]:
        name = self.identity.environment
        return [self._recipes.make("grid", name, self._world)] if self._facts.tabulated else []

    @cached_property
    def trial(self) -> list[Recipe]:
        """No key holds it: it only comes first."""
        if self._facts is not OTHER and self._source is self:
            return []
        config, task = self._config, self._task
        episodes = max(task.episodes, task.pretrain_episodes)
        settings = {
            "task": {"step_limit": task.step_limit, "episodes": episodes},
            "convolutions": task.convolutions,
            "cells": {"crop": task.crop, "cell": task.cell},
            "replay_capacity": config.replay_capacity,
        }
        settings |= {"identity": {"environment": self.identity.environment}} | self._world
        if (source := self._source) is not self:
            settings |= {"source": source._world, "source_name": source.identity.environment}
        return [self._recipes.make("trial", self.identity.environment, settings)]

    @property
    def pretraining_grid(self) -> list[Recipe]:
        return self._source.grid if self._pretrained else []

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
                teacher=self._teachers("reported", [block] * self._joint),
                choice=self._choice,
            )
            for block, seeds in enumerate(self._blocks)
        ]

    @cached_property
    def diagnostics(self) -> list[Recipe]:
        settings, inputs = {"task": self._goal}, {"encoder": self.encoder, "run": self.run}
        return [self._make("diagnostics", {}, settings, **inputs)] if self.encoder else []

    @cached_property
    def combination(self) -> list[Recipe]:
        task = self._task.model_dump(include={"discount", "step_limit"})
        settings = self._config.combination.model_dump(by_alias=True) | {"task": task}
        return (
            [self._make("combination", self._salt, settings, encoder=self.encoder)]
            if self.encoder
            else []
        )

    @cached_property
    def _choice(self) -> list[Recipe]:
        """Of the main-task step size, if there is one to make."""
        if len(self._step_sizes) == 1:
            return []
        episodes = min(self._task.episodes, self._task.tuning_episodes or self._task.episodes)
        blocks = _blocks(self._config.tuning_seeds, self._config.seeds_per_encoder)
        settings = self._main_task | {"task": self._goal | {"episodes": episodes}}
        settings |= {"step_sizes": self._step_sizes, "blocks": blocks}
        inputs = {"encoder": self._encoders("tuning", range(len(blocks)))}
        inputs["teacher"] = self._teachers("tuning", range(len(blocks) * self._joint))
        return [self._make("tuning", {"stream": "tuning"}, settings, **inputs)]

    @cached_property
    def _pretrain_choice(self) -> list[Recipe]:
        """Of the pre-training step size, if there is one to make."""
        if len(self._pretrain_step_sizes) == 1 or not self._pretrained:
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
        if self._condition.policy == "scratch" or self._joint:
            return []
        settings, choice = self._pretraining, self._pretrain_choice
        if self._pretrained:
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
        if self._source is not self:
            return self._source._teachers(stream, blocks)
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
        config, condition = self._config, self._condition
        settings = {"task": self._goal} | _learning(config.changed(config.main_task_learning))
        whole = self._network(condition.encoder) | {"head": config.head}
        if self._joint:
            joint = {"weight": config.auxiliary_weight} | self._discounts
            return settings | {"network": whole, "joint": joint} | self._auxiliary
        if condition.policy == "scratch":
            return settings | {"network": whole}
        settings["feature_norm"] = self.feature_norm
        if condition.transfer == "fine_tune":
            return settings | {"network": whole | {"centred": True}}
        return settings | {"network": {"backend": self._backend(custom=False), "head": config.head}}

    @cached_property
    def _pretraining(self) -> Settings:
        """What the encoder is, and what it is pre-trained on."""
        task = self._task
        probe = {"size": self._config.probe_size, "step_limit": task.probe_step_limit}
        settings: Settings = {"network": self._network(self._condition.encoder), "probe": probe}
        if not self._pretrained:
            return settings
        budget = self._discounts | {"step_limit": task.pretrain_step_limit}
        if not self._model:
            steps = task.pretrain_steps
            budget |= {"steps": steps} if steps else {"episodes": task.pretrain_episodes}
        return settings | self._auxiliary | {"pretraining": budget}

    @property
    def _discounts(self) -> Settings:
        return {"discounts": self._task.gvf_discounts} if self._condition.cumulant else {}

    @cached_property
    def _auxiliary(self) -> Settings:
        """What is asked of the encoder."""
        task, condition, settings = self._task, self._condition, dict[str, Any](self._policies)
        if self._source.grid and self._follows_main_task:
            settings["optimal_discount"] = self._source._task.discount
        if condition.cumulant:
            cells = {"crop": task.crop, "cell": task.cell}
            settings["cumulant"] = self._component(
                "auxiliary.cumulants", condition.cumulant, **cells
            )
        if condition.objective:  # Only learning needs torch: the network keeps its own back end.
            settings["objective"] = self._component("objectives", condition.objective)
            settings["backend"] = self._backend(custom=True)
        return settings | ({"backward": True} if self._config.gvf_direction == "backward" else {})

    @cached_property
    def _policies(self) -> dict[str, Component]:
        entries = {"policy": self._condition.policy, "behaviour": self._config.behaviour}
        sticky = {"stickiness": self._config.stickiness}
        return {
            role: self._component(
                "auxiliary.policies", entry, **sticky if entry == "sticky" else {}
            )
            for role, entry in entries.items()
            if entry and self._condition.transfer
        }

    @cached_property
    def _follows_main_task(self) -> bool:
        closures = (self._recipes.closure(each["module"]) for each in self._policies.values())
        return any("gvflab.auxiliary.policies.main_task" in code for code in closures)

    @cached_property
    def _source(self) -> "Experiment":
        """The same condition, where its phase 1 happens."""
        if not (self._pretrained and (elsewhere := self._task.pretrain_on)):
            return self
        config, entry = self._config, elsewhere.environment or self._condition.environment
        task = config.tasks[name := name_of(entry)].model_copy(update={"pretrain_on": None})
        options = config.options | {name: config.options.get(name, {}) | elsewhere.arguments}
        moved = self._condition.varied({"environment": name}, environment=entry, as_long_as=None)
        return Experiment(self._recipes, moved.with_settings(tasks={name: task}, options=options))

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
        """Its `identity` names its random streams. It leaves out a condition's name, and all but
        the settings that make it another experiment, so that conditions share what they can."""
        names = {"environment": self.identity.environment} | (
            {} if stage == "teacher" else self._names
        )
        if stage in ("tuning", "run") and self._condition.transfer in ("fine_tune", "joint"):
            names["transfer"] = self._condition.transfer
        where = [place["stream"], str(place["block"])] if "block" in place else []
        name = ".".join([*names.values(), *(each for each in where if each != "reported")])
        settings = {"identity": names | place} | settings | ({} if self.grid else self._world)
        if stage in ("pretrain_tuning", "encoder") and (source := self._source) is not self:
            settings["source"], inputs["source_grid"] = (
                {} if source.grid else source._world,
                source.grid,
            )
            settings["source_name"] = source.identity.environment
        loaded = inputs.get("encoder", []) + inputs.get("teacher", [])
        networks = [each.settings["network"] for each in loaded]
        return self._recipes.make(stage, name, settings, {"grid": self.grid} | inputs, networks)

    @cached_property
    def _names(self) -> dict[str, str]:
        own, config, condition = self.identity, self._config, self._condition
        names = {"policy": own.policy, "cumulant": own.cumulant, "control": own.control}
        names |= {
            "encoder": own.own_encoder,
            "objective": condition.cumulant and condition.objective,
        }
        if condition.transfer and not own.control:
            names["behaviour"] = config.behaviour
            names["direction"] = "backward" * (config.gvf_direction == "backward")
        return {part: name_of(name) for part, name in names.items() if name}


def _learning(agent: AgentSettings) -> Settings:
    return {"learning": agent.learning, "epsilon": agent.epsilon}


def _blocks(seeds: int, size: int) -> list[list[int]]:
    return [list(range(first, min(first + size, seeds))) for first in range(0, seeds, size)]
