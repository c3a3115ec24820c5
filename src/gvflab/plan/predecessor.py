"""The predecessor-features study."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from gvflab.config.defaults import DEFAULTS
from gvflab.config.names import name_of
from gvflab.config.predecessor import Plinko
from gvflab.config.study import Config
from gvflab.config.variations import Variations
from gvflab.curve_id import CurveId
from gvflab.plan.auxiliary import Experiment
from gvflab.plan.conditions import Condition
from gvflab.plan.environments import world
from gvflab.plan.recipes import Recipes, salted
from gvflab.store.recipe import Recipe

PLINKO_METHODS = ("td_lambda", "td_pr_listed", "td_pr_derived", "td_pf")
CARTPOLE_METHODS = ("q_lambda", "expected_trace", "predecessor_features")
CARTPOLE_SEEDS_PER_JOB = 10
Settings = dict[str, Any]


class Predecessor:
    """A public property holds the recipes that a table reads."""

    def __init__(self, recipes: Recipes, config: Config) -> None:
        self._recipes, self._make = recipes, recipes.make
        self._config, self._salt = config, salted(config.stream)

    @cached_property
    def plinko(self) -> list[Recipe]:
        return self.errors(None, self._config.plinko.points)

    @cached_property
    def plinko_trials(self) -> list[Recipe]:
        return [self._trials(None)]

    @cached_property
    def plinko_best(self) -> list[Recipe]:
        given = self._config.plinko
        grid = {"alphas": sorted(given.sweep.alpha), "lambdas": sorted(given.sweep.lambda_)}
        settings = grid | {"point": given.default_point} | self._size(given)
        return [self._make("plinko_best", m, {"method": m} | settings) for m in PLINKO_METHODS]

    @cached_property
    def chains(self) -> list[Recipe]:
        chains = self._config.chains.items()
        return [recipe for name, chain in chains for recipe in self.errors(name, chain.points)]

    @cached_property
    def chain_trials(self) -> list[Recipe]:
        return list(map(self._trials, self._config.chains))

    @cached_property
    def cartpole(self) -> list[Recipe]:
        return self._control(CARTPOLE_METHODS, self._config.cartpole.beta)

    @cached_property
    def cartpole_readings(self) -> list[Recipe]:
        """Q(λ) has no use for β."""
        given = self._config.cartpole
        betas = [beta for beta in sorted(given.other_betas) if beta != given.beta]
        return [recipe for beta in betas for recipe in self._control(CARTPOLE_METHODS[1:], beta)]

    def errors(self, chain: str | None, points: Sequence[Settings]) -> list[Recipe]:
        """On one of the user's chains, or else on Plinko."""
        given, process = self._process(chain)
        settings = {"points": points} | self._size(given) | process
        return [
            self._make("plinko", f"{chain}.{m}" if chain else m, {"method": m} | settings)
            for m in PLINKO_METHODS
        ]

    def _size(self, given: Plinko) -> Settings:
        return {"seeds": given.seeds, "episodes": given.episodes} | self._salt

    def _trials(self, chain: str | None) -> Recipe:
        given, process = self._process(chain)
        settings = given.default_point | {"trials": given.trials} | self._salt | process
        return self._make("plinko_trials", chain or "trials", settings)

    def _process(self, name: str | None) -> tuple[Plinko, Settings]:
        if name is None:
            return self._config.plinko, {}
        chain, parts = (
            self._config.chains[name],
            {"transitions", "rewards", "start", "features", "step_limit"},
        )
        own = {"name": name} | chain.model_dump(include=parts, exclude_none=True)
        if chain.file:
            own["file"] = self._recipes.component(
                "chains", chain.file, **self._config.options.get(name, {})
            )
        return chain, {"chain": own}

    def _control(self, methods: Sequence[str], beta: float) -> list[Recipe]:
        given, runs = self._config.cartpole, []
        problem: Settings = {"episodes": given.episodes, "agent": given.agent | {"beta": beta}}
        if given.reward_scale != DEFAULTS["cartpole"]["reward_scale"]:
            problem["agent"]["reward_scale"] = given.reward_scale
        if given.environment:
            problem |= world(self._recipes, self._config, given.environment)
            problem["step_limit"] = self._config.tasks[name_of(given.environment)].step_limit
        for method in methods:
            common = {"method": method} | problem
            grid = {"seeds": given.tuning_seeds, "grid": {"alpha": given.alphas}}
            tuning = self._make("cartpole_tuning", method, common | grid)
            inputs = {"choice": [self._make("cartpole_choice", method, {}, {"tuning": [tuning]})]}
            for first in range(0, given.seeds, CARTPOLE_SEEDS_PER_JOB):
                seeds = list(range(given.seeds)[first : first + CARTPOLE_SEEDS_PER_JOB])
                settings = common | {"seeds": seeds} | self._salt
                runs.append(self._make("cartpole", f"{method}.{first}", settings, inputs))
        return runs


class SweptProblem(NamedTuple):
    """One problem at one value of a sweep. Its identity has the problem as its `environment`."""

    identity: CurveId
    swept_runs: list[Recipe]


def swept_problems(
    recipes: Recipes, config: Config, on_features: Sequence[Condition]
) -> Iterator[SweptProblem]:
    """`on_features` are the conditions on whose encoders the combined study runs."""
    for sweep in Variations(config).of_predecessor():
        varied, study, label = sweep.config, Predecessor(recipes, sweep.config), sweep.label
        swept = CurveId("", "", **label).swept_values

        def reaches(*prefixes: str, swept: dict[str, str] = swept) -> bool:
            return any(setting.startswith(prefixes) for setting in swept)

        found = {}
        if reaches("plinko."):
            found["plinko"] = study.errors(None, [varied.plinko.default_point])
        for name, chain in varied.chains.items():
            if reaches(f"chains.{name}.", f"options.{name}."):
                found[name] = study.errors(name, [chain.default_point])
        if reaches("cartpole."):
            found[name_of(config.cartpole.environment or "cartpole")] = study.cartpole
        for each in on_features if reaches("combination.") else ():
            experiment = Experiment(recipes, each.with_settings(combination=varied.combination))
            found[each.identity.name] = experiment.combination
        for problem, runs in found.items():
            yield SweptProblem(CurveId(problem, "predecessor", **label), runs)
