"""Choose the CartPole step size with the highest mean return on the tuning seeds."""

from gvflab.specs.predecessor import CartPoleChoiceSpec, CartPoleTuningSpec
from gvflab.stages.contract import Inputs, Product


def build(spec: CartPoleChoiceSpec, inputs: Inputs) -> Product:
    (tuning,) = inputs["tuning"]
    alphas = tuning.spec(CartPoleTuningSpec).alphas
    scores = tuning.read("scores.parquet")
    means = scores.group_by("alpha", use_threads=False).aggregate([("score", "mean")])
    best = max(means.to_pylist(), key=lambda candidate: candidate["score_mean"])
    facts = {
        "updates": 0,
        "score": best["score_mean"],
        "chosen": {"alpha": best["alpha"]},
        "at_edge": len(alphas) > 1 and best["alpha"] in (min(alphas), max(alphas)),
    }
    return Product({}, facts)
