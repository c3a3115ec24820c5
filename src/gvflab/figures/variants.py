"""The effect and the verdict of each auxiliary-task claim, at each point of the sweeps."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from gvflab.analysis.claims.auxiliary import SAYS
from gvflab.analysis.claims.design import departures
from gvflab.analysis.claims.variants import (
    UNSWEPT,
    curves_behind,
    curves_by_variant,
    failed_baselines,
)
from gvflab.analysis.claims.verdicts import (
    NOT_REPRODUCED,
    REPRODUCED,
    UNDECIDED,
    UNTESTED,
    listed,
)
from gvflab.analysis.results import Results
from gvflab.figures import context
from gvflab.figures.claims import BRIEFLY, Row, add_auxiliary_panels, effect_of, measured
from gvflab.figures.effects import Effects
from gvflab.figures.section import Fold, Section, frame
from gvflab.figures.style import distinct_keys

MOST_IN_WORDS = 4
"""With more variants than this, the answer leaves what changed to the tables."""
Claims = Mapping[str, Row]
"""The rows of one variant, by claim."""


class Outcome(NamedTuple):
    """The verdict on one reading of a claim, without a sweep and under one of its variants."""

    variant: str
    claim: str
    reading: str | None
    before: str
    after: str


def variants(results: Results) -> Section | None:
    if "variant_claims" not in results.tables:
        return None
    table = results.table("variant_claims")
    if table["effect"].is_null().all():
        return None
    curves = curves_by_variant(results)
    labels = {variant: context.variant_labels(results).get(variant, UNSWEPT) for variant in curves}
    claims = {
        variant: {row["claim"]: row for row in table.filter(variant=variant).to_dicts()}
        for variant in curves
    }
    outcomes = _outcomes(claims)
    section = Section(
        "Do the verdicts survive other settings?",
        "Each reading of each auxiliary-task claim, judged by the same rule at each point of the "
        "sweeps. A probability above 0.5 favours the claim. A verdict survives if each reading "
        "that is judged keeps the verdict that it has without the sweep. A reading is not judged "
        "where its baseline did not learn.",
        context.subtitle(results, [curve for some in curves.values() for curve in some.values()]),
        columns=3,
        legend=distinct_keys(labels.values()),
        answer=list(_answer(outcomes, labels)),
        opens_report=True,
    )
    for variant, some in curves.items():
        start = "Unswept" if variant == UNSWEPT else f"With {labels[variant]}"
        if departures(results.config, some.values()):
            section.subtitle.append(f"{start}, the design is not the paper's.")
        elif failed := failed_baselines(results, some.values()):
            section.caption += f" {start}, {failed}."
    found = []
    for name in SAYS:
        for variant, own in claims.items():
            for reading in measured(own[name]):
                curve = f"{name}/{variant}"
                behind = curves_behind(name, curves[variant])
                section.curves[curve] = [key for each in behind for key in each.artifacts]
                effect = effect_of(own[name], reading, labels[variant], curve)
                found.append((own[name], reading, effect))
    add_auxiliary_panels(Effects(section, results.config), found)
    section.tables["The verdicts"] = frame(
        [
            {"claim": f"{name}: {BRIEFLY[name]}"}
            | {labels[variant]: _verdict(own[name]) for variant, own in claims.items()}
            for name in SAYS
        ]
    )
    changes = [
        each._asdict() | {"variant": labels[each.variant], "claim": BRIEFLY[each.claim]}
        for each in outcomes
        if each.before != each.after
    ]
    if changes:
        section.tables["What changed"] = frame(changes)
    why = table.select("claim", table["variant"].replace(labels), "verdict", "why")
    section.folded.append(Fold("Why", why))
    return section


def _verdict(claim: Row) -> str:
    """A verdict that rests on one of two readings says which."""
    judged = [each["reading"] for each in claim["readings"] if each["verdict"] != UNTESTED]
    if 0 < len(judged) < len(claim["readings"]):
        return f"{claim['verdict']}, {listed(judged)} alone"
    return str(claim["verdict"])


def _outcomes(claims: Mapping[str, Claims]) -> list[Outcome]:
    """Each reading that has an effect both under a variant and without the sweep."""
    found = []
    for variant, own in claims.items():
        for name, claim in own.items():
            before = {x["reading"]: x["verdict"] for x in measured(claims[UNSWEPT][name])}
            for after in measured(claim):
                reading = after["reading"]
                if variant != UNSWEPT and reading in before:
                    found.append(Outcome(variant, name, reading, before[reading], after["verdict"]))
    return found


def _answer(outcomes: Sequence[Outcome], labels: Mapping[str, str]) -> Iterator[str]:
    by_label = {
        label: [each for each in outcomes if each.variant == variant]
        for variant, label in labels.items()
        if variant != UNSWEPT
    }
    kept = [_kept(own) for own in by_label.values()]
    few = len(by_label) <= MOST_IN_WORDS
    if few:
        counts = "; ".join(_survivors(label, own) for label, own in by_label.items())
    else:
        fewest = min(map(len, kept))
        counts = f"at least {fewest} survive at each of the sweeps' {len(kept)} points"
    yield f"Of the {len(SAYS)} verdicts, {counts}."

    always = defaultdict(list)
    for name in SAYS:
        if all(name in some for some in kept):
            found = dict.fromkeys(each.before for each in outcomes if each.claim == name)
            always[" or ".join(found)].append(BRIEFLY[name])
    undecided = always.pop(UNDECIDED, [])
    sentences = [f"Always {verdict}: {'; '.join(some)}." for verdict, some in always.items()]
    if undecided:
        sentences.append(f"Always undecided: {len(undecided)} of the claims.")
    if sentences:
        yield " ".join(sentences)
    if few:
        for label, own in by_label.items():
            yield from _newly_decided(label, own)


def _survivors(label: str, outcomes: Sequence[Outcome]) -> str:
    if not outcomes:
        return f"none can be judged both with {label} and without it"
    kept = len(_kept(outcomes))
    clause = f"{kept} {'survives' if kept == 1 else 'survive'} with {label}"
    if missing := len(SAYS) - len({each.claim for each in outcomes}):
        clause += f", where {missing} cannot be compared"
    return clause


def _newly_decided(label: str, outcomes: Sequence[Outcome]) -> Iterator[str]:
    for verdict in NOT_REPRODUCED, REPRODUCED:
        by_reading = defaultdict(list)
        for each in outcomes:
            if each.after == verdict != each.before:
                by_reading[each.reading].append(BRIEFLY[each.claim])
        for reading, phrases in by_reading.items():
            how = f"{verdict} {reading}" if reading else verdict
            yield f"With {label}, newly {how}: {'; '.join(phrases)}."


def _kept(outcomes: Sequence[Outcome]) -> set[str]:
    """The claims of which no reading changed its verdict."""
    changed = {each.claim for each in outcomes if each.before != each.after}
    return {each.claim for each in outcomes} - changed
