"""All that figures and verdicts are made from, whether it comes from the store or a snapshot."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from gvflab.analysis.curves import Curve
from gvflab.arrays import Array
from gvflab.catalogue import INFERRED
from gvflab.curve_filters import CurveFilter
from gvflab.curve_id import CurveId
from gvflab.old_formats import upgraded_table
from gvflab.store.manifest import Manifest, ancestors, key_of


@dataclass(frozen=True, eq=False)
class Results:
    tables: Mapping[str, bytes]
    """Parquet files, by name."""
    config: Mapping[str, Any]
    manifests: Mapping[str, Manifest] = field(default_factory=dict)
    """Of every artifact behind the tables, by key."""

    @property
    def confidence(self) -> float:
        return float(self.config["confidence"])

    def table(self, name: str) -> pl.DataFrame:
        rows = pl.scan_parquet(self.tables[name])
        if name not in INFERRED:
            rows = upgraded_table(rows)
        return rows.collect()

    def by_curve(self, name: str) -> dict[CurveId, pl.DataFrame]:
        groups = self.table(name).group_by(CurveId._fields, maintain_order=True)
        return {CurveId(*key): rows for key, rows in groups}

    @cached_property
    def curves(self) -> dict[CurveId, Curve]:
        if "curves" not in self.tables:
            return {}
        metrics = {
            identity: self.config["tasks"][identity.environment]["metric"]
            for identity in self._runs
        }
        columns = {metric: self.by_episode(metric) for metric in set(metrics.values())}
        return {
            identity: _curve(
                identity, metric, columns[metric][identity], self._runs[identity], "encoder"
            )
            for identity, metric in metrics.items()
        }

    @cached_property
    def _runs(self) -> dict[CurveId, pl.DataFrame]:
        """The first row of each run in `curves`, with its `index`."""
        rows = pl.scan_parquet(self.tables["curves"], row_index_name="index").filter(episode=1)
        firsts = upgraded_table(rows).collect(engine="streaming")
        return {
            CurveId(*key): runs
            for key, runs in firsts.group_by(CurveId._fields, maintain_order=True)
        }

    def by_episode(self, column: str) -> dict[CurveId, Array]:
        """A column of `curves`, as (runs, episodes). Nothing else of the table is in memory."""
        values = pl.read_parquet(self.tables["curves"], columns=[column])[column].to_numpy()
        parts = np.split(values, [runs["index"][0] for runs in self._runs.values()][1:])
        return {
            name: part.reshape(len(self._runs[name]), -1)
            for name, part in zip(self._runs, parts, strict=True)
        }

    @cached_property
    def cartpole(self) -> dict[str, Curve]:
        return _by_method(self.table("cartpole")) if "cartpole" in self.tables else {}

    @cached_property
    def cartpole_by_beta(self) -> dict[float, dict[str, Curve]]:
        found = {self.config["cartpole"]["beta"]: self.cartpole} if self.cartpole else {}
        if "cartpole_readings" in self.tables:
            for (beta,), rows in self.table("cartpole_readings").group_by(
                "beta", maintain_order=True
            ):
                found[beta] = _by_method(rows, f"β = {beta:g}")
        return found

    @property
    def environments(self) -> list[str]:
        """The environments that have curves."""
        return list(dict.fromkeys(identity.environment for identity in self.curves))

    def curves_where(self, passes: CurveFilter) -> list[Curve]:
        return [curve for identity, curve in self.curves.items() if passes(identity)]

    def ancestors(self, keys: Iterable[str]) -> dict[str, Manifest]:
        return ancestors(keys, self.manifests)

    def inputs(self, curve: Curve, *roles: str) -> list[Manifest]:
        """From a curve's runs, follow inputs of these roles, such as "encoder", then "choice"."""
        found = {key: self.manifests[key] for key in curve.artifacts}
        for role in roles:
            links = (link for each in found.values() for link in each["inputs"].get(role, ()))
            found = {key: self.manifests[key] for key in (key_of(link["id"]) for link in links)}
        return list(found.values())

    def step_limit(self, curve: Curve) -> int:
        return int(self.manifests[curve.artifacts[0]]["facts"]["step_limit"])

    def chance(self, curve: Curve) -> float:
        """The score of learning nothing: the step limit, or the uniform policy's return."""
        if curve.lower_is_better:
            return self.step_limit(curve)
        return float(self.manifests[curve.artifacts[0]]["facts"]["chance"])

    def learned_at(self, curve: Curve) -> float:
        """The score that a run must beat to count as having learned."""
        given = self.config["tasks"][curve.identity.environment]["learned_at"]
        if given is not None:
            return float(given)
        return self.chance(curve) / 2 if curve.lower_is_better else self.chance(curve)

    def not_learned(self, curve: Curve) -> int:
        return curve.not_learned(self.learned_at(curve))

    def possible(self, curve: Curve) -> tuple[float, float]:
        """The range of a mean. Nothing is known about the range of returns."""
        if curve.metric == "steps":
            return 1, self.step_limit(curve)
        return -np.inf, np.inf


def _by_method(table: pl.DataFrame, label: str | None = None) -> dict[str, Curve]:
    curves = {}
    for (method,), rows in table.group_by("method", maintain_order=True):
        runs = rows.filter(episode=1)
        returns = rows["return"].to_numpy().reshape(len(runs), -1)
        curves[method] = _curve(CurveId("cartpole", method, label), "return", returns, runs, "seed")
    return curves


def _curve(identity: CurveId, metric: str, values: Array, runs: pl.DataFrame, block: str) -> Curve:
    seeds, blocks, diverged = (runs[name].to_numpy() for name in ("seed", block, "diverged"))
    return Curve(identity, metric, values, seeds, blocks, diverged, runs["artifact"].to_list())
