"""Choosing a step size: each candidate makes some runs, and the best mean score wins."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from math import inf
from statistics import fmean

import numpy as np

from gvflab.arrays import Array
from gvflab.auxiliary.control import Task
from gvflab.progress import report_candidate

MARGIN = 1.1
"""A candidate goes on until it is this much worse than the best, so a near miss shows as one."""
LearnCurve = Callable[[float], Array]
"""Makes one run and gives its curve. It may end once it has taken more than this many steps."""


@dataclass(frozen=True)
class Candidate:
    step_size: float
    score: float
    stopped: bool
    """Whether it was stopped early. Its true score is then worse than `score`."""


def score_step_sizes(
    step_sizes: Sequence[float],
    runs_of: Callable[[float], Iterable[LearnCurve]],
    runs: int,
    task: Task,
) -> list[Candidate]:
    """A candidate for each of the sorted step sizes, of which each has `runs` runs.

    Where a run's curve is the lengths of its episodes, those only add up, so a candidate that can
    no longer win is stopped. The middle of the grid goes first, as the likeliest to set a low mark.
    """
    can_stop = task.metric == "steps" and not task.steps and not task.evaluation
    middle = (len(step_sizes) - 1) / 2
    candidates = {}
    best_total = inf
    for index in sorted(range(len(step_sizes)), key=lambda n: abs(n - middle)):
        allowed = MARGIN * best_total if can_stop else inf
        curves = []
        total = 0.0
        for learn in runs_of(step_sizes[index]):
            curves.append(learn(allowed - total))
            total += float(curves[-1].sum())
            if total > allowed:
                break
        stopped = total > allowed
        best_total = min(best_total, total)
        score = total / (runs * task.budget) if stopped else fmean(np.concatenate(curves))
        candidates[index] = Candidate(step_sizes[index], score, stopped)
        report_candidate(step_sizes[index], score, stopped)
    return [candidates[index] for index in sorted(candidates)]


def winner(candidates: Sequence[Candidate], task: Task) -> Candidate:
    """The candidate with the best mean score, and the smaller step size on a tie."""
    return min(candidates, key=lambda candidate: task.cost(candidate.score))
