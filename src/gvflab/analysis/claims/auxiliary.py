"""What the auxiliary-task paper says, as statements about block scores."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import combinations, product
from typing import Any

import numpy as np

from gvflab.analysis.claims import verdicts
from gvflab.analysis.claims.design import (
    ALL,
    BASELINES,
    CLASSIC,
    CUMULANTS,
    DIFFERENCE,
    GRIDS,
    OBSERVATION,
    POLICIES,
)
from gvflab.analysis.claims.improvement import mean_improvement, wins
from gvflab.analysis.claims.verdicts import (
    LEVEL,
    Claim,
    Estimate,
    Outcome,
    Reading,
    Statement,
    listed,
)
from gvflab.analysis.curves import Curve, share_a_budget
from gvflab.analysis.statistics import Contrast, contrast
from gvflab.curve_id import CurveId
from gvflab.environments.built_in import ENVIRONMENTS

SAYS = {
    "A1": "With the observation cumulant, pre-training helps in almost all cases",
    "A2": "With the observation cumulant on Mountain Car, the sticky and greedy policies gain most",
    "A3": "With the observation cumulant on Acrobot and Empty, the policy hardly matters",
    "A4": "With the observation cumulant on Door & Key, the random policy gains most",
    "A5": "With the difference cumulant, pre-training helps in almost all cases",
    "A6": "With the difference cumulant, the greedy policy gains most in almost all cases",
    "A7": (
        "With the difference cumulant on classic control, sticky does well, and the main-task "
        "policy less so"
    ),
    "A8": (
        "With the difference cumulant on pixels, the main-task policy does well, and sticky worst"
    ),
    "A9": "The main-task policy is among the less useful in most cases",
    "A10": "The greedy policy tends to be useful",
}
READINGS = {f"against {baseline}": baseline for baseline in BASELINES}
"""The baseline that each reading takes for "no pre-training"."""
FEWEST_BLOCKS = 5
SAME_WITHIN = 0.2
CORRECTED = 1 - (1 - LEVEL) / len(SAYS)
IMPROVEMENT = "probability that an encoder of the side that the paper favours scores better"
RULE = (
    f"The effect is the mean over its statements, with a {CORRECTED:.1%} interval. The claim is "
    "reproduced if that is above 0.5 and {} of the statements lean the other way, partly if more "
    f"do, and not reproduced if its top is under {verdicts.NEGLIGIBLE}. A statement holds or "
    f"fails by its own {LEVEL:.0%} interval, which decides nothing."
)
RULE_OF_SAMENESS = (
    f"A pair's statement holds if its {LEVEL:.0%} interval lies within {SAME_WITHIN:.0%} of the "
    "pair's median score, and fails if it lies wholly outside. The claim is reproduced if three "
    "quarters hold, and not reproduced if more than a quarter fail."
)
Case = tuple[str, str, str, str]
"""Environment, cumulant, and two conditions. "a + b" pools the blocks of a and b."""
Curves = Mapping[CurveId, Curve]


def _others(*policies: str) -> list[str]:
    return [policy for policy in POLICIES if policy not in policies]


def _cases(claim: str, baseline: str) -> list[Case]:
    best = ("sticky", "greedy")
    cases: dict[str, Any] = {
        "A1": product(ALL, [OBSERVATION], POLICIES, [baseline]),
        "A2": product(["mountain_car"], [OBSERVATION], best, _others(*best)),
        "A3": (
            (environment, OBSERVATION, *pair)
            for environment, pair in product(["acrobot", "empty"], combinations(POLICIES, 2))
        ),
        "A4": product(["door_key"], [OBSERVATION], ["random"], _others("random")),
        "A5": (
            case
            for case in product(ALL, [DIFFERENCE], POLICIES, [baseline])
            if (case[0], case[2]) != ("acrobot", "main_task")
        ),
        "A6": product(ALL, [DIFFERENCE], ["greedy"], _others("greedy")),
        "A7": product(CLASSIC, [DIFFERENCE], ["sticky"], [baseline, "main_task"]),
        "A8": [
            *product(GRIDS, [DIFFERENCE], ["main_task"], [baseline]),
            *product(GRIDS, [DIFFERENCE], _others("sticky"), ["sticky"]),
        ],
        "A9": product(ALL, CUMULANTS, [" + ".join(_others("main_task"))], ["main_task"]),
        "A10": product(ALL, CUMULANTS, ["greedy"], [baseline]),
    }
    return list(cases[claim])


def environments_of(claim: str) -> set[str]:
    return {case[0] for case in _cases(claim, "scratch")}


def claims(curves: Curves) -> Iterator[Claim]:
    """The two baselines are two readings of the paper's "no pre-training"."""
    for name, says in SAYS.items():
        if any(case[3] == "scratch" for case in _cases(name, "scratch")):
            readings = [
                _reading(name, reading, _cases(name, baseline), curves)
                for reading, baseline in READINGS.items()
            ]
        else:
            readings = [_reading(name, None, _cases(name, "scratch"), curves)]
        if name == "A3":
            yield Claim(
                name,
                says,
                "mean gap between two policies, as a share of their score",
                RULE_OF_SAMENESS,
                readings,
            )
        else:
            rule = RULE.format("fewer than half" if name == "A9" else "at most a quarter")
            yield Claim(name, says, IMPROVEMENT, rule, readings)


def claims_of_another_design(departures: Sequence[str]) -> Iterator[Claim]:
    """Each claim as untested, because these settings are not the paper's."""
    for claim in claims({}):
        yield claim.untested(f"the paper's design does not have {listed(departures)}")


