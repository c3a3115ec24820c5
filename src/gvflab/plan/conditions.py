"""A condition is a bundle of settings, which gives one curve.

The config names some. Its policies, cumulants, objectives, baselines, controls, encoders and sweeps
are shorthands for more.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from gvflab.config.study import Config
from gvflab.config.tasks import TaskSettings
from gvflab.config.variations import Variations
from gvflab.curve_id import CurveId
from gvflab.entries import name_of
from gvflab.environments.built_in import ENVIRONMENTS, OTHER, Facts
from gvflab.errors import UserError

MAX_JOBS = 100_000
MAX_EPISODES = 200_000_000
TYPICAL_EPISODE_STEPS = 500


@dataclass(frozen=True, eq=False)
class Condition:
    """Its environment and its parts are entries of the config's lists, such as paths of files."""

    identity: CurveId
    config: Config
    environment: str
    policy: str
    cumulant: str | None = None
    objective: str | None = None
    encoder: str | None = None
    as_long_as: Condition | None = None
    """The condition whose pre-training steps it gets, in place of a budget of its own."""

    @property
    def task(self) -> TaskSettings:
        return self.config.tasks[self.identity.environment]

    @property
    def is_built_in(self) -> bool:
        return self.environment in ENVIRONMENTS

    @property
    def facts(self) -> Facts:
        return ENVIRONMENTS.get(self.environment, OTHER)

    @property
    def transfer(self) -> str | None:
        """None for a baseline, which has no auxiliary task."""
        return self.config.transfer if self.cumulant or self.objective else None

    @property
    def is_pretrained(self) -> bool:
        return self.transfer in ("frozen", "fine_tune")

    @property
    def feature_norm(self) -> float | None:
        return self.task.feature_norm if self.config.centring else None

    @property
    def salt(self) -> str | None:
        """What the `stream` settings add to the names of its reported jobs' random streams."""
        return self.task.stream or self.config.stream or None

    @cached_property
    def source(self) -> Condition:
        """The same condition in the environment of its phase 1, which is usually itself."""
        elsewhere = self.task.pretrain_on
        if not (elsewhere and self.is_pretrained):
            return self
        entry = elsewhere.environment or self.environment
        name = name_of(entry)
        options = self.config.options
        moved = replace(self, identity=self.identity._replace(environment=name), environment=entry)
        return moved.with_settings(
            tasks={name: self.config.tasks[name].model_copy(update={"pretrain_on": None})},
            options=options | {name: options.get(name, {}) | elsewhere.arguments},
        )

    def with_settings(self, **settings: Any) -> Condition:
        return replace(self, config=self.config.model_copy(update=settings))


def conditions_of(config: Config) -> list[Condition]:
    """Every curve of the study: those of each environment, and then the swept ones."""
    variations = Variations(config)
    conditions = []
    for environment in config.environments:
        conditions += _listed(config, environment)
        conditions += _controls(config, environment)
        conditions += _named(variations, environment)
    swept_in = {entry: variations.swept_in(name_of(entry)) for entry in config.environments}
    at_each_point = len(_listed(config, config.environments[0])) + len(config.conditions)
    points = sum(map(variations.count, swept_in.values()))
    _check_jobs(config, len(conditions) + points * at_each_point)

    within: dict[int, Variations] = {}  # Environments share the configs of a point's conditions.
    for environment, names in swept_in.items():
        for point in variations.points(names):
            own = within.setdefault(id(point.config), Variations(point.config))
            for each in sweepable(own, environment):
                conditions.append(replace(each, identity=point.named(each.identity)))
    _check_episodes(config, conditions)
    return conditions


def sweepable(variations: Variations, environment: str) -> Iterator[Condition]:
    """The conditions that a sweep repeats, which are all but the controls."""
    yield from _listed(variations.assigner.config, environment)
    yield from _named(variations, environment)


def named_condition(name: str, config: Config, environment: str) -> Condition:
    """`config` is the study's, with this condition's own settings."""
    bundle = config.conditions[name]
    condition = _of(
        config,
        environment,
        bundle["policy"],
        bundle.get("cumulant"),
        bundle.get("objective"),
        bundle.get("encoder"),
    )
    return replace(condition, identity=condition.identity._replace(named=name))


def _named(variations: Variations, environment: str) -> Iterator[Condition]:
    for name in variations.assigner.config.conditions:
        yield named_condition(name, variations.named(name), environment)


def _of(
    config: Config,
    environment: str,
    policy: str,
    cumulant: str | None = None,
    objective: str | None = None,
    encoder: str | None = None,
    control: str | None = None,
) -> Condition:
    learned = cumulant or objective
    identity = CurveId(
        environment=name_of(environment),
        policy=name_of(policy),
        cumulant=name_of(learned) if learned else None,
        control=control,
        own_encoder=name_of(encoder) if encoder else None,
    )
    return Condition(identity, config, environment, policy, cumulant, objective, encoder)


def _listed(config: Config, environment: str) -> list[Condition]:
    found = []
    for encoder in None, *config.encoders:
        for cumulant in config.cumulants:
            for policy in config.policies:
                found.append(_of(config, environment, policy, cumulant, encoder=encoder))
        for objective in config.objectives:
            for policy in config.policies:
                found.append(_of(config, environment, policy, objective=objective, encoder=encoder))
        for baseline in config.baselines:
            found.append(_of(config, environment, baseline, encoder=encoder))
    return found


def _controls(config: Config, environment: str) -> Iterator[Condition]:
    if config.behaviour or config.transfer == "joint":
        return  # All policies have the same data and the same heads already.
    on_vectors = not ENVIRONMENTS.get(environment, OTHER).pixels
    off_policy_applies = on_vectors and config.gvf_direction == "forward"
    for control in config.controls:
        for cumulant in config.cumulants:
            if control == "equal_steps" and "main_task" in config.policies:
                main_task = _of(config, environment, "main_task", cumulant, control=control)
                yield replace(main_task, as_long_as=_of(config, environment, "random", cumulant))
            if control == "action_values" and "random" in config.policies and off_policy_applies:
                random = _of(config, environment, "random", cumulant, control=control)
                yield random.with_settings(behaviour="random")


def _check_jobs(config: Config, curves: int) -> None:
    """This goes by arithmetic, so that the refusal comes before the work of planning."""
    jobs = 2 * curves * (config.seeds + config.tuning_seeds) // config.seeds_per_encoder
    if jobs > MAX_JOBS:
        raise _too_large(config, curves, f"{jobs:,} jobs", MAX_JOBS)


def _check_episodes(config: Config, curves: list[Condition]) -> None:
    episodes = config.seeds * sum(_episodes(curve.task) for curve in curves)
    for chain in config.plinko, *config.chains.values():
        episodes += 4 * len(chain.points) * chain.seeds * chain.episodes
    episodes += 3 * config.cartpole.seeds * config.cartpole.episodes
    if episodes > MAX_EPISODES:
        raise _too_large(config, len(curves), f"{episodes:,} episodes", MAX_EPISODES)


def _episodes(task: TaskSettings) -> int:
    """Those of one run. Under a budget of steps they are not known, so this is a guess."""
    return task.steps // TYPICAL_EPISODE_STEPS if task.steps else task.episodes


def _too_large(config: Config, curves: int, size: str, limit: int) -> UserError:
    return UserError(
        f"The config is too large: {curves:,} curves with seeds = {config.seeds} come to about "
        f"{size}, and the limit is {limit:,}. Lower `seeds` or the budget, or split the "
        "environments or the sweep over several runs."
    )
