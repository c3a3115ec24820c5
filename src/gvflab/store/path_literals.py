"""The files that the strings in a user's code or options may name.

Libraries such as Polars and safetensors open files natively, where Python cannot watch them.
"""

import ast
import glob
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from gvflab.store.reads import NOT_DATA

FILE_NAME = re.compile(r"[\w*./-][\w *./,=+()-]{0,200}\.[A-Za-z]\w{0,11}")
WRITER = re.compile("write|save|sink_|touch|mkdir")


def patterns(texts: Iterable[str], folder: Path) -> Iterator[str]:
    """A glob pattern for each text that may be a path, from the study's folder or from `folder`."""
    for text in texts:
        for base in {Path(), folder}:
            path = Path(os.path.normpath(base / text))
            if FILE_NAME.fullmatch(text) or (text.strip("./") and _is_inner_folder(path)):
                yield str(path) if "*" in text else glob.escape(str(path))


def _is_inner_folder(path: Path) -> bool:
    inside = path.parts and not path.is_absolute() and path.parts[0] not in ("..", *NOT_DATA)
    return bool(inside) and os.path.isdir(path)  # noqa: PTH112  # Path.is_dir raises on a long text.


def option_texts(value: Any, inside: bool = False) -> Iterator[str]:
    """The strings in the `options` of a job's settings."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield from option_texts(item, inside or name == "options")
    elif isinstance(value, list):
        for item in value:
            yield from option_texts(item, inside)
    elif inside and isinstance(value, str):
        yield value


def texts_of(path: Path) -> Iterator[str]:
    """A module's strings, with a * for each field of an f-string or of `format`."""
    with suppress(OSError, SyntaxError, ValueError):
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
        skipped = {each for node in nodes if isinstance(node, ast.Call) for each in _targets(node)}
        for node in nodes:
            if isinstance(node, ast.JoinedStr):
                skipped.update(node.values)
                parts = (str(p.value) if isinstance(p, ast.Constant) else "*" for p in node.values)
                if node not in skipped:
                    yield "".join(parts)
            elif isinstance(node, ast.Constant) and node not in skipped:
                yield re.sub(r"\{[^{}]*\}|%\d*[ds]", "*", str(node.value))


def _targets(call: ast.Call) -> list[ast.expr]:
    """The arguments that may name a file which the call writes, natively or in another job."""
    name = getattr(call.func, "attr", getattr(call.func, "id", ""))
    modes = (str(getattr(each, "value", "")) for each in call.args)
    opens_to_write = name == "open" and any(re.fullmatch("[wax][bt]?", mode) for mode in modes)
    if not (opens_to_write or WRITER.match(name)):
        return []
    owner = getattr(call.func, "value", None)
    if isinstance(owner, ast.Call) and getattr(owner.func, "id", "") == "Path":
        return owner.args
    return call.args
