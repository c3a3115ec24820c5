"""One method's reported CartPole runs, with the step size that tuning chose."""

import numpy as np
import pyarrow as pa

from gvflab.progress import Progress
from gvflab.specs.predecessor import CartPoleSpec
from gvflab.stages.contract import Inputs, Product
from gvflab.stages.predecessor.cartpole_setup import trainer
from gvflab.streams import stream


def build(spec: CartPoleSpec, inputs: Inputs) -> Product:
    method = spec.problem.method
    episodes = spec.problem.episodes
    alpha = inputs["choice"][0].facts["chosen"]["alpha"]
    train = trainer(spec.problem)
    progress = Progress("return", lambda: run.returns.mean())
    tables = []
    scores = []
    updates = 0
    for done, seed in enumerate(spec.seeds, start=1):
        # Each method has its own streams, because the contrasts are unpaired.
        run = train(alpha, stream("cartpole", method, seed, salt=spec.salt))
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
        progress.report(done * episodes, updates, done / len(spec.seeds))

    facts = {"updates": updates, "score": float(np.mean(scores))}
    return Product({"returns.parquet": pa.concat_tables(tables)}, facts)
