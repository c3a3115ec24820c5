"""A condition is a bundle of settings, which gives one curve.

The config names some. Its policies, cumulants, objectives, baselines, controls, encoders and sweeps
are shorthands for more.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from gvflab.config.conditions import PARTS
from gvflab.config.names import name_of
from gvflab.config.study import Config
from gvflab.config.tasks import TaskSettings
from gvflab.config.variations import Variations
from gvflab.curve_id import CurveId
from gvflab.environments.built_in import ENVIRONMENTS, OTHER
from gvflab.errors import UserError

MAX_JOBS = 100_000
MAX_EPISODES = 200_000_000


@dataclass(frozen=True, eq=False)
class Condition:
    identity: CurveId
    config: Config
    environment: str
    """This and the next four are entries of the config's lists."""
    policy: str
    cumulant: str | None = None
    objective: str | None = None
    encoder: str | None = None
    as_long_as: "Condition | None" = None
    """The condition whose pre-training steps it gets, in place of a budget of its own."""

    @property
    def task(self) -> TaskSettings:
        return self.config.tasks[self.identity.environment]

    @property
    def transfer(self) -> str | None:
        """None for a baseline, which has no auxiliary task."""
        return self.config.transfer if self.cumulant or self.objective else None

    def varied(self, label: dict[str, Any], **settings: Any) -> "Condition":
        return replace(self, identity=self.identity._replace(**label), **settings)

    def with_settings(self, **settings: Any) -> "Condition":
        return replace(self, config=self.config.model_copy(update=settings))


def conditions_of(config: Config) -> list[Condition]:
    conditions, variations = [], Variations(config)
    for environment in config.environments:
        conditions += _listed(config, environment)
        conditions += [*_controls(config, environment), *named(variations, config, environment)]
    within: dict[int, Variations] = {}
    for environment in config.environments:
        for sweep in variations.of_environment(name_of(environment)):
            own = within.setdefault(id(sweep.config), Variations(sweep.config))
            swept = [*_listed(sweep.config, environment), *named(own, sweep.config, environment)]
            conditions += [each.varied(sweep.label) for each in swept]
    _check_size(config, conditions)
    return conditions


def _of(config: Config, environment: str, policy: str, **parts: str | None) -> Condition:
    learned, encoder = parts.get("cumulant") or parts.get("objective"), parts.get("encoder")
    identity = CurveId(name_of(environment), name_of(policy), learned and name_of(learned))
    identity = identity._replace(own_encoder=encoder and name_of(encoder))
    return Condition(identity, config, environment, policy, **parts)  # type: ignore[arg-type]


def named(variations: Variations, config: Config, environment: str) -> Iterator[Condition]:
    for name, bundle in config.conditions.items():
        parts = {part: bundle[part] for part in PARTS if part in bundle}
        yield _of(variations.named(name), environment, **parts).varied({"named": name})


def _listed(config: Config, environment: str) -> list[Condition]:
    learned = [{"cumulant": entry} for entry in config.cumulants]
    learned += [{"objective": entry} for entry in config.objectives]
    parts = [{"policy": policy} | each for each in learned for policy in config.policies]
    parts += [{"policy": baseline} for baseline in config.baselines]
    return [
        _of(config, environment, encoder=own, **each)
        for own in (None, *config.encoders)
        for each in parts
    ]


def _controls(config: Config, environment: str) -> Iterator[Condition]:
    """Under a behaviour or joint training, all policies have the same data and heads already."""
    if config.behaviour or config.transfer == "joint":
        return
    vectors = not ENVIRONMENTS.get(environment, OTHER).pixels and config.gvf_direction == "forward"
    for control in config.controls:
        for cumulant in config.cumulants:
            random, label = (
                _of(config, environment, "random", cumulant=cumulant),
                {"control": control},
            )
            if control == "equal_steps" and "main_task" in config.policies:
                main_task = _of(config, environment, "main_task", cumulant=cumulant)
                yield main_task.varied(label, as_long_as=random)
            if control == "action_values" and "random" in config.policies and vectors:
                yield random.varied(label).with_settings(behaviour="random")


def _check_size(config: Config, curves: list[Condition]) -> None:
    """By arithmetic, so that the refusal comes before the work of planning."""
    jobs = 2 * len(curves) * (config.seeds + config.tuning_seeds) // config.seeds_per_encoder
    episodes = config.seeds * sum(curve.task.episodes for curve in curves)
    for chain in config.plinko, *config.chains.values():
        episodes += 4 * len(chain.points) * chain.seeds * chain.episodes
    episodes += 3 * config.cartpole.seeds * config.cartpole.episodes
    for count, limit, what in (jobs, MAX_JOBS, "jobs"), (episodes, MAX_EPISODES, "episodes"):
        if count > limit:
            raise UserError(
                f"The config is too large: {len(curves)} curves with seeds = {config.seeds} come "
                f"to about {count:,} {what}, and the limit is {limit:,}. Lower `seeds` or the "
                "`episodes`, or split the environments or the sweep over several runs."
            )
