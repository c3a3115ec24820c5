"""The jobs that make tables and figures."""

from typing import Any

from gvflab.curve_id import CurveId
from gvflab.specs.base import JobSpec

ShownConfig = dict[str, Any]
"""The part of the study's config that an output depends on, as a page shows and stores it."""


class NamedOutputSpec(JobSpec, frozen=True, kw_only=True):
    name: str
    """The output's name in the catalogue."""


class TableSpec(NamedOutputSpec, frozen=True, kw_only=True):
    stage = "table"
    curves: tuple[tuple[CurveId, int], ...] | None = None
    """Each curve, with how many of the job's sources are its own. None if it has no curves."""


class InferenceSpec(NamedOutputSpec, frozen=True, kw_only=True):
    stage = "inference"
    config: ShownConfig


class FigureSpec(NamedOutputSpec, frozen=True, kw_only=True):
    stage = "figure"
    config: ShownConfig
    command: str
    """The command that builds the page again."""


class ExportSpec(JobSpec, frozen=True, kw_only=True):
    stage = "export"
    format: str


class TypesetSpec(JobSpec, frozen=True, kw_only=True):
    stage = "typeset"
    format: str
