"""`gvflab watch`: one page about one trained agent."""

import re
import shlex
from pathlib import Path

from gvflab.analysis.results import Results
from gvflab.built import loading
from gvflab.built.record import Record
from gvflab.built.showing import showing
from gvflab.config.names import name_of
from gvflab.config.values import plain
from gvflab.figures.page import render
from gvflab.figures.style import Style
from gvflab.figures.watching import sections
from gvflab.layout import RESULTS
from gvflab.store import files


def watch(record: Record, environment: str | None, condition: str | None, seed: int) -> Path:
    """What is left out is the first of its kind that has run."""
    runs = [each for each, stages in record.curves.items() if stages["run"][0] in record.store]
    place = name_of(environment) if environment else [*runs, *record.curves][0].environment
    start = plain("/".join(filter(None, [place, condition])))
    nearby = [each.name for each in runs if f"{plain(each.name)}/".startswith(f"{start}/")]
    curve = loading.find(record, "run", *[start] * bool(condition), *nearby, start)
    found = showing(record, curve, seed)
    results = Results({}, record.config, loading.run(record, curve, seed).lineage)
    command = shlex.join(
        ["gvflab", "watch", curve.environment, curve.condition, "--seed", str(seed)]
    )
    page = render("watch", sections(found, Style(record.config)), results, command)
    path = (
        RESULTS / "watch" / f"{re.sub(r'[^A-Za-z0-9_=.-]+', '.', curve.name)[:150]}.seed{seed}.html"
    )
    files.write(path, page.encode())
    return path
