"""One method's reported CartPole runs, with the settings that tuning chose."""

import numpy as np
import pyarrow as pa

from gvflab.progress import Progress
from gvflab.stages.contract import Inputs, Product, Settings
from gvflab.stages.predecessor.cartpole_setup import trainer
from gvflab.streams import stream


def build(settings: Settings, inputs: Inputs) -> Product:
    method, episodes, seeds = settings["method"], settings["episodes"], settings["seeds"]
    chosen, train, scores = inputs["choice"][0].facts["chosen"], trainer(settings), []
    tables, updates, progress = [], 0, Progress("return", lambda: run.returns.mean())
    for done, seed in enumerate(seeds, start=1):
        # Each method has its own streams, because the contrasts are unpaired.
        rng = stream("cartpole", method, seed, salt=settings.get("salt"))
        run = train(chosen, rng)
        columns = {
            "method": pa.repeat(method, episodes),
            "seed": np.full(episodes, seed, dtype=np.int32),
            "episode": np.arange(1, episodes + 1, dtype=np.int32),
            "return": run.returns.astype(np.float32),
            "diverged": pa.repeat(run.diverged, episodes),
        }
        tables.append(pa.table(columns))
        updates += run.steps
        scores.append(run.returns.mean())
        progress.report(done * episodes, updates, done / len(seeds))

    facts = {"updates": updates, "score": float(np.mean(scores))}
    return Product({"returns.parquet": pa.concat_tables(tables)}, facts)
