"""What tells one curve from another, in the planner, in the tables and in the figures."""

import json
from typing import Any, NamedTuple

AND = "; "


def compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), default=str, ensure_ascii=False)


class CurveId(NamedTuple):
    environment: str
    policy: str
    """The name of the target policy, or of the baseline."""
    cumulant: str | None = None
    """The name of the cumulant, or of the objective that stands in its place."""
    control: str | None = None
    own_encoder: str | None = None
    swept_setting: str | None = None
    """The setting that a sweep varies. Those of a crossed sweep are joined by semicolons."""
    swept_value: str | None = None
    """The swept setting's value, as JSON. A crossed sweep has a list of values."""
    named: str | None = None
    """The condition's name in the config's `conditions`."""

    @property
    def swept_values(self) -> dict[str, str]:
        """The value of each swept setting, as JSON."""
        if not (self.swept_setting and self.swept_value):
            return {}
        settings = self.swept_setting.split(AND)
        if len(settings) == 1:
            return {self.swept_setting: self.swept_value}
        return dict(zip(settings, map(compact, json.loads(self.swept_value)), strict=True))

    @property
    def swept(self) -> str | None:
        """The curve's point in a sweep, such as ``epsilon=0.1; centring=true``."""
        points = [f"{setting}={value}" for setting, value in self.swept_values.items()]
        return AND.join(points) or None

    @property
    def unswept(self) -> CurveId:
        return self._replace(swept_setting=None, swept_value=None)

    @property
    def is_main(self) -> bool:
        """Whether it is none of a control, a named condition and part of a sweep."""
        return not (self.control or self.swept_setting or self.named)

    @property
    def is_baseline(self) -> bool:
        return not (self.cumulant or self.named)

    @property
    def parts(self) -> dict[str, str]:
        """What describes the unswept condition, by kind. A named one has only its name."""
        if self.named:
            return {"named": self.named}
        parts = {
            "policy": self.policy,
            "cumulant": self.cumulant,
            "control": self.control,
            "encoder": self.own_encoder,
        }
        return {kind: name for kind, name in parts.items() if name}

    @property
    def variant(self) -> str | None:
        """All that describes the curve besides its policy and cumulant, as a label for people."""
        words = [
            f"encoder={name}" if kind == "encoder" else name
            for kind, name in self.parts.items()
            if kind not in ("policy", "cumulant")
        ]
        if self.swept:
            words.append(self.swept)
        return AND.join(words) or None

    @property
    def condition(self) -> str:
        """A name that tells the curves of one environment apart."""
        if self.named:
            words = [self.named, self.swept]
        else:
            words = [self.policy, self.cumulant, self.variant]
        return "/".join(filter(None, words))

    @property
    def name(self) -> str:
        return f"{self.environment}/{self.condition}"

    @property
    def shown(self) -> dict[str, str | None]:
        """The curve's cells in a table for people."""
        return {
            "environment": self.environment,
            "policy": self.policy,
            "cumulant": self.cumulant,
            "variant": self.variant,
        }

    @property
    def columns(self) -> dict[str, str | None]:
        """The curve's cells in a stored table."""
        return self.shown | {"condition": self.condition} | self._asdict()
