"""All that figures and verdicts are made from, whether it comes from the store or a snapshot."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import polars as pl

from gvflab.analysis.curves import Curve
from gvflab.analysis.format_1 import upgraded
from gvflab.identity import Identity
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
        return self._scan(name).collect()

    def by_curve(self, name: str) -> dict[Identity, pl.DataFrame]:
        groups = self.table(name).group_by(Identity._fields, maintain_order=True)
        return {Identity(*key): rows for key, rows in groups}

    def _scan(self, name: str) -> pl.LazyFrame:
        return upgraded(pl.scan_parquet(self.tables[name]))

    @cached_property
    def curves(self) -> dict[Identity, Curve]:
        """Read a curve at a time, so that only its metric is ever in memory."""
        if "curves" not in self.tables:
            return {}
        rows, curves = self._scan("curves"), {}
        firsts = rows.filter(episode=1).collect(engine="streaming")
        for key, runs in firsts.group_by(Identity._fields, maintain_order=True):
            identity = Identity(*key)
            metric = self.config["tasks"][identity.environment]["metric"]
            matches = [
                pl.col(name).is_null() if value is None else pl.col(name) == value
                for name, value in identity.shown.items()
            ]
            values = rows.filter(matches).select(metric).collect(engine="streaming")[metric]
            curves[identity] = _curve(identity, metric, values, runs, "encoder")
        return curves

    @cached_property
    def cartpole(self) -> dict[str, Curve]:
        if "cartpole" not in self.tables:
            return {}
        return {
            method: _curve(Identity("cartpole", method), "return", rows["return"], firsts, "seed")
            for (method,), rows in self.table("cartpole").group_by("method", maintain_order=True)
            for firsts in [rows.filter(episode=1)]
        }

    def ancestors(self, keys: Iterable[str]) -> dict[str, Manifest]:
        return ancestors(keys, self.manifests)

    def inputs(self, curve: Curve, *roles: str) -> list[Manifest]:
        """From a curve's runs, follow inputs of these roles, such as "encoder", then "choice"."""
        found = {key: self.manifests[key] for key in curve.artifacts}
        for role in roles:
            links = (link for each in found.values() for link in each["inputs"].get(role, ()))
            found = {(key := key_of(link["id"])): self.manifests[key] for link in links}
        return list(found.values())

    def step_limit(self, curve: Curve) -> int:
        run = self.manifests[curve.artifacts[0]]
        return int(run["facts"].get("step_limit") or run["settings"]["task"]["step_limit"])

    def not_learned(self, curve: Curve) -> int:
        task = {
            **self.config["tasks"][curve.identity.environment],
            "step_limit": self.step_limit(curve),
        }
        return curve.not_learned(task, self.manifests[curve.artifacts[0]]["facts"]["chance"])


def _curve(
    identity: Identity, metric: str, values: pl.Series, runs: pl.DataFrame, block: str
) -> Curve:
    seeds, blocks, diverged = (runs[name].to_numpy() for name in ("seed", block, "diverged"))
    artifacts = runs["artifact"].unique(maintain_order=True).to_list()
    matrix = values.to_numpy().reshape(len(runs), -1)
    return Curve(identity, metric, matrix, seeds, blocks, diverged, artifacts)
