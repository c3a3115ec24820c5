"""`gvflab diff`: what changed between two sets of results, and how each score moved."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from gvflab.analysis import plinko
from gvflab.analysis.budget import Budget
from gvflab.analysis.results import Results
from gvflab.analysis.statistics import mean_difference
from gvflab.arrays import Array
from gvflab.config.judge import has_judge, without_judge
from gvflab.results.changes import changed_settings
from gvflab.results.stored_config import comparable


class Scores(NamedTuple):
    blocks: Array
    metric: str
    budget: Budget


def lines(a: Results, b: Results) -> Iterator[str]:
    yield from _listed("Settings", _settings(a.config, b.config))
    code_a, made_a = _software(a)
    code_b, made_b = _software(b)
    yield from _listed(
        "Code", [name for name in code_a if code_b.get(name, code_a[name]) != code_a[name]]
    )
    moved = [name for name in made_a if made_a[name] != made_b.get(name)]
    listing = [
        f"{n}: {', '.join(sorted(made_a[n]))} -> {', '.join(sorted(made_b.get(n, ())))}"
        for n in moved
    ]
    yield from _listed("Made with", listing)

    before = _scores(a)
    after = _scores(b)
    yield f"Mean scores, and B minus A with Welch's {b.confidence:.0%} interval over blocks:"
    width = max(map(len, before), default=0)
    for name in (name for name in before if name in after):
        x, y = before[name], after[name]
        means = f"{x.blocks.mean():>9.4g} -> {y.blocks.mean():<9.4g}"
        yield f"  {name:<{width}}  {means}  {_change(x, y, b.confidence)}"
    for side, only in ("A", before.keys() - after.keys()), ("B", after.keys() - before.keys()):
        if only:
            yield f"Only in {side}: {', '.join(sorted(only))}"


def _settings(a: Mapping[str, Any], b: Mapping[str, Any]) -> list[str]:
    """The settings that differ. Those of a task count only if both configs have that task."""
    before, after = comparable(a), comparable(b)
    shared = [name for name in before["tasks"] if name in after["tasks"]]
    for config in before, after:
        config["tasks"] = {name: config["tasks"][name] for name in shared}
    said = []
    if has_judge(before) != has_judge(after):
        side = "A" if has_judge(before) else "B"
        said.append(f"judge: only {side} has one; the other tunes pre-training by the GVFs' fit")
        before, after = without_judge(before), without_judge(after)
    return said + [f"{name}: {change}" for name, change in changed_settings(before, after).items()]


def _change(x: Scores, y: Scores, confidence: float) -> str:
    if x.metric != y.metric:
        return f"(in {x.metric} and in {y.metric}: not comparable)"
    if x.budget != y.budget:
        return f"(over {x.budget.beside(y.budget)}: not comparable)"
    if np.array_equal(x.blocks, y.blocks):
        return "identical"
    change, low, high = mean_difference(y.blocks, x.blocks, confidence).values()
    interval = "one block" if low is None else f"{low:+.4g}, {high:+.4g}"
    return f"{change:+.4g} [{interval}]"


def _listed(heading: str, items: list[str]) -> list[str]:
    return [f"{heading}:", *(f"  {item}" for item in items)] if items else [f"{heading}: the same"]


def _software(results: Results) -> tuple[dict[str, set[str]], dict[str, set[str]]]:
    code: dict[str, set[str]] = {}
    made: dict[str, set[str]] = {}
    for manifest in results.manifests.values():
        for module, fingerprint in manifest["code"].items():
            code.setdefault(manifest["user_files"].get(module, module), set()).add(fingerprint)
        record = manifest["provenance"]
        facts = {"commit": str(record["commit"])[:10], "CPU": record["cpu"], **record["versions"]}
        for name, value in facts.items():
            made.setdefault(name, set()).add(value)
    return code, made


def _scores(results: Results) -> dict[str, Scores]:
    """The scores of each curve of both studies, by its name."""
    curves = [*results.curves.values(), *results.cartpole.values()]
    found = {c.identity.name: Scores(c.block_scores, c.metric, c.budget) for c in curves}
    if "plinko_summary" in results.tables:
        summary = results.table("plinko_summary")
        default = plinko.default_point(results.config["plinko"])
        for method in summary["method"].unique(maintain_order=True):
            for point in plinko.points(summary):
                name = f"plinko/{method}/{plinko.describe(point, default)}"
                scores = plinko.scores(summary, method, point, "area")
                found[name] = Scores(scores, "error", Budget(results.config["plinko"]["episodes"]))
    return found
