"""Which condition scores best. A report opens with this if its study asks nothing else."""

from collections import defaultdict

from gvflab.analysis.claims.verdicts import Estimate, listed
from gvflab.analysis.names import Names
from gvflab.analysis.results import Results
from gvflab.figures import context
from gvflab.figures.effects import Axis, Effect, Effects
from gvflab.figures.points import with_interval
from gvflab.figures.section import Key, Section
from gvflab.figures.style import BLUE, DASHES

MOST_SHOWN = 12
SCORE = "scaled score"


def ranking(results: Results) -> Section | None:
    if not results.curves or (table := results.table("aggregate")).is_empty():
        return None
    rows = table.sort("iqm", descending=True, maintain_order=True).to_dicts()
    section = Section(
        "Which condition scores best?",
        "The interquartile mean of each condition's scaled scores, with its "
        f"{results.confidence * 100:g}% bootstrap interval over encoders. In each environment, 0 "
        "is the step limit or the uniform policy's return, and 1 is the best encoder.",
        context.subtitle(results, list(results.curves.values())),
        legend=[Key(SCORE, BLUE, DASHES[0])],
    )
    artifacts: dict[str, list[str]] = defaultdict(list)
    for identity, curve in results.curves.items():
        artifacts[identity.condition] += curve.artifacts
    effects = []
    for row in rows[:MOST_SHOWN]:
        section.curves[row["condition"]] = artifacts[row["condition"]]
        ends = row["iqm"], row["low"], row["high"]
        tip = {row["label"]: with_interval(*ends)}
        effects.append(Effect(row["label"], SCORE, row["condition"], *ends, tip))
    title = f"The best {MOST_SHOWN} of {len(rows)}" if len(rows) > MOST_SHOWN else ""
    Effects(section, results.config).add_panel(title, effects, Axis(SCORE.capitalize()))

    names = Names(results.config)
    if results.with_mixed_budgets:
        mixed = listed([names.name(each) for each in results.with_mixed_budgets])
        section.answer = [
            f"The conditions cannot be ranked, since their budgets on {mixed} differ."
        ]
        return section
    best, *others = rows
    places = listed([names.name(each) for each in results.environments])
    score = f"{best['iqm']:.2f}"
    if best["low"] is not None:
        score = f"{Estimate(best['iqm'], best['low'], best['high']):.2f}"
    if not others:
        section.answer = [f"On {places}, the only condition is “{best['label']}”, at {score}."]
        return section
    section.answer = [f"On {places}, “{best['label']}” has the best scaled score: {score}."]
    if best["low"] is None:
        section.answer.append("With one encoder a condition, its lead may be luck.")
    elif close := [f"“{row['label']}”" for row in others if row["high"] >= best["low"]]:
        section.answer.append(f"Its lead is not clear: its interval overlaps with {listed(close)}.")
    else:
        section.answer.append("Its interval is above every other.")
    return section
