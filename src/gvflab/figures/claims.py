"""The papers' claims: a picture of their effects, what was found in words, and each in full."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import polars as pl

from gvflab.analysis.claims import auxiliary, verdicts
from gvflab.analysis.claims.design import is_papers_condition
from gvflab.analysis.claims.variants import curves_behind
from gvflab.analysis.claims.verdicts import listed
from gvflab.analysis.results import Results
from gvflab.figures.effects import PROBABILITY, Axis, Effect, Effects
from gvflab.figures.points import with_interval
from gvflab.figures.section import Fold, Key, Section, frame
from gvflab.figures.style import BLUE, DASHES, ORANGE, VERMILION

Row = Mapping[str, Any]


class Paper(NamedTuple):
    topic: str
    about: str


PAPERS = {
    "A": Paper(
        "auxiliary tasks",
        "Rafiee, Jin, Luo and White, in “What makes useful auxiliary tasks in reinforcement "
        "learning: investigating the effect of the target policy”, ask which policy a general "
        "value function (GVF) should be about, if it is to pre-train an encoder for the main task.",
    ),
    "P": Paper(
        "predecessor features",
        "Bailey and Mattar, in “Predecessor Features”, credit a TD error to every state that "
        "could have come before.",
    ),
}
"""The two papers, by the letter of their claims."""
BRIEFLY = {
    "A1": "pre-training helps (observation cumulant)",
    "A2": "sticky and greedy lead on Mountain Car (observation cumulant)",
    "A3": "the policy hardly matters on Acrobot and Empty",
    "A4": "random leads on Door & Key (observation cumulant)",
    "A5": "pre-training helps (difference cumulant)",
    "A6": "greedy gains most (difference cumulant)",
    "A7": "sticky does well on classic control (difference cumulant)",
    "A8": "on pixels, main_task is good, sticky worst (difference cumulant)",
    "A9": "main_task is among the less useful policies",
    "A10": "greedy tends to be useful",
    "P1": "TD-PR's first credit is the eligibility trace",
    "P2": "TD-PR converges better than TD(λ)",
    "P3": "TD(λ) leads at first only at β = 0.01",
    "P4": "TD-PF performs like TD-PR",
    "P5": "Predecessor Features beats ExpectedTrace on CartPole",
}
"""Each claim in a few words."""
PANELS = {
    "against scratch": "Against learning from scratch",
    "against untrained": "Against a frozen random encoder",
    None: "Between policies",
}
"""The panel for each reading of an auxiliary-task claim whose effect is a probability."""
SAMENESS = "Gaps between policies"
GAP = Axis("Mean gap, as a share of the score", auxiliary.SAME_WITHIN)
PREDECESSOR_PANELS = {
    "P2": (PROBABILITY, "plinko_summary"),
    "P3": (Axis("Its lead, as a share of the initial error"), "plinko_summary"),
    "P4": (Axis("Difference in error, as a share of TD-PR's"), "plinko_best"),
    "P5": (Axis("Difference in return"), "cartpole"),
}
"""Each claim's axis, and the table of its runs. P1 is an identity, with no effect to draw."""
COLOURS = {
    verdicts.REPRODUCED: BLUE,
    verdicts.PARTLY: ORANGE,
    verdicts.NOT_REPRODUCED: VERMILION,
    verdicts.UNDECIDED: "#777777",
}


def tested(results: Results) -> list[Row]:
    """The claims of each paper of which these results test any."""
    if "claims" not in results.tables:
        return []
    rows = results.table("claims").to_dicts()
    papers = {row["claim"][0] for row in rows if row["verdict"] != verdicts.UNTESTED}
    return [row for row in rows if row["claim"][0] in papers]


def measures_auxiliary_tasks(results: Results) -> bool:
    """Whether there are the runs for an effect of any auxiliary-task claim."""
    return any(each["claim"] in auxiliary.SAYS and measured(each) for each in tested(results))


def measured(claim: Row) -> list[Row]:
    """The claim's readings that have an effect."""
    return [reading for reading in claim["readings"] if reading["effect"] is not None]


def effect_of(claim: Row, reading: Row, key: str, curve: str) -> Effect:
    value, low, high = reading["effect"], reading["low"], reading["high"]
    tip = {
        claim["claim"]: claim["says"],
        "reading": reading["reading"],
        "effect": with_interval(value, low, high),
        "verdict": reading["verdict"],
    }
    return Effect(BRIEFLY[claim["claim"]], key, curve, value, low, high, tip)


