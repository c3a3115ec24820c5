"""One method's error curves on a chain such as Plinko, at every point of the parameter sweep."""

import numpy as np
import pyarrow as pa

from gvflab.predecessor.checks import Floats
from gvflab.predecessor.prediction import Masked, Parameters, Run
from gvflab.predecessor.process import MarkovRewardProcess
from gvflab.specs.predecessor import ChainErrorsSpec
from gvflab.stages.contract import Inputs, Product
from gvflab.stages.predecessor.chain_setup import open_chain, parameters_of

PARAMETER_NAMES = ("alpha", "beta", "lambda", "gamma")


def build(spec: ChainErrorsSpec, inputs: Inputs) -> Product:
    method = spec.method
    points = [parameters_of(point) for point in spec.points]
    tables: list[list[pa.Table]] = [[] for _ in points]
    distances = []
    steps = 0
    with open_chain(spec) as chain:
        values = [chain.process.values(point.gamma) for point in points]
        # With features or a step limit, the learned matrix has no closed form to be held to.
        has_matrix = method != "td_lambda" and chain.features is None and not chain.step_limit
        matrices = _exact_matrices(method, points[0], chain.process) if has_matrix else []
        for seed in range(spec.seeds):  # One seed's episodes are in memory at a time.
            episodes = chain.episodes(seed, spec.episodes)
            steps += len(episodes.states)
            for point, exact, own in zip(points, values, tables, strict=True):
                run = chain.run(method, episodes, point)
                own.append(rows(method, point, seed, run.errors(exact), run.diverged))
                if has_matrix and point is points[0]:
                    distances.append([_distance(run, matrix) for matrix in matrices])

    facts: dict[str, object] = {"updates": len(points) * steps, "score": _mean_error(tables[0])}
    if distances:
        facts["successor_distance"], facts["fixed_point_distance"] = zip(*distances, strict=True)
    return Product(
        {"errors.parquet": pa.concat_tables(each for own in tables for each in own)}, facts
    )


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
    """The mean error, or None if a run diverged, since a mean of the rest would drop it."""
    errors = pa.concat_tables(tables)["error"]
    return None if errors.null_count else float(errors.to_numpy().mean(dtype=np.float64))


def _exact_matrices(method: str, point: Parameters, process: MarkovRewardProcess) -> list[Floats]:
    """The successor matrix, and the fixed point of M or Ψ. Column j holds the predecessors of j."""
    successor = process.successor_matrix(point.gamma if method == "td_pr_listed" else point.decay)
    return [successor, process.expected_traces(point.decay) if method == "td_pf" else successor]


def _distance(run: Run, exact: Floats) -> float | None:
    """From the learned matrix, relative to the exact one's norm. None if the run diverged."""
    if run.matrix is None:
        return None
    return float(np.linalg.norm(run.matrix - exact) / np.linalg.norm(exact))
