"""Users' values, through JSON and back unchanged.

JSON has no infinity, and its keys are all text. Such a value travels as a piece of YAML.
"""

from collections.abc import Mapping
from math import isfinite
from typing import Any

MARK = "$yaml"


def packed(value: Any) -> Any:
    if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        return {key: packed(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(packed, value))
    if isinstance(value, str | int | None) or (isinstance(value, float) and isfinite(value)):
        return value
    import yaml  # Few jobs need it.

    return {MARK: yaml.safe_dump(unpacked(value), sort_keys=False)}


def unpacked(value: Any) -> Any:
    if isinstance(value, Mapping) and value.keys() == {MARK}:
        import yaml

        return yaml.safe_load(value[MARK])
    if isinstance(value, Mapping):
        return {key: unpacked(item) for key, item in value.items()}
    return list(map(unpacked, value)) if isinstance(value, list) else value
