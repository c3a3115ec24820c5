"""YAML as people mean it: `1e-3` is a number, `010` is ten, and quoted text stays text."""

import json
import re
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from gvflab.errors import UserError

MAX_VALUES = 100_000
"""The most that a config may hold, with its aliases written out."""
TAG = "tag:yaml.org,2002:"
CONFIG_OPTIONS = {
    "--configfile": "--configfile",
    "--configfiles": "--configfile",
    "--config": "--config",
    "-C": "--config",
}
"""Snakemake's options that take several values, by each of their spellings."""


class _Loader(yaml.SafeLoader):
    """Reads YAML without version 1.1's octal numbers, times and dates."""

    def construct_integer(self, node: yaml.ScalarNode) -> int:
        base = 16 if "x" in node.value else 10
        return int(node.value.replace("_", ""), base)

    def construct_text(self, node: yaml.ScalarNode) -> str:
        """JSON escapes a character such as 𝛼 in two halves, which PyYAML would leave apart."""
        return self.construct_scalar(node).encode("utf-16", "surrogatepass").decode("utf-16")


_Loader.yaml_implicit_resolvers = {
    first: [each for each in some if each[0].removeprefix(TAG) in ("bool", "null", "merge")]
    for first, some in yaml.SafeLoader.yaml_implicit_resolvers.items()
}
for kind, pattern, firsts in (
    ("null", "None", "N"),
    ("int", r"[-+]?\d[\d_]*|0x[\da-fA-F]+", "-+0123456789"),
    ("float", r"[-+]?(\d[\d_]*\.?\d*|\.\d+)([eE][-+]?\d+)?|[-+]?\.(?i:inf|nan)", "-+.0123456789"),
):
    _Loader.add_implicit_resolver(TAG + kind, re.compile(f"(?:{pattern})$"), list(firsts))
_Loader.add_constructor(TAG + "int", _Loader.construct_integer)
_Loader.add_constructor(TAG + "str", _Loader.construct_text)


def read_file(path: Path) -> dict[str, Any]:
    try:
        text = path.read_text(encoding="utf-8-sig")
        if path.suffix == ".json":
            text = json.dumps(json.loads(text))  # JSON is YAML, but for its tabs.
        config = read_text(text)
        if not isinstance(config, dict):
            raise ValueError("it must be a mapping, such as `seeds: 5`")
    except (OSError, ValueError) as error:
        raise UserError(f"Cannot read the config {path}: {error}") from None
    return config


def readable(*candidates: str) -> str:
    """The first of these config files that exists. If it cannot be read, exit and name it.

    A Snakefile calls this, since Snakemake's own error would not say which file or why.
    """
    path = next((each for each in candidates if Path(each).exists()), candidates[-1])
    try:
        if Path(path).exists():
            read_file(Path(path))
    except UserError as error:
        sys.exit(str(error))
    return path


def check_command_line() -> None:
    """Exit if a file given to ``--configfile`` cannot be read, and name it.

    The profile calls this, since Snakemake reads nothing else before those files.
    """
    option = ""
    for word in sys.argv[1:]:
        if word.startswith("-"):
            option, _, word = word.partition("=")
        if word and option.startswith("--configfile") and not Path(readable(word)).exists():
            sys.exit(f"Cannot read the config {word}: there is no such file.")


def refuse_repeated_options(words: Iterable[str]) -> None:
    """Refuse a second ``--configfile`` or ``--config``, for which Snakemake drops the first."""
    examples = {"--configfile": "a.yaml b.yaml", "--config": "seeds=5 epsilon=0.2"}
    given = [CONFIG_OPTIONS.get(word.partition("=")[0]) for word in words]
    for option, values in examples.items():
        if given.count(option) > 1:
            raise UserError(
                f"{option} is given more than once, and only the last would count. Give it once, "
                f"with all of its values: {option} {values}"
            )


def read_text(text: str) -> Any:
    try:
        loader = _Loader(text)
        root = loader.get_single_node()
        if root is None:
            return None
        if _checked_size(root) > MAX_VALUES:
            raise ValueError(f"with its aliases written out, it has over {MAX_VALUES:,} values")
        return loader.construct_document(root)
    except yaml.YAMLError as error:
        raise ValueError(str(error).replace('in "<unicode string>", ', "")) from None
    except RecursionError:
        raise ValueError("a value contains itself, or is nested too deeply") from None
    finally:
        _checked_size.cache_clear()


@cache
def _checked_size(node: yaml.Node) -> int:
    """Count a node's values, and refuse a repeated key, of which YAML would keep only the last."""
    if isinstance(node, yaml.ScalarNode):
        return 1
    if isinstance(node, yaml.SequenceNode):
        return 1 + sum(map(_checked_size, node.value))
    lines: dict[tuple[str, str], int] = {}
    for key, _ in node.value:
        name = (key.tag, str(key.value))
        line = key.start_mark.line + 1
        if name in lines and key.tag != TAG + "merge":
            raise ValueError(f"{key.value} is given twice, on lines {lines[name]} and {line}")
        lines[name] = line
    return 1 + sum(_checked_size(each) for pair in node.value for each in pair)
