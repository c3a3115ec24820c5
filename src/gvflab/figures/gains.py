"""Each condition's score over that of a frozen random encoder."""

from gvflab import curve_filters
from gvflab.analysis.results import Results
from gvflab.analysis.statistics import between_share
from gvflab.curve_id import CurveId
from gvflab.figures import context
from gvflab.figures.learning import by_environment
from gvflab.figures.lookup import contrast_of
from gvflab.figures.points import Points, intervals, with_interval
from gvflab.figures.section import Section, frame
from gvflab.figures.style import Style


def _untrained(curve: CurveId) -> CurveId:
    """The untrained baseline that has this curve's environment and kind of encoder."""
    return CurveId(curve.environment, "untrained", own_encoder=curve.own_encoder)


def gains(results: Results) -> Section | None:
    every = results.curves_where(curve_filters.in_gains)
    curves = [
        curve
        for curve in every
        if not curve.identity.is_baseline and _untrained(curve.identity) in results.curves
    ]
    if not curves:
        return None
    section = Section(
        "What pre-training adds to a random encoder",
        "Each condition's score minus that of the untrained baseline (Hodges–Lehmann, with its "
        f"{results.confidence * 100:g}% interval if there are enough encoders for one). "
        "The table gives the share of the scores' variance that lies between encoders "
        "rather than between the seeds on one encoder; for scratch, whose blocks share nothing, it "
        "shows how large that estimate gets by chance.",
        context.subtitle(results, curves),
    )
    style = Style(results.config)
    points = Points(section, style, (curve.identity for curve in curves))
    for environment, some in by_environment(curves).items():
        rows = []
        notes = context.warnings(results, (key for curve in some for key in curve.artifacts))
        for curve in some:
            label = style.in_full(curve.identity)
            found = contrast_of(results, curve.identity, _untrained(curve.identity))
            if found["difference"] is None:
                budgets = f"{found['budget']}, and the baseline {found['against_budget']}"
                notes.append(f"{label} is not comparable: it had {budgets}.")
                continue
            ends = {"value": found["difference"], "low": found["low"], "high": found["high"]}
            tip = {
                "difference": with_interval(*ends.values()),
                "P(better)": found["improvement"],
                "p": found["p_value"],
            }
            rows.append(points.row(curve.identity, curve.artifacts, tip, label=label, **ends))
        better = "lower" if some[0].lower_is_better else "higher"
        axis = f"Difference in {some[0].metric} ({better} is better)"
        intervals(section, style.name(environment), rows, axis, notes)
    shares = [
        {
            "condition": style.in_full(curve.identity),
            "environment": style.name(curve.identity.environment),
            "share": between_share(curve.scores, curve.blocks),
        }
        for curve in every
    ]
    table = frame(shares).pivot("environment", values="share", aggregate_function="first")
    section.tables["Share of the variance between encoders"] = table
    return section
