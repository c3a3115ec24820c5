"""The report: its study's question and answer, and then the figures between tables."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from gvflab.analysis import health
from gvflab.analysis.claims.verdicts import listed
from gvflab.analysis.costs import costs
from gvflab.analysis.names import Names
from gvflab.analysis.results import Results
from gvflab.curve_filters import planned_pairs
from gvflab.figures import claims, context
from gvflab.figures.planned_contrasts import left_out
from gvflab.figures.ranking import ranking
from gvflab.figures.section import Fold, Section, frame
from gvflab.specs.stages import identity_of


def report(results: Results, figures: Sequence[Section]) -> list[Section]:
    """A section that the results have nothing for is left out."""
    tested = claims.tested(results)
    effects = claims.effects(results, tested) if tested else None
    first = _opening(results, figures, effects)
    others = [
        agents_health(results),
        effects,
        claims.in_full(tested) if tested else None,
        score_table(results),
        *figures,
        teachers(results),
        compute(results),
    ]
    sections = [each for each in others if each is not None and each is not first]
    if first is None:
        return sections
    question = results.config.get("report", {}).get("question") or first.title
    return [replace(first, title=question, answer=first.answer + _on_health(results)), *sections]


def _opening(
    results: Results, figures: Sequence[Section], effects: Section | None
) -> Section | None:
    """The section that answers what the study was set up to ask."""
    if left_out(results) and not planned_pairs(results.config, results.curves):
        answer = ["These results cannot answer it.", *left_out(results)]
        return Section("How do the conditions compare?", answer=answer)
    for figure in figures:
        if figure.opens_report:
            return figure
    # Claims about predecessors say nothing of a study's own conditions.
    if not results.curves or claims.measures_auxiliary_tasks(results):
        return effects
    return ranking(results) or effects


def _on_health(results: Results) -> list[str]:
    if not results.curves:
        return []
    text = health.summary(results, health.checks(results), Names(results.config).name)
    variants = context.variant_labels(results)
    unhealthy = [
        label
        for variant, label in variants.items()
        if not all(check.passed for check in health.checks(results, variant))
    ]
    if unhealthy:
        text += f" It fails a check with {listed(unhealthy)}."
    return [text]


def agents_health(results: Results) -> Section | None:
    if not results.curves:
        return None
    name = Names(results.config).name
    section = Section(
        "Is the agent healthy?",
        "If it is not, the figures may say more about its settings than about the conditions. It "
        "is healthy when 90% of each baseline's runs end having learned, no baseline's last tenth "
        "is over a quarter worse than its best, 90% of the teachers solved their task, and at most "
        "a tenth of the conditions would clearly like a step size beyond the grid. On other tasks "
        "than the paper's, scratch is the only baseline that counts. Among the paper's own "
        "conditions, at most 3% of all runs and 10% of any one condition's may fail to learn, and "
        "at most 2% of the encoders may diverge or have constant features.",
    )
    variants: dict[str | None, str] = {None: ""}
    variants.update(context.variant_labels(results).items())
    for variant, label in variants.items():
        checks = list(health.checks(results, variant))
        summary = health.summary(results, checks, name, variant)
        section.subtitle.append(f"With {label}: {summary}" if variant else summary)
        rows = [
            {
                "environment": name(check.environment),
                "check": "passed" if check.passed else "failed",
                "found": check.finding,
            }
            for check in checks
        ]
        where = f" with {label}" if variant else ""
        if failed := [row for row in rows if row["check"] == "failed"]:
            section.tables[f"Failed checks{where}"] = frame(failed)
        if rows:
            section.folded.append(Fold(f"Every check{where}", frame(rows)))
    return section


def score_table(results: Results) -> Section | None:
    if not results.curves:
        return None
    table = results.table("scores").drop(
        "environment", "condition", "policy", "cumulant", "variant"
    )
    names = {name: name.replace("_", " ") for name in table.columns}
    table = table.rename(names | {"environment_label": "environment", "label": "condition"})
    across = results.table("aggregate").select(
        pl.col("label").alias("condition"), "budget", "iqm", "low", "high"
    )
    if across["budget"].n_unique() == 1:
        across = across.drop("budget")
    lines = []
    if mixed := [Names(results.config).name(each) for each in results.with_mixed_budgets]:
        lines.append(
            f"On {listed(mixed)} the budgets differ, and scores on two budgets are not comparable."
        )
    return Section(
        "Scores",
        "A score is the mean of a run's curve, which has a value for each episode, each fiftieth "
        "of a budget of steps, or each evaluation. Across environments, scores are scaled "
        "from 0, for the step limit or the uniform policy, to 1, for the best encoder there; the "
        "table has their interquartile mean, with a bootstrap interval over encoders. A failure "
        "is a run that diverged, or whose last tenth was no better than the task's learned_at. "
        "None is dropped from any curve or test. Episodes or steps to threshold is the median "
        "time to first beat that bar.",
        lines,
        tables={"Across environments": across},
        folded=[Fold("In each environment", table)],
    )


def teachers(results: Results) -> Section | None:
    name = Names(results.config).name
    rows = [
        {"environment": name(identity.environment), "for": identity.use, **each["facts"]}
        for each in results.manifests.values()
        if each["stage"] == "teacher" and (identity := identity_of(each))
    ]
    if not rows:
        return None
    score = pl.col("score")
    table = (
        frame(rows)
        .group_by("environment", "for", maintain_order=True)
        .agg(
            pl.len().alias("teachers"),
            pl.col("solved").cast(pl.Boolean).not_().sum().alias("never solved"),
            pl.col("attempts").mean().alias("mean attempts"),
            score.min().alias("lowest score"),
            score.median().alias("median score"),
            score.max().alias("highest score"),
        )
    )
    caption = (
        "A teacher is an agent whose frozen ε-greedy policy serves as the main-task policy, for "
        "one reported encoder or one of tuning's. Its score is that policy's mean, in the task's "
        "metric."
    )
    return Section("The teachers", caption, tables={"": table.sort("environment", "for")})


def compute(results: Results) -> Section:
    """An encoder that several tasks share counts once, where it was pre-trained."""
    spent = costs(results.manifests.values())
    spent = spent.with_columns(pl.col("environment").replace(Names(results.config).names))
    table = spent.group_by("environment", "stage", maintain_order=True).agg(
        pl.len().alias("jobs"),
        pl.col("updates").sum(),
        (pl.col("seconds").sum() / 60).alias("core-minutes"),
        pl.col("peak_memory_mb").max().alias("peak MB"),
    )
    training, start_up, updates = (
        spent.select("seconds", "start_up_seconds", "updates").sum().row(0)
    )
    cpus = sorted({each["provenance"]["cpu"] for each in results.manifests.values()})
    caption = (
        f"{len(spent):,} training jobs made {updates:,} updates in {training / 3600:.2f} "
        f"core-hours, and took {start_up / 3600:.2f} more to start, on {' and '.join(cpus)}."
    )
    return Section("Compute", caption, tables={"": table.sort("environment", maintain_order=True)})
