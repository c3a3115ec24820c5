"""Each condition's score over that of a frozen random encoder."""

import altair as alt

from gvflab.analysis.contrasts import compared
from gvflab.analysis.curves import Curve
from gvflab.analysis.results import Results
from gvflab.analysis.statistics import between_share
from gvflab.figures import context
from gvflab.figures.learning import by_environment
from gvflab.figures.points import Points, with_interval
from gvflab.figures.section import Panel, Section, frame
from gvflab.figures.style import Style
from gvflab.identity import Identity

ROW_HEIGHT = 22


def gains(results: Results) -> Section | None:
    def untrained(curve: Curve) -> Curve | None:
        environment, own = curve.identity.environment, curve.identity.own_encoder
        return results.curves.get(Identity(environment, "untrained", own_encoder=own))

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
            ends = {end: found[end] for end in ("difference", "low", "high")}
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
        base, data = points.base(rows)
        title = (
            f"Difference in {some[0].metric} ({'lower' if some[0].lower_is_better else 'higher'} "
            "is better)"
        )
        x = alt.X("difference:Q", title=title).scale(nice=False, padding=10).axis(tickCount=5)
        base = base.encode(y=alt.Y("label:N", title=None, sort=None).axis(labelLimit=150))
        # Ticks stand taller than the dot, so that it hides no interval, however short.
        ends_of = base.transform_filter("isValid(datum.low)")
        layers = [
            alt.Chart(alt.NamedData(data)).mark_rule(color="#999").encode(x=alt.datum(0)),
            ends_of.mark_rule(strokeWidth=1.5).encode(x="low:Q", x2="high:Q"),
            *(
                ends_of.mark_tick(size=14, thickness=1.5).encode(x=f"{end}:Q")
                for end in ("low", "high")
            ),
            base.mark_circle(size=35).encode(x=x),
        ]
        notes = context.warnings(results, (key for curve in some for key in curve.artifacts))
        section.panels.append(
            Panel(style.name(name), alt.layer(*layers), data, notes, height=ROW_HEIGHT * len(rows))
        )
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
