"""Which of some crossed settings the score depends on."""

from gvflab.analysis.crossing import crossings
from gvflab.analysis.results import Results
from gvflab.figures import context
from gvflab.figures.points import intervals, with_interval
from gvflab.figures.section import Fold, Key, Section
from gvflab.figures.style import BLUE, DASHES, Style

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
    )
    table = results.table("variance")
    several = len({each.name for each in found}) > 1
    for each in found:
        curve = f"{each.environment}/{each.name}"
        section.curves[curve] = [key for cell in each.curves for key in cell.artifacts]
        rows = []
        for part in table.filter(environment=each.environment, crossing=each.name).to_dicts():
            ends = {"value": part["share"], "low": part["low"], "high": part["high"]}
            tip = {part["source"]: with_interval(*ends.values())}
            rows.append(
                {"curve": curve, "condition": SHARE, "label": part["source"], "tip": tip} | ends
            )
        title = Style(results.config).name(each.environment)
        if several:
            title += f", {each.name}"
        notes = context.warnings(results, section.curves[curve])
        notes += context.different_budgets(results, each.curves)
        intervals(section, title, rows, SHARE.capitalize(), notes, domain=[0, 1])
    section.folded.append(Fold("The shares", table))
    return section
