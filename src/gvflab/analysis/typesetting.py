"""The table of scores as text. A label stays text in a spreadsheet and in LaTeX."""

from math import floor, log10

import polars as pl
import polars.selectors as cs

from gvflab.analysis.latex import latex

BETTER = {"steps": "↓", "return": "↑"}


def csv(scores: pl.DataFrame) -> str:
    """An apostrophe keeps a spreadsheet from taking a cell for a formula."""
    return scores.with_columns(cs.string().str.replace(r"^([=+\-@\t\r])", "'${1}")).write_csv()


def tex(scores: pl.DataFrame) -> str:
    """A booktabs table, with a row for each condition and a column for each environment."""
    columns = scores.partition_by("environment", "metric", maintain_order=True)
    titles = [latex(column["environment_label"][0]) for column in columns]
    metrics = [latex(f"{column['metric'][0]} {BETTER[column['metric'][0]]}") for column in columns]
    cells = [_cells(column) for column in columns]
    labels = dict(scores.select("condition", "label").rows())
    body = [
        _row(latex(label), *(column.get(condition, "") for column in cells))
        for condition, label in labels.items()
    ]
    notes = [
        _row(rf"\multicolumn{{{len(columns) + 1}}}{{@{{}}l}}{{\scriptsize {note}}}")
        for note in _notes(scores)
    ]
    lines = [
        r"% This needs \usepackage{booktabs}.",
        r"\begin{tabular}{@{}l" + "l" * len(columns) + "@{}}",
        r"\toprule",
        _row("", *titles),
        _row("Condition", *metrics),
        r"\midrule",
        *body,
        r"\bottomrule",
        *notes,
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def _row(*cells: str) -> str:
    return " & ".join(cells) + r" \\"


def _cells(column: pl.DataFrame) -> dict[str, str]:
    """Each condition's cell in one environment. The largest score has three digits or more."""
    largest = max(map(abs, column["score"]))
    decimals = max(2 - floor(log10(largest or 1)), 0)
    cells = {}
    for row in column.iter_rows(named=True):
        cell = f"${row['score']:.{decimals}f}$"
        if row["low"] is not None:
            cell += rf" {{\scriptsize $[{row['low']:.{decimals}f}, {row['high']:.{decimals}f}]$}}"
        if row["failures"]:
            cell += rf"\textsuperscript{{({row['failures']})}}"
        if column["budget"].n_unique() > 1:
            cell += rf" {{\scriptsize ({row['budget']})}}"
        cells[row["condition"]] = cell
    return cells


def _notes(scores: pl.DataFrame) -> list[str]:
    runs, encoders = (
        " or ".join(map(str, scores[name].unique().sort())) for name in ("runs", "encoders")
    )
    notes = [f"Runs of each condition: {runs}. Encoders: {encoders}."]
    if scores["low"].count():
        notes[0] += " Brackets hold the interval."
    if scores["failures"].sum():
        notes.append("A raised number counts the runs that did not learn.")
    return notes


FORMATS = {"csv": csv, "tex": tex}
