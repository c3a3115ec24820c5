"""The pipeline's results, from Python.

Each function follows the latest build in `directory`, or else the build of a `configfile`.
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
from gvflab.errors import UserError
from gvflab.results import models
from gvflab.results.record import Record
from gvflab.results.torch_models import FrozenEncoder, TrainedAgent


def load_curves(
    environment: str | None = None,
    policy: str | None = None,
    cumulant: str | None = None,
    *,
    directory: Path | str = ".",
    configfile: Path | str | None = None,
) -> pl.DataFrame:
    """The rows of `curves.parquet` for each finished curve that matches the names given.

    A named condition's name goes in place of the policy. If a listed policy has that name too,
    giving a cumulant that it was run with selects the listed one.
    """
    with _record(directory, configfile) as record:
        matching = {each for each in record.curves if _matches(each, environment, policy, cumulant)}
        listed = {each for each in matching if not each.named}
        if policy and cumulant and listed:
            matching = listed
        results = record.results(["curves"], lambda curve: curve in matching)
    if not results.tables:
        asked = _name([environment, policy, cumulant])
        raise UserError(f"No finished curve matches {asked or 'the config'}.")
    return results.table("curves")


def load_scores(
    *, normalised: bool = True, directory: Path | str = ".", configfile: Path | str | None = None
) -> dict[str, Array]:
    """Each condition's block scores as (blocks, environments), which is how rliable takes them.

    The columns are in the order of the config's `environments`. It warns if the budgets differ.
    """
    with _record(directory, configfile) as record:
        results = record.results(CURVES)
        planned = dict.fromkeys(curve.environment for curve in record.curves)
        if missing := [each for each in planned if each not in results.environments]:
            raise UserError(
                f"No condition has finished in every environment: there are no finished curves of "
                f"{', '.join(missing)}. Build them, or give a `configfile` that leaves them out."
            )
        begun = {curve.condition for curve in results.curves}
        gaps = [c.name for c in record.curves if c.condition in begun and c not in results.curves]
        if gaps:
            record.notes.append(f"These have not finished, so have no scores: {', '.join(gaps)}.")
        budget_of = budgets(results)
        if len(set(budget_of.values())) > 1:
            each = ", ".join(f"{name} ({budget})" for name, budget in budget_of.items())
            record.notes.append(f"Scores on different budgets are not comparable: {each}.")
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
    files = [Path(configfile).absolute()] if configfile else []
    with chdir(directory):
        record = Record.read(files)
        yield record
    for note in dict.fromkeys(record.notes):
        warnings.warn(note, stacklevel=4)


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
