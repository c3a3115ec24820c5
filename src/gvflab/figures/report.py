"""The report: the figures, between parts that are tables."""

import polars as pl

from gvflab.analysis.claims import claims
from gvflab.analysis.costs import costs
from gvflab.analysis.health import checks, summary
from gvflab.analysis.results import Results
from gvflab.figures.learning import subtitle
from gvflab.figures.section import Section, frame
from gvflab.figures.style import Style


def report(results: Results, figures: list[Section]) -> list[Section]:
    before = [health(results), verdicts(results)]
    after = [teachers(results), failures(results), compute(results)]
    return list(filter(None, [*before, *figures, *after]))


def health(results: Results) -> Section | None:
    if not results.curves:
        return None
    name = Style(results.config).name
    rows = [
        {
            "environment": name(environment),
            "check": "passed" if passed else "failed",
            "found": found,
        }
        for environment, passed, found in checks(results)
    ]
    return Section(
        "Is the agent healthy?",
        "If it is not, the figures may say more about its settings than about the conditions. It "
        "is healthy when 90% of each baseline's runs end having learned, no baseline's last tenth "
        "is over a quarter worse than its best, 90% of the teachers solved their task, and at most "
        "a tenth of the conditions would clearly like a step size beyond the grid.",
        [summary(results, name)],
        tables={"": frame(rows)} if rows else {},
    )


def verdicts(results: Results) -> Section:
    table = claims(results)
    counts = table["verdict"].value_counts().sort("verdict").iter_rows()
    details = table.select("claim", "against", "details").explode("details").unnest("details")
    return Section(
        "The papers' claims",
        f"{len(table)} verdicts: {', '.join(f'{n} {verdict}' for verdict, n in counts)}. "
        "A claim is supported when the needed number of its statements hold, and "
        "contradicted when so many are refuted that this cannot happen. A claim about the "
        "baseline is judged against both baselines, and one about TD-PR for both readings.",
        subtitle(results, list(results.curves.values())) if results.curves else [],
        tables={"": table.drop("details")},
        folded={"Every statement": details},
    )


def teachers(results: Results) -> Section | None:
    rows = [
        {"environment": each["settings"]["identity"]["environment"], **each["facts"]}
        for each in results.manifests.values()
        if each["stage"] == "teacher"
    ]
    if not rows:
        return None
    score = pl.col("score")
    table = (
        frame(rows)
        .group_by("environment", maintain_order=True)
        .agg(
            pl.len().alias("teachers"),
            pl.col("solved").cast(pl.Boolean).not_().sum().alias("never solved"),
            pl.col("attempts").mean().alias("mean attempts"),
            score.min().alias("lowest score"),
            score.median().alias("median score"),
            score.max().alias("highest score"),
        )
    )
    caption = "A score is the frozen ε-greedy policy's mean, in the environment's metric."
    return Section("The teachers", caption, tables={"": table})


def failures(results: Results) -> Section | None:
    rows = [
        identity.shown | {"runs": f"{results.not_learned(curve)} of {len(curve.seeds)}{lost}"}
        for identity, curve in results.curves.items()
        for lost in [f" ({curve.diverged.sum()} diverged)" if curve.diverged.any() else ""]
    ]
    if not rows:
        return None
    return Section(
        "Runs that did not learn",
        "Those that diverged, or whose last tenth of episodes was no better than the task's "
        "learned_at. None is dropped from any curve or test.",
        tables={"": frame(rows).pivot("environment", values="runs")},
    )


def compute(results: Results) -> Section:
    spent = costs(results.manifests.values())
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
