"""A study's folder, driven as a user would: through `snakemake` and `gvflab`."""

import fcntl
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

import gvflab
from gvflab.cli.scaffold import init
from gvflab.config.values import merged

ROOT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent
FIG2 = "results/figures/fig2.html"
SMOKE = yaml.safe_load((ROOT / "workflow/presets/smoke.yaml").read_text())
TRAINING = ("teacher", "pretrain_tuning", "encoder", "tuning", "run")
UNTUNED = {"step_sizes": [5e-4], "pretrain_step_sizes": [5e-4]}
HOSTILE = "</script><b>'{x}\"$(touch pwned)"


class Study:
    def __init__(self, folder):
        self.folder, self.store = folder, folder / "results/store"
        self.env = os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}", "COLUMNS": "200"}

    @classmethod
    def create(cls, folder, **settings):
        """The smoke preset, with these settings."""
        init(folder)
        shutil.copytree(ROOT / "examples", folder / "examples")
        (folder / "config.yaml").write_text(json.dumps(merged(SMOKE, settings)))
        return cls(folder)

    def copy(self, folder):
        """As `cp -r` makes it, with new timestamps."""
        shutil.copytree(self.folder, folder, copy_function=shutil.copyfile)
        return Study(folder)

    def configure(self, **settings):
        path = self.folder / "config.yaml"
        path.write_text(json.dumps(merged(json.loads(path.read_text()), settings)))

    def load(self, what, *names, **options):
        """`gvflab.load_<what>`"""
        return getattr(gvflab, f"load_{what}")(*names, directory=self.folder, **options)

    def run(self, *command, ok=True, **options):
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=self.env,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            **options,
        )
        assert (done.returncode == 0) == ok, done.stdout[-5000:]
        assert "Traceback" not in done.stdout, done.stdout[-5000:]
        return done.stdout

    def snakemake(self, *arguments, **options):
        return self.run("snakemake", "-j", "2", *(arguments or [FIG2]), **options)

    def gvflab(self, *arguments, **options):
        return self.run("gvflab", *arguments, **options)

    def start(self, *arguments):
        command = ["snakemake", "-j", "2", *arguments]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        return subprocess.Popen(
            command, cwd=self.folder, env=self.env, start_new_session=True, **quiet
        )

    def would_run(self, *arguments, stages=None):
        """Each job of a dry run, as stage/name."""
        jobs = re.findall(
            r"Job \d+: (\w+) (\S+)-\w{16} \(log", self.snakemake("-n", FIG2, *arguments)
        )
        return {f"{stage}/{name}" for stage, name in jobs if not stages or stage in stages}

    def manifests(self, *stages):
        found = (json.loads(path.read_text()) for path in self.store.glob("*/*/manifest.json"))
        return {each["id"]: each for each in found if not stages or each["stage"] in stages}

    def bits(self):
        return {id: each["checksum"] for id, each in self.manifests(*TRAINING).items()}

    def artifact(self, stage, name):
        (folder,) = self.store.glob(f"{stage}/{name}-*")
        return folder


def built_once(factory, name, targets, **settings):
    """Shared by all of pytest-xdist's workers."""
    root = factory.getbasetemp()
    root = root.parent if "PYTEST_XDIST_WORKER" in os.environ else root
    with (root / f"{name}.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (root / name).exists():
            Study.create(root / name, **settings).snakemake(*targets)
    return Study(root / name)


def corrupt(path):
    """Change one bit, and keep the length."""
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)
