"""The packaged `config.yaml`, which holds every default."""

from collections.abc import Mapping
from typing import Any

import yaml

from gvflab.layout import PACKAGED_CONFIG

DEFAULTS: dict[str, Any] = yaml.safe_load(PACKAGED_CONFIG.read_bytes())


def merge_defaults(defaults: Any, given: Any) -> Any:
    """Mappings merge, and one that is left blank keeps its defaults."""
    if not isinstance(defaults, Mapping) or not isinstance(given, Mapping | None):
        return given
    return {**defaults, **{k: merge_defaults(defaults.get(k), v) for k, v in (given or {}).items()}}
