"""A condition is a named bundle of settings, which gives one curve.

The config's policies, cumulants, baselines, controls, encoders and sweeps all expand to conditions.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from gvflab.config.names import name_of
from gvflab.config.parsing import variations
from gvflab.config.study import Config
from gvflab.config.tasks import TaskSettings
from gvflab.environments.built_in import ENVIRONMENTS, OTHER
from gvflab.errors import UserError
from gvflab.identity import Identity

MAX_JOBS = 100_000
MAX_EPISODES = 200_000_000


@dataclass(frozen=True, eq=False)
class Condition:
    identity: Identity
    config: Config
    environment: str
    """This and the next three are entries of the config's lists."""
    policy: str
    cumulant: str | None = None
    encoder: str | None = None
    as_long_as: "Condition | None" = None
    """The condition whose pre-training steps it gets, in place of a budget of its own."""

    @property
    def task(self) -> TaskSettings:
        return self.config.tasks[self.identity.environment]

    def varied(self, label: dict[str, Any], **settings: Any) -> "Condition":
        return replace(self, identity=self.identity._replace(**label), **settings)


def conditions_of(config: Config) -> list[Condition]:
    conditions = []
    for environment in config.environments:
        conditions += [*_main(config, environment), *_controls(config, environment)]
    for sweep in variations(config):
        conditions += [
            each.varied({"swept_setting": sweep.setting, "swept_value": sweep.value})
            for environment in config.environments
            if name_of(environment) in sweep.environments
            for each in _main(sweep.config, environment)
        ]
    _check_size(config, conditions)
    return conditions


def _plain(config: Config, environment: str, policy: str, cumulant: str | None = None) -> Condition:
    identity = Identity(name_of(environment), name_of(policy), cumulant and name_of(cumulant))
    return Condition(identity, config, environment, policy, cumulant)


def _main(config: Config, environment: str) -> list[Condition]:
    plain = [_plain(config, environment, p, c) for c in config.cumulants for p in config.policies]
    plain += [_plain(config, environment, baseline) for baseline in config.baselines]
    return plain + [
        each.varied({"own_encoder": name_of(own)}, encoder=own)
        for own in config.encoders
        for each in plain
    ]


def _controls(config: Config, environment: str) -> Iterator[Condition]:
    vectors = not ENVIRONMENTS.get(environment, OTHER).pixels
    for control in config.controls:
        for cumulant in config.cumulants:
            random, label = _plain(config, environment, "random", cumulant), {"control": control}
            if control == "equal_steps" and "main_task" in config.policies:
                main_task = _plain(config, environment, "main_task", cumulant)
                yield main_task.varied(label, as_long_as=random)
            if control == "action_values" and "random" in config.policies and vectors:
                yield random.varied(label, policy="random_action_values")


def _check_size(config: Config, curves: list[Condition]) -> None:
    """By arithmetic, so that the refusal comes before the work of planning."""
    jobs = 2 * len(curves) * (config.seeds + config.tuning_seeds) // config.seeds_per_encoder
    episodes = config.seeds * sum(curve.task.episodes for curve in curves)
    episodes += 4 * len(config.plinko.points) * config.plinko.seeds * config.plinko.episodes
    episodes += 3 * config.cartpole.seeds * config.cartpole.episodes
    for count, limit, what in (jobs, MAX_JOBS, "jobs"), (episodes, MAX_EPISODES, "episodes"):
        if count > limit:
            raise UserError(
                f"The config is too large: {len(curves)} curves with seeds = {config.seeds} come "
                f"to about {count:,} {what}, and the limit is {limit:,}. Lower `seeds` or the "
                "`episodes`, or split the environments or the sweep over several runs."
            )
