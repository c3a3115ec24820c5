"""The rows that each gathered table takes from its sources, in parts."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import polars as pl

from gvflab.analysis import plinko
from gvflab.analysis.costs import costs as costs_of
from gvflab.analysis.diagnostics import agent_cells
from gvflab.specs.auxiliary import EncoderSpec, RunSpec
from gvflab.specs.predecessor import CartPoleSpec, ChainCreditSpec, ChainErrorsSpec
from gvflab.stages.contract import Input

Parts = Iterator[pl.DataFrame]
ROWS_PER_PART = 200_000


def _rows(source: Input, file: str) -> pl.DataFrame:
    return pl.read_parquet(source.data(file)).with_columns(artifact=pl.lit(source.key))


def _block(index: int | None) -> pl.Expr:
    return pl.lit(index, pl.Int32).alias("encoder")


def _rows_of_run(run: Input, file: str) -> pl.DataFrame:
    block = _block(run.spec(RunSpec).identity.block)
    step_size = pl.lit(run.facts["step_size"], pl.Float64).alias("step_size")
    return _rows(run, file).select(block, pl.all(), step_size)


def curves(runs: Sequence[Input]) -> Parts:
    part: list[pl.DataFrame] = []
    for run in runs:
        rows = _rows_of_run(run, "episodes.parquet")
        if run.spec(RunSpec).task.steps:
            step = pl.col("step")
        else:
            step = pl.col("steps").cast(pl.Int64).cum_sum().over("seed")
        part.append(rows.select(pl.exclude("step"), step=step))
        if sum(map(len, part)) >= ROWS_PER_PART or run is runs[-1]:
            yield pl.concat(part)
            part = []


def evaluation(runs: Sequence[Input]) -> Parts:
    evaluated = [run for run in runs if run.spec(RunSpec).task.evaluation]
    if evaluated:
        yield pl.concat(_rows_of_run(run, "evaluation.parquet") for run in evaluated)


def training(sources: Sequence[Input]) -> Parts:
    parts = []
    for source in (each for each in sources if "training.parquet" in each.names):
        rows = _rows(source, "training.parquet")
        if source.stage == EncoderSpec.stage:
            phase = "pretraining"
            block = source.spec(EncoderSpec).identity.block
            rows = rows.select(pl.lit(None, pl.Int32).alias("seed"), pl.all())
        else:
            phase = "main_task"
            block = source.spec(RunSpec).identity.block
        parts.append(rows.select(pl.lit(phase).alias("phase"), _block(block), pl.all()))
    if parts:
        yield pl.concat(parts).fill_nan(None)


def visits(sources: Sequence[Input]) -> Parts:
    """The visits, summed over the encoders: by the agent's cell on a grid, and otherwise by bin."""
    encoders = [source for source in sources if source.stage == EncoderSpec.stage]
    visits = np.sum([each.read("visits.safetensors")["visits"] for each in encoders], axis=0)
    cells = np.argwhere(np.ones_like(visits)) if visits.ndim == 2 else np.zeros((0, 2), int)
    for grid in sources[len(encoders) :]:
        cells = agent_cells(grid.read("table.safetensors")["frames"])
    frame = pl.DataFrame({"x": cells[:, 0], "y": cells[:, 1], "visits": visits.ravel()})
    keys = pl.lit([each.key for each in encoders])
    yield frame.group_by("x", "y", maintain_order=True).sum().with_columns(artifacts=keys)


def chain_summary(sweeps: Sequence[Input]) -> Parts:
    for sweep in sweeps:
        summary = plinko.summarise(_rows(sweep, "errors.parquet"))
        # These are measured at the default point, whose runs come first.
        for name in "successor_distance", "fixed_point_distance":
            distances = pl.Series(name, sweep.facts.get(name), pl.Float64)
            summary = summary.with_columns(
                distances.extend_constant(None, len(summary) - len(distances))
            )
        yield summary


def _by_chain(rows_of: Callable[[Sequence[Input]], Parts], sources: Sequence[Input]) -> Parts:
    """The rows of jobs on several chains, with the name of each one's chain."""
    for source in sources:
        if source.stage == ChainCreditSpec.stage:
            chain = source.spec(ChainCreditSpec).chain
        else:
            chain = source.spec(ChainErrorsSpec).chain
        for rows in rows_of([source]):
            yield rows.select(pl.lit(chain.name).alias("chain"), pl.all())


def chains_as_stored(sources: Sequence[Input]) -> Parts:
    return _by_chain(as_stored, sources)


def chains_summaries(sources: Sequence[Input]) -> Parts:
    return _by_chain(chain_summary, sources)


def plinko_trials(sources: Sequence[Input]) -> Parts:
    matches = {k: v for k, v in sources[0].facts.get("first_episode", {}).items() if v}
    yield _rows(sources[0], "trials.parquet").with_columns(
        pl.col("method")
        .replace_strict(
            {k: v[part] for k, v in matches.items()}, default=None, return_dtype=pl.Float64
        )
        .alias(f"predecessor_{part}")
        for part in ("factor", "gap")
    )


def cartpole_readings(runs: Sequence[Input]) -> Parts:
    for run in runs:
        yield _rows(run, "returns.parquet").with_columns(beta=run.spec(CartPoleSpec).problem.beta)


def predecessor_scores(sources: Sequence[Input]) -> Parts:
    """Each run's mean over its episodes. Null if it diverged, unless it has returns."""
    for source in sources:
        rows = _rows(source, source.names[0]).rename(
            {"encoder": "seed", "area": "error"}, strict=False
        )
        metric = "return" if "return" in rows.columns else "error"
        values = pl.col(metric).cast(pl.Float64)
        yield rows.group_by("method", "seed", "artifact", maintain_order=True).agg(
            metric=pl.lit(metric), score=pl.when(~values.has_nulls()).then(values.mean())
        )


def costs(trained: Sequence[Input]) -> Parts:
    yield costs_of(
        {key: each for source in trained for key, each in source.lineage.items()}.values()
    )


def as_stored(sources: Sequence[Input]) -> Parts:
    """The rows of sources that hold one table each."""
    for source in sources:
        yield from _rows(source, source.names[0]).iter_slices(ROWS_PER_PART)
