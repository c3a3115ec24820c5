"""`gvflab compare`: two conditions of the latest build, wherever both have finished."""

from collections.abc import Iterable, Mapping
from itertools import product

from rich.table import Table
from rich.text import Text

from gvflab.analysis.contrasts import compared
from gvflab.config.names import is_file, name_of
from gvflab.config.syntax import read_text
from gvflab.config.values import nearest, normalise_name
from gvflab.curve_id import AND, CurveId, compact
from gvflab.errors import UserError
from gvflab.results.record import Record

Facets = Mapping[str, str]
"""What tells curves apart, by its kind."""
ANYWHERE = ("who", "cumulant")
"""If one side names one of these and the other does not, the other takes the same."""


def _facets(identity: CurveId) -> Facets:
    listed = {"who": identity.policy, "cumulant": identity.cumulant}
    listed |= {"control": identity.control, "encoder": identity.own_encoder}
    swept = {setting: f"{setting}={value}" for setting, value in identity.swept_values.items()}
    own = {"who": f"{identity.named}/"} if identity.named else listed
    return {kind: name for kind, name in own.items() if name} | swept


def _asked(text: str, curves: Iterable[CurveId]) -> Facets:
    """A named condition comes before a policy or a cumulant of its name."""
    every = sorted(
        {pair for each in curves for pair in _facets(each).items()}, key=lambda p: "/" in p[1]
    )
    known, asked = {name.rstrip("/"): (kind, name) for kind, name in every}, {}
    spellings = {normalise_name(name): name for name in known}
    whole = name_of(text) if is_file(text) else text
    for word in whole.replace(AND, "/").replace("encoder=", "").split("/"):
        if not (
            name := spellings.get(normalise_name(word))
            or spellings.get(normalise_name(_respelled(word)))
        ):
            raise UserError(f"The latest build has no {word}; {nearest(word, known)}")
        asked[known[name][0]] = known[name][1]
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
    """They agree in all that was not asked for. A baseline goes with any cumulant."""
    for kind in {*a, *b} - (first.keys() & second.keys()):
        one_lacks_it, asked = kind not in a or kind not in b, kind in first or kind in second
        if asked and kind not in ANYWHERE:
            if not one_lacks_it:
                return False
        elif a.get(kind) != b.get(kind) and not (kind == "cumulant" and one_lacks_it):
            return False
    return True


def compare(record: Record, first: str, second: str) -> Table:
    asked = [_asked(text, record.curves) for text in (first, second)]
    sides = [
        [each for each in record.curves if side.items() <= _facets(each).items()] for side in asked
    ]
    results, wanted = (
        record.results(["curves"], {*sides[0], *sides[1]}.__contains__),
        product(*sides),
    )
    table = Table(
        *("environment", "first", "second", "metric", "difference"),
        *(f"{results.confidence:.0%} interval", "P(better)", "rank test p"),
        title=Text(f"{first} minus {second}"),
        caption="Hodges–Lehmann and Mann–Whitney, on the mean score of each encoder's seeds.",
    )
    for column in table.columns:
        column.overflow = "fold"
    for a, b in wanted:
        finished = a != b and a.environment == b.environment and {a, b} <= results.curves.keys()
        if finished and _paired(_facets(a), _facets(b), *asked):
            row = compared(results.curves[a], results.curves[b], results.confidence)
            ends = [round(row[end] or 0, 12) + 0 for end in ("low", "high")]
            cells = [
                a.environment,
                a.condition,
                b.condition,
                row["metric"],
                f"{row['difference']:+.4g}",
            ]
            cells += [
                "too few encoders" if row["low"] is None else "[{:.4g}, {:.4g}]".format(*ends)
            ]
            cells += [
                f"{row['improvement']:.2f}",
                "none" if row["p_value"] is None else f"{row['p_value']:.2g}",
            ]
            table.add_row(*map(Text, cells))
    if not table.row_count:
        raise UserError(f"Nowhere have both {first} and {second} finished. Run snakemake first.")
    return table
