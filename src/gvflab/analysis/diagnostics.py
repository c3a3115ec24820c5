"""Measures of a representation, and of the data that it was trained on."""

import numpy as np

from gvflab.arrays import Array

MEASURES = {
    "coverage": "States visited",
    "evenness": "Evenness of visits",
    "live_units": "Live units",
    "effective_rank": "Effective rank",
    "sparsity": "Sparsity",
    "dynamics_awareness": "Dynamics awareness",
    "value_fit": "Fit of optimal values (R²)",
    "gvf_fit": "Fit of its GVFs (R²)",
    "gvf_fit_without_offsets": "Fit of its GVFs without offsets (R²)",
    "aliased_states": "States that share their features",
}
DEFINITIONS = {
    "coverage": "the share of states or bins seen in pre-training",
    "evenness": "1 if all were seen equally often",
    "live_units": "the share of features that are ever non-zero",
    "effective_rank": "about how many directions the features vary in",
    "sparsity": "the share of live units' activations that are zero",
    "dynamics_awareness": "near 1 if successive states are much closer than random ones",
    "value_fit": "how well a linear read-out gives the exact optimal values",
    "gvf_fit": "how well its own heads predict",
    "gvf_fit_without_offsets": "the same, once each GVF's mean error is removed",
    "aliased_states": "how many have exactly the features of another",
}


def perplexity(weights: Array) -> float:
    """The exponential of the entropy: n for n equal weights, and 0 for none."""
    shares = weights[weights > 0] / weights.sum()
    return float(np.exp(-shares @ np.log(shares))) if shares.size else 0.0


def of_visits(visits: Array) -> dict[str, float]:
    return {"coverage": float((visits > 0).mean()), "evenness": perplexity(visits) / visits.size}


def of_features(features: Array, successors: Array, rng: np.random.Generator) -> dict[str, float]:
    """The measures of features and of their successors, which have a row for each probe state."""
    features = features.astype(np.float64)
    live = features[:, features.any(axis=0)]
    to_next = np.linalg.norm(features - successors, axis=1).mean()
    to_any = np.linalg.norm(features - rng.permutation(features), axis=1).mean()
    return {
        "live_units": live.shape[1] / features.shape[1],
        "effective_rank": perplexity(np.linalg.svdvals(features - features.mean(axis=0))),
        "sparsity": float((live == 0).mean()) if live.size else 1.0,
        "dynamics_awareness": float(1 - to_next / to_any) if to_any else 0.0,
    }


def aliased_states(features: Array) -> int:
    """How many rows equal another. No head can tell those states apart."""
    _, counts = np.unique(features, axis=0, return_counts=True)
    return int(counts[counts > 1].sum())


def value_fit(features: Array, values: Array) -> float:
    """R² of the least-squares linear read-out, ignoring directions that are float32 noise."""
    x = features - features.mean(axis=0, dtype=np.float64)
    y = values - values.mean()
    residual = y - x @ np.linalg.lstsq(x, y, rcond=1e-5)[0]
    return float(1 - residual @ residual / (y @ y)) if y.any() else 1.0


def agent_cells(frames: Array, tile: int = 8) -> Array:
    """The (x, y) of MiniGrid's red triangle in each frame, with y counted from the bottom."""
    count, height, width, _ = frames.shape
    redness = frames[..., 0] - frames[..., 1:].max(axis=-1)
    tiles = redness.clip(0).reshape(count, height // tile, tile, width // tile, tile).sum((2, 4))
    row, column = np.divmod(tiles.reshape(count, -1).argmax(axis=1), width // tile)
    return np.column_stack([column, height // tile - 1 - row])
