"""Choose the CartPole candidate with the highest mean return on the tuning seeds."""

from gvflab.stages.contract import Inputs, Product, Settings


def build(settings: Settings, inputs: Inputs) -> Product:
    (tuning,) = inputs["tuning"]
    grid = tuning.settings["grid"]
    names = sorted(grid)
    scores = tuning.read("scores.parquet")
    means = scores.group_by(names, use_threads=False).aggregate([("score", "mean")])
    best = max(means.to_pylist(), key=lambda candidate: candidate["score_mean"])
    chosen = {name: best[name] for name in names}
    at_edge = any(
        len(set(values)) > 1 and chosen[name] in (min(values), max(values))
        for name, values in grid.items()
    )
    facts = {"updates": 0, "score": best["score_mean"], "chosen": chosen, "at_edge": at_edge}
    return Product({}, facts)
