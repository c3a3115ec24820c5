"""What a reader must know before trusting some curves."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from gvflab.analysis import health
from gvflab.analysis.claims.design import departures, is_papers_condition
from gvflab.analysis.claims.verdicts import listed
from gvflab.analysis.curves import Curve, share_a_budget
from gvflab.analysis.names import Names
from gvflab.analysis.results import Results
from gvflab.environments.built_in import ENVIRONMENTS
from gvflab.specs.auxiliary import FineTune, Frozen, RunSpec
from gvflab.specs.stages import spec_of
from gvflab.store.manifest import Manifest

PAPER_SEEDS = 30


def are_the_papers(results: Results, curves: Sequence[Curve]) -> bool:
    """Whether these are curves of the auxiliary-task paper's experiment, or of its controls."""
    uncontrolled = (curve.identity._replace(control=None) for curve in curves)
    return all(map(is_papers_condition, uncontrolled)) and not departures(results.config, curves)


def variant_labels(results: Results) -> dict[str, str]:
    """The label of each point of the sweeps."""
    names = Names(results.config)
    return {each.swept: str(names.variant(each)) for each in results.curves if each.swept}


def units(curves: Sequence[Curve]) -> str:
    return "encoders" if len(curves[0].block_scores) > 1 else "the seeds of one encoder"


def runs_of(curve: Curve) -> list[dict[str, Any]]:
    runs = zip(curve.seeds.tolist(), curve.blocks.tolist(), curve.sources, strict=True)
    return [dict(zip(("seed", "encoder", "artifact"), run, strict=True)) for run in runs]


def subtitle(results: Results, curves: Sequence[Curve]) -> list[str]:
    seeds = len(curves[0].seeds)
    blocks = len(curves[0].block_scores)
    lines = [f"{_counted(seeds, 'seed')} on {_counted(blocks, 'encoder')} a condition."]
    papers = are_the_papers(results, curves)
    runs = (spec_of(results.manifests[curve.artifacts[0]]) for curve in curves)
    transfers = [run.agent.transfer for run in runs if isinstance(run, RunSpec)]
    norms = [each.feature_norm for each in transfers if isinstance(each, Frozen | FineTune)]
    if any(norms):
        line = "Frozen features are centred and scaled"
        if papers:
            line += ", which is our choice and not the paper's"
        if not all(norms):
            line += ", except where centring is false"
        lines.append(f"{line}.")
    if papers and (shortfalls := _shortfalls(results, curves)):
        lines.append(f"Smaller than the paper's experiment: {', '.join(shortfalls)}.")
    return lines


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}s" if count > 1 else f"{count} {noun}"


def _shortfalls(results: Results, curves: Sequence[Curve]) -> list[str]:
    """The ways in which these curves had less than the paper's."""
    found = set()
    if (seeds := len(curves[0].seeds)) < PAPER_SEEDS:
        found.add(f"{seeds} of {PAPER_SEEDS} seeds")
    for curve in curves:
        name = curve.identity.environment
        pretraining, main_task = ENVIRONMENTS[name].paper_episodes
        if results.config["tasks"][name]["pretrain_episodes"] < pretraining:
            found.add("less pre-training")
        if curve.budget.length < main_task:
            found.add("fewer episodes")
    return sorted(found)


def different_budgets(results: Results, curves: Sequence[Curve]) -> list[str]:
    """A sentence that gives each curve's budget, unless they all share one."""
    if share_a_budget(curves):
        return []
    names = Names(results.config)
    labels = defaultdict(list)
    for curve in curves:
        labels[curve.budget].append(names.in_full(curve.identity))
    parts = [f"{budget} ({listed(some, 3)})" for budget, some in labels.items()]
    return [f"Scores on different budgets are not comparable: {'; '.join(parts)}."]


def notes(results: Results, curves: Sequence[Curve]) -> Iterator[str]:
    names = Names(results.config)
    tells_apart = len({names.condition(curve.identity) for curve in curves}) == len(curves)
    label = names.condition if tells_apart else names.in_full
    separator = ", " if tells_apart else "; "

    def counted(what: str, counts: Iterable[int]) -> list[str]:
        found = [(curve.identity, n) for curve, n in zip(curves, counts, strict=True) if n]
        parts = [f"{label(identity)} {n}" for identity, n in found]
        return [f"{what}: {separator.join(parts)}."] if parts else []

    failures = counted("Runs that did not learn", map(results.not_learned, curves))
    yield from failures or ["Runs that did not learn: none."]
    yield from counted("Runs that diverged", (int(curve.diverged.sum()) for curve in curves))
    yield from warnings(results, (key for curve in curves for key in curve.artifacts))


def warnings(results: Results, artifacts: Iterable[str]) -> list[str]:
    """Sentences on the faulty teachers and encoders behind these artifacts, by environment.

    An encoder counts where its curve is, since tasks can share one.
    """
    names = Names(results.config)
    wanted = set(artifacts)
    teachers: dict[str, dict[str, Manifest]] = defaultdict(dict)
    encoders: dict[str, dict[str, list[Manifest]]] = defaultdict(dict)
    seen = set()
    for identity, keys in results.artifacts_by_curve.items():
        behind = results.ancestors(keys & wanted).values()
        place = names.name(identity.environment)
        teachers[place] |= {each["key"]: each for each in health.reported(behind, "teacher")}
        own = health.reported(behind, "encoder")
        # A sweep of the main task's settings repeats a condition on the same encoders.
        trained = identity.unswept, frozenset(each["key"] for each in own)
        if trained not in seen:
            seen.add(trained)
            encoders[place][names.in_full(identity)] = own
    sentences: list[str] = []
    for place, some in teachers.items():
        sentences += health.teacher_faults(some.values(), f" on {place}")
        sentences += health.encoder_faults(encoders[place], f" on {place}")
    return sentences


def families(curves: Iterable[Curve], names: Names) -> dict[str, list[Curve]]:
    """Each environment's curves, grouped by cumulant or as named. Baselines join every group."""
    groups: dict[tuple[str, str], list[Curve]] = {}
    curves = sorted(curves, key=lambda curve: curve.identity.is_baseline)
    for curve in curves:
        each = curve.identity
        family = "named conditions" if each.named else names.name(each.cumulant or "baselines")
        beside = [key for key in groups if each.is_baseline and key[0] == each.environment]
        for key in beside or [(each.environment, family)]:
            groups.setdefault(key, []).append(curve)
    return {f"{names.name(place)}, {family}": some for (place, family), some in groups.items()}
