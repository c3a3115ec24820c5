"""The auxiliary study's learning curves: Figures 2 and 3, and the controls."""

from collections.abc import Iterable, Iterator, Sequence

from gvflab.analysis import health
from gvflab.analysis.contrasts import compared
from gvflab.analysis.curves import Curve
from gvflab.analysis.results import Results
from gvflab.analysis.smoothing import bin_width
from gvflab.catalogue import PAPER_FIGURES
from gvflab.environments.built_in import ENVIRONMENTS
from gvflab.figures.lines import ANY, Panels
from gvflab.figures.section import Section, frame
from gvflab.figures.style import AXES, Style, panel_title
from gvflab.identity import Identity

PAPER_SEEDS = 30


def by_environment(curves: Iterable[Curve]) -> dict[str, list[Curve]]:
    groups: dict[str, list[Curve]] = {}
    for curve in curves:
        groups.setdefault(curve.identity.environment, []).append(curve)
    return groups


def main_curves(results: Results) -> list[Curve]:
    return [curve for identity, curve in results.curves.items() if identity.is_main]


def subtitle(results: Results, curves: Sequence[Curve]) -> list[str]:
    seeds, blocks, level = len(curves[0].seeds), len(curves[0].block_scores), results.confidence
    if blocks > 1:
        basis = f"on {blocks} encoders a condition. Intervals are {level * 100:g}%, over encoders."
    else:
        basis = f"on one encoder. Intervals ({level * 100:g}%) hold for that encoder alone."
    short = [f"{seeds} of {PAPER_SEEDS} seeds"] * (seeds < PAPER_SEEDS)
    for name in by_environment(curves).keys() & ENVIRONMENTS.keys():
        task = results.config["tasks"][name]
        pretraining, main_task = ENVIRONMENTS[name].paper_episodes
        short += ["less pre-training"] * (task["pretrain_episodes"] < pretraining)
        short += ["fewer episodes"] * (task["episodes"] < main_task)
    warning = f"Smaller than the paper's experiment: {', '.join(sorted(set(short)))}."
    centring = "Frozen features are centred and scaled, which is our choice and not the paper's."
    lines = [centring] * results.config["centring"] + [warning] * bool(short)
    return [f"{seeds} seeds {basis}", *lines]


def notes(results: Results, curves: Sequence[Curve]) -> Iterator[str]:
    """What a reader must know before trusting these curves."""
    style = Style(results.config)

    def counted(what: str, counts: Iterable[int]) -> list[str]:
        found = [(curve.identity, n) for curve, n in zip(curves, counts, strict=True) if n]
        parts = [f"{style.condition(identity)} {n}" for identity, n in found]
        return [f"{what}: {', '.join(parts)}."] if parts else []

    failures = counted("Runs that did not learn", map(results.not_learned, curves))
    yield from failures or ["Runs that did not learn: none."]
    yield from counted("Runs that diverged", (int(curve.diverged.sum()) for curve in curves))
    yield from warnings(results, (key for curve in curves for key in curve.artifacts))


def warnings(results: Results, artifacts: Iterable[str]) -> Iterator[str]:
    return health.faults(results.ancestors(artifacts).values(), Style(results.config).name)


def _draw(section: Section, results: Results, groups: dict[str, list[Curve]]) -> Section:
    panels = Panels(section, Style(results.config), results.confidence)
    for title, curves in groups.items():
        episodes = curves[0].values.shape[1]
        smoothing = f"Means of {bin_width(episodes)} episodes."
        heading = panel_title(title, [" ".join([smoothing, *notes(results, curves)])])
        panels.open(heading, AXES[curves[0].metric], episodes, curves[0].metric == "steps")
        for curve in curves:
            panels.add_curve(
                curve, (0, results.step_limit(curve)) if curve.metric == "steps" else ANY
            )
    shown = [curve for curves in groups.values() for curve in curves]
    widths = sorted({bin_width(curve.values.shape[1]) for curve in shown})
    section.subtitle = subtitle(results, shown)
    section.subtitle[0] += f" Smoothed in bins of {', '.join(map(str, widths))} episodes."
    if not all(check.passed for check in health.checks(results)):
        section.subtitle.append(
            f"{health.summary(results, panels.style.name)} The report says why."
        )
    section.chart = panels.chart()
    rows = [
        curve.identity.shown
        | {
            "mean": curve.block_scores.mean(),
            "last tenth": curve.by_block(curve.final_scores).mean(),
        }
        | {"runs": len(curve.seeds), "did not learn": results.not_learned(curve)}
        for curve in shown
    ]
    section.folded["Scores"] = frame(rows)
    return section


def of_cumulant(cumulant: str, results: Results) -> Section | None:
    curves = [c for c in main_curves(results) if c.identity.cumulant in (cumulant, None)]
    if not any(curve.identity.cumulant for curve in curves):
        return None
    style = Style(results.config)
    number = f"Figure {PAPER_FIGURES[cumulant]}. " if cumulant in PAPER_FIGURES else ""
    section = Section(
        f"{number}Pre-training with the {style.name(cumulant)} cumulant",
        "The main task, learned on the frozen encoder that each policy pre-trained. The scratch "
        "baseline learns end to end; untrained freezes a random encoder.",
    )
    groups = {style.name(name): some for name, some in by_environment(curves).items()}
    return _draw(section, results, groups)


def controls(results: Results) -> Section | None:
    rival = {"equal_steps": "random", "action_values": "greedy"}
    style, rows = Style(results.config), []
    groups: dict[str, dict[Identity, Curve]] = {}
    found = [identity for identity in results.curves if identity.control]
    for identity in found:
        plain = identity._replace(control=None)
        others = [plain, plain._replace(policy=rival[str(identity.control)])]
        title = f"{style.name(identity.environment)}, {style.name(str(identity.cumulant))}"
        for other in filter(results.curves.__contains__, others):
            x, y = results.curves[identity], results.curves[other]
            groups.setdefault(title, {}).update({other: y, identity: x})
            numbers = compared(x, y, results.confidence)
            rows.append(
                {"environment": identity.environment, "cumulant": identity.cumulant}
                | {"control": style.condition(identity), "against": style.condition(other)}
                | {
                    "steps": _pretraining_steps(results, x),
                    "its steps": _pretraining_steps(results, y),
                }
                | {name: numbers[name] for name in ("difference", "low", "high", "p_value")}
            )
    if not rows:
        return None
    section = Section(
        "Controls: less data, or other heads?",
        "equal_steps gives the main-task policy as many pre-training steps as the random policy "
        "took. action_values gives the random policy the greedy policy's kind of heads. The table "
        "has each side's mean pre-training steps, and the control's score minus the other's; its "
        "p-values are not corrected for multiplicity.",
        tables={"Each control against its two neighbours": frame(rows)},
    )
    return _draw(section, results, {title: list(some.values()) for title, some in groups.items()})


def _pretraining_steps(results: Results, curve: Curve) -> int:
    steps = [encoder["facts"]["steps"] for encoder in results.inputs(curve, "encoder")]
    return round(sum(steps) / len(steps))
