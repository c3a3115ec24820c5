"""Whether the agent works well enough for its results to be about the conditions.

docs/protocol.md gives the definition. A pre-trained condition may fail under a healthy agent.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from gvflab import curve_filters
from gvflab.analysis.curves import Curve
from gvflab.analysis.results import Results
from gvflab.specs.stages import identity_of
from gvflab.store.manifest import Manifest

FAILURES_ONE_IN = 10
"""One in this many runs, teachers or step-size choices may go wrong."""
RELAPSE = 0.25
CLEAR_LEAD = 0.1
ENCODER_FAULTS = {
    "diverged": "Encoders that diverged",
    "constant": "Encoders with constant features",
}


class Check(NamedTuple):
    environment: str
    passed: bool
    finding: str


def checks(results: Results) -> Iterator[Check]:
    """Swept curves are left out: a sweep may try bad settings on purpose."""
    for environment in results.environments:
        curves = [
            curve
            for identity, curve in results.curves.items()
            if identity.environment == environment and not identity.swept
        ]
        for check in _baselines, _teachers, _step_sizes:
            yield from (Check(environment, *each) for each in check(results, curves))


def summary(results: Results, found: Iterable[Check], name: Callable[[str], str] = str) -> str:
    """A sentence on the agent's health. Without a baseline it can fail, but it cannot pass."""
    failed = {check.environment for check in found if not check.passed}
    known = {
        identity.environment for identity in results.curves if curve_filters.baseline(identity)
    }
    places = defaultdict(list)
    for each in results.environments:
        state = "healthy" if each in known else "not checked, for want of a baseline,"
        places["not healthy" if each in failed else state].append(name(each))
    parts = [f"{state} on {', '.join(names)}" for state, names in places.items()]
    return f"The agent is {'; '.join(parts)}."


def learns(results: Results, curve: Curve) -> bool:
    return _few(results.not_learned(curve), len(curve.seeds))


def _baselines(results: Results, curves: Sequence[Curve]) -> Iterator[tuple[bool, str]]:
    for curve in (curve for curve in curves if curve_filters.baseline(curve.identity)):
        name = curve.identity.condition
        failed = results.not_learned(curve)
        runs = len(curve.seeds)
        yield learns(results, curve), f"{runs - failed} of {runs} {name} runs ended having learned"
        tenths = curve.tenths
        last = tenths[-1]
        best = (min if curve.lower_is_better else max)(tenths)
        finding = f"{name} scored {last:.4g} in its last tenth, and {best:.4g} in its best"
        yield abs(last - best) <= RELAPSE * abs(best), finding


def _teachers(results: Results, curves: Sequence[Curve]) -> Iterator[tuple[bool, str]]:
    solved = _solved(results.ancestors(key for c in curves for key in c.artifacts).values())
    if solved:
        finding = (
            f"{sum(solved)} of {len(solved)} teachers solved the task, counting those of tuning"
        )
        yield _few(solved.count(False), len(solved)), finding


def _step_sizes(results: Results, curves: Sequence[Curve]) -> Iterator[tuple[bool, str]]:
    choices = {c.identity: each["facts"] for c in curves for each in results.inputs(c, "choice")}
    beyond = [each.condition for each in choices if points_beyond(choices[each])]
    if choices:
        finding = (
            f"{len(beyond)} of {len(choices)} conditions chose a main-task step size at the edge "
            f"of the grid that beat its neighbour by over {CLEAR_LEAD:.0%}"
        )
        if beyond:
            finding += f": {', '.join(beyond)}"
        yield _few(len(beyond), len(choices)), finding


def points_beyond(choice: Manifest) -> bool:
    """Whether a better step size may well lie outside the grid."""
    sweep = choice["sweep"]
    return any(
        edge["step_size"] == choice["step_size"]
        and abs(neighbour["score"] - edge["score"]) > CLEAR_LEAD * abs(edge["score"])
        for edge, neighbour in (sweep[:2], sweep[::-1][:2])
    )


def _few(failures: int, total: int) -> bool:
    return FAILURES_ONE_IN * failures <= total


def _solved(manifests: Iterable[Manifest]) -> list[bool]:
    found = (each["facts"]["solved"] for each in manifests if each["stage"] == "teacher")
    return [solved for solved in found if solved is not None]


def faults(manifests: Iterable[Manifest], name: Callable[[str], str] = str) -> Iterator[str]:
    """A sentence for each kind of reported teacher or encoder that went wrong."""
    reported = [each for each in manifests if (id := identity_of(each)) and id.use == "reported"]
    if not all(solved := _solved(reported)):
        yield (
            f"Not counting tuning, {solved.count(False)} of {len(solved)} teachers never solved "
            "the task."
        )
    encoders = defaultdict(list)
    for each in reported:
        if each["stage"] == "encoder" and (identity := identity_of(each)):
            encoders["/".join(map(name, identity.condition))].append(each["facts"])
    for fault, heading in ENCODER_FAULTS.items():
        found = [
            f"{condition} {count} of {len(facts)}"
            for condition, facts in encoders.items()
            if (count := sum(bool(each.get(fault)) for each in facts))
        ]
        if found:
            yield f"{heading}: {', '.join(found)}."
