"""The credit that each method assigns on the first rewarded trials: the paper's Figure 1."""

from math import ceil, sqrt

import numpy as np
import pyarrow as pa

from gvflab.predecessor.checks import Floats, require_positive
from gvflab.predecessor.methods import METHODS
from gvflab.predecessor.process import Episodes
from gvflab.specs.predecessor import ChainCreditSpec
from gvflab.stages.contract import Inputs, Product
from gvflab.stages.predecessor.chain_setup import ChainProblem, open_chain, parameters_of

TD_PR_FORMS = ("td_pr_listed", "td_pr_derived")
MOST_EPISODES = 100_000


def build(spec: ChainCreditSpec, inputs: Inputs) -> Product:
    point = parameters_of(spec.point)
    with open_chain(spec) as chain:
        process = chain.process
        episodes = _until_rewarded(chain, spec.trials)
        exact_values = process.values(point.gamma)
        # Under a step limit, the expected trace has no such closed form.
        traces = None if chain.step_limit else process.expected_traces(point.decay)
    runs = {method: METHODS[method](episodes, point) for method in ("td_lambda", *TD_PR_FORMS)}

    states = np.arange(process.size, dtype=np.int32)
    side = ceil(sqrt(process.size))
    tables = []
    for trial, episode in enumerate(np.flatnonzero(episodes.returns).tolist(), start=1):
        path = episodes.path(episode)
        shown = {name: (run.credit[episode], run.values[episode]) for name, run in runs.items()}
        if traces is not None:
            shown["exact"] = traces[:, path[-1]], exact_values
        for method, (credit, values) in shown.items():
            columns = {
                "trial": np.full_like(states, trial),
                "episode": np.full_like(states, episode + 1),
                "method": pa.repeat(method, process.size),
                "row": states // side,
                "column": states % side,
                "visited": np.isin(states, path),
                "credit": credit,
                "value": values,
            }
            tables.append(pa.table(columns))

    before = states != episodes.path(0)[-1]
    trace = runs["td_lambda"].credit.data[0, before]
    facts = {
        "updates": len(runs) * len(episodes.states),
        "score": runs["td_pr_derived"].errors(exact_values).tolist()[-1],
        "first_episode": {
            name: _match(runs[name].credit.data[0, before], trace) for name in TD_PR_FORMS
        },
    }
    return Product({"trials.parquet": pa.concat_tables(tables)}, facts)


def _until_rewarded(chain: ChainProblem, trials: int) -> Episodes:
    """Seed 0's episodes, up to the one that pays for the `trials`-th time."""
    require_positive(trials=trials)
    count = trials
    while len(rewarded := np.flatnonzero(chain.episodes(0, count).returns)) < trials:
        if (count := 2 * count) > MOST_EPISODES:
            raise ValueError(
                f"only {len(rewarded)} of {count // 2:,} episodes paid; lower `trials`"
            )
    return chain.episodes(0, int(rewarded[trials - 1]) + 1)


def _match(column: Floats, trace: Floats) -> dict[str, float] | None:
    """Over the last state's predecessors: the least-squares factor from the trace to M's column,
    and the largest difference that it leaves, relative to the column's peak."""
    if not (trace.any() and column.any()):
        return None
    factor = float(column @ trace / (trace @ trace))
    return {"factor": factor, "gap": float(np.abs(column - factor * trace).max() / column.max())}
