"""Which environment a job plays in."""

from typing import Literal

from gvflab.specs.base import Component, Spec

BY_ID = "gvflab.environments.registered"
"""The module that makes any environment from its Gymnasium id."""
StepLimit = int | Literal["registered"]
"""A number of steps, or the limit that the environment was registered with."""


class Stepped(Spec, frozen=True, kw_only=True, tag_field="kind", tag="stepped"):
    """An environment whose own code is run."""

    name: str
    component: Component
    packages: dict[str, str]
    """The minor version of each package that defines it."""
    registered_by: Component | None = None
    """The module in the user's folder that registers its id."""
    scaled_like: "Stepped | None" = None
    """The environment of the encoder's pre-training, whose scaling of observations it takes."""


class FromTable(Spec, frozen=True, kw_only=True, tag_field="kind", tag="table"):
    """An environment that is stepped by look-up, in the table that a `grid` job made."""

    name: str


EnvironmentSpec = Stepped | FromTable
