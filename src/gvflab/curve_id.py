"""What tells one curve from another, in the planner, in the tables and in the figures."""

import json
from typing import Any, NamedTuple

AND = "; "


def compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), default=str, ensure_ascii=False)


class CurveId(NamedTuple):
    environment: str
    policy: str
    """Or a baseline."""
    cumulant: str | None = None
    """Or an objective that stands in its place."""
    control: str | None = None
    own_encoder: str | None = None
    swept_setting: str | None = None
    """Those of a crossed sweep are joined by semicolons,"""
    swept_value: str | None = None
    """and their values are then a list. As JSON."""
    named: str | None = None
    """Its name in the config's `conditions`."""

    @property
    def swept_values(self) -> dict[str, str]:
        """As JSON, by setting."""
        if not (self.swept_setting and self.swept_value):
            return {}
        settings = self.swept_setting.split(AND)
        values = map(compact, json.loads(self.swept_value)) if settings[1:] else [self.swept_value]
        return dict(zip(settings, values, strict=True))

    @property
    def swept(self) -> str | None:
        return AND.join(map("=".join, self.swept_values.items())) or None

    @property
    def unswept(self) -> "CurveId":
        return self._replace(swept_setting=None, swept_value=None)

    @property
    def is_main(self) -> bool:
        """Not a control, a named condition or part of a sweep."""
        return not (self.control or self.swept_setting or self.named)

    @property
    def is_baseline(self) -> bool:
        return not (self.cumulant or self.named)

    @property
    def variant(self) -> str | None:
        """A label for people: nothing parses it."""
        own = self.own_encoder and f"encoder={self.own_encoder}"
        parts = [self.named] if self.named else [self.control, own]
        return AND.join(filter(None, [*parts, self.swept])) or None

    @property
    def condition(self) -> str:
        """Tells an environment's curves apart."""
        parts = (
            [self.named, self.swept] if self.named else [self.policy, self.cumulant, self.variant]
        )
        return "/".join(filter(None, parts))

    @property
    def name(self) -> str:
        return f"{self.environment}/{self.condition}"

    @property
    def shown(self) -> dict[str, str | None]:
        """Its cells in a table for people."""
        return {
            part: getattr(self, part) for part in ("environment", "policy", "cumulant", "variant")
        }

    @property
    def columns(self) -> dict[str, str | None]:
        """Its cells in a stored table."""
        return self.shown | {"condition": self.condition} | self._asdict()
