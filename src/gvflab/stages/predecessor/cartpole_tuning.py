"""Score every candidate of a grid on CartPole, on seeds that are never reported."""

from itertools import product
from statistics import fmean

import pyarrow as pa

from gvflab.progress import Progress
from gvflab.stages.contract import Inputs, Product, Settings
from gvflab.stages.predecessor.cartpole_setup import trainer
from gvflab.streams import stream


def build(settings: Settings, inputs: Inputs) -> Product:
    method, episodes, grid = settings["method"], settings["episodes"], settings["grid"]
    names, train = sorted(grid), trainer(settings)
    trials = list(product(product(*(grid[name] for name in names)), range(settings["seeds"])))

    rows, updates, progress = [], 0, Progress("return", lambda: run.returns.mean())
    for done, (values, seed) in enumerate(trials, start=1):
        candidate = dict(zip(names, values, strict=True))
        # Every method and candidate starts from the same weights, so luck decides less.
        run = train(candidate, stream("cartpole_tuning", seed))
        outcome = {"seed": seed, "score": float(run.returns.mean()), "diverged": run.diverged}
        rows.append({"method": method, **candidate, **outcome})
        updates += run.steps
        progress.report(done * episodes, updates, done / len(trials))

    facts = {"updates": updates, "score": fmean(row["score"] for row in rows)}
    return Product({"scores.parquet": pa.Table.from_pylist(rows)}, facts)
