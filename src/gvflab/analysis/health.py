"""Whether the agent works well enough for its results to be about the conditions.

docs/protocol.md gives the definition.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from gvflab.analysis.claims import design
from gvflab.analysis.curves import Curve
from gvflab.analysis.names import Names
from gvflab.analysis.results import Results
from gvflab.curve_id import CurveId
from gvflab.specs.stages import identity_of
from gvflab.store.manifest import Manifest

FEW = Fraction("0.1")
"""The share of one condition's runs, of the teachers or of the step sizes that may go wrong."""
FEW_OF_ALL_RUNS = Fraction("0.03")
FEW_ENCODERS = Fraction("0.02")
RELAPSE = 0.25
CLEAR_LEAD = 0.1
ENCODER_FAULTS = {
    "diverged": "Encoders that diverged",
    "constant": "Encoders with constant features",
}
Findings = Iterator[tuple[bool, str]]
"""Whether each check passed, and what it found."""


class Check(NamedTuple):
    environment: str
    passed: bool
    finding: str


def checks(results: Results, variant: str | None = None) -> Iterator[Check]:
    """The checks of the curves at one point of the sweeps, or by default of the unswept ones."""
    for environment, curves in _by_environment(results, variant).items():
        for check in _baselines, _papers_runs, _papers_encoders, _teachers, _step_sizes:
            for passed, finding in check(results, curves):
                yield Check(environment, passed, finding)


def summary(
    results: Results,
    found: Iterable[Check],
    name: Callable[[str], str] = str,
    variant: str | None = None,
) -> str:
    """A sentence on the agent's health. Without a baseline it can fail, but it cannot pass."""
    failed = {check.environment for check in found if not check.passed}
    places = defaultdict(list)
    for environment, curves in _by_environment(results, variant).items():
        if environment in failed:
            state = "not healthy"
        elif any(_has_to_learn(curve.identity) for curve in curves):
            state = "healthy"
        else:
            state = "not checked, for want of a baseline,"
        places[state].append(name(environment))
    parts = [f"{state} on {', '.join(names)}" for state, names in places.items()]
    return f"The agent is {'; '.join(parts) or 'not checked yet'}."


def learns(results: Results, curve: Curve) -> bool:
    return results.not_learned(curve) <= FEW * len(curve.seeds)


def _by_environment(results: Results, variant: str | None) -> dict[str, list[Curve]]:
    found = defaultdict(list)
    for identity, curve in results.curves.items():
        if identity.swept == variant:
            found[identity.environment].append(curve)
    return found


def _has_to_learn(curve: CurveId) -> bool:
    """On other tasks than the paper's, a frozen random encoder may well not be enough."""
    return curve.is_baseline and (curve.policy == "scratch" or curve.environment in design.ALL)


def _label(results: Results, curve: Curve) -> str:
    return Names(results.config).in_full(curve.identity.unswept)


def _baselines(results: Results, curves: Sequence[Curve]) -> Findings:
    for curve in curves:
        if not _has_to_learn(curve.identity):
            continue
        name = _label(results, curve)
        runs = len(curve.seeds)
        learned = runs - results.not_learned(curve)
        yield learns(results, curve), f"{learned} of {runs} {name} runs ended having learned"
        last = curve.tenths[-1]
        best = min(curve.tenths) if curve.lower_is_better else max(curve.tenths)
        finding = f"{name} scored {last:.4g} in its last tenth, and {best:.4g} in its best"
        yield abs(last - best) <= RELAPSE * abs(best), finding


def _papers_experiment(results: Results, curves: Sequence[Curve]) -> list[Curve]:
    """The curves of the paper's experiment, if these hold any of it besides the baselines.

    In any other study, a pre-trained condition that fails is a finding.
    """
    papers = [curve for curve in curves if design.is_papers_condition(curve.identity)]
    only_baselines = all(curve.identity.is_baseline for curve in papers)
    return [] if only_baselines or design.departures(results.config, papers) else papers