def add_auxiliary_panels(panels: Effects, found: Iterable[tuple[Row, Row, Effect]]) -> None:
    """Add the effects of these readings of these claims, with a panel for each kind of reading."""
    by_title = defaultdict(list)
    for claim, reading, effect in found:
        by_title[SAMENESS if claim["claim"] == "A3" else PANELS[reading["reading"]]].append(effect)
    for title in (*PANELS.values(), SAMENESS):
        if title in by_title:
            panels.add_panel(title, by_title[title], GAP if title == SAMENESS else PROBABILITY)


def effects(results: Results, claims: Sequence[Row]) -> Section:
    papers = [PAPERS[letter] for letter in dict.fromkeys(each["claim"][0] for each in claims)]
    section = Section(
        f"Do the published claims on {' and '.join(paper.topic for paper in papers)} hold?",
        f"{' '.join(paper.about for paper in papers)} Each mark is the effect of one reading of a "
        "claim, with its interval. A probability of improvement above 0.5 favours the claim. "
        "The claims are stated in full below.",
        columns=3,
        answer=list(_in_words(claims)),
    )
    seen = {reading["verdict"] for claim in claims for reading in measured(claim)}
    section.legend = [Key(name, hue, DASHES[0]) for name, hue in COLOURS.items() if name in seen]
    curves = {curve.identity: curve for curve in results.curves_where(is_papers_condition)}
    found = []
    for claim in claims:
        if (name := claim["claim"]) in auxiliary.SAYS and measured(claim):
            section.curves[name] = [k for x in curves_behind(name, curves) for k in x.artifacts]
            for reading in measured(claim):
                found.append((claim, reading, effect_of(claim, reading, reading["verdict"], name)))
    panels = Effects(section, results.config)
    add_auxiliary_panels(panels, found)
    for claim in claims:
        if claim["claim"] in PREDECESSOR_PANELS and measured(claim):
            _add_predecessor_panel(panels, results, claim)
    return section


def _add_predecessor_panel(panels: Effects, results: Results, claim: Row) -> None:
    name = claim["claim"]
    axis, table = PREDECESSOR_PANELS[name]
    tables = [table, "cartpole_readings"] if table == "cartpole" else [table]
    runs = pl.concat(results.table(each)["artifact"] for each in tables if each in results.tables)
    panels.section.curves[name] = runs.unique(maintain_order=True).to_list()
    readings = [
        effect_of(claim, each, each["verdict"], name)._replace(label=each["reading"])
        for each in measured(claim)
    ]
    panels.add_panel(BRIEFLY[name], readings, axis)


def _in_words(claims: Sequence[Row]) -> Iterator[str]:
    by_verdict = {
        verdict: phrases
        for verdict in verdicts.VERDICTS
        if (phrases := [BRIEFLY[each["claim"]] for each in claims if each["verdict"] == verdict])
    }
    counts = [_counted(len(phrases), verdict) for verdict, phrases in by_verdict.items()]
    yield f"Of {len(claims)} claims, {listed(counts, len(counts))}."
    for verdict in verdicts.REPRODUCED, verdicts.PARTLY, verdicts.NOT_REPRODUCED:
        if verdict in by_verdict:
            yield f"{verdict.capitalize()}: {'; '.join(by_verdict[verdict])}."


def _counted(count: int, verdict: str) -> str:
    if verdict == verdicts.DEPENDS:
        return f"{count} {'depends' if count == 1 else 'depend'} on how the paper is read"
    return f"{count} {'is' if count == 1 else 'are'} {verdict}"


def in_full(claims: Sequence[Row]) -> Section:
    section = Section(
        "The papers' claims",
        "Open a claim for its statements and its rule. Where a paper can be read in several ways, "
        "each reading is judged: the two baselines, the two forms of TD-PR, and three values of β. "
        "A verdict is about our choices wherever a paper is silent.",
    )
    for row in claims:
        readings = [
            f"{each['reading'] or 'Its effect'}: "
            f"{with_interval(each['effect'], each['low'], each['high'])}, {each['verdict']}."
            for each in measured(row)
        ]
        text = " ".join([f"Effect: {row['measure']}.", *readings, row["rule"]])
        table = frame(row["details"]).rename(
            {"improvement": "P(better)", "p_value": "p"}, strict=False
        )
        section.folded.append(
            Fold(f"{row['claim']}. {row['says']}", table, text, row["verdict"], row["why"])
        )
    return section
