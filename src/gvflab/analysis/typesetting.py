"""The table of scores as text. A label stays text in a spreadsheet and in LaTeX."""

from math import floor, log10

import polars as pl
import polars.selectors as cs

ESCAPES = str.maketrans(
    {sign: f"\\{sign}" for sign in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {
        "[": "{[}",
        "*": "{*}",
        "\n": " ",
        "\r": " ",
    }  # Either sign would join the row end before it.
)


def csv(scores: pl.DataFrame) -> str:
    """An apostrophe keeps a spreadsheet from taking a cell for a formula."""
    return scores.with_columns(cs.string().str.replace(r"^([=+\-@\t\r])", "'${1}")).write_csv()


def tex(scores: pl.DataFrame) -> str:
    lines = [r"\begin{tabular}{llrrrrr}", r"\hline"]
    lines += [r"Environment & Condition & Score & Interval & Runs & Encoders & Failures \\"]
    for (environment, metric), rows in scores.group_by(
        "environment_label", "metric", maintain_order=True
    ):
        largest = max(map(abs, rows["score"]))
        decimals = max(2 - floor(log10(largest or 1)), 0)
        lines.append(r"\hline")
        for n, row in enumerate(rows.iter_rows(named=True)):
            interval = ""
            if row["low"] is not None:
                interval = f"$[{row['low']:.{decimals}f}, {row['high']:.{decimals}f}]$"
            heading = f"{environment} ({metric})" if n == 0 else ""
            label = row["label"]
            if rows["budget"].n_unique() > 1:
                label += f" ({row['budget']})"
            cells = [heading.translate(ESCAPES), label.translate(ESCAPES)]
            cells += [f"${row['score']:.{decimals}f}$", interval]
            cells += [str(row[name]) for name in ("runs", "encoders", "failures")]
            lines.append(" & ".join(cells) + r" \\")
    return "\n".join([*lines, r"\hline", r"\end{tabular}", ""])


FORMATS = {"csv": csv, "tex": tex}
