"""What the predecessor-features paper says, as statements about seeds."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import polars as pl

from gvflab.analysis import plinko
from gvflab.analysis.claims import verdicts
from gvflab.analysis.claims.margins import ALIKE, MARGIN, NOT_RUN, TOO_FEW, Finding, Gap
from gvflab.analysis.claims.plinko_sweep import Sweep
from gvflab.analysis.claims.verdicts import Claim, Estimate, Reading, Statement
from gvflab.analysis.results import Results
from gvflab.arrays import Array

ROUNDING_ERROR = 1e-9
BETAS = (0.01, 0.1, 0.5)
READINGS = {"td_pr_listed": "as listed", "td_pr_derived": "as derived"}
CLAIMS = {
    "P1": (
        "After the first episode, M's column is the eligibility trace",
        "largest gap between the two, as a share of the column's peak",
        "Over the predecessors of the episode's last state, the two must be equal up to one "
        "factor.",
    ),
    "P2": (
        "TD-PR converges better than TD(λ) at every parameter value",
        "probability that TD-PR is first to reach a tenth of the initial error",
        "The effect is over all points and seeds. The claim is reproduced if its interval is "
        f"above 0.5, and partly if TD-PR is also clearly over {MARGIN:.0%} slower somewhere. A "
        "run that never gets there ranks last. The rows on mean error at single points decide "
        "nothing.",
    ),
    "P3": (
        "Only at β = 0.01 does TD(λ) lead at first, and it is overtaken",
        f"TD(λ)'s lead over the first {plinko.EARLY} episodes at β = 0.01, as a share of the "
        "initial error",
        "Any clear lead at β = 0.01 is needed. The claim is partly reproduced if TD(λ) is not "
        f"clearly behind there over the last {plinko.LATE} episodes, or if it leads elsewhere by "
        f"clearly more than {MARGIN:.0%} of the initial error.",
    ),
    "P4": (
        "With one-hot features, Ψ is about the successor matrix, and TD-PF performs like TD-PR",
        "TD-PF's mean error minus TD-PR's, each at its best α, as a share of TD-PR's",
        "Ψ's fixed point is the successor matrix reweighted by visits, as the paper derives. Ψ "
        f"may be {ALIKE:.0%} further from that than M is from its own, and the errors may differ "
        f"by {ALIKE:.0%}.",
    ),
    "P5": (
        "On CartPole, Predecessor Features marginally beats ExpectedTrace",
        "return per episode, Predecessor Features minus ExpectedTrace",
        f"Any clear lead reproduces it. A clear deficit counts against it above {MARGIN:.0%} of "
        "the return.",
    ),
}


def claims(results: Results) -> Iterator[Claim]:
    deciders: dict[str, Callable[[str], Finding]] = {"P1": partial(_p1, results)}
    if "plinko_summary" in results.tables:
        sweep = Sweep(results)
        deciders |= {"P2": sweep.p2, "P3": sweep.p3, "P4": sweep.p4}
    for name, (says, measure, rule) in CLAIMS.items():
        decide = deciders.get(name, lambda _: NOT_RUN)
        if name == "P5":
            readings = list(_p5(results))
        else:
            readings = [Reading(label, *decide(method)) for method, label in READINGS.items()]
        yield Claim(name, says, measure, rule, readings, is_of_equality=name in ("P1", "P4"))


def _p1(results: Results, method: str) -> Finding:
    table = results.table("plinko_trials") if "plinko_trials" in results.tables else pl.DataFrame()
    if "predecessor_gap" not in table.columns:
        return NOT_RUN
    factor, gap = table.filter(method=method).select("predecessor_factor", "predecessor_gap").row(0)
    if gap is None:
        return verdicts.UNDECIDED, "the first episode left no trace to compare"
    equal = gap <= ROUNDING_ERROR
    effect = Estimate(gap, gap, gap)
    why = f"the column is {factor:.3g} times the trace, "
    why += (
        "so “exactly” holds up to that factor"
        if equal
        else f"but for a gap of {gap:.0%} of its peak"
    )
    statement = Statement(
        "equal up to a factor", "holds" if equal else "fails", CLAIMS["P1"][1], *effect
    )
    return (
        verdicts.REPRODUCED if equal else verdicts.NOT_REPRODUCED,
        why,
        effect,
        lambda: [statement],
    )


def _p5(results: Results) -> Iterator[Reading]:
    runs = results.cartpole_by_beta if not results.config["cartpole"].get("environment") else {}
    for beta in sorted({*BETAS, *runs}):
        name = f"at β = {beta:g}"
        scores = (
            runs[beta][method].scores for method in ("predecessor_features", "expected_trace")
        )
        yield Reading(name, *(_lead(name, *scores) if beta in runs else NOT_RUN))


def _lead(where: str, x: Array, y: Array) -> Finding:
    margin = MARGIN * abs(float(np.median([*x, *y])))
    test = Gap(where, CLAIMS["P5"][1], x, y, paired=False).test(
        "Predecessor Features leads",
        lambda gap: (gap.low > 0, gap.high < 0 and gap.value < -margin),
    )
    if not (gap := test.gap):
        return TOO_FEW
    why = f"its return minus ExpectedTrace's is {gap:+.0f}"
    verdict = verdicts.REPRODUCED if test.outcome == "holds" else verdicts.NOT_REPRODUCED
    if test.outcome == "open":
        verdict = verdicts.UNDECIDED
        needed = gap.units_to_clear(len(x), max(abs(gap.value), margin))
        why += f", which about {needed} seeds would decide"
    return verdict, why, gap, lambda: [test.statement]
