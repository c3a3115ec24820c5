"""The contrasts that answer a study's question: a picture of them, and what it says."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from gvflab.analysis.claims.verdicts import Estimate, listed
from gvflab.analysis.curves import Curve
from gvflab.analysis.names import Names
from gvflab.analysis.planned_contrasts import (
    BETTER,
    NOT_COMPARABLE,
    UNCLEAR,
    WORSE,
    pairs_by_condition,
    reported_apart,
)
from gvflab.analysis.results import Results
from gvflab.curve_filters import pairs_by_contrast
from gvflab.figures import context
from gvflab.figures.effects import PROBABILITY, Axis, Effect, Effects
from gvflab.figures.points import with_interval
from gvflab.figures.section import Fold, Key, Section
from gvflab.figures.style import BLUE, DASHES, VERMILION

KEYS = {
    BETTER: Key("better", BLUE, DASHES[0]),
    WORSE: Key("worse", VERMILION, DASHES[0]),
    UNCLEAR: Key("not clear", "#777777", DASHES[0]),
}
VERBS = {
    BETTER: "does better than",
    WORSE: "does worse than",
    UNCLEAR: "is not clearly different from",
    NOT_COMPARABLE: "has another budget than",
}
MOST_IN_A_SENTENCE = 4
"""With more pairs than this, the answer starts with those of the first condition alone."""
MOST_IN_WORDS = 12
"""With more pairs than this, the answer only counts them."""
Labels = Mapping[str, str]
"""The label of each condition."""


def planned_contrasts(results: Results) -> Section | None:
    pairs = pairs_by_condition(results)
    if not pairs:
        return None
    table = results.table("planned_contrasts")
    names = Names(results.config)
    curves = list(dict.fromkeys(x for some in pairs.values() for pair in some for x in pair))
    labels = _labels(names, curves)
    section = Section(
        "How do the conditions compare?",
        "Across environments, the effect is the mean probability that an encoder of the first "
        "condition scores better than one of the second, so 0.5 is no effect. Its interval "
        "resamples the encoders within each environment. In one environment, the effect is the "
        "median difference between the two conditions' encoders (Hodges–Lehmann). Intervals are "
        f"at {results.confidence * 100:g}%, and are not corrected for their number.",
        context.subtitle(results, curves),
        columns=3,
        legend=list(KEYS.values()),
        opens_report=True,
    )
    for (condition, against), some in pairs.items():
        for x, y in some:
            for place in x.identity.environment, None:
                behind = section.curves.setdefault(_curve_name(place, condition, against), [])
                behind += [*x.artifacts, *y.artifacts]

    panels = Effects(section, results.config)
    single = table.drop_nulls("environment")
    across = table.filter(pl.col("environment").is_null())
    several = single["environment"].n_unique() > 1
    where = _where(results, several, names.name(single["environment"][0]))
    if several and not across.is_empty():
        effects = [_effect(row, labels) for row in across.to_dicts()]
        panels.add_panel(where, effects, PROBABILITY)
    for (environment,), rows in single.group_by("environment", maintain_order=True):
        own = [curve for curve in curves if curve.identity.environment == environment]
        effects = [_effect(row, labels) for row in rows.drop_nulls("difference").to_dicts()]
        better = "lower" if own[0].lower_is_better else "higher"
        axis = Axis(f"First minus second, in {own[0].metric} ({better} is better)")
        panel = panels.add_panel(names.name(environment), effects, axis)
        panel.notes += context.warnings(results, (key for each in own for key in each.artifacts))
        if len(effects) < len(rows):
            panel.notes += context.different_budgets(results, own)

    section.answer = list(_answer(table, several, where, labels))
    section.answer += left_out(results)
    shown = table.with_columns(
        pl.col("environment").replace(names.names).fill_null("across them"),
        pl.col("condition", "against_condition").replace(labels),
    )
    section.folded.append(Fold("The contrasts", shown.rename(lambda x: x.replace("_", " "))))
    return section


def left_out(results: Results) -> list[str]:
    """A sentence on the contrasts that these results do not hold both sides of, if any."""
    pairs = pairs_by_contrast(results.config, results.curves)
    missing = [f"{first} against {second}" for (first, second), some in pairs.items() if not some]
    return [f"Left out for want of runs: {'; '.join(missing)}."] if missing else []


def _labels(names: Names, curves: Sequence[Curve]) -> Labels:
    """As in a legend, a cumulant that all of the conditions share goes unsaid."""
    identities = {curve.identity.condition: curve.identity for curve in curves}
    if len({each.cumulant for each in identities.values()} - {None}) == 1:
        identities = {name: each._replace(cumulant=None) for name, each in identities.items()}
    return {condition: names.in_full(each) for condition, each in identities.items()}


def _curve_name(environment: str | None, condition: str, against: str) -> str:
    name = f"{condition} against {against}"
    return f"{environment}/{name}" if environment else name


def _effect(row: Mapping[str, Any], labels: Labels) -> Effect:
    if row["environment"] is None:
        value, low, high = row["improvement"], row["improvement_low"], row["improvement_high"]
        tip = {"P(better)": with_interval(value, low, high), "environments": row["environments"]}
    else:
        value, low, high = row["difference"], row["low"], row["high"]
        tip = {
            "difference": with_interval(value, low, high),
            "P(better)": row["improvement"],
            "p": row["p_value"],
        }
    condition, against = row["condition"], row["against_condition"]
    label = f"{labels[condition]} against {labels[against]}"
    curve = _curve_name(row["environment"], condition, against)
    return Effect(label, KEYS[row["outcome"]].label, curve, value, low, high, tip)


def _where(results: Results, several: bool, first: str) -> str:
    """The environments that the answer is about, as the start of a sentence."""
    if not several:
        return f"On {first}"
    if apart := list(map(Names(results.config).name, reported_apart(results))):
        return f"Across environments other than {listed(apart)}"
    return "Across environments"


def _answer(table: pl.DataFrame, several: bool, where: str, labels: Labels) -> Iterator[str]:
    """With `several` environments, a pair is judged across them. Otherwise its one row decides."""
    single = table.drop_nulls("environment")
    overall = single
    if several:
        # A pair's last such row is that across environments, unless it is nowhere comparable.
        rows = table.filter(pl.col("environment").is_null() | (pl.col("outcome") == NOT_COMPARABLE))
        overall = rows.unique(["condition", "against_condition"], keep="last", maintain_order=True)
    if len(overall) > MOST_IN_WORDS:
        yield f"{where}, the first condition {_counted(overall, 'pairs')}."
    elif len(overall) > MOST_IN_A_SENTENCE:
        first, *others = _clauses(overall, labels)
        yield f"{where}, {first}."
        if others:
            yield f"Besides, {'; '.join(others)}."
    elif not overall.is_empty():
        yield f"{where}, {'; '.join(_clauses(overall, labels))}."
    if len(overall) == 1 and overall["outcome"][0] != NOT_COMPARABLE:
        yield _size(overall.row(0, named=True))
    if several:
        yield f"Within single environments, the first condition {_counted(single, 'cases')}."


def _clauses(rows: pl.DataFrame, labels: Labels) -> Iterator[str]:
    """A clause for each first condition, with all that it is compared with."""
    if any("," in label for label in labels.values()):
        labels = {condition: f"“{label}”" for condition, label in labels.items()}
    for (condition,), own in rows.group_by("condition", maintain_order=True):
        parts = []
        for outcome, verb in VERBS.items():
            if others := [labels[x] for x in own.filter(outcome=outcome)["against_condition"]]:
                parts.append(f"{verb} {listed(others, len(others))}")
        yield f"{labels[condition]} {', and '.join(parts)}"


def _counted(rows: pl.DataFrame, noun: str) -> str:
    better = len(rows.filter(outcome=BETTER))
    worse = len(rows.filter(outcome=WORSE))
    return f"is clearly better in {better} of {len(rows)} {noun}, and clearly worse in {worse}"


def _size(row: Mapping[str, Any]) -> str:
    if row["environment"] is None:
        effect = Estimate(row["improvement"], row["improvement_low"], row["improvement_high"])
        return f"The probability of improvement is {effect:.2f}."
    difference = with_interval(row["difference"], row["low"], row["high"])
    return f"The difference in {row['metric']} is {difference}."
