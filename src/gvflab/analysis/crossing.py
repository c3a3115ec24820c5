"""Conditions that cross two or more settings, and each setting's share of the score's variance."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from gvflab import curve_filters
from gvflab.analysis.curves import Curve, share_a_budget
from gvflab.analysis.results import Results
from gvflab.analysis.statistics import bootstrap_interval
from gvflab.arrays import Array
from gvflab.curve_id import CurveId, compact

RESAMPLES = 2000
NAMED = "named conditions"
INTERACTION = "interaction"
ENCODERS = "encoders and seeds"
SCHEMA = {
    **dict.fromkeys(("environment", "crossing", "source"), pl.String),
    **dict.fromkeys(("share", "low", "high", "deviation"), pl.Float64),
    "same_budget": pl.Boolean,
}
Settings = dict[str, str]


class Crossing(NamedTuple):
    environment: str
    name: str
    levels: dict[str, int]
    """How many values each setting takes."""
    curves: list[Curve]
    """A curve for each combination of the settings' values, with the last varying fastest."""


def crossings(results: Results) -> Iterator[Crossing]:
    """Named conditions are one family and listed ones another, with one more for each sweep."""
    families = defaultdict(list)
    for each, curve in results.curves.items():
        if curve_filters.crossable(each) and len(curve.block_scores) > 1:
            families[each.environment, bool(each.named), each.swept_setting].append(curve)
    for (environment, named, swept), curves in families.items():
        factors = _factors([_settings(curve.identity, results.config) for curve in curves])
        cells = dict(zip(zip(*factors.values(), strict=True), curves, strict=False))
        values = {name: list(dict.fromkeys(column)) for name, column in factors.items()}
        levels = {name: len(some) for name, some in values.items()}
        whole = len(curves) == len(cells) == np.prod(list(levels.values()))
        if len(factors) > 1 and whole and len({len(c.block_scores) for c in curves}) == 1:
            name = NAMED if named else "listed conditions"
            if swept:
                name += f", by {swept}"
            yield Crossing(
                environment, name, levels, [cells[at] for at in product(*values.values())]
            )


def _settings(identity: CurveId, config: Mapping[str, Any]) -> Settings:
    """The value of each setting in which conditions of this one's family can differ."""
    own: dict[str, Any] = dict.fromkeys(("policy", "cumulant", "encoder")) | identity.parts
    if identity.named:
        bundles = config["conditions"]
        own = {name: config.get(name) for bundle in bundles.values() for name in bundle}
        own |= bundles[identity.named]
    return {name: compact(value) for name, value in own.items()} | identity.swept_values


def _factors(settings: Sequence[Settings]) -> dict[str, list[str]]:
    """The values of the settings that vary. One that follows from another is named with it."""
    columns = {name: [each[name] for each in settings] for name in settings[0]}
    levels = {name: len(set(column)) for name, column in columns.items()}
    groups: dict[str, list[str]] = {}
    for name in sorted(columns, key=lambda name: -levels[name]):
        if levels[name] == 1:
            continue
        for lead, names in groups.items():
            if len(set(zip(columns[lead], columns[name], strict=True))) == levels[lead]:
                names.append(name)
                break
        else:
            groups[name] = [name]
    return {" with ".join(names): columns[lead] for lead, names in groups.items()}


def components(scores: Array, levels: Sequence[int], inherited: float = 0) -> Array:
    """The variances of each setting, of their interactions, and of the blocks within a cell.

    `scores` is (cells, ..., blocks). A cell's mean is noisy, which adds to every source by its
    degrees of freedom, so that much is taken off. A resample has also `inherited` its sample's.
    """
    cells = len(scores)
    axes = tuple(range(len(levels)))
    means = scores.mean(-1).reshape(*levels, *scores.shape[1:-1])
    within = scores.var(-1, ddof=1).mean(0)
    noise = (within + inherited) / scores.shape[-1] / cells
    main = [
        means.mean(axes[:n] + axes[n + 1 :]).var(0) - noise * (count - 1)
        for n, count in enumerate(levels)
    ]
    interaction = means.var(axes) - noise * (cells - 1) - sum(main)
    return np.stack([*main, interaction, within]).clip(0)


def shares(scores: Array, levels: Sequence[int], confidence: float) -> tuple[Array, Array, Array]:
    """Each source's share of the variance of (cells, blocks), and its bootstrap interval."""
    found = components(scores, levels)
    means = scores.mean(1, keepdims=True)
    blocks = len(scores.T)
    # Resamples of a few values vary less than new samples would, by this factor.
    widened = means + (scores - means) * np.sqrt(blocks / (blocks - 1))

    def as_shares(parts: Array) -> Array:
        return np.asarray(parts / parts.sum(0).clip(1e-300))

    def resampled(*cells: Array, axis: int) -> Array:
        return as_shares(components(np.stack(cells), levels, found[-1]))

    low, high = bootstrap_interval(list(widened), resampled, confidence, n_resamples=RESAMPLES)
    return as_shares(found), low, high


def split(crossing: Crossing, confidence: float) -> list[dict[str, Any]]:
    scores = np.array([curve.block_scores for curve in crossing.curves])
    levels = list(crossing.levels.values())
    columns = *shares(scores, levels, confidence), np.sqrt(components(scores, levels))
    same_budget = share_a_budget(crossing.curves)
    return [
        dict(zip(SCHEMA, (crossing.environment, crossing.name, *row, same_budget), strict=True))
        for row in zip([*crossing.levels, INTERACTION, ENCODERS], *columns, strict=True)
    ]


def variance(results: Results) -> pl.DataFrame:
    rows = [row for each in crossings(results) for row in split(each, results.confidence)]
    return pl.DataFrame(rows, schema=SCHEMA)
