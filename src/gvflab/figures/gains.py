"""Each condition's score over that of a frozen random encoder."""

from gvflab.analysis.contrasts import compared
from gvflab.analysis.curves import Curve
from gvflab.analysis.results import Results
from gvflab.analysis.statistics import between_share
from gvflab.curve_id import CurveId
from gvflab.figures import context
from gvflab.figures.learning import by_environment
from gvflab.figures.points import Points, intervals, with_interval
from gvflab.figures.section import Section, frame
from gvflab.figures.style import Style


def gains(results: Results) -> Section | None:
    def untrained(curve: Curve) -> Curve | None:
        environment, own = curve.identity.environment, curve.identity.own_encoder
        return results.curves.get(CurveId(environment, "untrained", own_encoder=own))

    every = [c for each, c in results.curves.items() if not (each.swept or each.control)]
    if not (curves := [c for c in every if not c.identity.is_baseline and untrained(c)]):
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
    for name, some in by_environment(curves).items():
        rows = []
        for curve, baseline in ((curve, other) for curve in some if (other := untrained(curve))):
            found = compared(curve, baseline, results.confidence)
            ends = {"value": found["difference"], "low": found["low"], "high": found["high"]}
            tip = {
                "difference": with_interval(*ends.values()),
                "P(better)": found["improvement"],
                "p": found["p_value"],
            }
            rows.append(
                points.row(
                    curve.identity,
                    curve.artifacts,
                    tip,
                    label=style.in_full(curve.identity),
                    **ends,
                )
            )
        better = "lower" if some[0].lower_is_better else "higher"
        axis = f"Difference in {some[0].metric} ({better} is better)"
        notes = context.warnings(results, (key for curve in some for key in curve.artifacts))
        intervals(section, style.name(name), rows, axis, notes)
    shares = [
        {
            "condition": style.in_full(c.identity),
            "environment": c.identity.environment,
            "share": between_share(c.scores, c.blocks),
        }
        for c in every
    ]
    table = frame(shares).pivot("environment", values="share", aggregate_function="first")
    section.tables["Share of the variance between encoders"] = table
    return section