def _sides(case: Case) -> tuple[list[CurveId], CurveId]:
    environment, cumulant, x, y = case
    *pooled, other = (
        CurveId(environment, name, None if name in BASELINES else cumulant)
        for name in (*x.split(" + "), y)
    )
    return pooled, other


def _reading(claim: str, name: str | None, cases: Sequence[Case], curves: Curves) -> Reading:
    sides = {case: _sides(case) for case in cases}
    run = [case for case, (x, y) in sides.items() if all(each in curves for each in (*x, y))]

    def statements() -> Iterator[Statement]:
        for case in cases:
            yield (
                _statement(case, claim == "A3", curves)
                if case in run
                else Statement(_text(case, claim == "A3"))
            )

    reading = partial(Reading, name, statements=statements)
    if not run:
        return reading(verdicts.UNTESTED, "its conditions were not run")
    if len(run) < len(cases):
        return reading(
            verdicts.UNDECIDED, f"only {len(run)} of its {len(cases)} statements were run"
        )
    if not all(share_a_budget(curves[each] for each in (*x, y)) for x, y in sides.values()):
        return reading(
            verdicts.UNTESTED, "its conditions are on different budgets", statements=tuple
        )
    costs = {each: curves[each].block_costs for x, y in sides.values() for each in (*x, y)}
    if (blocks := min(map(len, costs.values()))) < FEWEST_BLOCKS:
        return reading(
            verdicts.UNDECIDED,
            f"a verdict needs {FEWEST_BLOCKS} encoders a condition, and there are {blocks}",
        )
    if claim == "A3":
        return reading(*_sameness(cases, curves, blocks))

    effect = mean_improvement(costs, [(one, y) for x, y in sides.values() for one in x], CORRECTED)
    leaning = {
        case: np.mean([wins(costs[one], costs[y]).mean() for one in x])
        for case, (x, y) in sides.items()
    }
    against = [case for case in cases if leaning[case] < 0.5]
    too_many = 2 * len(against) >= len(cases) if claim == "A9" else 4 * len(against) > len(cases)
    verdict = verdicts.of_probability(effect, too_many)
    why = f"the side that the paper favours does better with probability {effect:.2f}"
    why += f", and {len(against)} of {len(cases)} cases lean the other way"
    if verdict == verdicts.PARTLY:
        why += f", {_where(against, len({case[1] for case in cases}) > 1)}"
    if verdict == verdicts.UNDECIDED:
        why += (
            f", so about {verdicts.units_to_decide(effect, blocks)} encoders a condition would "
            "decide it"
        )
    return reading(verdict, why, effect)


def _sameness(cases: Sequence[Case], curves: Curves, blocks: int) -> tuple[str, str, Estimate]:
    found = [gap for case in cases if (gap := Estimate.of(*_contrast(case, curves)))]
    outcomes = list(map(_same, found))
    same = outcomes.count("holds")
    apart = outcomes.count("fails")
    why = (
        f"{same} of {len(cases)} pairs of policies are surely within {SAME_WITHIN:.0%} of each "
        "other"
    )
    why += f", and {apart} surely further apart"
    sizes = [(abs(value), max(low, -high, 0), max(-low, high)) for value, low, high in found]
    effect = Estimate(*map(float, np.mean(sizes, axis=0)))
    if 4 * same >= 3 * len(cases):
        return verdicts.REPRODUCED, why, effect
    if 4 * apart > len(cases):
        return verdicts.NOT_REPRODUCED, why, effect
    needed = np.quantile(
        [gap.units_to_clear(blocks, abs(abs(gap.value) - SAME_WITHIN)) for gap in found], 0.75
    )
    return (
        verdicts.UNDECIDED,
        f"{why}, so about {needed:.0f} encoders a condition would decide it",
        effect,
    )


def _same(gap: Estimate) -> Outcome:
    if max(-gap.low, gap.high) <= SAME_WITHIN:
        return "holds"
    return "fails" if max(gap.low, -gap.high) > SAME_WITHIN else "open"


def _contrast(case: Case, curves: Curves) -> tuple[Contrast, float]:
    """The contrast of a case's two sides, and the size of their median score."""
    pooled, other = _sides(case)
    x = np.concatenate([curves[each].block_scores for each in pooled])
    y = curves[other].block_scores
    found = contrast(x, y, curves[other].lower_is_better, LEVEL)
    return found, abs(float(np.median([*x, *y]))) or 1


def _statement(case: Case, same: bool, curves: Curves) -> Statement:
    found, median = _contrast(case, curves)
    curve = curves[_sides(case)[1]]
    outcome: Outcome = "open"
    if gap := Estimate.of(found, median):
        if same:
            outcome = _same(gap)
        elif not gap.low <= 0 <= gap.high:
            outcome = "holds" if (gap.high < 0) == curve.lower_is_better else "fails"
    better = "lower" if curve.lower_is_better else "higher"
    measure = f"{curve.metric} per episode, first minus second; {better} is better"
    return Statement(_text(case, same), outcome, measure, **found.columns())


def _text(case: Case, same: bool) -> str:
    environment, cumulant, x, y = case
    return f"{ENVIRONMENTS[environment].title}, {cumulant}: {x} {'equals' if same else 'beats'} {y}"


def _where(cases: Sequence[Case], with_cumulant: bool) -> str:
    places: dict[str, list[str]] = {}
    for environment, cumulant, x, y in cases:
        if " + " in x:
            who = y
        elif y in BASELINES:
            who = x
        else:
            who = f"{x} against {y}"
        if with_cumulant:
            who += f" with {cumulant}"
        places.setdefault(ENVIRONMENTS[environment].title, []).append(who)
    return listed([f"on {place} ({', '.join(names)})" for place, names in places.items()])
