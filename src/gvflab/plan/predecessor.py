"""The recipes of the predecessor-features study."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from gvflab.config import predecessor as settings
from gvflab.config.study import Config
from gvflab.config.variations import Variations
from gvflab.curve_id import CurveId
from gvflab.entries import name_of
from gvflab.plan.auxiliary.experiment import Experiment
from gvflab.plan.conditions import Condition
from gvflab.plan.environments import stepped
from gvflab.plan.recipes import Recipes
from gvflab.specs.predecessor import (
    PLINKO,
    Arrays,
    CartPoleChoiceSpec,
    CartPoleSpec,
    CartPoleTuningSpec,
    Chain,
    ChainBestSpec,
    ChainCreditSpec,
    ChainErrorsSpec,
    ControlProblem,
    OtherEnvironment,
    Point,
    ProcessClass,
)
from gvflab.store.recipe import Recipe

PREDICTION_METHODS = ("td_lambda", "td_pr_listed", "td_pr_derived", "td_pf")
CARTPOLE_METHODS = ("q_lambda", "expected_trace", "predecessor_features")
CARTPOLE_SEEDS_PER_JOB = 10


class ChainJobs:
    """The jobs on one chain, whether that is Plinko or the user's."""

    def __init__(
        self, recipes: Recipes, chain: Chain, given: settings.Plinko, salt: str | None
    ) -> None:
        self._recipes = recipes
        self._chain = chain
        self._given = given
        self._salt = salt

    def errors(self, points: Sequence[Point] = ()) -> list[Recipe]:
        """Each method's errors at these points, or else at every point of the chain's own sweep."""
        specs = (
            ChainErrorsSpec(
                chain=self._chain,
                salt=self._salt,
                method=method,
                points=tuple(points or self._given.points),
                seeds=self._given.seeds,
                episodes=self._given.episodes,
            )
            for method in PREDICTION_METHODS
        )
        return [self._recipes.make(spec, f"{self._chain.name}.{spec.method}") for spec in specs]

    def errors_at_default(self) -> list[Recipe]:
        return self.errors([self._given.default_point])

    def credit(self) -> Recipe:
        given = self._given
        spec = ChainCreditSpec(
            chain=self._chain, salt=self._salt, point=given.default_point, trials=given.trials
        )
        return self._recipes.make(spec, self._chain.name)

    def best(self) -> list[Recipe]:
        given = self._given
        specs = (
            ChainBestSpec(
                chain=self._chain,
                salt=self._salt,
                method=method,
                point=given.default_point,
                alphas=tuple(sorted(given.sweep.alpha)),
                lambdas=tuple(sorted(given.sweep.lambda_)),
                seeds=given.seeds,
                episodes=given.episodes,
            )
            for method in PREDICTION_METHODS
        )
        return [self._recipes.make(spec, f"{self._chain.name}.{spec.method}") for spec in specs]


