"""The config's `conditions`: named bundles of settings."""

from collections.abc import Mapping
from typing import Any

from gvflab.config.names import BUILT_IN, resolve
from gvflab.config.values import distinct, merged, normalise_name, typed
from gvflab.entries import name_of

PARTS = {
    "policy": "policies",
    "cumulant": "cumulants",
    "objective": "objectives",
    "encoder": "encoders",
}
"""What a condition is made of, and the list that each part is from. The rest are settings."""


def bundles(given: Mapping[str, Mapping[str, Any]]) -> dict[str, dict[str, Any]]:
    """The conditions in one spelling. Nested tasks and options get dotted names."""
    distinct([normalise_name(name) for name in given])
    found = {}
    for name, settings in given.items():
        if not name.strip() or "/" in name or normalise_name(name) in BUILT_IN["baselines"]:
            raise ValueError(f"{name!r} cannot name a condition; use no / and no baseline's name")
        try:
            found[name.strip()] = _bundle(_flattened(settings))
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
    return found


def _flattened(settings: Mapping[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    nested: dict[str, Any] = {}
    for key, value in settings.items():
        key = key if "." in key else normalise_name(key)
        if key not in ("tasks", "options"):
            flat = merged(flat, {key: value})
        elif isinstance(value, Mapping) and all(isinstance(x, Mapping) for x in value.values()):
            for owner, own in value.items():
                dotted = {f"{key}.{name_of(owner)}.{name}": item for name, item in own.items()}
                nested = merged(nested, dotted)
        else:
            raise ValueError(f"{key} should be a mapping of mappings, as at the top of the config")
    if twice := flat.keys() & nested.keys():
        raise ValueError(f"it sets {min(twice)} twice; remove one")
    return flat | nested


def _bundle(settings: dict[str, Any]) -> dict[str, Any]:
    given = {part: settings.pop(part) for part in PARTS if part in settings}
    given = {"policy": "random"} | {k: str(v) for k, v in given.items() if typed(v) is not None}
    baseline = normalise_name(given["policy"]) in BUILT_IN["baselines"]
    kinds = PARTS | {"policy": "baselines" if baseline else "policies"}
    parts = {part: resolve(kinds[part], entry) for part, entry in given.items()}
    learns = parts.keys() & {"cumulant", "objective"}
    if baseline and learns:
        raise ValueError(f"the baseline {parts['policy']} has no {min(learns)}; remove it")
    if not baseline and not learns:
        raise ValueError("it needs a `cumulant` or an `objective`, or a baseline as its `policy`")
    return parts | settings
