"""How a manifest names its inputs. Figures read that too, so it stands apart from the store."""

from collections.abc import Iterable, Mapping
from typing import Any

Manifest = Mapping[str, Any]


def links(manifest: Manifest) -> list[Mapping[str, str]]:
    """The id and checksum of each input."""
    return [link for some in manifest["inputs"].values() for link in some]


def key_of(id: str) -> str:
    return id.rpartition("-")[2]


def ancestors(keys: Iterable[str], known: Mapping[str, Manifest]) -> dict[str, Manifest]:
    """These artifacts' manifests, and those of all that they were made from, as far as known."""
    found: dict[str, Manifest] = {}
    for key in (queue := list(keys)):
        if key in known and key not in found:
            found[key] = known[key]
            queue += [key_of(link["id"]) for link in links(found[key])]
    return found
