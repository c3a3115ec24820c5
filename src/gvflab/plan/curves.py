"""The curves that a config asks for: each is a condition in an environment, with its runs."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from gvflab.config.names import name_of
from gvflab.config.parsing import variations
from gvflab.config.study import Config
from gvflab.errors import UserError
from gvflab.plan.auxiliary import Condition, Experiment, encoders_of
from gvflab.plan.recipes import Recipes
from gvflab.store.recipe import Recipe

MAX_JOBS = 100_000
MAX_EPISODES = 200_000_000


@dataclass(frozen=True)
class Curve:
    experiment: Experiment
    condition: Condition
    kind: Literal["main", "control", "sweep"] = "main"
    swept: str | None = None

    @property
    def columns(self) -> dict[str, str | None]:
        """What tells it apart in the tables."""
        policy, cumulant, control, encoder = vars(self.condition).values()
        variants = (control, encoder and f"encoder={name_of(encoder)}", self.swept)
        return {
            "environment": self.experiment.name,
            "policy": name_of(policy),
            "cumulant": cumulant and name_of(cumulant),
            "variant": "; ".join(filter(None, variants)) or None,
        }

    @property
    def is_tuned(self) -> bool:
        pretraining = self.experiment.pretrain_step_sizes if self.condition.cumulant else []
        return max(len(self.experiment.step_sizes), len(pretraining)) > 1

    @cached_property
    def runs(self) -> list[Recipe]:
        return self.experiment.runs(self.condition)

    def sources(self, table: str) -> list[Recipe]:
        """What that table's rows for this curve come from."""
        if table == "curves":
            return self.runs
        if table == "training":
            return (encoders_of(self.runs) if self.condition.cumulant else []) + self.runs
        if table == "visits":
            return encoders_of(self.runs) + self.experiment.grid
        study = (
            self.experiment.combination if table == "combination" else self.experiment.diagnostics
        )
        return [study(self.condition, self.runs)]


def curves_of(recipes: Recipes, config: Config) -> list[Curve]:
    conditions = [Condition(policy, c) for c in config.cumulants for policy in config.policies]
    conditions += [Condition(baseline) for baseline in config.baselines]
    conditions += [replace(each, encoder=own) for own in config.encoders for each in conditions]
    curves = []
    for entry in config.environments:
        experiment = Experiment(recipes, config, entry)
        curves += [Curve(experiment, condition) for condition in conditions]
        curves += [Curve(experiment, control, "control") for control in _controls(config, entry)]
    for variation in variations(config):
        for entry in config.environments:
            if name_of(entry) in variation.environments:
                varied = Experiment(recipes, variation.config, entry)
                curves += [Curve(varied, each, "sweep", variation.label) for each in conditions]
    _check_size(config, curves)
    return curves


def _controls(config: Config, environment: str) -> Iterator[Condition]:
    applies = {"equal_steps": "main_task"}
    if environment in ("mountain_car", "acrobot"):
        applies["action_values"] = "random"
    for control in config.controls:
        if applies.get(control) in config.policies:
            yield from (Condition(applies[control], c, control) for c in config.cumulants)


def _check_size(config: Config, curves: list[Curve]) -> None:
    """By arithmetic, so that the refusal comes before the work of planning."""
    jobs = 2 * len(curves) * (config.seeds + config.tuning_seeds) // config.seeds_per_encoder
    episodes = config.seeds * sum(curve.experiment.task.episodes for curve in curves)
    episodes += 4 * len(config.plinko.points) * config.plinko.seeds * config.plinko.episodes
    episodes += 3 * config.cartpole.seeds * config.cartpole.episodes
    for count, limit, what in (jobs, MAX_JOBS, "jobs"), (episodes, MAX_EPISODES, "episodes"):
        if count > limit:
            raise UserError(
                f"The config is too large: {len(curves)} curves with seeds = {config.seeds} come "
                f"to about {count:,} {what}, and the limit is {limit:,}. Lower `seeds` or the "
                "`episodes`, or split the environments or the sweep over several runs."
            )