def _papers_runs(results: Results, curves: Sequence[Curve]) -> Findings:
    papers = _papers_experiment(results, curves)
    if not papers:
        return
    failed = sum(map(results.not_learned, papers))
    runs = sum(len(curve.seeds) for curve in papers)
    finding = f"{failed} of the {runs} runs of the paper's conditions did not learn"
    failing = [
        f"{results.not_learned(curve)} of {len(curve.seeds)} for {_label(results, curve)}"
        for curve in papers
        if not learns(results, curve)
    ]
    if failing:
        finding += f", with {'; '.join(failing)}"
    yield failed <= FEW_OF_ALL_RUNS * runs and not failing, finding


def _papers_encoders(results: Results, curves: Sequence[Curve]) -> Findings:
    papers = _papers_experiment(results, curves)
    encoders = [each for curve in papers for each in results.inputs(curve, "encoder")]
    faulty = sum(any(map(each["facts"].get, ENCODER_FAULTS)) for each in encoders)
    if encoders:
        finding = (
            f"{faulty} of the {len(encoders)} encoders of the paper's conditions diverged or have "
            "constant features"
        )
        yield faulty <= FEW_ENCODERS * len(encoders), finding


def _teachers(results: Results, curves: Sequence[Curve]) -> Findings:
    behind = results.ancestors(key for curve in curves for key in curve.artifacts)
    if solved := _solved(behind.values()):
        finding = (
            f"{sum(solved)} of {len(solved)} teachers solved the task, counting those of tuning"
        )
        yield solved.count(False) <= FEW * len(solved), finding


def _step_sizes(results: Results, curves: Sequence[Curve]) -> Findings:
    choices = {curve: each["facts"] for curve in curves for each in results.inputs(curve, "choice")}
    beyond = [_label(results, curve) for curve, facts in choices.items() if points_beyond(facts)]
    if choices:
        finding = (
            f"{len(beyond)} of {len(choices)} conditions chose a main-task step size at the edge "
            f"of the grid that beat its neighbour by over {CLEAR_LEAD:.0%}"
        )
        if beyond:
            finding += f": {'; '.join(beyond)}"
        yield len(beyond) <= FEW * len(choices), finding


def points_beyond(choice: Manifest) -> bool:
    """Whether a better step size may well lie outside the grid."""
    sweep = choice["sweep"]
    return any(
        edge["step_size"] == choice["step_size"]
        and abs(neighbour["score"] - edge["score"]) > CLEAR_LEAD * abs(edge["score"])
        for edge, neighbour in (sweep[:2], sweep[::-1][:2])
    )


def _solved(manifests: Iterable[Manifest]) -> list[bool]:
    found = (each["facts"]["solved"] for each in manifests if each["stage"] == "teacher")
    return [solved for solved in found if solved is not None]


def reported(manifests: Iterable[Manifest], stage: str) -> list[Manifest]:
    """The manifests of this stage that no tuning used."""
    of_stage = (each for each in manifests if each["stage"] == stage)
    return [each for each in of_stage if (id := identity_of(each)) and id.use == "reported"]


def teacher_faults(teachers: Iterable[Manifest], where: str = "") -> Iterator[str]:
    """A sentence, if any of these reported teachers failed. `where` is such as " on Acrobot"."""
    solved = _solved(teachers)
    if not all(solved):
        failed = f"{solved.count(False)} of {len(solved)}"
        yield f"Not counting tuning, {failed} teachers never solved the task{where}."


def encoder_faults(encoders: Mapping[str, Sequence[Manifest]], where: str = "") -> Iterator[str]:
    """A sentence for each kind of fault, given the encoders of each condition's label."""
    for fault, heading in ENCODER_FAULTS.items():
        found = [
            f"{label} {count} of {len(own)}"
            for label, own in encoders.items()
            if (count := sum(bool(each["facts"].get(fault)) for each in own))
        ]
        if found:
            yield f"{heading}{where}: {'; '.join(found)}."


def faults(manifests: Iterable[Manifest]) -> Iterator[str]:
    """The faults of one environment's teachers and encoders, which need have no runs yet."""
    manifests = list(manifests)
    yield from teacher_faults(reported(manifests, "teacher"))
    encoders = defaultdict(list)
    for each in reported(manifests, "encoder"):
        if identity := identity_of(each):
            encoders["/".join(identity.condition)].append(each)
    yield from encoder_faults(encoders)
