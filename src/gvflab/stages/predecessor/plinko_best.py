"""One method on Plinko at its best α, and at its best α and λ, both chosen on other seeds."""

from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pyarrow as pa

from gvflab.predecessor.prediction import Parameters
from gvflab.stages.contract import Inputs, Product, Settings
from gvflab.stages.predecessor.chain_setup import board_of, parameters_of
from gvflab.stages.predecessor.plinko import rows

MOST_TUNING_SEEDS = 10


def build(settings: Settings, inputs: Inputs) -> Product:
    method, default, length = (
        settings["method"],
        parameters_of(settings["point"]),
        settings["episodes"],
    )
    with board_of(settings) as board:
        exact, seeds = board.process.values(default.gamma), range(settings["seeds"])
        tuning = [board.episodes(seed, length, "tuning") for seed in seeds[:MOST_TUNING_SEEDS]]
        reported = [board.episodes(seed, length) for seed in seeds]

    @cache
    def area(point: Parameters) -> float:
        errors = [board.run(method, episodes, point).errors(exact) for episodes in tuning]
        return float(np.mean([each.filled(np.inf) for each in errors]))

    tables = []
    for tuned, lambdas in ("alpha", [default.lambda_]), ("alpha, lambda", settings["lambdas"]):
        grid = product(settings["alphas"], lambdas)
        best = min(
            (replace(default, alpha=alpha, lambda_=decay) for alpha, decay in grid), key=area
        )
        for seed, episodes in enumerate(reported):
            run = board.run(method, episodes, best)
            table = rows(method, best, seed, run.errors(exact), run.diverged)
            tables.append(table.append_column("tuned", pa.repeat(tuned, length)))
    steps = [sum(len(each.states) for each in some) for some in (tuning, reported)]
    updates = area.cache_info().currsize * steps[0] + 2 * steps[1]
    return Product({"errors.parquet": pa.concat_tables(tables)}, {"updates": updates})
