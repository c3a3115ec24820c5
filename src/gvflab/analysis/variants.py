"""The auxiliary-task paper's claims, judged again at each point of the sweeps."""

from collections.abc import Iterable, Iterator

import polars as pl

from gvflab.analysis import auxiliary_claims, claims, health
from gvflab.analysis.curves import Curve
from gvflab.analysis.names import Names
from gvflab.analysis.results import Results
from gvflab.analysis.verdicts import UNTESTED, Claim, Reading, listed
from gvflab.curve_id import CurveId

UNSWEPT = "unswept"


def variants(results: Results) -> dict[str, dict[CurveId, Curve]]:
    """Each one's curves, under their unswept names. Where a sweep does not reach, it has those."""
    found: dict[str, dict[CurveId, Curve]] = {UNSWEPT: {}}
    for each, curve in results.curves.items():
        if each.unswept.is_main and not each.own_encoder:
            found.setdefault(each.swept or UNSWEPT, {})[each.unswept] = curve
    for curves in found.values():
        reached = {each.environment for each in curves}
        curves.update({e: c for e, c in found[UNSWEPT].items() if e.environment not in reached})
    return found if len(found) > 1 and results.has_papers_design else {}


def failures(results: Results, curves: Iterable[Curve]) -> str | None:
    """A clause about the baselines among these that did not learn."""
    name = Names(results.config).name
    found = [
        f"{results.not_learned(curve)} of {len(curve.seeds)} {curve.identity.policy} runs on "
        + name(curve.identity.environment)
        for curve in curves
        if curve.identity.is_baseline and not health.learns(results, curve)
    ]
    return f"{listed(found)} did not learn" if found else None


def behind(claim: str, curves: dict[CurveId, Curve]) -> list[Curve]:
    """Those of its environments."""
    places = auxiliary_claims.environments_of(claim)
    return [curve for each, curve in curves.items() if each.environment in places]


def judged(results: Results, curves: dict[CurveId, Curve]) -> Iterator[Claim]:
    """A claim is not judged if a baseline did not learn in one of its environments."""
    for claim in auxiliary_claims.claims(curves):
        if failed := failures(results, behind(claim.name, curves)):
            why = f"it is not judged, because {failed}"
            yield claim._replace(readings=[Reading(None, UNTESTED, why)])
        else:
            yield claim


def variant_claims(results: Results) -> pl.DataFrame:
    rows = [
        {"variant": variant} | claim.row()
        for variant, curves in variants(results).items()
        for claim in judged(results, curves)
    ]
    return pl.DataFrame(rows, schema={"variant": pl.String} | claims.SCHEMA)
