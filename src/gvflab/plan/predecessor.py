"""The predecessor-features study."""

from functools import cached_property

from gvflab.config.study import Config
from gvflab.plan.recipes import Recipes, salted
from gvflab.store.recipe import Recipe

PLINKO_METHODS = ("td_lambda", "td_pr_listed", "td_pr_derived", "td_pf")
CARTPOLE_METHODS = ("q_lambda", "expected_trace", "predecessor_features")
CARTPOLE_SEEDS_PER_JOB = 10


class Predecessor:
    """A public property holds the recipes that tables can read from the stage of its name."""

    def __init__(self, recipes: Recipes, config: Config) -> None:
        self._make, self._config, self._salt = recipes.make, config, salted(config.stream)

    @cached_property
    def plinko(self) -> list[Recipe]:
        given = self._config.plinko
        sweep = {"points": given.points, "seeds": given.seeds, "episodes": given.episodes}
        return [self._make("plinko", m, {"method": m} | sweep | self._salt) for m in PLINKO_METHODS]

    @cached_property
    def plinko_trials(self) -> list[Recipe]:
        settings = self._config.plinko.default_point | {"trials": self._config.plinko.trials}
        return [self._make("plinko_trials", "trials", settings | self._salt)]

    @cached_property
    def cartpole(self) -> list[Recipe]:
        given, runs = self._config.cartpole, []
        for method in CARTPOLE_METHODS:
            common = {"method": method, "episodes": given.episodes, "agent": given.agent}
            grid = {"seeds": given.tuning_seeds, "grid": {"alpha": given.alphas}}
            tuning = self._make("cartpole_tuning", method, common | grid)
            inputs = {"choice": [self._make("cartpole_choice", method, {}, {"tuning": [tuning]})]}
            for first in range(0, given.seeds, CARTPOLE_SEEDS_PER_JOB):
                seeds = list(range(given.seeds)[first : first + CARTPOLE_SEEDS_PER_JOB])
                settings = common | {"seeds": seeds} | self._salt
                runs.append(self._make("cartpole", f"{method}.{first}", settings, inputs))
        return runs
