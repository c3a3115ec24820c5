"""Score every candidate of a grid on CartPole, on seeds that are never reported."""

from itertools import product

import pyarrow as pa

from gvflab.predecessor.control import Agent, train
from gvflab.progress import Progress
from gvflab.stages.contract import Inputs, Product, Settings
from gvflab.streams import stream


def agent_of(settings: Settings) -> Agent:
    """Python reserves the name `lambda`."""
    return Agent(**{"lambda_" if name == "lambda" else name: v for name, v in settings.items()})


def build(settings: Settings, inputs: Inputs) -> Product:
    method, episodes, grid = settings["method"], settings["episodes"], settings["grid"]
    names = sorted(grid)
    trials = list(product(product(*(grid[name] for name in names)), range(settings["seeds"])))

    rows, updates, progress = [], 0, Progress("return", lambda: run.returns.mean())
    for done, (values, seed) in enumerate(trials, start=1):
        candidate = dict(zip(names, values, strict=True))
        agent = agent_of({**settings["agent"], **candidate})
        # Every method and candidate starts from the same weights, so luck decides less.
        run = train(method, agent, episodes, stream("cartpole_tuning", seed))
        outcome = {"seed": seed, "score": float(run.returns.mean()), "diverged": run.diverged}
        rows.append({"method": method, **candidate, **outcome})
        updates += int(run.returns.sum())
        progress.report(done * episodes, updates, done / len(trials))

    facts = {"updates": updates, "score": updates / (len(trials) * episodes)}
    return Product({"scores.parquet": pa.Table.from_pylist(rows)}, facts)
