"""Choosing a step size: the candidates race, and one that can no longer win is stopped."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from math import inf

from gvflab.auxiliary.control import Episode, Task
from gvflab.progress import report_candidate

MARGIN = 1.1
"""A candidate goes on until it is this much worse than the best, so a near miss shows as one."""
Learn = Callable[[float], Sequence[Episode]]
"""Makes one run, which may end once it has taken more than this many steps."""


@dataclass(frozen=True)
class Candidate:
    step_size: float
    score: float
    stopped: bool
    """If so, the true score is worse than `score`."""


def race(
    step_sizes: Sequence[float], runs_of: Callable[[float], Iterable[Learn]], runs: int, task: Task
) -> list[Candidate]:
    """A trial for each of the sorted step sizes, of which each has `runs` runs.

    Only the `steps` metric can stop one: there a run's steps are its score, and they only add up.
    The middle of the grid goes first, as the likeliest to set a low mark.
    """
    trials, fewest = {}, inf
    for index in sorted(range(len(step_sizes)), key=lambda n: abs(n - (len(step_sizes) - 1) / 2)):
        allowed, steps = MARGIN * fewest if task.metric == "steps" else inf, 0
        episodes: list[Episode] = []
        for learn in runs_of(step_sizes[index]):
            episodes += (played := learn(allowed - steps))
            steps += sum(episode.steps for episode in played)
            if steps > allowed:
                break
        stopped, fewest = steps > allowed, min(fewest, steps)
        score = steps / (runs * task.episodes) if stopped else task.score(episodes)
        trials[index] = Candidate(step_sizes[index], score, stopped)
        report_candidate(step_sizes[index], score, stopped)
    return [trials[index] for index in sorted(trials)]


def winner(trials: Sequence[Candidate], task: Task) -> Candidate:
    """The best mean score, and the smaller step size on a tie."""
    return min(trials, key=lambda trial: task.cost(trial.score))
