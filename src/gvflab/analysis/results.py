"""All that figures and verdicts are made from, whether it comes from the store or a snapshot."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

import numpy as np
import polars as pl

from gvflab import step_bins
from gvflab.analysis.budget import Budget
from gvflab.analysis.curves import Curve, share_a_budget
from gvflab.arrays import Array
from gvflab.catalogue import INFERRED
from gvflab.curve_filters import CurveFilter
from gvflab.curve_id import CurveId
from gvflab.old_formats import upgraded_table
from gvflab.specs.auxiliary import RunSpec, TaskSpec
from gvflab.specs.stages import spec_of
from gvflab.store.manifest import Manifest, ancestors, key_of


@dataclass(frozen=True, eq=False)
class Results:
    tables: Mapping[str, bytes]
    """Parquet files, by name."""
    config: Mapping[str, Any]
    manifests: Mapping[str, Manifest] = field(default_factory=dict)
    """The manifest of every artifact behind the tables, by key."""

    @property
    def confidence(self) -> float:
        return float(self.config["confidence"])

    def table(self, name: str) -> pl.DataFrame:
        rows = pl.scan_parquet(self.tables[name])
        if name not in INFERRED:
            rows = upgraded_table(name, rows)
        return rows.collect()

    def by_curve(self, name: str) -> dict[CurveId, pl.DataFrame]:
        groups = self.table(name).group_by(CurveId._fields, maintain_order=True)
        return {CurveId(*key): rows for key, rows in groups}

    @cached_property
    def curves(self) -> dict[CurveId, Curve]:
        if "curves" not in self.tables:
            return {}
        column = cache(self._column)
        curves = {}
        for identity, runs in self._runs.items():
            task = self.task_of(runs["artifact"][0])
            if task.evaluation:
                values = self._evaluations[identity][task.metric].to_numpy().reshape(len(runs), -1)
            elif task.steps:
                starts = runs["index"].to_numpy()[1:] - runs["index"][0]
                ends = np.split(column("step")[identity], starts)
                episodes = np.split(column(task.metric)[identity], starts)
                each_run = zip(ends, episodes, strict=True)
                values = np.array([step_bins.binned(*run, task.steps) for run in each_run])
            else:
                values = column(task.metric)[identity].reshape(len(runs), -1)
            curves[identity] = _curve(
                identity, task.metric, values, runs, "encoder", Budget.of(task)
            )
        return curves

    @cached_property
    def artifacts_by_curve(self) -> dict[CurveId, set[str]]:
        """The artifacts that the tables name for each curve. Curves may share some."""
        found = {identity: set(curve.artifacts) for identity, curve in self.curves.items()}
        for name in "representations", "combination", "visits":
            if name in self.tables:
                for identity, rows in self.by_curve(name).items():
                    keys = rows["artifacts"][0] if name == "visits" else rows["artifact"]
                    found.setdefault(identity, set()).update(keys)
        return found

    def task_of(self, run: str) -> TaskSpec:
        """The task of the run with this key, which a condition or a sweep may have changed."""
        spec = spec_of(self.manifests[run])
        assert isinstance(spec, RunSpec)
        return spec.task

    def budgets_behind(self, keys: Iterable[str]) -> set[Budget]:
        """The budgets of the runs that these artifacts were made from."""
        runs = (key for key, each in self.ancestors(keys).items() if each["stage"] == RunSpec.stage)
        return {Budget.of(self.task_of(run)) for run in runs}

    @cached_property
    def _runs(self) -> dict[CurveId, pl.DataFrame]:
        """The first row of each run in `curves`, with its `index`."""
        rows = pl.scan_parquet(self.tables["curves"], row_index_name="index").filter(episode=1)
        names = *CurveId._fields, "index", "encoder", "seed", "diverged", "artifact"
        firsts = upgraded_table("curves", rows).select(names).collect(engine="streaming")
        return {
            CurveId(*key): runs
            for key, runs in firsts.group_by(CurveId._fields, maintain_order=True)
        }

    @cached_property
    def _evaluations(self) -> dict[CurveId, pl.DataFrame]:
        return self.by_curve("evaluation")

    def _column(self, name: str) -> dict[CurveId, Array]:
        """Each curve's part of a column of `curves`. Nothing else of the table is in memory."""
        values = pl.read_parquet(self.tables["curves"], columns=[name])[name].to_numpy()
        starts = [runs["index"][0] for runs in self._runs.values()]
        return dict(zip(self._runs, np.split(values, starts[1:]), strict=True))

    def steps_by_value(self) -> dict[CurveId, Array]:
        """For each curve on a budget of episodes, the steps from each of its values to the next.

        The first count is from the start of the run, so they have the shape of the values.
        """
        episodes = self._column("steps")
        steps = {}
        for identity, curve in self.curves.items():
            if curve.budget.is_by_episode:
                steps[identity] = episodes[identity].reshape(curve.values.shape)
            elif curve.budget.unit == "episodes":
                taken = self._evaluations[identity]["step"].to_numpy().reshape(curve.values.shape)
                steps[identity] = np.diff(taken, prepend=0)
        return steps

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

    @property
    def with_mixed_budgets(self) -> list[str]:
        """The environments whose curves are not all on one budget."""
        return [
            name
            for name in self.environments
            if not share_a_budget(c for c in self.curves.values() if c.identity.environment == name)
        ]

    def curves_where(self, passes: CurveFilter) -> list[Curve]:
        return [curve for identity, curve in self.curves.items() if passes(identity)]

    def ancestors(self, keys: Iterable[str]) -> dict[str, Manifest]:
        return ancestors(keys, self.manifests)

    def inputs(self, curve: Curve, *roles: str) -> list[Manifest]:
        """The manifests that these roles lead to from a curve's runs, as in "encoder", "choice"."""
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
        identity = CurveId("cartpole", method, label)
        curves[method] = _curve(identity, "return", returns, runs, "seed", Budget(returns.shape[1]))
    return curves


def _curve(
    identity: CurveId, metric: str, values: Array, runs: pl.DataFrame, block: str, budget: Budget
) -> Curve:
    seeds, blocks, diverged = (runs[name].to_numpy() for name in ("seed", block, "diverged"))
    sources = runs["artifact"].to_list()
    return Curve(identity, metric, values, seeds, blocks, diverged, sources, budget)
