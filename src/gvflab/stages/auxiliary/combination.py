"""TD(λ), TD(0) and TD-PF on each of one condition's encoders."""

import numpy as np
import pyarrow as pa

from gvflab.analysis.smoothing import binned
from gvflab.arrays import Array
from gvflab.environments.tabulated import Table
from gvflab.predecessor.on_features import METHODS, Evaluation, near_optimal_chain, with_bias
from gvflab.predecessor.prediction import Parameters
from gvflab.predecessor.process import Episodes
from gvflab.specs.auxiliary import CombinationSpec, EncoderSpec
from gvflab.stages.auxiliary.agents import frozen_encoder
from gvflab.stages.contract import Input, Inputs, Product
from gvflab.streams import stream

SCHEMA = pa.schema(
    {
        "encoder": pa.int32(),
        "method": pa.string(),
        "alpha": pa.float64(),
        "diverged": pa.bool_(),
        "errors": pa.list_(pa.float32()),
        "area": pa.float64(),
        "bias": pa.float64(),
        "rest": pa.float64(),
    }
)


def build(spec: CombinationSpec, inputs: Inputs) -> Product:
    table = Table(**inputs["grid"][0].read("table.safetensors"))
    chain = near_optimal_chain(table, spec.discount, spec.epsilon)
    evaluation = Evaluation(chain, Parameters(1, spec.beta, spec.lambda_, spec.discount))
    frames = table.frames[~table.terminal]
    features = [_features(encoder, frames) for encoder in inputs["encoder"]]

    def problems(use: str, salt: str | None) -> list[tuple[Array, Episodes]]:
        """Each encoder's features, with episodes that are the same for every method."""
        rngs = (stream("combination", use, n, salt=salt) for n in range(len(features)))
        samples = (chain.sample(spec.episodes, rng, spec.step_limit) for rng in rngs)
        return list(zip(features, samples, strict=True))

    tuning = problems("tuning", None)
    reported = problems("reported", spec.identity.salt)
    rows = []
    for method in METHODS:
        alpha = evaluation.best_alpha(method, spec.alphas, tuning)
        for block, (x, episodes) in enumerate(reported):
            run = evaluation.run(method, alpha, x, episodes)
            fixed_point = evaluation.fixed_point(method, x)
            errors = evaluation.errors(run)
            diverged = bool(np.isnan(errors[-1]))
            row = {
                "encoder": block,
                "method": method,
                "alpha": alpha,
                "diverged": diverged,
                "errors": [None if np.isnan(error) else error for error in binned(errors)],
                "area": None if diverged else errors.mean(),
                "bias": evaluation.bias(fixed_point),
                "rest": None if diverged else evaluation.errors(run, fixed_point).mean(),
            }
            rows.append(row)
    return Product({"rows.parquet": pa.Table.from_pylist(rows, SCHEMA)})


def _features(encoder: Input, frames: Array) -> Array:
    setup = encoder.spec(EncoderSpec).encoder
    encode = frozen_encoder(setup, encoder.read, frames.shape[1:]).encode
    raw = np.array([encode(frame).copy() for frame in frames])
    return with_bias(np.nan_to_num(raw, posinf=0, neginf=0))
