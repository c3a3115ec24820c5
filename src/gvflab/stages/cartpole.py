"""One method's reported CartPole runs, with the settings that tuning chose."""

import numpy as np
import pyarrow as pa

from gvflab.predecessor.control import train
from gvflab.progress import Progress
from gvflab.stages.cartpole_tuning import agent_of
from gvflab.stages.contract import Inputs, Product, Settings
from gvflab.streams import stream


def build(settings: Settings, inputs: Inputs) -> Product:
    method, episodes, seeds = settings["method"], settings["episodes"], settings["seeds"]
    (choice,) = inputs["choice"]
    agent = agent_of({**settings["agent"], **choice.facts["chosen"]})

    tables, updates, progress = [], 0, Progress("return", lambda: run.returns.mean())
    for done, seed in enumerate(seeds, start=1):
        # Each method has its own streams, because the contrasts are unpaired.
        rng = stream("cartpole", method, seed, salt=settings.get("salt"))
        run = train(method, agent, episodes, rng)
        columns = {
            "method": pa.repeat(method, episodes),
            "seed": np.full(episodes, seed, dtype=np.int32),
            "episode": np.arange(1, episodes + 1, dtype=np.int32),
            "return": run.returns.astype(np.float32),
            "diverged": pa.repeat(run.diverged, episodes),
        }
        tables.append(pa.table(columns))
        updates += int(run.returns.sum())
        progress.report(done * episodes, updates, done / len(seeds))

    facts = {"updates": updates, "score": updates / (len(seeds) * episodes)}
    return Product({"returns.parquet": pa.concat_tables(tables)}, facts)
