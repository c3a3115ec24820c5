"""A snapshot's figures, verdicts and report, with no training."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from gvflab.analysis.inference import with_inferred
from gvflab.analysis.results import Results
from gvflab.analysis.typesetting import FORMATS
from gvflab.catalogue import INFERRED
from gvflab.config.syntax import read_file
from gvflab.config.validation import validated
from gvflab.entries import name_of
from gvflab.errors import UserError
from gvflab.figures.drawing import pages
from gvflab.figures.page import render
from gvflab.figures.printing import export
from gvflab.layout import RESULTS
from gvflab.results.snapshot_tables import results_of
from gvflab.store.artifacts import DamageError, read_checked, read_sealed
from gvflab.store.publishing import publish, receipt_path
from gvflab.store.snapshots import Snapshot

REPORT = "report.yaml"


def redraw(snapshot: Snapshot, formats: list[str]) -> Iterator[Path]:
    """Draw into a folder of its own, with a banner, so that it is never taken for a user's run."""
    root = RESULTS / "snapshots" / snapshot.folder.name
    contents = _contents(snapshot, formats)
    _delete_outdated(root, snapshot.seal)
    for path, data in contents.items():
        publish(root / path, data, {"snapshot": str(snapshot.folder), "seal_of": snapshot.seal})
        yield root / path


def _contents(snapshot: Snapshot, formats: list[str]) -> dict[str, bytes]:
    """The files to write, by their paths within the snapshot's folder of results."""
    results = with_inferred(results_to_draw(snapshot))
    contents = {}
    for name in INFERRED:
        if name in results.tables:
            contents[f"tables/{name}.parquet"] = results.tables[name]
    if "scores" in results.tables:
        for kind, typeset in FORMATS.items():
            contents[f"tables/scores.{kind}"] = typeset(results.table("scores")).encode()
    for name, sections in pages(results).items():
        page = render(name, sections, results, snapshot.command, banner(snapshot, results))
        if name == "report":
            contents["report.html"] = page.encode()
        else:
            contents[f"figures/{name}.html"] = page.encode()
            for kind in formats:
                contents[f"figures/{name}.{kind}"] = export(page, kind)
    return contents


def results_to_draw(snapshot: Snapshot) -> Results:
    """The snapshot's results. A file beside its sealed ones may replace the `report` setting."""
    results = results_of(snapshot)
    path = snapshot.folder / REPORT
    if not path.exists():
        return results
    given = read_file(path)
    if list(given) != ["report"]:
        raise UserError(f"{path} should hold the setting `report`, and no other.")
    report = validated(given, f"{path}: ").report
    report.check_contrasts(results.curves, f"{path}: ")
    return replace(results, config={**results.config, "report": report.model_dump()})


def _delete_outdated(root: Path, seal: str) -> None:
    """Delete the files that were drawn from another version of the snapshot."""
    for path in list(root.rglob("*.*")):
        try:
            receipt = read_sealed(receipt_path(path))
            read_checked(path, receipt["checksum"])
        except DamageError:
            continue  # The user made this file, or has changed it.
        if receipt["seal_of"] != seal:
            path.unlink()
            receipt_path(path).unlink()


def banner(snapshot: Snapshot, results: Results) -> str:
    name = snapshot.folder.name
    text = f"This is the snapshot “{name}” of {snapshot.saved}, not your current results."
    present = results.environments
    absent = [each for each in map(name_of, results.config["environments"]) if each not in present]
    if present and absent:
        text += f" It has no runs of {', '.join(absent)}."
    if (snapshot.folder / REPORT).exists():
        text += f" Its question was added afterwards, in {REPORT}."
    return text
