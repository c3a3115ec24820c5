"""What tells one curve from another, in the planner, in the tables and in the figures."""

from typing import NamedTuple


class Identity(NamedTuple):
    environment: str
    policy: str
    """Or a baseline."""
    cumulant: str | None = None
    control: str | None = None
    own_encoder: str | None = None
    swept_setting: str | None = None
    swept_value: str | None = None
    """As JSON."""

    @property
    def swept(self) -> str | None:
        return self.swept_setting and f"{self.swept_setting}={self.swept_value}"

    @property
    def is_main(self) -> bool:
        """Neither a control nor part of a sweep."""
        return not (self.control or self.swept_setting)

    @property
    def variant(self) -> str | None:
        """A label for people: nothing parses it."""
        own = self.own_encoder and f"encoder={self.own_encoder}"
        return "; ".join(filter(None, [self.control, own, self.swept])) or None

    @property
    def condition(self) -> str:
        """Tells an environment's curves apart."""
        return "/".join(filter(None, [self.policy, self.cumulant, self.variant]))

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
