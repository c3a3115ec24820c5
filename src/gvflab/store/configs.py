"""Saved configs: each is whole, vouches for itself, and has the record of its latest build."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from gvflab.json_values import packed, unpacked
from gvflab.layout import CONFIGS, LATEST
from gvflab.store import files
from gvflab.store.artifacts import DamageError

HEADER = b"# Saved by gvflab. To change it, copy it out of this folder. Checksum: "
TABLES = ("options", "labels", "sweep", "arguments")
"""Format 1 saved these as null where they were empty."""


def path_of(settings: Mapping[str, Any]) -> Path:
    return CONFIGS / f"{files.digest(settings)[:12]}.yaml"


def record_of(path: Path) -> Path:
    return path.with_suffix(".json")


def command(target: Path | str, config: Path | str) -> str:
    """It names a saved config, so that it still holds after `config.yaml` has changed."""
    return shlex.join(["snakemake", str(target), "-j", "8", "--configfile", str(config)])


def is_saved(path: Path) -> bool:
    return (
        path.absolute().parts[-3:-1] == CONFIGS.parts or path.resolve().parent == CONFIGS.resolve()
    )


def as_yaml(config: Mapping[str, Any]) -> bytes:
    return yaml.safe_dump(unpacked(config), sort_keys=False, default_flow_style=None).encode()


def save(path: Path, config: Mapping[str, Any]) -> None:
    text = as_yaml(config)
    files.write(path, HEADER + files.checksum(text).encode() + b"\n" + text)


def load(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise DamageError(path, "is missing")
    first, _, text = (data := path.read_bytes()).partition(b"\n")
    if first == HEADER + files.checksum(text).encode():
        return dict(packed(yaml.safe_load(text)))
    try:  # Format 1 has no header, but is named after its content.
        config = _with_tables(yaml.safe_load(data))
        if path_of(config).name == path.name:
            return {"stream": None, **config}  # It had none.
    except (yaml.YAMLError, TypeError):
        pass
    raise DamageError(path, "was changed or cut short")


def _with_tables(value: Any, within: str = "") -> Any:
    if not isinstance(value, dict):
        return value
    return {
        name: {}
        if item is None and (name in TABLES or within == "options")
        else _with_tables(item, name)
        for name, item in value.items()
    }


def latest() -> Path | None:
    """The config of the latest build, if there has been one."""
    if not any(CONFIGS.glob("*.*")):
        return None
    if not LATEST.is_file():
        raise DamageError(LATEST, "is missing")
    path = Path(LATEST.read_text(errors="replace").strip())
    if path.parent != CONFIGS or path.suffix != ".yaml":
        raise DamageError(LATEST, "was changed or cut short")
    return path
