"""What differs: between two sets of settings, and between an artifact's code and today's."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from gvflab.errors import UserError
from gvflab.store import reads
from gvflab.store.code import PACKAGE, Code, own_path
from gvflab.store.manifest import Manifest

NAMED_FILES = 3


def changed_settings(before: Mapping[str, Any], after: Mapping[str, Any]) -> dict[str, str]:
    """Each setting that differs, by its dotted name, as ``old -> new``."""
    old, new = _flattened(before), _flattened(after)
    names = (name for name in {**old, **new} if old.get(name) != new.get(name))
    return {name: f"{json.dumps(old.get(name))} -> {json.dumps(new.get(name))}" for name in names}


def _flattened(value: Any, prefix: str = "") -> dict[str, Any]:
    if not isinstance(value, Mapping):
        return {prefix.rstrip("."): value}
    flat: dict[str, Any] = {}
    for name, item in value.items():
        flat |= _flattened(item, f"{prefix}{name}.")
    return flat


def changed_files(manifests: Iterable[Manifest]) -> list[str]:
    """The files that are no longer what these artifacts ran or read. The user's come first."""
    manifests = list(manifests)
    read = {pair for each in manifests for pair in each.get("reads", {}).items()}
    ran = {
        (each["user_files"].get(module), module, fingerprint)
        for each in manifests
        for module, fingerprint in each["code"].items()
    }
    code = Code()
    users = {source for source, was in read if reads.state(source) != was}
    gvflabs = set()
    for users_file, module, fingerprint in ran:
        path = Path(users_file) if users_file else own_path(module)
        try:
            same = code.fingerprint(path) == fingerprint
        except UserError:  # It is gone, or is no longer Python.
            same = False
        if same:
            continue
        if users_file:
            users.add(users_file)
        else:
            gvflabs.add(str(path.relative_to(PACKAGE.parent)))
    return [*sorted(users), *sorted(gvflabs)]


def listed(files: list[str]) -> str:
    more = len(files) - NAMED_FILES
    first = ", ".join(files[:NAMED_FILES])
    return f"{first} and {more} more files" if more > 0 else first


def staleness(manifests: Iterable[Manifest]) -> list[str]:
    files = changed_files(manifests)
    if not files:
        return []
    return [f"This is what was built. The code has changed since, in {listed(files)}."]
