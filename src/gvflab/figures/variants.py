"""The effect and the verdict of each auxiliary-task claim, at each point of the sweeps."""

import json
from collections.abc import Iterable
from itertools import cycle

from gvflab.analysis.claims.auxiliary import SAME_WITHIN, SAYS
from gvflab.analysis.claims.design import departures
from gvflab.analysis.claims.variants import (
    UNSWEPT,
    curves_behind,
    curves_by_variant,
    failed_baselines,
)
from gvflab.analysis.results import Results
from gvflab.curve_id import AND, CurveId, compact
from gvflab.figures import context
from gvflab.figures.points import intervals, with_interval
from gvflab.figures.section import Fold, Key, Section
from gvflab.figures.style import DASHES, OF_NAMED


def variants(results: Results) -> Section | None:
    if "variant_claims" not in results.tables:
        return None
    table = results.table("variant_claims")
    if table["effect"].is_null().all():
        return None
    curves = curves_by_variant(results)
    labels = _labels(results.curves)
    section = Section(
        "Do the verdicts survive other settings?",
        "Each auxiliary-task claim, judged by the same rule at each point of the sweeps. The "
        "effect is that of its least favourable reading. A claim is not judged where a baseline of "
        "that point did not learn.",
        context.subtitle(results, [curve for some in curves.values() for curve in some.values()]),
        legend=[Key(labels[each], hue, DASHES[0]) for each, hue in zip(curves, cycle(OF_NAMED))],
    )
    for variant, some in curves.items():
        if departures(results.config, some.values()):
            section.subtitle.append(
                f"With {labels[variant]}, the design is not the paper's, and no claim is judged."
            )
        elif failed := failed_baselines(results, some.values()):
            section.subtitle.append(
                f"With {labels[variant]}, {failed}, and "
                "claims about those environments are not judged."
            )
    for (claim,), tested in table.drop_nulls("effect").group_by("claim", maintain_order=True):
        rows = []
        for row in tested.iter_rows(named=True):
            curve = f"{claim}/{row['variant']}"
            label = labels[row["variant"]]
            own = curves_behind(claim, curves[row["variant"]])
            section.curves[curve] = [key for each in own for key in each.artifacts]
            ends = {"value": row["effect"], "low": row["low"], "high": row["high"]}
            tip = {"effect": with_interval(*ends.values()), "verdict": row["verdict"]}
            rows.append({"curve": curve, "condition": label, "label": label, "tip": tip} | ends)
        notes = [f"{SAYS[claim]}."]
        if claim == "A3":
            intervals(section, claim, rows, "Gap, as a share of the score", notes, SAME_WITHIN)
        else:
            intervals(section, claim, rows, "Probability of improvement", notes, 0.5, domain=[0, 1])
    section.tables["The verdicts"] = table.pivot("variant", index="claim", values="verdict")
    section.folded.append(Fold("Why", table.select("claim", "variant", "verdict", "why")))
    return section


def _labels(curves: Iterable[CurveId]) -> dict[str, str]:
    """Each variant's label. A mapping is shown as its own settings, unless labels then repeat."""
    labels = {UNSWEPT: UNSWEPT}
    for each in curves:
        if each.swept:
            parts: dict[str, object] = {}
            for setting, text in each.swept_values.items():
                value = json.loads(text)
                parts |= value if value and isinstance(value, dict) else {setting: value}
            labels[each.swept] = AND.join(
                f"{name}={value if isinstance(value, str) else compact(value)}"
                for name, value in parts.items()
            )
    return labels if len(set(labels.values())) == len(labels) else {name: name for name in labels}
