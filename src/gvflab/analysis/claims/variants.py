"""The auxiliary-task paper's claims, tested again at each point of the sweeps."""

from collections.abc import Iterable, Iterator

import polars as pl

from gvflab import curve_filters
from gvflab.analysis import health
from gvflab.analysis.claims import auxiliary, table
from gvflab.analysis.claims.design import departures
from gvflab.analysis.claims.verdicts import Claim, listed
from gvflab.analysis.curves import Curve
from gvflab.analysis.names import Names
from gvflab.analysis.results import Results
from gvflab.curve_id import CurveId

UNSWEPT = "unswept"


def curves_by_variant(results: Results) -> dict[str, dict[CurveId, Curve]]:
    """The curves at each point of the sweeps, under their unswept names.

    An environment that a sweep does not reach keeps its unswept curves there.
    """
    variants: dict[str, dict[CurveId, Curve]] = {UNSWEPT: {}}
    for identity, curve in results.curves.items():
        if curve_filters.in_claims(identity):
            variants.setdefault(identity.swept or UNSWEPT, {})[identity.unswept] = curve
    for curves in variants.values():
        reached = {identity.environment for identity in curves}
        for identity, curve in variants[UNSWEPT].items():
            if identity.environment not in reached:
                curves[identity] = curve
    return variants if len(variants) > 1 else {}


def failed_baselines(results: Results, curves: Iterable[Curve]) -> str | None:
    """A clause about the baselines among these curves that did not learn."""
    names = Names(results.config)
    failures = [
        f"{results.not_learned(curve)} of {len(curve.seeds)} {curve.identity.policy} runs on "
        + names.name(curve.identity.environment)
        for curve in curves
        if curve.identity.is_baseline and not health.learns(results, curve)
    ]
    return f"{listed(failures)} did not learn" if failures else None


def curves_behind(claim: str, curves: dict[CurveId, Curve]) -> list[Curve]:
    """The curves of the environments that a claim is about."""
    environments = auxiliary.environments_of(claim)
    return [curve for identity, curve in curves.items() if identity.environment in environments]


def _where_baselines_learn(results: Results, claim: Claim, curves: Iterable[Curve]) -> Claim:
    """The claim, without each reading whose baseline did not learn among these curves.

    It is untested if no baseline learned in one of their environments.
    """
    baselines = [curve for curve in curves if curve.identity.is_baseline]
    learnable = {each.identity.environment for each in baselines if health.learns(results, each)}
    elsewhere = [each for each in baselines if each.identity.environment not in learnable]
    if failed := failed_baselines(results, elsewhere):
        return claim.untested(failed)
    readings = []
    for reading in claim.readings:
        baseline = auxiliary.READINGS.get(str(reading.name))
        own = [each for each in baselines if each.identity.policy == baseline]
        failed = failed_baselines(results, own)
        readings.append(reading.set_aside(failed) if failed else reading)
    return claim._replace(readings=readings)


def _claims_of_variant(results: Results, curves: dict[CurveId, Curve]) -> Iterator[Claim]:
    if changed := departures(results.config, curves.values()):
        yield from auxiliary.claims_of_another_design(changed)
        return
    for claim in auxiliary.claims(curves):
        yield _where_baselines_learn(results, claim, curves_behind(claim.name, curves))


def variant_claims(results: Results) -> pl.DataFrame:
    rows = [
        {"variant": variant} | claim.row()
        for variant, curves in curves_by_variant(results).items()
        for claim in _claims_of_variant(results, curves)
    ]
    return pl.DataFrame(rows, schema={"variant": pl.String} | table.SCHEMA)
