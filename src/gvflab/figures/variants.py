"""The effect and the verdict of each auxiliary-task claim, at each point of the sweeps."""

from itertools import cycle

from gvflab.analysis.auxiliary_claims import SAME_WITHIN, SAYS, environments_of
from gvflab.analysis.results import Results
from gvflab.analysis.variants import variant_claims
from gvflab.analysis.variants import variants as curves_of
from gvflab.figures.points import intervals, with_interval
from gvflab.figures.section import Fold, Key, Section
from gvflab.figures.style import DASHES, OF_NAMED


def variants(results: Results) -> Section | None:
    table, curves = variant_claims(results), curves_of(results)
    if table["effect"].is_null().all():
        return None
    section = Section(
        "Do the verdicts survive other settings?",
        "Each auxiliary-task claim, judged by the same rule at each point of the sweeps. The "
        "effect is that of its least favourable reading. A claim is not judged where a baseline of "
        "that point did not learn.",
        legend=[Key(*pair, DASHES[0]) for pair in zip(curves, cycle(OF_NAMED))],
    )
    for (claim,), judged in table.group_by("claim", maintain_order=True):
        rows, notes = [], []
        for row in judged.iter_rows(named=True):
            variant, curve = row["variant"], f"{claim}/{row['variant']}"
            if row["effect"] is None:
                notes.append(f"{variant}: {row['why']}")
                continue
            own = (c for e, c in curves[variant].items() if e.environment in environments_of(claim))
            section.curves[curve] = [key for each in own for key in each.artifacts]
            ends = {"value": row["effect"], "low": row["low"], "high": row["high"]}
            tip = {"effect": with_interval(*ends.values()), "verdict": row["verdict"]}
            rows.append({"curve": curve, "condition": variant, "label": variant, "tip": tip} | ends)
        if rows:
            axis, mark = (
                ("Gap, as a share of the score", SAME_WITHIN)
                if claim == "A3"
                else ("Probability of improvement", 0.5)
            )
            intervals(section, claim, rows, axis, [f"{SAYS[claim]}.", *notes], mark)
    section.tables["The verdicts"] = table.pivot("variant", index="claim", values="verdict")
    section.folded.append(Fold("Why", table.select("claim", "variant", "verdict", "why")))
    return section
