"""The report: the figures, between parts that are tables."""

import polars as pl

from gvflab.analysis.claims.verdicts import UNTESTED, VERDICTS, listed
from gvflab.analysis.costs import costs
from gvflab.analysis.health import Check, checks, summary
from gvflab.analysis.results import Results
from gvflab.figures.points import with_interval
from gvflab.figures.section import Fold, Section, frame
from gvflab.figures.style import Style
from gvflab.specs.stages import identity_of

PAPERS = {
    "A": (
        "Rafiee, Jin, Luo and White, “What makes useful auxiliary tasks in reinforcement learning: "
        "investigating the effect of the target policy”"
    ),
    "P": "Bailey and Mattar, “Predecessor Features”",
}
"""The two papers, by the letter of their claims."""


def report(results: Results, figures: list[Section]) -> list[Section]:
    claims = results.table("claims") if "claims" in results.tables else None
    checked = list(checks(results))
    sections: list[Section | None] = []
    if claims is not None:
        sections += [findings(results, claims, checked), verdicts(claims)]
    sections += [health(results, checked), score_table(results)]
    sections += [*figures, teachers(results), compute(results)]
    return [section for section in sections if section is not None]


def findings(results: Results, claims: pl.DataFrame, checked: list[Check]) -> Section:
    lines = []
    for letter, paper in PAPERS.items():
        own = claims.filter(pl.col("claim").str.starts_with(letter))
        if (own["verdict"] == UNTESTED).all():
            lines.append(f"{paper}. These results test none of its claims.")
            continue
        groups = dict(own.group_by("verdict").agg("claim").rows())
        found = "; ".join(
            f"{each}: {listed(groups[each], len(own))}" for each in VERDICTS if each in groups
        )
        lines.append(f"{paper}. Of its {len(own)} claims, {found}.")
    if results.curves:
        lines.append(summary(results, checked, Style(results.config).name))
    return Section(
        "What was found",
        "The first paper asks which policy a general value function (GVF) should be about, if it "
        "is to pre-train an encoder for the main task. The second credits a TD error to every "
        "state that could have come before. The claims are stated in full below.",
        lines,
    )


def health(results: Results, checked: list[Check]) -> Section | None:
    if not results.curves:
        return None
    name = Style(results.config).name
    rows = [
        {
            "environment": name(environment),
            "check": "passed" if passed else "failed",
            "found": found,
        }
        for environment, passed, found in checked
    ]
    return Section(
        "Is the agent healthy?",
        "If it is not, the figures may say more about its settings than about the conditions. It "
        "is healthy when 90% of each baseline's runs end having learned, no baseline's last tenth "
        "is over a quarter worse than its best, 90% of the teachers solved their task, and at most "
        "a tenth of the conditions would clearly like a step size beyond the grid.",
        [summary(results, checked, name)],
        tables={"": frame(rows)} if rows else {},
    )


def verdicts(claims: pl.DataFrame) -> Section:
    section = Section(
        "The papers' claims",
        "Open a claim for its statements and its rule. Where a paper can be read in several ways, "
        "each reading is judged: the two baselines, the two forms of TD-PR, and three values of β. "
        "A verdict is about our choices wherever a paper is silent.",
    )
    for row in claims.iter_rows(named=True):
        readings = [
            f"{each['reading'] or 'Its effect'}: "
            f"{with_interval(each['effect'], each['low'], each['high'])}, {each['verdict']}."
            for each in row["readings"]
            if each["effect"] is not None
        ]
        text = " ".join([f"Effect: {row['measure']}.", *readings, row["rule"]])
        table = frame(row["details"]).rename(
            {"improvement": "P(better)", "p_value": "p"}, strict=False
        )
        section.folded.append(
            Fold(f"{row['claim']}. {row['says']}", table, text, row["verdict"], row["why"])
        )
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
    if mixed := [Style(results.config).name(each) for each in results.with_mixed_budgets]:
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
    rows = [
        {"environment": identity.environment, "for": identity.use, **each["facts"]}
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
