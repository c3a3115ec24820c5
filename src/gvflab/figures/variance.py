"""Which of some crossed settings the score depends on."""

from collections.abc import Iterator

import polars as pl

from gvflab.analysis.claims.verdicts import listed
from gvflab.analysis.crossing import ENCODERS, INTERACTION, NAMED, crossings
from gvflab.analysis.names import Names
from gvflab.analysis.results import Results
from gvflab.figures import context
from gvflab.figures.effects import Axis, Effect, Effects
from gvflab.figures.points import with_interval
from gvflab.figures.section import Fold, Key, Section
from gvflab.figures.style import BLUE, DASHES

SHARE = "share of the variance"


def variance(results: Results) -> Section | None:
    found = list(crossings(results))
    if not found:
        return None
    section = Section(
        "Which setting does the score depend on?",
        "Where conditions cover every combination of some settings, the variance of their "
        "encoders' scores splits into a share for each setting, one for their interaction, and "
        "what is left between the encoders of one condition. Shares are corrected for noise, and "
        f"have a {results.confidence * 100:g}% bootstrap interval. The table gives each source's "
        "standard deviation, in the units of the score.",
        context.subtitle(results, [curve for each in found for curve in each.curves]),
        legend=[Key(SHARE, BLUE, DASHES[0])],
        opens_report=any(each.name == NAMED for each in found),
    )
    names = Names(results.config)
    table = results.table("variance")
    panels = Effects(section, results.config)
    several = len({each.name for each in found}) > 1
    for each in found:
        curve = f"{each.environment}/{each.name}"
        section.curves[curve] = [key for cell in each.curves for key in cell.artifacts]
        effects = []
        for part in table.filter(environment=each.environment, crossing=each.name).to_dicts():
            ends = part["share"], part["low"], part["high"]
            tip = {part["source"]: with_interval(*ends)}
            effects.append(Effect(part["source"], SHARE, curve, *ends, tip))
        title = names.name(each.environment)
        if several:
            title += f", {each.name}"
        panel = panels.add_panel(title, effects, Axis(SHARE.capitalize(), domain=(0, 1)))
        panel.notes += context.warnings(results, section.curves[curve])
        panel.notes += context.different_budgets(results, each.curves)
    table = table.with_columns(pl.col("environment").replace(names.names))
    for (crossing,), rows in table.group_by("crossing", maintain_order=True):
        section.answer += _answer(rows, f"Among the {crossing}, " if several else "")
    section.folded.append(Fold("The shares", table))
    return section


def _answer(table: pl.DataFrame, start: str) -> Iterator[str]:
    """Which setting has the largest share in each environment, and the size of every share."""
    settings = table.filter(~pl.col("source").is_in([INTERACTION, ENCODERS]))
    leads: dict[str, list[str]] = {}
    for (environment,), rows in settings.group_by("environment", maintain_order=True):
        first, *others = rows.sort("share", descending=True, maintain_order=True).to_dicts()
        if first["low"] > max(each["high"] for each in others):
            lead = f"{first['source']} clearly matters most"
        else:
            lead = "no setting clearly matters most"
        leads.setdefault(lead, []).append(environment)
    gist = start + "; ".join(f"on {listed(places)}, {lead}" for lead, places in leads.items())
    yield f"{gist[0].upper()}{gist[1:]}."
    sizes = []
    for (source,), rows in table.group_by("source", maintain_order=True):
        ends = dict.fromkeys(f"{end(rows['share']):.0%}" for end in (min, max))
        sizes.append(f"{source} {' to '.join(ends)}")
    yield f"The shares of the score's variance are: {', '.join(sizes)}."
