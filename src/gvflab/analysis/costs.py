"""What each trained artifact cost, from its manifest."""

from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl

SCHEMA = {
    **dict.fromkeys(("stage", "environment", "policy", "cumulant"), pl.String),
    "updates": pl.Int64,
    **dict.fromkeys(("seconds", "start_up_seconds", "peak_memory_mb"), pl.Float64),
    **dict.fromkeys(("backend", "artifact"), pl.String),
}


def costs(manifests: Iterable[Mapping[str, Any]]) -> pl.DataFrame:
    rows = []
    for manifest in manifests:
        stage = manifest["stage"]
        settings = manifest["settings"]
        if "updates" in manifest["facts"] and stage != "cartpole_choice":
            of_predecessor = {"policy": settings.get("method")}
            of_predecessor["environment"] = settings.get("chain", {}).get(
                "name", stage.split("_")[0]
            )
            module = (settings.get("network", {}) | settings).get("backend", {}).get("module", "")
            rows.append(
                manifest["provenance"]
                | settings.get("identity", of_predecessor)
                | {"stage": stage, "updates": manifest["facts"]["updates"]}
                | {"backend": "torch" if "torch" in module else "compiled"}
                | {"artifact": manifest["key"]}
            )
    return pl.DataFrame([{name: row.get(name) for name in SCHEMA} for row in rows], schema=SCHEMA)
