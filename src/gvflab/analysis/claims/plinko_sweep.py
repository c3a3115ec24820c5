"""The three claims that the Plinko sweep decides. Each takes one reading of TD-PR."""

import numpy as np

from gvflab.analysis import plinko
from gvflab.analysis.claims import verdicts
from gvflab.analysis.claims.margins import (
    ALIKE,
    MARGIN,
    NOT_RUN,
    TOO_FEW,
    Criterion,
    Finding,
    Gap,
    Tested,
    at_most,
    lower,
    within,
)
from gvflab.analysis.claims.verdicts import LEVEL, Estimate, Statement, listed
from gvflab.analysis.results import Results
from gvflab.analysis.statistics import half_width

SLOW_BETA = 0.01
LOWER_ERROR = "TD-PR's mean error is lower"
AT_THE_END = {"holds": "is overtaken", "fails": "stays ahead", "open": "is not clearly overtaken"}


class Sweep:
    def __init__(self, results: Results) -> None:
        self.summary = results.table("plinko_summary")
        self.best = results.table("plinko_best") if "plinko_best" in results.tables else None
        self.episodes = results.config["plinko"]["episodes"]
        self.default = plinko.default_point(results.config["plinko"])
        self.points = plinko.points(self.summary)
        self.seeds = self.summary["seed"].n_unique()

    def p2(self, method: str) -> Finding:
        races = [self._race(point, method) for point in self.points]
        tests = [
            race.test("TD-PR gets there first", lower(MARGIN * float(np.median(race.y))))
            for race in races
        ]
        if not tests[0].gap:
            return TOO_FEW
        areas = [
            self._error(at, "area", method).test(LOWER_ERROR, lower(MARGIN)) for at in self.points
        ]
        tuned = self._tuned("alpha, lambda", method, "td_lambda", LOWER_ERROR, lower(MARGIN))
        wins = np.mean([(1 - np.sign(race.x - race.y)) / 2 for race in races], axis=0)
        mean = float(wins.mean())
        reach = float(half_width(wins, LEVEL))
        effect = Estimate(mean, max(mean - reach, 0), min(mean + reach, 1))
        slower = [test.where for test in (*tests, tuned) if test.outcome == "fails"]
        faster = sum(test.outcome == "holds" for test in tests)
        verdict = verdicts.of_probability(effect, bool(slower))
        why = f"TD-PR is first to a tenth of the initial error with probability {effect:.2f}"
        why += f", clearly so at {faster} of {len(tests)} points"
        why += f", and it is slower at {listed(slower)}" if slower else ""
        if verdict == verdicts.UNDECIDED:
            why += _to_decide(verdicts.units_to_decide(effect, self.seeds))
        return verdict, why, effect, lambda: [test.statement for test in (*tests, tuned, *areas)]

    def p3(self, method: str) -> Finding:
        if (slow := self.default | {"beta": SLOW_BETA}) not in self.points:
            return NOT_RUN
        lead = self._error(slow, "early", method).test(
            "TD(λ) leads at first", lambda gap: (gap.low > 0, gap.high < MARGIN)
        )
        if not lead.gap:
            return TOO_FEW
        late = self._error(slow, "late", method).test("TD(λ) is overtaken", lower(MARGIN))
        others = [
            self._error(at, "early", method).test("TD(λ) has no lead at first", at_most(MARGIN))
            for at in self.points
            if at != slow
        ]
        why = f"TD(λ) leads at β = {SLOW_BETA:g} by {lead.gap:.1%} of the initial error"
        if also := [test.where for test in others if test.outcome == "fails"]:
            why += f", but by over {MARGIN:.0%} at {listed(also)} too"
        why += f", and {AT_THE_END[late.outcome]}"
        verdict = verdicts.PARTLY if also or late.outcome != "holds" else verdicts.REPRODUCED
        if lead.outcome == "fails":
            verdict = verdicts.NOT_REPRODUCED
        elif lead.outcome == "open":
            verdict = verdicts.UNDECIDED
            why += _to_decide(lead.gap.units_to_clear(self.seeds, MARGIN / 2))
        return verdict, why, lead.gap, lambda: [test.statement for test in (lead, late, *others)]

    def p4(self, method: str) -> Finding:
        if self.best is None:
            return NOT_RUN
        psi, M = (
            plinko.scores(self.summary, each, self.default, "fixed_point_distance")
            for each in ("td_pf", method)
        )
        measure = "relative distance from the fixed point, Ψ's minus M's, as a share of M's"
        near = Gap("defaults", measure, psi, M, float(np.median(M))).test(
            "Ψ is as near its fixed point as M", at_most(ALIKE)
        )
        alike = self._tuned("alpha", "td_pf", method, "TD-PF performs like TD-PR", within(ALIKE))
        if not (near.gap and alike.gap):
            return TOO_FEW
        plain = np.median(plinko.scores(self.summary, "td_pf", self.default, "successor_distance"))
        why = f"Ψ is {np.median(psi):.0%} from the reweighted successor matrix"
        why += f" ({plain:.0%} from the plain one) where M is {np.median(M):.0%} from its own"
        why += f", and TD-PF's error differs by {alike.gap:+.1%}"
        held = [near.outcome, alike.outcome].count("holds")
        verdict = (verdicts.NOT_REPRODUCED, verdicts.PARTLY, verdicts.REPRODUCED)[held]
        if "open" in (near.outcome, alike.outcome):
            gap = near.gap if near.outcome == "open" else alike.gap
            verdict = verdicts.UNDECIDED
            why += _to_decide(gap.units_to_clear(self.seeds, abs(abs(gap.value) - ALIKE)))
        return verdict, why, alike.gap, lambda: [near.statement, alike.statement]

    def _initial(self, point: plinko.Point) -> float:
        return plinko.initial_error(self.summary, self.default | {"gamma": point["gamma"]})

    def _race(self, point: plinko.Point, method: str) -> Gap:
        x, y = (
            plinko.episodes_to(self.summary, each, point, self._initial(point) / 10, self.episodes)
            for each in (method, "td_lambda")
        )
        measure = "episodes to a tenth of the initial error, TD-PR minus TD(λ)"
        return Gap(plinko.describe(point, self.default), measure, x, y)

    def _error(self, point: plinko.Point, span: str, method: str) -> Gap:
        x, y = (plinko.scores(self.summary, each, point, span) for each in (method, "td_lambda"))
        measure = f"error over {plinko.SPANS[span]}, TD-PR minus TD(λ)"
        measure += ", as a share of the initial error"
        return Gap(plinko.describe(point, self.default), measure, x, y, self._initial(point))

    def _tuned(
        self, tuned: str, first: str, second: str, text: str, criterion: Criterion
    ) -> Tested:
        where = "each method's best " + " and ".join(plinko.GREEK[n] for n in tuned.split(", "))
        if self.best is None:
            return Tested(Statement(f"{where}: {text}"), None, where)
        best = self.best.filter(tuned=tuned)
        x, y = (plinko.scores(best, each, {}, "area") for each in (first, second))
        measure = "mean error, first minus second, as a share of the second's"
        return Gap(where, measure, x, y, float(np.median(y))).test(text, criterion)


def _to_decide(seeds: int) -> str:
    return f", so about {seeds} seeds would decide it"
