"""`gvflab compare`: two conditions of the latest build, wherever both have finished."""

from collections.abc import Collection, Iterable, Mapping
from itertools import product

from rich.table import Table
from rich.text import Text

from gvflab.analysis.contrasts import compared
from gvflab.analysis.curves import Curve
from gvflab.analysis.statistics import tidy
from gvflab.catalogue import CURVES
from gvflab.config.names import is_file, name_of
from gvflab.config.syntax import read_text
from gvflab.config.values import nearest, normalise_name
from gvflab.curve_id import AND, CurveId, compact
from gvflab.errors import UserError
from gvflab.results.record import Record

Facets = Mapping[str, str]
"""The words that describe a curve, by their kind."""
SHARED_UNLESS_GIVEN = ("policy", "cumulant")
"""If one side names one of these and the other does not, the other takes the same."""


def _facets(curve: CurveId) -> Facets:
    """A named condition stands in the place of a policy, with a slash to tell it from one."""
    facets = {"policy": f"{curve.named}/"} if curve.named else curve.parts
    return facets | {name: f"{name}={value}" for name, value in curve.swept_values.items()}


def _matching(asked: Facets, curves: Iterable[CurveId]) -> list[CurveId]:
    return [curve for curve in curves if asked.items() <= _facets(curve).items()]


def _asked(text: str, curves: Collection[CurveId]) -> Facets:
    """A word means the named condition of that name, unless the other words then fit no curve."""
    listed = [curve for curve in curves if not curve.named]
    named = [curve for curve in curves if curve.named]
    asked = _parsed(text, [*listed, *named])
    return asked if _matching(asked, curves) else _parsed(text, [*named, *listed])


def _parsed(text: str, curves: Iterable[CurveId]) -> Facets:
    """Where a word has several meanings, it gets the one that it has in the last of the curves."""
    meanings = {
        name.rstrip("/"): (kind, name) for curve in curves for kind, name in _facets(curve).items()
    }
    spellings = {normalise_name(word): word for word in meanings}
    whole = name_of(text) if is_file(text) else text
    asked = {}
    for word in whole.replace(AND, "/").replace("encoder=", "").split("/"):
        known = spellings.get(normalise_name(word)) or spellings.get(
            normalise_name(_respelled(word))
        )
        if known is None:
            raise UserError(f"The latest build has no {word}; {nearest(word, meanings)}")
        kind, name = meanings[known]
        asked[kind] = name
    return asked


def _respelled(word: str) -> str:
    """A file by its name, and a swept value as the tables have it: 1e-1 as 0.1, or 1 as 1.0."""
    setting, equals, text = word.partition("=")
    if not equals:
        return name_of(word)
    try:
        value = read_text(text)
    except ValueError:
        return word
    return f"{setting.strip()}={compact(float(value) if type(value) is int else value)}"


def _paired(a: Facets, b: Facets, first: Facets, second: Facets) -> bool:
    """Whether a and b agree in all that was not asked for. A baseline goes with any cumulant."""
    for kind in {*a, *b} - (first.keys() & second.keys()):
        one_lacks_it = kind not in a or kind not in b
        asked = kind in first or kind in second
        if asked and kind not in SHARED_UNLESS_GIVEN:
            if not one_lacks_it:
                return False
        elif a.get(kind) != b.get(kind) and not (kind == "cumulant" and one_lacks_it):
            return False
    return True


def compare(record: Record, first: str, second: str) -> Table:
    asked = [_asked(text, record.curves) for text in (first, second)]
    sides = [_matching(side, record.curves) for side in asked]
    results = record.results(CURVES, lambda curve: curve in sides[0] or curve in sides[1])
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
    for a, b in product(*sides):
        finished = a != b and a.environment == b.environment and {a, b} <= results.curves.keys()
        if finished and _paired(_facets(a), _facets(b), *asked):
            x, y = results.curves[a], results.curves[b]
            names = [a.environment, a.condition, b.condition, x.metric]
            table.add_row(*map(Text, names + _numbers(x, y, results.confidence)))
    if not table.row_count:
        raise UserError(f"Nowhere have both {first} and {second} finished. Run snakemake first.")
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
