"""What earlier releases stored, in today's form. No other module knows an older format.

Format 1 is that of commit c99a02e, and format 2 that of commit e2decae. In both, a job's settings
were a plain mapping, whose keys told what kind of job it was. Everything here works on a copy in
memory: the stored files stay as they are.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from itertools import chain
from typing import TYPE_CHECKING, Any

from msgspec import convert, json, to_builtins

from gvflab.curve_id import CurveId
from gvflab.specs.base import module_of_file
from gvflab.specs.environments import BY_ID
from gvflab.specs.learning import Learning
from gvflab.specs.predecessor import PLINKO
from gvflab.specs.stages import SPECS

if TYPE_CHECKING:
    import polars as pl

Json = dict[str, Any]
FORMAT = 3
"""The format of the manifests, records and snapshots that this release writes."""
VARIANT = (
    r"^(?:(?P<control>[^=]*)"
    r"|(?:encoder=(?P<own_encoder>[^;]*)(?:; |$))?"
    r"(?:(?P<swept_setting>[^=]+)=(?P<swept_value>.*))?)$"
)
"""Format 1 told a curve's control, encoder and swept value only in its `variant`."""
USER_MODULE = re.compile(r"user_(policies|cumulants|objectives|encoders|environments|chains)_.*")
CARTPOLE_REWARD_SCALE = 0.01
"""It was stored only if it had another value."""


def upgraded_manifest(stored: Mapping[str, Any]) -> Mapping[str, Any]:
    """A manifest of any format, as this release would have written it. Its id and key stay."""
    if stored["format"] >= FORMAT:
        return stored
    manifest = _with_todays_module_names(stored)
    if stored["format"] == 1:
        manifest = _format_2_of(manifest)
    stage = manifest["stage"]
    settings = manifest["settings"]
    data_files = settings.pop("files", {})
    worlds = settings, settings.get("source", {})
    by_id = any(world.get("environment", {}).get("module") == BY_ID for world in worlds)
    if stage == "pretrain_tuning":
        manifest["judge"] = _judge(settings)
    if stage in ("encoder", "pretrain_tuning") and "source" in settings:
        manifest["inputs"] = _with_grid_of_source(manifest["inputs"])
    if stage in _SPEC_OF:
        # By way of the spec itself, which fills in the defaults of newer settings.
        settings = json.decode(json.encode(convert(_SPEC_OF[stage](settings), SPECS[stage])))
    if stage.startswith("plinko") and settings["chain"]["name"] == PLINKO.name:
        manifest["name"] = ".".join(filter(None, [PLINKO.name, settings.get("method")]))
    manifest.pop("seal", None)
    return manifest | {
        "format": FORMAT,
        "settings": settings,
        "runs_own_code": by_id or bool(manifest["user_files"]),
        "data_files": data_files,
    }


