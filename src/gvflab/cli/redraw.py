"""A snapshot's figures, verdicts and report, with no training."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from gvflab.analysis.results import Results
from gvflab.analysis.typesetting import FORMATS
from gvflab.config.names import name_of
from gvflab.figures.drawing import pages
from gvflab.figures.page import render
from gvflab.figures.printing import export
from gvflab.layout import RESULTS
from gvflab.results.snapshot_tables import inferred, results_of
from gvflab.store.publishing import publish
from gvflab.store.snapshots import Snapshot


def redraw(snapshot: Snapshot, formats: list[str]) -> Iterator[Path]:
    """Into a folder of its own, and with a banner, so that it is never taken for a user's run."""
    results, root = results_of(snapshot), RESULTS / "snapshots" / snapshot.folder.name
    tables = inferred(results)
    contents = {f"tables/{name}.parquet": data for name, data in tables.items()}
    for kind, typeset in FORMATS.items() if "scores" in tables else ():
        contents[f"tables/scores.{kind}"] = typeset(pl.read_parquet(tables["scores"])).encode()
    for name, parts in pages(results).items():
        page = render(name, parts, results, snapshot.command, _banner(snapshot, results))
        contents["report.html" if name == "report" else f"figures/{name}.html"] = page.encode()
        if name != "report":
            contents |= {f"figures/{name}.{kind}": export(page, kind) for kind in formats}
    for path, data in contents.items():
        publish(root / path, data, {"snapshot": str(snapshot.folder), "seal_of": snapshot.seal})
        yield root / path


def _banner(snapshot: Snapshot, results: Results) -> str:
    name = snapshot.folder.name
    text = f"This is the snapshot “{name}” of {snapshot.saved}, not your current results."
    present = results.environments
    absent = [each for each in map(name_of, results.config["environments"]) if each not in present]
    return f"{text} It has no runs of {', '.join(absent)}." if present and absent else text
