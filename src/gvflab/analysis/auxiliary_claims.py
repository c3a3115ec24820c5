"""What the auxiliary-task paper says, as statements about block scores."""

from collections.abc import Iterator, Mapping
from itertools import combinations, product
from typing import Any, Literal

import numpy as np

from gvflab.analysis.curves import Curve
from gvflab.analysis.statistics import contrast
from gvflab.analysis.verdicts import Quorum, Statement, judge
from gvflab.identity import Identity

CLASSIC, GRIDS = ("mountain_car", "acrobot"), ("empty", "door_key")
ALL = CLASSIC + GRIDS
POLICIES = ("random", "sticky", "main_task", "greedy")
BASELINES = ("scratch", "untrained")
OBSERVATION, DIFFERENCE = CUMULANTS = ("observation", "difference")

SAYS = {
    "A1": "Observation: pre-training helps in almost all cases",
    "A2": "Observation, Mountain Car: sticky and greedy gain most",
    "A3": "Observation, Acrobot and Empty: the policy hardly matters",
    "A4": "Observation, Door & Key: random gains most",
    "A5": "Difference: pre-training helps in almost all cases",
    "A6": "Difference: greedy gains most in almost all cases",
    "A7": "Difference, classic control: sticky does well, the main-task policy less so",
    "A8": "Difference, pixels: the main-task policy does well, sticky worst",
    "A9": "The main-task policy is among the less useful in most cases",
    "A10": "Greedy tends to be useful",
}
Case = tuple[str, str, str, str]
"""Environment, cumulant, and two conditions. "a + b" pools the blocks of a and b."""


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


def verdicts(curves: Mapping[Identity, Curve], confidence: float) -> Iterator[dict[str, Any]]:
    def statement(case: Case, kind: Literal["beats", "equals"]) -> Statement:
        environment, cumulant, x, y = case
        identities = [
            Identity(environment, name, None if name in BASELINES else cumulant)
            for name in (*x.split(" + "), y)
        ]
        evidence = None
        if all(identity in curves for identity in identities):
            *pooled, other = (curves[identity] for identity in identities)
            scores = np.concatenate([curve.block_scores for curve in pooled])
            evidence = contrast(scores, other.block_scores, other.lower_is_better, confidence)
        return Statement(f"{environment}, {cumulant}: {x} {kind} {y}", kind, evidence)

    for claim, says in SAYS.items():
        kind: Literal["beats", "equals"] = "equals" if claim == "A3" else "beats"
        quorum: Quorum = "majority" if claim == "A9" else "three quarters"
        mentions_baseline = any(case[3] == "scratch" for case in _cases(claim, "scratch"))
        for against in BASELINES if mentions_baseline else [None]:
            statements = [statement(case, kind) for case in _cases(claim, against or "")]
            yield {"claim": claim, "says": says, "against": against} | judge(statements, quorum)
