"""An entry of one of the config's lists is a built-in name, a Gymnasium id or a file's path."""

from pathlib import Path


def is_file(entry: str) -> bool:
    return entry.endswith(".py")


def name_of(entry: str) -> str:
    """What results call the entry."""
    return Path(entry).stem if is_file(entry) else entry
