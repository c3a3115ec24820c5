"""A snapshot's figures, verdicts and report, with no training."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from gvflab.cli.snapshots import Snapshot, inferred
from gvflab.figures.catalogue import pages
from gvflab.figures.embedded import export
from gvflab.figures.page import render
from gvflab.layout import RESULTS
from gvflab.plan.publishing import publish


def command(folder: Path | str) -> str:
    return shlex.join(["gvflab", "redraw", str(folder)])


def redraw(snapshot: Snapshot, formats: list[str]) -> Iterator[Path]:
    """Into a folder of its own, and with a banner, so that it is never taken for a user's run."""
    results, root = snapshot.results, RESULTS / "snapshots" / snapshot.folder.name
    contents = inferred(results)
    for name, parts in pages(results).items():
        page = render(name, parts, results, command(snapshot.folder), snapshot.banner)
        contents["report.html" if name == "report" else f"figures/{name}.html"] = page.encode()
        if name != "report":
            contents |= {f"figures/{name}.{kind}": export(page, kind) for kind in formats}
    for path, data in contents.items():
        publish(root / path, data, {"snapshot": str(snapshot.folder), "seal_of": snapshot.seal})
        yield root / path
