"""The credit that each method assigns on Plinko's first rewarded trials: the paper's Figure 1."""

import numpy as np
import pyarrow as pa

from gvflab.predecessor.checks import Floats, require_positive
from gvflab.predecessor.methods import METHODS
from gvflab.predecessor.plinko import SIDE, plinko
from gvflab.predecessor.process import Episodes
from gvflab.stages.contract import Inputs, Product, Settings
from gvflab.stages.plinko import parameters_of, trajectories

READINGS = ("td_pr_listed", "td_pr_derived")


def build(settings: Settings, inputs: Inputs) -> Product:
    board, point = plinko(), parameters_of(settings)
    episodes = _until_rewarded(settings["trials"], settings.get("salt"))
    runs = {method: METHODS[method](episodes, point) for method in ("td_lambda", *READINGS)}
    exact_values, exact_traces = board.values(point.gamma), board.expected_traces(point.decay)

    states = np.arange(board.size, dtype=np.int32)
    tables = []
    for trial, episode in enumerate(np.flatnonzero(episodes.returns).tolist(), start=1):
        path = episodes.path(episode)
        boards = {name: (run.credit[episode], run.values[episode]) for name, run in runs.items()}
        boards["exact"] = (exact_traces[:, path[-1]], exact_values)
        for method, (credit, values) in boards.items():
            columns = {
                "trial": np.full_like(states, trial),
                "episode": np.full_like(states, episode + 1),
                "method": pa.repeat(method, board.size),
                "row": states // SIDE,
                "column": states % SIDE,
                "visited": np.isin(states, path),
                "credit": credit,
                "value": values,
            }
            tables.append(pa.table(columns))

    trace = runs["td_lambda"].credit.data[0]
    facts = {
        "updates": len(runs) * len(episodes.states),
        "score": runs["td_pr_derived"].errors(exact_values).tolist()[-1],
        "first_episode_gap": {name: _gap(runs[name].credit.data[0], trace) for name in READINGS},
    }
    return Product({"trials.parquet": pa.concat_tables(tables)}, facts)


def _until_rewarded(trials: int, salt: str | None) -> Episodes:
    """Seed 0's episodes, up to the one that pays for the `trials`-th time."""
    require_positive(trials=trials)
    count = trials
    while len(rewarded := np.flatnonzero(trajectories(0, count, salt).returns)) < trials:
        count *= 2
    return trajectories(0, int(rewarded[trials - 1]) + 1, salt)


def _gap(column: Floats, trace: Floats) -> float:
    """The largest difference left by the least-squares factor, relative to the trace's peak."""
    factor = np.linalg.lstsq(column[:, None], trace)[0]
    return float(np.abs(factor * column - trace).max() / trace.max())
