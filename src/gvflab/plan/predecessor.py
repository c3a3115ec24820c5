"""The predecessor-features study."""

from gvflab.config.study import Config
from gvflab.plan.recipes import Recipes, salted
from gvflab.store.recipe import Recipe

PLINKO_METHODS = ("td_lambda", "td_pr_listed", "td_pr_derived", "td_pf")
CARTPOLE_METHODS = ("q_lambda", "expected_trace", "predecessor_features")
CARTPOLE_SEEDS_PER_JOB = 10


def plinko_sweeps(recipes: Recipes, config: Config) -> list[Recipe]:
    plinko = config.plinko
    sweep = {"points": plinko.points, "seeds": plinko.seeds, "episodes": plinko.episodes}
    sweep |= salted(config.stream)
    return [recipes.make("plinko", name, {"method": name} | sweep) for name in PLINKO_METHODS]


def plinko_trials(recipes: Recipes, config: Config) -> list[Recipe]:
    settings = config.plinko.default_point | {"trials": config.plinko.trials}
    return [recipes.make("plinko_trials", "trials", settings | salted(config.stream))]


def cartpole_runs(recipes: Recipes, config: Config) -> list[Recipe]:
    cartpole, runs = config.cartpole, []
    for method in CARTPOLE_METHODS:
        common = {"method": method, "episodes": cartpole.episodes, "agent": cartpole.agent}
        grid = {"seeds": cartpole.tuning_seeds, "grid": {"alpha": cartpole.alphas}}
        tuning = recipes.make("cartpole_tuning", method, common | grid)
        inputs = {"choice": [recipes.make("cartpole_choice", method, {}, {"tuning": [tuning]})]}
        for first in range(0, cartpole.seeds, CARTPOLE_SEEDS_PER_JOB):
            seeds = list(range(cartpole.seeds)[first : first + CARTPOLE_SEEDS_PER_JOB])
            settings = common | {"seeds": seeds} | salted(config.stream)
            runs.append(recipes.make("cartpole", f"{method}.{first}", settings, inputs))
    return runs
