"""TD(λ), TD(0) and TD-PF on each of one condition's encoders."""

import numpy as np
import pyarrow as pa

from gvflab.analysis.smoothing import binned
from gvflab.arrays import Array
from gvflab.environments.tabulated import Table
from gvflab.predecessor.on_features import METHODS, Evaluation, near_optimal_chain, with_bias
from gvflab.predecessor.prediction import Parameters
from gvflab.predecessor.process import Episodes
from gvflab.stages.auxiliary.frozen import frozen
from gvflab.stages.contract import Inputs, Product, Settings
from gvflab.streams import stream


def build(settings: Settings, inputs: Inputs) -> Product:
    table, task = Table(**inputs["grid"][0].read("table.safetensors")), settings["task"]
    chain = near_optimal_chain(table, task["discount"], settings["epsilon"])
    parameters = Parameters(1, settings["beta"], settings["lambda"], task["discount"])
    evaluation, frames, features = Evaluation(chain, parameters), table.frames[~table.terminal], []
    for encoder in inputs["encoder"]:
        encode = frozen(encoder.settings, encoder.read, frames.shape[1:]).encode
        raw = np.array([encode(frame).copy() for frame in frames])
        features.append(with_bias(np.nan_to_num(raw, posinf=0, neginf=0)))

    # All methods see the same episodes, and choose their step size on other episodes.
    def trials(use: str, salt: str | None = None) -> list[tuple[Array, Episodes]]:
        rngs = (stream("combination", use, n, salt=salt) for n in range(len(features)))
        samples = (chain.sample(settings["episodes"], rng, task["step_limit"]) for rng in rngs)
        return list(zip(features, samples, strict=True))

    tuning, reported = trials("tuning"), trials("reported", settings["identity"].get("salt"))
    rows = []
    for method in METHODS:
        alpha = evaluation.best_alpha(method, settings["alphas"], tuning)
        for block, trial in enumerate(reported):
            run, limit = (
                evaluation.run(method, alpha, *trial),
                evaluation.fixed_point(method, trial[0]),
            )
            errors = evaluation.errors(run)
            diverged, smoothed = bool(np.isnan(errors[-1])), binned(errors)
            rows.append(
                {"encoder": block, "method": method, "alpha": alpha, "diverged": diverged}
                | {"area": None if diverged else errors.mean(), "bias": evaluation.bias(limit)}
                | {"rest": None if diverged else evaluation.errors(run, limit).mean()}
                | {"errors": [None if np.isnan(error) else error for error in smoothed]}
            )
    schema = {"encoder": pa.int32(), "method": pa.string(), "alpha": pa.float64()}
    schema |= {"diverged": pa.bool_(), "errors": pa.list_(pa.float32())}
    schema |= dict.fromkeys(("area", "bias", "rest"), pa.float64())
    return Product({"rows.parquet": pa.Table.from_pylist(rows, pa.schema(schema))})
