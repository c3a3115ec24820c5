"""A study's folder, driven as a user would: through `snakemake` and `gvflab`."""

import fcntl
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import time
from pathlib import Path

import yaml

import gvflab
from gvflab.cli.scaffold import init
from gvflab.config.values import merged

ROOT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent
FIG2 = "results/figures/fig2.html"
CURVES = "results/tables/curves.parquet"
SMOKE = yaml.safe_load((ROOT / "workflow/presets/smoke.yaml").read_text())
TRAINING = ("teacher", "pretrain_tuning", "encoder", "tuning", "run")
UNTUNED = {"step_sizes": [5e-4], "pretrain_step_sizes": [5e-4]}
HOSTILE = "</script><b>'{x}\"$(touch pwned)"


class Study:
    def __init__(self, folder):
        self.folder = folder
        self.store = folder / "results/store"
        self.env = os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}", "COLUMNS": "200"}

    @classmethod
    def create(cls, folder, **settings):
        """The smoke preset, with these settings."""
        init(folder)
        shutil.copytree(ROOT / "examples", folder / "examples")
        (folder / "config.yaml").write_text(json.dumps(merged(SMOKE, settings)))
        return cls(folder)

    @classmethod
    def of_release(cls, format, folder):
        """A study's folder as the release with this format left it."""
        with tarfile.open(ROOT / f"tests/pipeline/data/format_{format}.tar.xz") as archive:
            archive.extractall(folder, filter="data")
        return cls(folder)

    def copy(self, folder):
        """A copy as `cp -r` makes it, with new timestamps."""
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
        """A build in a process group of its own. `communicate()` waits for all of its jobs."""
        return subprocess.Popen(
            ["snakemake", "-j", "2", *arguments],
            cwd=self.folder,
            env=self.env,
            start_new_session=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )

    def add_rules(self, text):
        with (self.folder / "Snakefile").open("a") as snakefile:
            snakefile.write(text)

    def replace(self, file, old, new):
        path = self.folder / file
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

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
    """A built study that all of pytest-xdist's workers share."""
    root = factory.getbasetemp()
    root = root.parent if "PYTEST_XDIST_WORKER" in os.environ else root
    with (root / f"{name}.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (root / name).exists():
            Study.create(root / name, **settings).snakemake(*targets)
    return Study(root / name)


def one_curve(factory):
    """The smallest built study: one encoder, one run of four episodes, and their table."""
    settings = {"policies": ["random"], "cumulants": ["observation"], "baselines": []}
    settings |= {"studies": ["auxiliary"], "environments": ["mountain_car"], "controls": []}
    return built_once(factory, "one_curve", [CURVES], seeds=1, **settings, **UNTUNED)


def complete_log(output):
    """What Snakemake logged, for a build with this output. One with nothing to do names no log."""
    found = re.search(r"^Complete log\(s\): (.*)$", output, re.MULTILINE)
    return Path(found[1]).read_text() if found else ""


def rules_run(output):
    """The rule of each job that a build with this output has finished, in order."""
    return re.findall(r"Finished jobid: \d+ \(Rule: (\w+)\)", complete_log(output))


def wait_for(run, condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert run.poll() is None
        assert time.monotonic() < deadline
        time.sleep(0.01)


def corrupt(path):
    """Change one bit, and keep the length."""
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)
