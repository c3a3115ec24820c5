"""Score every candidate step size on CartPole, on seeds that are never reported."""

from itertools import product
from statistics import fmean
from typing import Any

import pyarrow as pa

from gvflab.progress import Progress
from gvflab.specs.predecessor import CartPoleTuningSpec
from gvflab.stages.contract import Inputs, Product
from gvflab.stages.predecessor.cartpole_setup import trainer
from gvflab.streams import stream


def build(spec: CartPoleTuningSpec, inputs: Inputs) -> Product:
    train = trainer(spec.problem)
    runs = list(product(spec.alphas, range(spec.seeds)))
    progress = Progress("return", lambda: run.returns.mean())
    rows: list[dict[str, Any]] = []
    updates = 0
    for done, (alpha, seed) in enumerate(runs, start=1):
        # Every method and candidate starts from the same weights, so luck decides less.
        run = train(alpha, stream("cartpole_tuning", seed))
        row = {
            "method": spec.problem.method,
            "alpha": alpha,
            "seed": seed,
            "score": float(run.returns.mean()),
            "diverged": run.diverged,
        }
        rows.append(row)
        updates += run.steps
        progress.report(done * spec.problem.episodes, updates, done / len(runs))

    facts = {"updates": updates, "score": fmean(row["score"] for row in rows)}
    return Product({"scores.parquet": pa.Table.from_pylist(rows)}, facts)
