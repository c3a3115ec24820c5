"""`gvflab audit`: the lineage of a figure's curves, its checksums, and its numbers again."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, replace
from importlib import import_module
from math import isclose
from typing import Any

import polars as pl
from rich.console import Console
from rich.text import Text
from rich.tree import Tree

from gvflab.analysis import manifest_summary
from gvflab.analysis.results import Results
from gvflab.figures.drawing import sections
from gvflab.layout import STORE, stage_module
from gvflab.results.changes import changed_files, listed
from gvflab.results.kept_code import KeptCode, code_behind
from gvflab.results.lineage import Lineage
from gvflab.results.snapshot_tables import results_of
from gvflab.specs.stages import spec_of
from gvflab.store import files
from gvflab.store.artifacts import Artifact, Store
from gvflab.store.manifest import ancestors

RECOMPUTED = ("table", "inference", "figure")


def audit(origin: Lineage, curve: str | None) -> dict[str, Any]:
    curves = origin.curves(curve)
    problems = list(origin.problems)
    stale = changed_files(origin.manifests.values())
    makers = (each for each in origin.manifests.values() if each["stage"] in RECOMPUTED)
    same_code = not (stale and changed_files(makers))  # That of the tables and the charts.
    recomputed = 0
    warnings = []
    if not problems:
        recomputed, differences = _recompute(origin, same_code)
        if same_code:
            problems += differences
        else:  # Other code may rightly give other numbers.
            warnings += differences
    shown = {name: ancestors(keys, origin.manifests) for name, keys in curves.items()}
    for name, behind in shown.items():
        warnings += [f"{name} {mixture}" for mixture in manifest_summary.mixtures(behind.values())]
    behind_shown = {key: each for behind in shown.values() for key, each in behind.items()}
    return {
        "figure": str(origin.path),
        "ok": not problems,
        "problems": problems,
        "stale": stale,
        "outdated": origin.update is not None,
        "update": origin.update,
        "rebuild": origin.repair,
        "snapshot": origin.snapshot and str(origin.snapshot.folder),
        "artifacts_checked": len(origin.manifests),
        "numbers_recomputed": recomputed,
        "warnings": warnings,
        "curves": curves,
        "artifacts": {key: manifest_summary.node(each) for key, each in behind_shown.items()},
        "code": [asdict(each) for each in code_behind(origin, curve)],
    }


def _recompute(origin: Lineage, same_code: bool) -> tuple[int, list[str]]:
    """Make the tables again from the runs, and the charts' data again from those tables."""
    problems: list[str] = []
    count = 0
    if origin.snapshot:
        results = results_of(origin.snapshot)
        if (
            origin.page and "report" in origin.page["config"]
        ):  # It may be from outside the snapshot.
            report = origin.page["config"]["report"]
            results = replace(results, config={**results.config, "report": report})
        problems += _unlike_their_manifests(results)
        count = sum(len(curve.block_scores) for curve in results.curves.values())
    else:
        store = Store(STORE)
        tables: dict[str, bytes] = {}
        for manifest in origin.manifests.values():
            if manifest["stage"] in ("table", "inference"):
                artifact = store.open(manifest["id"])
                data = _rebuilt(artifact)
                # A page's own tables come first. Deeper ones of that name may cover fewer curves.
                tables.setdefault(manifest["name"], data)
                again, stored = (pl.scan_parquet(x) for x in (data, artifact.data("table.parquet")))
                count += stored.select(pl.len()).collect().item()
                # Costs differ when an artifact is made again, though its bits do not.
                if manifest["name"] != "costs" and not _same_rows(again, stored):
                    problems.append(f"{artifact.folder} is not what its inputs give now")
        results = Results(tables, origin.page["config"] if origin.page else {}, origin.manifests)
    if origin.page is None:
        return count, problems
    drawn = [part.datasets for part in sections(origin.page["name"], results) if part.panels]
    shown = [chart["datasets"] for chart in origin.page["charts"]]
    now = list(_leaves(json.loads(json.dumps(drawn))))
    plotted = list(_leaves(shown))
    agree = len(now) == len(plotted) and all(map(_agree, now, plotted, strict=True))
    if not (agree if same_code else _lines_and_points(shown) <= _lines_and_points(drawn)):
        problems.append(f"{origin.path} plots other numbers than its runs give now")
    return sum(isinstance(value, (int, float)) for value in plotted), problems


def _rebuilt(table: Artifact) -> bytes:
    stage = import_module(stage_module(table.stage))
    product = stage.build(spec_of(table.manifest), table.store.inputs(table.manifest))
    return files.encode("table.parquet", product.files["table.parquet"])


