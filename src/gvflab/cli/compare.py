"""`gvflab compare`: two conditions of a build or a snapshot, wherever both have finished."""

from rich.table import Table
from rich.text import Text

from gvflab.analysis.contrasts import compared
from gvflab.analysis.curves import Curve
from gvflab.analysis.statistics import tidy
from gvflab.catalogue import CURVES
from gvflab.curve_words import pairs
from gvflab.errors import UserError
from gvflab.results.sources import CurveSource, read_curves


def compare(source: CurveSource, first: str, second: str, partial: bool = False) -> Table:
    paired = pairs(first, second, source.curves)
    if not paired:
        raise UserError(
            f"No curve of {first} has one of {second} that agrees with it in all else. Name more "
            "parts of each, as in random/observation."
        )
    wanted = {curve for pair in paired for curve in pair}
    results = read_curves(source, CURVES, wanted, partial)
    table = Table(
        "environment",
        "first",
        "second",
        "metric",
        "difference",
        f"{results.confidence:.0%} interval",
        "P(better)",
        "rank test p",
        title=Text(f"{first} minus {second}"),
        caption="Hodges–Lehmann and Mann–Whitney, on the mean score of each encoder's seeds.",
    )
    for column in table.columns:
        column.overflow = "fold"
    for a, b in paired:
        if {a, b} <= results.curves.keys():
            x, y = results.curves[a], results.curves[b]
            names = [a.environment, a.condition, b.condition, x.metric]
            table.add_row(*map(Text, names + _numbers(x, y, results.confidence)))
    if not table.row_count:
        if partial:
            raise UserError(f"Nowhere has a block of both {first} and {second} finished yet.")
        raise UserError(
            f"Nowhere have both {first} and {second} finished. Run snakemake first, or add "
            "--partial to use the blocks that have."
        )
    return table


def _numbers(x: Curve, y: Curve, confidence: float) -> list[str]:
    """The cells for the difference, its interval, the probability of improvement and the test."""
    row = compared(x, y, confidence)
    if row["difference"] is None:
        return ["not comparable", f"over {x.budget.beside(y.budget)}"]
    interval = "too few encoders"
    if row["low"] is not None:
        interval = f"[{tidy(row['low']):.4g}, {tidy(row['high']):.4g}]"
    p_value = "none" if row["p_value"] is None else f"{row['p_value']:.2g}"
    return [f"{row['difference']:+.4g}", interval, f"{row['improvement']:.2f}", p_value]
