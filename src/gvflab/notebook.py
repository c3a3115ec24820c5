"""The pipeline's results, from Python.

Each function follows the latest build in `directory`, or else the build of a `configfile`.
"""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

import polars as pl

from gvflab.analysis.aggregate import by_condition
from gvflab.arrays import Array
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

    Here and below, a named condition's name goes in place of the policy.
    """
    wanted = (environment, policy, cumulant)

    def matches(identity: CurveId) -> bool:
        own = identity._replace(policy=identity.named or identity.policy)
        return all(
            normalise_name(a) == normalise_name(b) for a, b in zip(wanted, own, strict=False) if a
        )

    with _record(directory, configfile) as record:
        results = record.results(["curves"], matches)
    if not results.tables:
        raise UserError(f"No finished curve matches {_name(wanted) or 'the config'}.")
    return results.table("curves")


def load_scores(
    *, normalised: bool = True, directory: Path | str = ".", configfile: Path | str | None = None
) -> dict[str, Array]:
    """As rliable takes them: for each condition, its blocks' scores as (blocks, environments).

    The columns are in the order of the config's `environments`.
    """
    with _record(directory, configfile) as record:
        results = record.results(["curves"])
    if not (scores := by_condition(results, normalised)):
        raise UserError("No condition has finished in every environment.")
    return scores


def load_encoder(
    environment: str,
    policy: str,
    cumulant: str | None = "observation",
    index: int = 0,
    *,
    variant: str | None = None,
    directory: Path | str = ".",
    configfile: Path | str | None = None,
) -> FrozenEncoder:
    """The encoder of seeds ``index * seeds_per_encoder`` on, with its centring and its GVFs."""
    with _record(directory, configfile) as record:
        return models.encoder(
            record, _find(record, "encoder", environment, policy, cumulant, variant), index
        )


def load_agent(
    environment: str,
    policy: str,
    cumulant: str | None = "observation",
    seed: int = 0,
    *,
    variant: str | None = None,
    directory: Path | str = ".",
    configfile: Path | str | None = None,
) -> TrainedAgent:
    """The agent as one run left it, with its encoder if that was frozen."""
    with _record(directory, configfile) as record:
        return models.agent(
            record, _find(record, "run", environment, policy, cumulant, variant), seed
        )


@contextmanager
def _record(directory: Path | str, configfile: Path | str | None) -> Iterator[Record]:
    files = [Path(configfile).absolute()] if configfile else []
    with chdir(directory):
        yield (record := Record.read(files))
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
    names = [[environment, policy, variant], [environment, policy, cumulant, variant]]
    return models.find(record, stage, *map(_name, names))


def _name(parts: Iterable[str | None]) -> str:
    return normalise_name("/".join(filter(None, parts)))
