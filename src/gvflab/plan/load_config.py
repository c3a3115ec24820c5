"""From config files and ``--config`` to a config, merged as Snakemake merges them.

They are read again here, because Snakemake drops a repeated key and the types of nested overrides.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

from gvflab.config.parsing import parse
from gvflab.config.study import Config
from gvflab.config.syntax import read_file, read_text
from gvflab.config.values import merged, typed
from gvflab.errors import UserError
from gvflab.store import configs

CONFIG = Path("config.yaml")


def base_configs(started_in: Path | None = None) -> list[Path] | None:
    """The files that the Snakefile reads for a build in this folder, or None if that is unknown.

    A folder that was given to ``--directory`` need have no config. Then they are those that its
    latest build read, or else that of the Snakefile in the folder that the command `started_in`.
    """
    recorded = configs.bases()
    gone = [path for path in recorded or () if not path.exists()]
    # The Snakefile would prefer a config.yaml that has been put in this folder since.
    superseded = CONFIG.exists() and all(path.parts[0] == ".." for path in recorded or ())
    if recorded and not gone and not superseded:
        return recorded
    if CONFIG.exists():
        return [CONFIG]
    if started_in and (started_in / "Snakefile").exists() and (started_in / CONFIG).exists():
        return [started_in / CONFIG]
    if gone:
        raise UserError(
            f"The latest build in {Path.cwd()} read the config {gone[0]}, which is no longer "
            "there. Put it back, or build again."
        )
    return recorded


def read_config(
    files: Sequence[Path | str] = (),
    overrides: Iterable[str | Mapping[str, Any]] = (),
    bases: Sequence[Path] | None = None,
) -> Config:
    """The files and each ``key=value`` merge with each other first, and then into the bases.

    The bases are the Snakefile's own configs. A saved config is whole, so it takes the place of
    the bases and of the files before it.
    """
    base: dict[str, Any] | None = None
    layers: list[Mapping[str, Any]] = []
    for path in map(Path, files):
        if configs.is_saved(path):
            base = configs.load(path)
            layers = []
        else:
            layers.append(read_file(path))
    layers += [_override(each) if isinstance(each, str) else each for each in overrides]
    if base is None:
        if bases is None:
            bases = base_configs() or []
        base = reduce(merged, map(read_file, bases), {})
    return parse(merged(base, reduce(merged, layers, {})))


def as_typed(given: Mapping[str, Any], words: Sequence[str]) -> list[str | Mapping[str, Any]]:
    """Snakemake's overrides as the command line had them, or else as near as can be told."""
    from snakemake.cli import parse_config

    found: list[str | Mapping[str, Any]] = []
    for key, value in given.items():
        own = [word for word in words if word.startswith(f"{key}=")]
        if parse_config(own) == {key: value}:
            found += own
        else:
            found.append({key: typed(value)})
    return found


def _override(word: str) -> dict[str, Any]:
    key, equals, text = word.partition("=")
    try:
        if not equals:
            raise ValueError("write it as name=value")
        return {key: read_text(text)}
    except ValueError as error:
        raise UserError(f"Cannot read the config's override {word}: {error}") from None
