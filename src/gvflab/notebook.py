"""The pipeline's results, from Python.

Each function follows the latest build in `directory`, or else the build of a `configfile`.
`load_curves` and `load_scores` can read a `snapshot` instead, by its name or its folder.
"""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

import polars as pl

from gvflab.analysis.aggregate import budgets, by_condition
from gvflab.arrays import Array
from gvflab.catalogue import CURVES
from gvflab.config.values import normalise_name
from gvflab.curve_id import CurveId
from gvflab.entries import name_of
from gvflab.errors import UserError
from gvflab.results import models
from gvflab.results.record import Record
from gvflab.results.sources import CurveSource, open_source, read_curves
from gvflab.results.torch_models import FrozenEncoder, TrainedAgent


def load_curves(
    environment: str | None = None,
    policy: str | None = None,
    cumulant: str | None = None,
    *,
    directory: Path | str = ".",
    configfile: Path | str | None = None,
    snapshot: Path | str | None = None,
    partial: bool = False,
) -> pl.DataFrame:
    """The rows of `curves.parquet` for each finished curve that matches the names given.

    A named condition's name goes in place of the policy. If a listed policy has that name too,
    giving a cumulant that it was run with selects the listed one. With `partial`, a curve that has
    not finished gives the blocks that have, and a warning says how many.
    """
    with _source(directory, configfile, snapshot) as source:
        matching = {each for each in source.curves if _matches(each, environment, policy, cumulant)}
        listed = {each for each in matching if not each.named}
        if policy and cumulant and listed:
            matching = listed
        results = read_curves(source, ["curves"], matching, partial)
    if not results.tables:
        asked = _name([environment, policy, cumulant])
        problem = f"No finished curve matches {asked or 'the config'}."
        if matching and not partial:
            problem += " Give partial=True for the blocks that have finished."
        raise UserError(problem)
    return results.table("curves")


def load_scores(
    *,
    normalised: bool = True,
    directory: Path | str = ".",
    configfile: Path | str | None = None,
    snapshot: Path | str | None = None,
) -> dict[str, Array]:
    """Each condition's block scores as (blocks, environments), which is how rliable takes them.

    The columns are in the order of the config's `environments`. It warns if the budgets differ.
    """
    with _source(directory, configfile, snapshot) as source:
        results = source.results(CURVES)
        planned = dict.fromkeys(curve.environment for curve in source.curves)
        if missing := [each for each in planned if each not in results.environments]:
            raise UserError(
                f"No condition has finished in every environment: there are no finished curves of "
                f"{', '.join(missing)}. Build them, or give a `configfile` that leaves them out."
            )
        listed = map(name_of, source.config["environments"])
        if absent := [each for each in listed if each not in planned]:
            source.notes.append(f"There is no column for {', '.join(absent)}: it has no runs here.")
        begun = {curve.condition for curve in results.curves}
        gaps = [c.name for c in source.curves if c.condition in begun and c not in results.curves]
        if gaps:
            source.notes.append(f"These have not finished, so have no scores: {', '.join(gaps)}.")
        budget_of = budgets(results)
        if len(set(budget_of.values())) > 1:
            each = ", ".join(f"{name} ({budget})" for name, budget in budget_of.items())
            source.notes.append(f"Scores on different budgets are not comparable: {each}.")
    if not (scores := by_condition(results, normalised)):
        raise UserError("No condition has finished in every environment.")
    return scores


def load_encoder(
    environment: str,
    policy: str,
    cumulant: str | None = None,
    index: int = 0,
    *,
    variant: str | None = None,
    directory: Path | str = ".",
    configfile: Path | str | None = None,
) -> FrozenEncoder:
    """The encoder of seeds ``index * seeds_per_encoder`` on, with its centring and its GVFs.

    Without a `cumulant`, `policy` is a named condition or a baseline, or else has `observation`.
    """
    with _record(directory, configfile) as record:
        curve = _find(record, "encoder", environment, policy, cumulant, variant)
        return models.encoder(record, curve, index)


def load_agent(
    environment: str,
    policy: str,
    cumulant: str | None = None,
    seed: int = 0,
    *,
    variant: str | None = None,
    directory: Path | str = ".",
    configfile: Path | str | None = None,
) -> TrainedAgent:
    """The agent as one run left it, with its encoder if that was frozen.

    Without a `cumulant`, `policy` is a named condition or a baseline, or else has `observation`.
    """
    with _record(directory, configfile) as record:
        curve = _find(record, "run", environment, policy, cumulant, variant)
        return models.agent(record, curve, seed)


@contextmanager
def _record(directory: Path | str, configfile: Path | str | None) -> Iterator[Record]:
    files = _absolute(configfile)
    with chdir(directory):
        record = Record.read(files)
        yield record
    _warn(record.notes)


@contextmanager
def _source(
    directory: Path | str, configfile: Path | str | None, snapshot: Path | str | None
) -> Iterator[CurveSource]:
    files = _absolute(configfile)
    with chdir(directory):
        source = open_source(snapshot, files)
        yield source
    _warn(source.notes)


def _absolute(configfile: Path | str | None) -> list[Path]:
    return [Path(configfile).absolute()] if configfile else []


def _warn(notes: Iterable[str]) -> None:
    for note in dict.fromkeys(notes):
        warnings.warn(note, stacklevel=5)  # At the user's call of the loader.


def _find(
    record: Record,
    stage: str,
    environment: str,
    policy: str,
    cumulant: str | None,
    variant: str | None,
) -> CurveId:
    """The one curve that these names ask for, among those that have this stage."""
    alone = _name([environment, policy, variant])
    listed = _name([environment, policy, cumulant or "observation", variant])
    if cumulant is None:
        return models.find(record, stage, alone, listed)
    curve = models.find(record, stage, listed, alone)
    if curve.named and curve.cumulant and not _matches(curve, environment, policy, cumulant):
        raise UserError(f"{curve.name} has the cumulant {curve.cumulant}, and not {cumulant}.")
    return curve


def _matches(
    curve: CurveId, environment: str | None, policy: str | None, cumulant: str | None
) -> bool:
    """Whether the curve has each of the names that is given."""
    pairs = [
        (environment, curve.environment),
        (policy, curve.named or curve.policy),
        (cumulant, curve.cumulant or ""),
    ]
    return all(normalise_name(asked) == normalise_name(own) for asked, own in pairs if asked)


def _name(parts: Iterable[str | None]) -> str:
    return normalise_name("/".join(filter(None, parts)))
