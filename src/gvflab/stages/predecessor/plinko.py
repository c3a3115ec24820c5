"""One method's error curves on Plinko or a chain, at every point of the parameter sweep."""

import numpy as np
import pyarrow as pa

from gvflab.predecessor.checks import Floats
from gvflab.predecessor.prediction import Masked, Parameters, Run
from gvflab.predecessor.process import MarkovRewardProcess
from gvflab.stages.contract import Inputs, Product, Settings
from gvflab.stages.predecessor.chain_setup import PARAMETER_NAMES, board_of, parameters_of


def build(settings: Settings, inputs: Inputs) -> Product:
    method, points = settings["method"], [parameters_of(point) for point in settings["points"]]
    tables, distances = [], []
    with board_of(settings) as board:
        samples = [board.episodes(seed, settings["episodes"]) for seed in range(settings["seeds"])]
        for point in points:
            exact = board.process.values(point.gamma)
            for seed, episodes in enumerate(samples):
                run = board.run(method, episodes, point)
                tables.append(rows(method, point, seed, run.errors(exact), run.diverged))
                if point is points[0] and method != "td_lambda" and "chain" not in settings:
                    distances.append(_distances(method, run, point, board.process))

    facts: dict[str, object] = {
        "updates": len(points) * sum(len(episodes.states) for episodes in samples),
        "score": _mean_error(tables[: len(samples)]),
    }
    if distances:
        facts["successor_distance"], facts["fixed_point_distance"] = zip(*distances, strict=True)
    return Product({"errors.parquet": pa.concat_tables(tables)}, facts)


def rows(method: str, point: Parameters, seed: int, errors: Masked, diverged: bool) -> pa.Table:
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


def _distances(
    method: str, run: Run, point: Parameters, process: MarkovRewardProcess
) -> list[float | None]:
    """Of M or Ψ from the successor matrix, and from its own fixed point, relative to their norms.

    In all of them, column j holds the predecessors of j.
    """
    plain = process.successor_matrix(point.gamma if method == "td_pr_listed" else point.decay)
    own = process.expected_traces(point.decay) if method == "td_pf" else plain

    def distance(exact: Floats) -> float | None:
        if run.matrix is None:
            return None
        return float(np.linalg.norm(run.matrix - exact) / np.linalg.norm(exact))

    return [distance(plain), distance(own)]
