"""Where and with what an artifact was made."""

import json
import os
import platform
import re
import subprocess
import sys
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, distribution, version
from pathlib import Path
from typing import Any

from gvflab.store.code import PACKAGE

AFFECT_BITS = ["numpy", "numba", "llvmlite", "torch", "gymnasium", "minigrid", "pyarrow"]
AFFECT_BITS += ["safetensors", "scipy"]
LIBRARIES = [*AFFECT_BITS, "polars", "altair", "snakemake", "gvflab"]
FORCED = {
    "numba": ("NUMBA_CPU_NAME", "NUMBA_CPU_FEATURES", "NUMBA_ENABLE_AVX"),
    "torch": ("ATEN_CPU_CAPABILITY", "ONEDNN_MAX_CPU_ISA", "MKL_ENABLE_INSTRUCTIONS"),
}
"""The variables that make a library compute as if on another type of CPU."""


def software() -> dict[str, Any]:
    """The versions and commits that are installed. A build looks them up once, for all its jobs."""
    versions = {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES}
    return {"versions": versions, **_own_commit(), "study": _commit(Path.cwd())}


def own_libraries() -> set[str]:
    """The top-level modules of gvflab's requirements, and of theirs."""
    modules = {"gvflab", "_distutils_hack"}
    queue = ["gvflab"]
    for name in queue:
        with suppress(PackageNotFoundError):
            found = distribution(name)
            modules |= set(re.findall(r"^\w+", found.read_text("RECORD") or "", re.MULTILINE))
            wanted = (each for each in found.requires or () if "extra ==" not in each)
            names = {re.split(r"[^\w.-]", each)[0].lower() for each in wanted}
            queue += names.difference(queue)
    return modules


def of_job(installed: dict[str, Any]) -> dict[str, Any]:
    """The installed software that this process has used, and the hardware that it ran on."""
    used = {"python", "snakemake", *sys.modules}
    versions = {name: each for name, each in installed["versions"].items() if name in used}
    forced = (name for library in FORCED if library in used for name in FORCED[library])
    hardware = [cpu(), *(f"{name}={os.environ[name]}" for name in forced if name in os.environ)]
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        hardware.append(f"GPU {torch.cuda.get_device_name()}")
    return installed | {"versions": versions, "cpu": ", ".join(hardware)}


def cpu() -> str:
    """The CPU's model and its widest vector instructions. Both decide how sums are rounded."""
    if platform.system() == "Darwin":
        return _output("sysctl", "-n", "machdep.cpu.brand_string") or platform.machine()
    text = Path("/proc/cpuinfo").read_text().partition("\n\n")[0]
    model = re.findall(r"^(?:model name|cpu family|model|CPU part)\s*: (.*)$", text, re.MULTILINE)
    vectors = [flag for flag in ("avx512f", "avx2", "sve", "asimd") if flag in text.split()]
    return " ".join([platform.machine(), *sorted(model, key=len, reverse=True), *vectors[:1]])


def _own_commit() -> dict[str, Any]:
    if PACKAGE.parent.name == "src":
        return _commit(PACKAGE)
    origin = json.loads(distribution("gvflab").read_text("direct_url.json") or "{}")
    return {"commit": origin.get("vcs_info", {}).get("commit_id"), "dirty": None}


def _commit(folder: Path) -> dict[str, Any]:
    git = ("git", "--no-optional-locks", "-C", str(folder))
    commit = _output(*git, "rev-parse", "HEAD")
    dirty = bool(_output(*git, "status", "--porcelain")) if commit else None
    return {"commit": commit, "dirty": dirty}


def _output(*command: str) -> str | None:
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except OSError, subprocess.CalledProcessError:
        return None
