"""From config files and ``--config`` to a config, merged as Snakemake merges them.

They are read again here, because Snakemake drops a repeated key and the types of nested overrides.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple

from gvflab.config import judge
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


class Layer(NamedTuple):
    """The settings of one file, or of one override, which has no `path`."""

    settings: Mapping[str, Any]
    path: Path | None = None


def read_config(
    files: Sequence[Path | str] = (),
    overrides: Iterable[str | Mapping[str, Any]] = (),
    bases: Sequence[Path] | None = None,
) -> Config:
    """The files and each ``key=value`` merge with each other first, and then into the bases.

    The bases are the Snakefile's own configs. A saved config is whole, so it takes the place of
    the bases and of the files before it.
    """
    beneath, above = _layers(files, overrides, bases)
    _refuse_judge([*beneath, *above])
    return parse(merged(_merged(beneath), _merged(above)))


def read_built_config(
    files: Sequence[Path | str] = (), overrides: Iterable[str | Mapping[str, Any]] = ()
) -> Config:
    """The config of a build that is only to be read, which an earlier release may have made."""
    beneath, above = _layers(files, overrides, None)
    base = _merged(beneath)
    if judge.has_judge(base):
        base = judge.with_its_own_defaults(base)
    return parse(merged(base, _merged(above)))


def _layers(
    files: Sequence[Path | str],
    overrides: Iterable[str | Mapping[str, Any]],
    bases: Sequence[Path] | None,
) -> tuple[list[Layer], list[Layer]]:
    """The bases, and what goes over them."""
    beneath = []
    above: list[Layer] = []
    for path in map(Path, files):
        if configs.is_saved(path):
            beneath = [Layer(configs.load(path), path)]
            above = []
        else:
            above.append(Layer(read_file(path), path))
    above += [Layer(_override(each) if isinstance(each, str) else each) for each in overrides]
    if not beneath:
        if bases is None:
            bases = base_configs() or []
        beneath = [Layer(read_file(path), path) for path in bases]
    return beneath, above


def _merged(layers: Iterable[Layer]) -> dict[str, Any]:
    return reduce(merged, (layer.settings for layer in layers), {})


def _refuse_judge(layers: Iterable[Layer]) -> None:
    paths = [layer.path for layer in layers if judge.has_judge(layer.settings)]
    if paths:
        places = " and ".join(dict.fromkeys(str(path or "--config") for path in paths))
        saved = paths[0] and configs.is_saved(paths[0])
        step = judge.UPGRADE_SAVED if saved else judge.UPGRADE
        raise UserError(f"{judge.REMOVED} It is set in {places}.\n{step}")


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
