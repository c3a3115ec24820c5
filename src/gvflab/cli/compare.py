"""`gvflab compare`: two conditions of the latest build, wherever both have finished."""

from itertools import permutations

from rich.table import Table
from rich.text import Text

from gvflab.analysis.contrasts import comparable, compared
from gvflab.built.record import Record
from gvflab.config.names import name_of
from gvflab.config.values import nearest, plain
from gvflab.errors import UserError
from gvflab.identity import Identity


def _label(identity: Identity) -> str:
    """A swept value is the same on both sides, and gets a row of its own."""
    return "/".join(filter(None, [identity.policy, identity.control, identity.own_encoder]))


def compare(record: Record, first: str, second: str) -> Table:
    """A condition is a policy or a baseline, or ``policy/control``, or ``policy/encoder``."""
    known = {plain(label): label for label in map(_label, record.curves)}
    for name in first, second:
        if plain(name_of(name)) not in known:
            raise UserError(f"The latest build has no {name}; {nearest(name, known.values())}")
    first, second = (known[plain(name_of(name))] for name in (first, second))
    results = record.results(["curves"], lambda identity: _label(identity) in (first, second))
    table = Table(
        *("environment", "cumulant", "metric", "difference", f"{results.confidence:.0%} interval"),
        *("P(better)", "rank test p"),
        title=Text(f"{first} minus {second}"),
        caption="Hodges–Lehmann and Mann–Whitney, on the mean score of each encoder's seeds.",
    )
    for a, b in permutations(results.curves, 2):
        if (_label(a), _label(b)) == (first, second) and comparable(a, b):
            row = compared(results.curves[a], results.curves[b], results.confidence)
            interval = "too few encoders" if row["low"] is None else "[{low:.4g}, {high:.4g}]"
            cells = [
                " ".join(filter(None, [a.environment, a.swept])),
                a.cumulant or b.cumulant or "",
            ]
            cells += [row["metric"], f"{row['difference']:+.4g}", interval.format(**row)]
            cells += [
                f"{row['improvement']:.2f}",
                "none" if row["p_value"] is None else f"{row['p_value']:.2g}",
            ]
            table.add_row(*map(Text, cells))
    if not table.row_count:
        raise UserError(f"Nowhere have both {first} and {second} finished. Run snakemake first.")
    return table
