"""`gvflab watch`: one page about one trained agent."""

import re
import shlex
from pathlib import Path

from gvflab.analysis.results import Results
from gvflab.config.names import name_of
from gvflab.config.values import normalise_name
from gvflab.figures.agent_page import sections
from gvflab.figures.page import render
from gvflab.figures.style import Style
from gvflab.layout import RESULTS
from gvflab.results import models
from gvflab.results.record import Record
from gvflab.results.rollout import showing
from gvflab.store import files


def watch(record: Record, environment: str | None, condition: str | None, seed: int) -> Path:
    """What is left out is the first of its kind that has run."""
    runs = [each for each, stages in record.curves.items() if stages["run"][0] in record.store]
    place = name_of(environment) if environment else [*runs, *record.curves][0].environment
    start = normalise_name("/".join(filter(None, [place, condition])))
    nearby = [each.name for each in runs if f"{normalise_name(each.name)}/".startswith(f"{start}/")]
    curve = models.find(record, "run", *[start] * bool(condition), *nearby, start)
    found = showing(record, curve, seed)
    results = Results({}, record.config, models.run(record, curve, seed).lineage)
    command = shlex.join(
        ["gvflab", "watch", curve.environment, curve.condition, "--seed", str(seed)]
    )
    page = render("watch", sections(found, Style(record.config)), results, command)
    path = (
        RESULTS / "watch" / f"{re.sub(r'[^A-Za-z0-9_=.-]+', '.', curve.name)[:150]}.seed{seed}.html"
    )
    files.write(path, page.encode())
    return path
