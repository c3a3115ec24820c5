"""Saved configs: each is whole, vouches for itself, and has the record of its latest build."""

import os
import re
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml

from gvflab import old_formats
from gvflab.json_values import packed, unpacked
from gvflab.layout import BASES, CONFIGS, LATEST
from gvflab.store import files
from gvflab.store.artifacts import DamageError, read_sealed, sealed

HEADER = b"# Saved by gvflab. To change it, copy it out of this folder. Checksum: "


class _Dumper(yaml.SafeDumper):
    """Also quotes the texts that plain YAML reads as text, but a config's reader does not."""

    def represent_text(self, text: str) -> yaml.ScalarNode:
        ambiguous = re.match(r"[-+.\d]|None$", text)  # Such as 09 and 1e-3.
        return self.represent_scalar("tag:yaml.org,2002:str", text, "'" if ambiguous else None)


_Dumper.add_representer(str, _Dumper.represent_text)


def path_of(settings: Mapping[str, Any]) -> Path:
    return CONFIGS / f"{files.digest(settings)[:12]}.yaml"


def record_of(path: Path) -> Path:
    return path.with_suffix(".json")


def records() -> list[Path]:
    """The record of each config that has been built."""
    return sorted(path for path in CONFIGS.glob("*.json") if path != BASES)


def command(target: Path | str, config: Path | str) -> str:
    """The command that builds a target from a saved config, whatever `config.yaml` says by then."""
    return shlex.join(["snakemake", str(target), "-j", "8", "--configfile", str(config)])


def is_saved(path: Path) -> bool:
    """Whether the file is among the saved configs of this study, or of another."""
    if path.absolute().parts[-3:-1] == CONFIGS.parts:
        return True
    return path.resolve().parent == CONFIGS.resolve()


def as_yaml(config: Mapping[str, Any]) -> bytes:
    text = yaml.dump(unpacked(config), Dumper=_Dumper, sort_keys=False, default_flow_style=None)
    return text.encode()


def save(path: Path, config: Mapping[str, Any]) -> None:
    text = as_yaml(config)
    files.write(path, HEADER + files.checksum(text).encode() + b"\n" + text)


def load(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise DamageError(path, "is missing")
    data = path.read_bytes()
    first, _, text = data.partition(b"\n")
    if first == HEADER + files.checksum(text).encode():
        return dict(packed(yaml.safe_load(text)))
    try:  # Format 1 has no header, but is named after its content.
        config = old_formats.upgraded_config(yaml.safe_load(data))
        if path_of(config).name == path.name:
            return {**old_formats.CONFIG_OF_FORMAT_1, **config}
    except yaml.YAMLError, TypeError:
        pass
    raise DamageError(path, "was changed or cut short")


def latest() -> Path | None:
    """The config of the latest build, if there has been one."""
    if not any(path != BASES for path in CONFIGS.glob("*.*")):
        return None
    if not LATEST.is_file():
        raise DamageError(LATEST, "is missing")
    path = Path(LATEST.read_text(errors="replace").strip())
    if path.parent != CONFIGS or path.suffix != ".yaml":
        raise DamageError(LATEST, "was changed or cut short")
    return path


def save_bases(paths: Iterable[Path]) -> None:
    """Record the config files that a build's Snakefile read, as seen from the build's folder."""
    files.write_json(BASES, sealed({"files": [os.path.relpath(path) for path in paths]}))


def bases() -> list[Path] | None:
    """The config files that the latest build's Snakefile read, if it recorded them."""
    if not BASES.exists():
        return None
    return [Path(path) for path in read_sealed(BASES)["files"]]