def _with_todays_module_names(manifest: Mapping[str, Any]) -> Json:
    """The module of a user's file was named after the file alone, whatever its folder."""
    names = {
        module: module_of_file(found[1], path)
        for module, path in manifest["user_files"].items()
        if (found := USER_MODULE.fullmatch(module))
    }

    def renamed(value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        if value.keys() == {"module", "options"}:
            return value | {"module": names.get(value["module"], value["module"])}
        return {key: renamed(item) for key, item in value.items()}

    return {
        **manifest,
        "settings": renamed(manifest["settings"]),
        "code": {names.get(name, name): each for name, each in manifest["code"].items()},
        "user_files": {names.get(name, name): x for name, x in manifest["user_files"].items()},
    }


def _judge(settings: Json) -> Json:
    """The main-task agent whose scores chose the pre-training step size. No spec holds one now."""
    return _search(settings) | {"agent": _agent(settings), "step_size": settings["step_size"]}


def _with_grid_of_source(inputs: Json) -> Json:
    """Pre-training's `grid` was the main task's, on which the encoder was centred."""
    roles = {"source_grid": "grid", "grid": "main_task_grid"}
    return {roles.get(role, role): links for role, links in inputs.items()}


def _format_2_of(manifest: Json) -> Json:
    stage = manifest["stage"]
    settings = manifest["settings"]
    inputs = manifest["inputs"]
    if stage == "run":
        manifest["facts"] = {"step_limit": settings["task"]["step_limit"], **manifest["facts"]}
    if stage == "tuning":  # There was a job for each block, and a `choice` job after them.
        settings["blocks"] = [settings.pop("seeds")]
    if settings.get("policy", {}).get("module", "").endswith(".random_action_values"):
        random = {"module": "gvflab.auxiliary.policies.random", "options": {}}
        settings |= {"policy": random, "behaviour": random}
    if stage == "table" and "curves" in settings:  # Each curve had a role of its own.
        pairs = zip(settings["curves"], inputs.values(), strict=True)
        settings["curves"] = [[list(_curve_id(name)), len(links)] for name, links in pairs]
    if stage in ("table", "inference", "figure"):
        role = "sources" if stage == "table" else "tables"
        manifest["inputs"] = {role: list(chain(*inputs.values()))}
    return manifest


def _curve_id(name: Json) -> CurveId:
    found = re.fullmatch(VARIANT, name["variant"]) if name["variant"] else None
    parts = found.groupdict() if found else {}
    return CurveId(name["environment"], name["policy"], name["cumulant"], **parts)


def _environment(world: Json, name: str) -> Json:
    if "environment" not in world:
        return {"kind": "table", "name": name}
    return {
        "kind": "stepped",
        "name": name,
        "component": _environment_component(world["environment"]),
        "packages": world["packages"],
        "registered_by": world.get("registered_by"),
    }


def _environment_component(component: Json) -> Json:
    """An id's `arguments` stood among gvflab's own options."""
    if component["module"] != BY_ID:
        return component
    arguments = dict(component["options"])
    own = {name: arguments.pop(name, None) for name in ("id", "bounds", "layout")}
    options = own | {"view": "grid", "ignore_mission": False, "arguments": arguments}
    return component | {"options": options}


def _source(settings: Json) -> Json | None:
    if "source" not in settings:
        return None
    return _environment(settings["source"], settings["source_name"])


def _experiment(settings: Json) -> Json:
    identity = settings["identity"]
    return {"identity": identity, "environment": _environment(settings, identity["environment"])}


def _learning(settings: Json) -> Json:
    return {**asdict(Learning()), **settings["learning"], "epsilon": settings["epsilon"]}


def _network(network: Json) -> Json:
    if "custom" in network:
        return {"kind": "module", "component": network["custom"]}
    return {"kind": "layers", "convolutions": network["convolutions"], "dense": network["dense"]}


def _auxiliary_task(settings: Json, discounts: list[float]) -> Json:
    parts = ("policy", "behaviour", "cumulant", "objective", "backward", "optimal_discount")
    return {part: settings[part] for part in parts if part in settings} | {"discounts": discounts}


def _transfer(settings: Json) -> Json:
    network = settings["network"]
    if joint := settings.get("joint"):
        return {
            "kind": "joint",
            "network": _network(network),
            "auxiliary": _auxiliary_task(settings, joint.get("discounts", [])),
            "weight": joint["weight"],
        }
    if "feature_norm" not in settings:
        return {"kind": "scratch", "network": _network(network)}
    norm = {"feature_norm": settings["feature_norm"]}
    if network.get("centred"):
        return {"kind": "fine_tune", "network": _network(network)} | norm
    return {"kind": "frozen"} | norm


def _agent(settings: Json) -> Json:
    return {
        "backend": settings.get("backend", settings["network"]["backend"]),
        "learning": _learning(settings),
        "head": settings["network"]["head"],
        "transfer": _transfer(settings),
    }


def _encoder_setup(settings: Json) -> Json:
    network = settings["network"]
    pretraining = None
    if budget := dict(settings.get("pretraining", {})):
        pretraining = {
            "auxiliary": _auxiliary_task(settings, budget.pop("discounts", [])),
            "backend": settings.get("backend", network["backend"]),
            "learning": _learning(settings),
            **budget,
        }
    return {
        "network": _network(network),
        "backend": network["backend"],
        "probe": settings["probe"],
        "pretraining": pretraining,
    }


def _search(settings: Json) -> Json:
    first = settings["identity"].get("block", 0)
    blocks = [{"index": n, "seeds": seeds} for n, seeds in enumerate(settings["blocks"], first)]
    return {"task": settings["task"], "step_sizes": settings["step_sizes"], "blocks": blocks}


def _taken(settings: Json, *names: str) -> Json:
    return {name: settings.get(name) for name in names}


def _grid(settings: Json) -> Json:
    name = settings["environment"]["module"].rpartition(".")[2]
    return {"environment": _environment(settings, name)}


def _trial(settings: Json) -> Json:
    own = {
        "source": _source(settings),
        "task": settings["task"] | {"discount": 1, "metric": "return"},  # It used neither.
        "pretrain_episodes": settings["task"]["episodes"],
    }
    sizes = _taken(settings, "replay_capacity", "convolutions") | _taken(
        settings["cells"], "crop", "cell"
    )
    return _experiment(settings) | own | sizes


def _teacher(settings: Json) -> Json:
    own = _taken(settings, "task", "step_size", "solved_at", "restarts")
    return _experiment(settings) | own | {"agent": _agent(settings)}


def _pretraining_experiment(settings: Json) -> Json:
    """Under `pretrain_on`, the identity still names the main task, as its random streams did."""
    experiment = _experiment(settings)
    return experiment | {"environment": _source(settings) or experiment["environment"]}


def _pretrain_tuning(settings: Json) -> Json:
    own = {
        "identity": settings["identity"] | {"stream": "pretrain_tuning"},
        "encoder": _encoder_setup(settings | settings["encoder"]),
        "step_sizes": settings["step_sizes"],
        "encoders": len(settings["blocks"]),
    }
    return _pretraining_experiment(settings) | own


def _encoder(settings: Json) -> Json:
    own = {"encoder": _encoder_setup(settings), "step_size": settings.get("step_size")}
    return _pretraining_experiment(settings) | own


def _tuning(settings: Json) -> Json:
    return _experiment(settings) | _search(settings) | {"agent": _agent(settings)}


def _run(settings: Json) -> Json:
    own = _taken(settings, "task", "step_size", "seeds")
    return _experiment(settings) | own | {"agent": _agent(settings)}


def _diagnostics(settings: Json) -> Json:
    return _experiment(settings) | _taken(settings["task"], "discount", "step_limit")


def _combination(settings: Json) -> Json:
    own = _taken(settings, "episodes", "alphas", "beta", "lambda", "epsilon")
    return _experiment(settings) | _taken(settings["task"], "discount", "step_limit") | own


def _on_chain(settings: Json) -> Json:
    """Plinko was the chain of a job that named none."""
    given = settings.get("chain")
    if given is None:
        found = to_builtins(PLINKO)
    elif "file" in given:
        process = {"kind": "class", "component": given["file"]}
        found = _taken(given, "name", "features", "step_limit") | {"process": process}
    else:
        process = {"kind": "arrays"} | _taken(given, "transitions", "rewards", "start")
        found = _taken(given, "name", "features", "step_limit") | {"process": process}
    return {"chain": found, "salt": settings.get("salt")}


def _chain_errors(settings: Json) -> Json:
    return _on_chain(settings) | _taken(settings, "method", "points", "seeds", "episodes")


def _chain_credit(settings: Json) -> Json:
    point = _taken(settings, "alpha", "beta", "lambda", "gamma")
    return _on_chain(settings) | {"point": point, "trials": settings["trials"]}


def _chain_best(settings: Json) -> Json:
    names = ("method", "point", "alphas", "lambdas", "seeds", "episodes")
    return _on_chain(settings) | _taken(settings, *names)


def _control_problem(settings: Json) -> Json:
    problem = {"reward_scale": CARTPOLE_REWARD_SCALE} | settings["agent"]
    if "environment" in settings:
        component = settings["environment"]
        name = component["options"].get("id") or _name_in(component["module"])
        problem["other"] = {
            "environment": _environment(settings, name),
            "step_limit": settings["step_limit"],
        }
    return {"problem": problem | _taken(settings, "method", "episodes")}


def _name_in(module: str) -> str:
    """The name of an environment, from that of its module."""
    if module.startswith("gvflab."):
        return module.rpartition(".")[2]
    return module.removeprefix("user_environments_").rpartition("_")[0]


def _cartpole_tuning(settings: Json) -> Json:
    own = {"alphas": settings["grid"]["alpha"], "seeds": settings["seeds"]}
    return _control_problem(settings) | own


def _cartpole(settings: Json) -> Json:
    return _control_problem(settings) | _taken(settings, "seeds", "salt")


_SPEC_OF = {
    "grid": _grid,
    "trial": _trial,
    "teacher": _teacher,
    "pretrain_tuning": _pretrain_tuning,
    "encoder": _encoder,
    "tuning": _tuning,
    "run": _run,
    "diagnostics": _diagnostics,
    "combination": _combination,
    "plinko": _chain_errors,
    "plinko_trials": _chain_credit,
    "plinko_best": _chain_best,
    "cartpole_tuning": _cartpole_tuning,
    "cartpole": _cartpole,
}
"""The settings of the other stages already had the form of their specs."""


def upgraded_config(stored: Any, within: str = "") -> Any:
    """A saved config of format 1, which had null in place of an empty mapping."""
    if not isinstance(stored, dict):
        return stored
    upgraded = {}
    for name, value in stored.items():
        is_mapping = name in ("options", "labels", "sweep", "arguments") or within == "options"
        upgraded[name] = {} if value is None and is_mapping else upgraded_config(value, name)
    return upgraded


CONFIG_OF_FORMAT_1 = {"stream": None}
"""The settings that format 1 did not have, where today's default would give other results."""


def upgraded_table(name: str, rows: pl.LazyFrame) -> pl.LazyFrame:
    """A gathered table of any format, with today's columns."""
    import polars as pl  # Planning reads manifests, and must not pay for this import.

    columns = rows.collect_schema().names()
    # Such a table has only budgets of episodes. Today's snapshots also leave the column out there.
    if name == "curves" and "step" not in columns:
        run = (pl.col("episode") == 1).cum_sum()
        rows = rows.with_columns(step=pl.col("steps").cast(pl.Int64).cum_sum().over(run))
    if "variant" not in columns or "condition" in columns:
        return rows
    condition = pl.concat_str("policy", "cumulant", "variant", separator="/", ignore_nulls=True)
    parts = pl.col("variant").str.extract_groups(VARIANT).struct.unnest()
    return rows.with_columns(parts, condition=condition, named=pl.lit(None, pl.String))


def as_tuning(choice: Mapping[str, Any], jobs: Iterable[Mapping[str, Any]]) -> Json | None:
    """The settings of today's one `tuning` job, for format 1's `choice` and its `jobs`.

    None for a manifest of any other stage.
    """
    if choice["stage"] != "choice":
        return None
    settings = [job["settings"] for job in jobs]
    if not settings:
        return {}
    identity = {name: part for name, part in settings[0]["identity"].items() if name != "block"}
    blocks = [block for each in settings for block in each["blocks"]]
    return {**settings[0], "identity": identity, "blocks": blocks}


NOT_IN_FORMAT_1 = ("optimal_discount",)
"""Format 1 had teachers on the grids too, where this setting now asks for the optimal values."""
