"""One method on a chain at its best α, and at its best α and λ, both chosen on other seeds."""

from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pyarrow as pa

from gvflab.predecessor.prediction import Parameters
from gvflab.specs.predecessor import ChainBestSpec
from gvflab.stages.contract import Inputs, Product
from gvflab.stages.predecessor.chain_setup import open_chain, parameters_of
from gvflab.stages.predecessor.plinko import rows

MOST_TUNING_SEEDS = 10


def build(spec: ChainBestSpec, inputs: Inputs) -> Product:
    method = spec.method
    default = parameters_of(spec.point)
    seeds = range(spec.seeds)
    with open_chain(spec) as chain:
        exact = chain.process.values(default.gamma)
        tuning = [chain.tuning_episodes(seed, spec.episodes) for seed in seeds[:MOST_TUNING_SEEDS]]
        reported = [chain.episodes(seed, spec.episodes) for seed in seeds]

    @cache
    def area(point: Parameters) -> float:
        errors = [chain.run(method, episodes, point).errors(exact) for episodes in tuning]
        return float(np.mean([each.filled(np.inf) for each in errors]))

    tables = []
    for tuned, lambdas in ("alpha", [default.lambda_]), ("alpha, lambda", spec.lambdas):
        grid = product(spec.alphas, lambdas)
        best = min(
            (replace(default, alpha=alpha, lambda_=decay) for alpha, decay in grid), key=area
        )
        for seed, episodes in enumerate(reported):
            run = chain.run(method, episodes, best)
            table = rows(method, best, seed, run.errors(exact), run.diverged)
            tables.append(table.append_column("tuned", pa.repeat(tuned, spec.episodes)))
    steps = [sum(len(each.states) for each in some) for some in (tuning, reported)]
    updates = area.cache_info().currsize * steps[0] + 2 * steps[1]
    return Product({"errors.parquet": pa.concat_tables(tables)}, {"updates": updates})
