"""The auxiliary study's learning curves: Figures 2 and 3, named conditions, and the controls."""

from collections.abc import Iterable
from math import ceil
from pathlib import Path

import numpy as np

from gvflab.analysis import health
from gvflab.analysis.contrasts import compared
from gvflab.analysis.curves import Curve
from gvflab.analysis.results import Results
from gvflab.analysis.scores import interval
from gvflab.analysis.smoothing import bin_width, binned, by_steps
from gvflab.catalogue import PAPER_FIGURES
from gvflab.curve_id import CurveId
from gvflab.figures import context
from gvflab.figures.lines import Bins, Lines, series, views
from gvflab.figures.section import Fold, Section, frame
from gvflab.figures.style import AXES, Style

LONG_RUN = 2000
"""Episodes. So long a run is mostly decided early, so its axis is stretched there."""
STEP_BINS = 100
BASELINES = "The scratch baseline learns end to end, and untrained freezes a random encoder."


def by_environment(curves: Iterable[Curve]) -> dict[str, list[Curve]]:
    groups: dict[str, list[Curve]] = {}
    for curve in curves:
        groups.setdefault(curve.identity.environment, []).append(curve)
    return groups


def _draw(section: Section, results: Results, groups: dict[str, list[Curve]]) -> Section:
    style, shown = Style(results.config), [curve for curves in groups.values() for curve in curves]
    lines = Lines(section, style, views(results.confidence, context.units(shown)))
    steps = results.by_episode("steps") if style.figure.get("x_axis") == "steps" else None
    for title, curves in groups.items():
        episodes = max(curve.values.shape[1] for curve in curves)
        smoothing = f"Means of {bin_width(episodes)} episodes." * (bin_width(episodes) > 1)
        notes = [
            "A curve ends with its shortest run." if steps else smoothing,
            *context.notes(results, curves),
        ]
        x, stretched = "Step" if steps else "Episode", episodes >= LONG_RUN and not steps
        lines.open(title, AXES[curves[0].metric], filter(None, notes), x, stretched=stretched)
        for curve in curves:
            runs, bins = (
                binned(curve.values),
                Bins(bin_width(curve.values.shape[1]), curve.values.shape[1]),
            )
            if steps:
                end = int(steps[curve.identity].sum(axis=1).min())
                bins = Bins(ceil(end / STEP_BINS), end)
                runs = by_steps(
                    curve.values, steps[curve.identity], np.append(np.arange(0, end, bins.bin), end)
                )
            rows = series(
                runs,
                curve.units(runs),
                context.runs_of(curve),
                results.confidence,
                results.possible(curve),
            )
            lines.add(curve.identity, curve.artifacts, rows, bins, score=curve.block_scores.mean())
    section.subtitle = context.subtitle(results, shown)
    checks = list(health.checks(results))
    if not all(check.passed for check in checks):
        section.subtitle.append(
            f"{health.summary(results, checks, style.name)} The report says why."
        )
    rows = [
        {
            "environment": style.name(curve.identity.environment),
            "condition": style.in_full(curve.identity),
        }
        | interval(results, curve)
        | {"last tenth": curve.by_block(curve.final_scores).mean()}
        | {"runs": len(curve.seeds), "did not learn": results.not_learned(curve)}
        for curve in dict.fromkeys(shown)
    ]
    section.folded.append(
        Fold("Scores", frame(rows), "A score is the mean over all episodes, with its interval.")
    )
    return lines.draw()


def _by_title(results: Results, curves: Iterable[Curve]) -> dict[str, list[Curve]]:
    return {Style(results.config).name(name): some for name, some in by_environment(curves).items()}


def of_cumulant(results: Results, name: str) -> Section | None:
    curves = [
        c for each, c in results.curves.items() if each.is_main and each.cumulant in (name, None)
    ]
    if not any(curve.identity.cumulant for curve in curves):
        return None
    config, papers = (
        results.config,
        name in PAPER_FIGURES and context.are_the_papers(results, curves),
    )
    kind = (
        "objective"
        if name in (Path(entry).stem for entry in config.get("objectives", ()))
        else "cumulant"
    )
    how, encoder = {
        "frozen": ("Pre-training", "on the frozen encoder that each policy pre-trained"),
        "fine_tune": ("Pre-training", "while fine-tuning the encoder that each policy pre-trained"),
        "joint": ("Joint training", "together with each policy's auxiliary task"),
    }[config.get("transfer", "frozen")]
    section = Section(
        f"{f'Figure {PAPER_FIGURES[name]}. ' if papers else ''}{how} with the "
        f"{Style(config).name(name)} {kind}",
        f"The main task, learned {encoder}. {BASELINES}",
    )
    return _draw(section, results, _by_title(results, curves))


def conditions(results: Results) -> Section | None:
    unswept = {each: curve for each, curve in results.curves.items() if not each.swept}
    if not (named := [curve for each, curve in unswept.items() if each.named]):
        return None
    section = Section(
        "Named conditions", f"The main task, under each of the config's conditions. {BASELINES}"
    )
    baselines = [curve for each, curve in unswept.items() if each.is_baseline]
    _draw(section, results, _by_title(results, named + baselines))
    bundles = results.config["conditions"]
    rows = [
        {"condition": name} | {k: str(v) for k, v in own.items()} for name, own in bundles.items()
    ]
    section.folded.append(Fold("What each condition sets", frame(rows)))
    return section


def controls(results: Results) -> Section | None:
    rival = {"equal_steps": "random", "action_values": "greedy"}
    style, rows = Style(results.config), []
    groups: dict[str, dict[CurveId, Curve]] = {}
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
                {"environment": style.name(identity.environment), "cumulant": identity.cumulant}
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
