"""What panels of single points have in common."""

from collections.abc import Iterable, Sequence
from typing import Any

import altair as alt

from gvflab.analysis.statistics import tidy
from gvflab.curve_id import AND, CurveId
from gvflab.figures.section import Panel, Rows, Section
from gvflab.figures.style import Style, by_condition, shown

ROW_HEIGHT = 22


class Points:
    def __init__(
        self, section: Section, style: Style, identities: Iterable[CurveId], shapes: bool = False
    ) -> None:
        """Curves of one colour differ in their shapes if `shapes` is set, and else in dashes."""
        self.section = section
        self.style = style
        self.shapes = shapes
        section.legend = style.keys(identities, shapes)

    def row(
        self, identity: CurveId, artifacts: Sequence[str], tip: dict[str, Any], **values: Any
    ) -> dict[str, Any]:
        """`tip` is shown on a hover, and again on a click."""
        self.section.curves[identity.name] = list(artifacts)
        label = self.style.in_full(identity) if self.shapes else self.style.condition(identity)
        return {"curve": identity.name, "condition": label, "tip": tip, **values}

    def base(self, rows: Rows) -> tuple[Any, str]:
        """A chart of these rows, and the name of their dataset."""
        return _base(self.section, rows)

    def dash(self) -> Any:
        return by_condition(alt.StrokeDash, self.section.legend, "dash")

    def side_by_side(self, rows: Rows) -> Any:
        """An offset for each of their conditions, so that no mark hides another."""
        conditions = list(dict.fromkeys(row["condition"] for row in rows))
        return alt.XOffset("condition:N", scale=alt.Scale(domain=conditions))


def _base(section: Section, rows: Rows) -> tuple[Any, str]:
    data = section.dataset(rows)
    colour = by_condition(alt.Color, section.legend, "colour")
    return alt.Chart(alt.NamedData(data)).encode(color=colour, opacity=shown()), data


def intervals(
    section: Section,
    title: str,
    rows: Rows,
    axis: str,
    notes: list[str],
    mark: float = 0,
    **scale: Any,
) -> None:
    """Add a panel with a line for each row's `label`: its `value`, between `low` and `high`."""
    base, data = _base(section, rows)
    a_line_each = f"split(datum.label, '{AND}')"
    base = base.encode(
        y=alt.Y("label:N", title=None, sort=None).axis(labelLimit=150, labelExpr=a_line_each)
    )
    x = alt.X("value:Q", title=axis).scale(nice=False, padding=10, **scale).axis(tickCount=5)
    # Ticks stand taller than the dot, so that it hides no interval, however short.
    known = base.transform_filter("isValid(datum.low)")
    chart = alt.layer(
        alt.Chart(alt.NamedData(data)).mark_rule(color="#999").encode(x=alt.datum(mark)),
        known.mark_rule(strokeWidth=1.5).encode(x="low:Q", x2="high:Q"),
        *(known.mark_tick(size=14, thickness=1.5).encode(x=f"{end}:Q") for end in ("low", "high")),
        base.mark_circle(size=35).encode(x=x),
    )
    lines = max((row["label"].count(AND) for row in rows), default=0) + 1
    section.panels.append(Panel(title, chart, data, notes, height=ROW_HEIGHT * lines * len(rows)))


def with_interval(value: float, low: float | None, high: float | None) -> str:
    if low is None or high is None:
        return f"{value:.4g}"
    return f"{tidy(value):.4g} [{tidy(low):.4g}, {tidy(high):.4g}]"
