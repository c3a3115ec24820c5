"""A manifest as a reader wants it, for the pages and for `gvflab audit`."""

from collections.abc import Iterable
from typing import Any

from gvflab.specs import auxiliary, predecessor
from gvflab.specs.stages import spec_of
from gvflab.store.manifest import Manifest, key_of, links


def node(manifest: Manifest) -> dict[str, Any]:
    made = manifest["provenance"]
    return {
        "id": manifest["id"],
        "summary": summary(manifest),
        **{name: manifest[name] for name in ("settings", "facts", "checksum", "files")},
        **{name: made[name] for name in ("commit", "dirty", "study", "cpu", "versions")},
        **{name: made[name] for name in ("seconds", "finished")},
        "inputs": [key_of(link["id"]) for link in links(manifest)],
    }


def summary(manifest: Manifest) -> str:
    known = dict(manifest["facts"])
    match spec_of(manifest):
        case auxiliary.RunSpec(seeds=seeds) | predecessor.CartPoleSpec(seeds=seeds):
            known["seeds"] = list(seeds)
        case predecessor.ChainErrorsSpec(seeds=count, points=points):
            # Its score is that of the first of its points only.
            known |= {"seeds": count, "points": len(points), "score": None}
        case predecessor.ChainBestSpec(seeds=count) | predecessor.CartPoleTuningSpec(seeds=count):
            known["seeds"] = count
        case auxiliary.TeacherSpec(step_size=size) | auxiliary.EncoderSpec(step_size=size):
            known.setdefault("step_size", size)
    parts = [
        f"{name.replace('_', ' ')} {_brief(known[name])}"
        for name in (
            "seeds",
            "points",
            "step_size",
            "chosen",
            "steps",
            "attempts",
            "gvf_fit",
            "score",
        )
        if known.get(name) is not None
    ]
    if "sweep" in known:
        scores = (
            f"{candidate['step_size']:g}: {candidate_score(candidate)}"
            for candidate in known["sweep"]
        )
        parts.append(f"from the sweep ({', '.join(scores)})")
    flags = {
        "at the grid's edge": known.get("at_edge"),
        "the grid's middle, as nothing fits": known.get("by") == "middle",
        "diverged": known.get("diverged"),
        "constant features": known.get("constant"),
        "never solved the task": known.get("solved") is False,
    }
    return ", ".join(parts + [flag for flag, raised in flags.items() if raised])


def candidate_score(candidate: Manifest) -> str:
    """How one step size did in tuning: by a score on the main task, or else by its GVFs' fit.

    One that was stopped early has only a bound on its score.
    """
    if "score" in candidate:
        score = f"{candidate['score']:.4g}"
        return f"worse than {score}" if candidate.get("stopped") else score
    if candidate["failed"]:
        return "failed"
    return "no GVFs" if candidate["gvf_fit"] is None else f"fit {candidate['gvf_fit']:.3g}"


def _brief(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def mixtures(manifests: Iterable[Manifest]) -> list[str]:
    """Where artifacts differ in CPU type or in a library's version, and so may differ in bits."""
    seen: dict[str, set[str]] = {}
    for made in (manifest["provenance"] for manifest in manifests):
        for name, value in {"CPU type": made["cpu"], **made["versions"]}.items():
            seen.setdefault(name, set()).add(value)
    return [f"mixes {name} {' and '.join(sorted(s))}" for name, s in seen.items() if len(s) > 1]