def _same_rows(again: pl.LazyFrame, stored: pl.LazyFrame) -> bool:
    """Whether two tables have the same rows in the same order, in the stored one's columns."""
    fingerprint = pl.struct("index", *stored.collect_schema()).hash().sum()
    first, second = (
        x.with_row_index().select(fingerprint).collect(engine="streaming") for x in (again, stored)
    )
    return first.equals(second)


def _unlike_their_manifests(results: Results) -> Iterator[str]:
    """A snapshot has no run's own file, but each run's manifest has its mean score."""
    for curve in results.curves.values():
        for block, key in enumerate(curve.artifacts):
            if not isclose(
                curve.block_scores[block], results.manifests[key]["facts"]["score"], abs_tol=1e-9
            ):
                yield f"The rows of {results.manifests[key]['id']} do not give its recorded score"


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, (dict, list)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    else:
        yield value


def _lines_and_points(charts: Iterable[Mapping[str, Any]]) -> set[str]:
    """The plotted values alone, which other code must still give, however it lays them out."""
    rows = (row for datasets in charts for some in datasets.values() for row in some)
    found = set()
    for row in rows:
        for name in "value", "score":
            numbers = [x for x in _leaves(row.get(name)) if isinstance(x, int | float)]
            if numbers:
                found.add(" ".join(f"{x:.4g}" for x in numbers))
    return found


def _agree(a: Any, b: Any) -> bool:
    """Whether two values are the same, to the four digits that are plotted."""
    return bool(a == b) or (type(a) is type(b) is float and isclose(a, b, rel_tol=1.1e-3))


def show(found: dict[str, Any], console: Console, details: bool) -> None:
    nodes = found["artifacts"]
    root = Tree(Text(found["figure"]))

    def grow(parent: Tree, key: str, seen: set[str]) -> None:
        if key not in nodes:
            parent.add(Text(f"{key}: missing or damaged"))
            return
        node = nodes[key]
        if key in seen:
            parent.add(Text(f"{node['id']}  (above)"))
            return
        seen.add(key)
        label = f"{node['id']}  {node['summary']}  [checksum {node['checksum'][:12]}]"
        if details:
            label += f"\nsettings {json.dumps(node['settings'])}"
        branch = parent.add(Text(label))
        for input in node["inputs"]:
            grow(branch, input, seen)

    for name, keys in found["curves"].items():
        branch = root.add(Text(name, "bold"))
        seen: set[str] = set()
        for key in keys:
            grow(branch, key, seen)
    console.print(root, soft_wrap=False)
    for line in dict.fromkeys(map(_made_with, nodes.values())):
        console.print(line)
    for each in found["code"]:
        console.print(f"Your code: {KeptCode(**each)}")
    for warning in found["warnings"]:
        console.print(f"Note: {warning}.")
    for problem in found["problems"]:
        console.print(f"Problem: {problem}.", style="red")
    if found["ok"]:
        checked = "manifests in the snapshot" if found["snapshot"] else "artifacts"
        if found["stale"]:
            verdict = "Intact, but stale"
        elif found["outdated"]:
            verdict = "Intact, but outdated"
        else:
            verdict = "Sound"
        console.print(
            f"{verdict}: {found['artifacts_checked']:,} {checked} match their checksums, and "
            f"{found['numbers_recomputed']:,} numbers were recomputed."
        )
    if found["outdated"]:
        console.print(f"It is not the latest build's. For that one's, run: {found['update']}")
    if found["stale"]:
        console.print(f"The code has changed since it was built, in {listed(found['stale'])}.")
    console.print(f"{'Rebuild' if found['ok'] else 'Repair'} with: {found['rebuild']}")


def code_listing(origin: Lineage, curve: str | None) -> Iterator[bytes]:
    """The text of each of the user's files under a heading, and then whatever is damaged."""
    found = code_behind(origin, curve)
    for each in found:
        yield f"# ==> {each}\n".encode()
        if each.checksum in origin.code:
            yield origin.code[each.checksum] + b"\n"
    if not found:
        yield f"# None of your own code is behind {curve or origin.path}.\n".encode()
    for problem in origin.problems:
        yield f"# Problem: {problem}.\n".encode()


def _made_with(node: Mapping[str, Any]) -> str:
    tree = {None: "", True: " (dirty tree)", False: " (clean tree)"}[node["dirty"]]
    versions = ", ".join(" ".join(pair) for pair in node["versions"].items())
    return f"Made at commit {node['commit'] or 'unknown'}{tree} on {node['cpu']}, with {versions}."
