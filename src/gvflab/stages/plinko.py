"""One method's error curves on Plinko, at every point of the parameter sweep."""

import numpy as np
import pyarrow as pa

from gvflab.predecessor.methods import METHODS
from gvflab.predecessor.plinko import plinko
from gvflab.predecessor.prediction import Masked, Parameters, Run
from gvflab.predecessor.process import Episodes
from gvflab.stages.contract import Inputs, Product, Settings
from gvflab.streams import stream

PARAMETER_NAMES = ("alpha", "beta", "lambda", "gamma")


def parameters_of(point: Settings) -> Parameters:
    return Parameters(*(float(point[name]) for name in PARAMETER_NAMES))


def trajectories(seed: int, episodes: int, salt: str | None = None) -> Episodes:
    """The same for every method and point. Asking for more episodes extends them."""
    return plinko().sample(episodes, stream("plinko", seed, salt=salt))


def build(settings: Settings, inputs: Inputs) -> Product:
    method, board = settings["method"], plinko()
    salt = settings.get("salt")
    samples = [trajectories(seed, settings["episodes"], salt) for seed in range(settings["seeds"])]
    points = [parameters_of(point) for point in settings["points"]]

    tables, distances = [], []
    for index, point in enumerate(points):
        exact = board.values(point.gamma)
        for seed, episodes in enumerate(samples):
            run = METHODS[method](episodes, point)
            tables.append(_rows(method, point, seed, run.errors(exact), run.diverged))
            if method == "td_pf" and index == 0:
                distances.append(_successor_distance(run, point))

    facts: dict[str, object] = {
        "updates": len(points) * sum(len(episodes.states) for episodes in samples),
        "score": _mean_error(tables[: len(samples)]),
    }
    if distances:
        facts["successor_distance"] = distances
    return Product({"errors.parquet": pa.concat_tables(tables)}, facts)


def _rows(method: str, point: Parameters, seed: int, errors: Masked, diverged: bool) -> pa.Table:
    count = len(errors)
    parameters = dict(zip(PARAMETER_NAMES, point.floats, strict=True))
    return pa.table(
        {
            "method": pa.repeat(method, count),
            **{name: pa.repeat(value, count) for name, value in parameters.items()},
            "seed": np.full(count, seed, dtype=np.int32),
            "episode": np.arange(1, count + 1, dtype=np.int32),
            "error": errors.astype(np.float32),
            "diverged": pa.repeat(diverged, count),
        }
    )


def _mean_error(tables: list[pa.Table]) -> float | None:
    """None if a run diverged: a mean of the rest would drop it."""
    errors = pa.concat_tables(tables)["error"]
    return None if errors.null_count else float(errors.to_numpy().mean(dtype=np.float64))


def _successor_distance(run: Run, point: Parameters) -> float | None:
    """In both matrices, column j holds the predecessors of j."""
    if run.matrix is None:
        return None
    M = plinko().successor_matrix(point.decay)
    return float(np.linalg.norm(run.matrix - M) / np.linalg.norm(M))