class Predecessor:
    """Its properties have the names by which the catalogue's tables ask for recipes."""

    def __init__(self, recipes: Recipes, config: Config) -> None:
        self._recipes = recipes
        self._config = config
        self._salt = config.stream or None
        self.on_plinko = ChainJobs(recipes, PLINKO, config.plinko, self._salt)
        self.on_chains = {
            name: ChainJobs(recipes, self._chain(name, given), given, self._salt)
            for name, given in config.chains.items()
        }

    @cached_property
    def plinko(self) -> list[Recipe]:
        return self.on_plinko.errors()

    @cached_property
    def plinko_trials(self) -> list[Recipe]:
        return [self.on_plinko.credit()]

    @cached_property
    def plinko_best(self) -> list[Recipe]:
        return self.on_plinko.best()

    @cached_property
    def chains(self) -> list[Recipe]:
        return [recipe for jobs in self.on_chains.values() for recipe in jobs.errors()]

    @cached_property
    def chain_trials(self) -> list[Recipe]:
        return [jobs.credit() for jobs in self.on_chains.values()]

    @cached_property
    def cartpole(self) -> list[Recipe]:
        beta = self._config.cartpole.beta
        return [recipe for method in CARTPOLE_METHODS for recipe in self._control(method, beta)]

    @cached_property
    def cartpole_readings(self) -> list[Recipe]:
        """The runs at the other values of β, for which Q(λ) has no use."""
        given = self._config.cartpole
        return [
            recipe
            for beta in sorted(set(given.other_betas) - {given.beta})
            for method in CARTPOLE_METHODS[1:]
            for recipe in self._control(method, beta)
        ]

    def _chain(self, name: str, given: settings.Chain) -> Chain:
        process: Arrays | ProcessClass
        if given.file:
            options = self._config.options.get(name, {})
            process = ProcessClass(component=self._recipes.component("chains", given.file, options))
        else:
            process = Arrays(
                transitions=_tuples(given.transitions),
                rewards=_tuples(given.rewards),
                start=_tuples(given.start),
            )
        features = _tuples(given.features)
        return Chain(name=name, process=process, features=features, step_limit=given.step_limit)

    def _control(self, method: str, beta: float) -> list[Recipe]:
        """The reported runs of one method, after the jobs that choose its step size."""
        given = self._config.cartpole
        make = self._recipes.make
        problem = ControlProblem(
            method=method,
            episodes=given.episodes,
            beta=beta,
            lambda_=given.lambda_,
            gamma=given.gamma,
            epsilon=given.epsilon,
            width=given.width,
            reward_scale=given.reward_scale,
            other=self._other_environment(),
        )
        grid = tuple(given.alphas)
        tuning = CartPoleTuningSpec(problem=problem, alphas=grid, seeds=given.tuning_seeds)
        choice = make(CartPoleChoiceSpec(), method, {"tuning": [make(tuning, method)]})
        runs = []
        for first in range(0, given.seeds, CARTPOLE_SEEDS_PER_JOB):
            seeds = tuple(range(first, min(first + CARTPOLE_SEEDS_PER_JOB, given.seeds)))
            spec = CartPoleSpec(problem=problem, seeds=seeds, salt=self._salt)
            runs.append(make(spec, f"{method}.{first}", {"choice": [choice]}))
        return runs

    def _other_environment(self) -> OtherEnvironment | None:
        entry = self._config.cartpole.environment
        if entry is None:
            return None
        return OtherEnvironment(
            environment=stepped(self._recipes, self._config, entry),
            step_limit=self._config.tasks[name_of(entry)].step_limit,
        )


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value


class SweptProblem(NamedTuple):
    """One problem at one value of a sweep. Its identity has the problem as its `environment`."""

    identity: CurveId
    swept_runs: list[Recipe]


def swept_problems(
    recipes: Recipes, config: Config, on_features: Sequence[Condition]
) -> Iterator[SweptProblem]:
    """`on_features` are the conditions on whose encoders the combined study runs."""
    variations = Variations(config)
    for point in variations.points(variations.swept_in_predecessor):
        swept = [each.setting.name for each in point.assignments]
        for problem, runs in problems(recipes, point.config, on_features, swept):
            yield SweptProblem(point.named(CurveId(problem, "predecessor")), runs)


def problems(
    recipes: Recipes, config: Config, on_features: Sequence[Condition], swept: Sequence[str]
) -> Iterator[tuple[str, list[Recipe]]]:
    """The name and the runs of each problem that one of the `swept` settings belongs to."""
    study = Predecessor(recipes, config)

    def is_swept(*prefixes: str) -> bool:
        return any(setting.startswith(prefixes) for setting in swept)

    if is_swept("plinko."):
        yield "plinko", study.on_plinko.errors_at_default()
    for name, jobs in study.on_chains.items():
        if is_swept(f"chains.{name}.", f"options.{name}."):
            yield name, jobs.errors_at_default()
    if is_swept("cartpole."):
        yield name_of(config.cartpole.environment or "cartpole"), study.cartpole
    if is_swept("combination."):
        for each in on_features:
            experiment = Experiment(recipes, each.with_settings(combination=config.combination))
            yield each.identity.name, experiment.combination
