"""Whatever the user's code imports or reads makes its artifacts stale."""

import json
import shutil

import numpy as np
import polars as pl
import pytest
from safetensors.numpy import save_file
from studies import CURVES, FIG2, ROOT, TRAINING, Study

from gvflab.figures.embedded import payload

WORLD = """
import importlib, os, sys
from pathlib import Path

import gymnasium as gym, numpy as np, polars as pl
from safetensors.numpy import load_file

from shop_helper import FEE

class Shop(gym.Env):
    action_space, observation_space = gym.spaces.Discrete(2), gym.spaces.Box(0, 1, (1,))

    def __init__(self, table, level=1):
        sys.path.append("plug" + "ins")
        self.pay = FEE + importlib.import_module("ex" + "tra").TIP
        self.pay += importlib.import_module("instal" + "led").TIP
        self.pay += np.load("".join(["a", ".", "npy"])) + pl.read_parquet(table).item()
        self.pay += load_file(Path(__file__).with_name(f"level{level}.safetensors"))["x"].item()
        self.pay += len(os.listdir("co" + "ins"))
        Path("till" + ".log").write_text(str(os.getpid()))
        pl.DataFrame({"job": [os.getpid()]}).write_parquet("sales.parquet")

    def reset(self, seed=None, options=None):
        return [0], {}

    def step(self, action):
        return [1], self.pay, True, False, {}
"""


@pytest.mark.filterwarnings("ignore:This is what was built")  # Its package is not on our path.
def test_every_usual_way_to_read_a_file_counts(tiny, tmp_path):
    tiny.env |= {"PYTHONUSERBASE": str(tmp_path / "user")}
    site = tiny.run("python", "-c", "import site; print(site.getusersitepackages())").strip()
    tiny.env["PYTHONPATH"] = site

    def write(name, text):
        (tiny.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (tiny.folder / name).write_text(text)

    setters = {
        "plugins/extra.py": lambda x: write("plugins/extra.py", f"TIP = {x}"),
        "the package installed": lambda x: write(f"{site}/installed/__init__.py", f"TIP = {x}"),
        "a.npy": lambda x: np.save(tiny.folder / "a.npy", x),
        "b.parquet": lambda x: pl.DataFrame({"x": [x]}).write_parquet(tiny.folder / "b.parquet"),
        "shop/level*.safetensors": lambda x: save_file(
            {"x": np.array([x])}, tiny.folder / "shop/level1.safetensors"
        ),
        "the names in coins": lambda x: write(f"coins/{x}", ""),
        "shop_helper.py": lambda x: write("shop_helper.py", f"FEE = {x} - 100_000"),
    }
    write("shop/__init__.py", "import gymnasium\ngymnasium.register('Shop-v0', 'shop.world:Shop')")
    write("shop/world.py", WORLD)
    for setter in setters.values():
        setter(1)
    task = {"arguments": {"table": "b.parquet"}}
    tiny.configure(
        environments=["shop:Shop-v0", "mountain_car"], seeds=1, tasks={"shop:Shop-v0": task}
    )
    tiny.snakemake()
    write("notes.txt", "Nothing reads this.")
    tiny.folder = tiny.folder.rename(tmp_path / "moved")
    tiny.store = tiny.folder / "results/store"
    assert not tiny.would_run()
    for setter in setters.values():
        setter(2)
    assert json.loads(tiny.gvflab("audit", FIG2, "--json"))["stale"] == sorted(setters)
    own = {f"{stage}/shop_Shop_v0.random.observation.0" for stage in ("encoder", "run")}
    assert tiny.would_run(stages=TRAINING) == own
    tiny.snakemake()
    write("plugins/extra.py", "TIP = 3")  # This one is in no key.
    assert "read plugins/extra.py, which has changed" in tiny.gvflab("why", FIG2)
    tiny.snakemake()
    assert set(tiny.load("curves", "shop:Shop-v0")["return"]) == {15 - 100_000}
    chart = payload((tiny.folder / FIG2).read_text())["charts"][0]
    assert chart["datasets"]["panel0"][0]["value"] == [-99_985] * 4
    assert not chart["panels"][0]["chart"]["layer"][1]["encoding"]["y"]["scale"]["zero"]


MAPPED = """
import gymnasium as gym, numpy as np

class Mapped(gym.RewardWrapper):
    def __init__(self):
        super().__init__(gym.make("CartPole-v1"))
        self.pay = np.memmap("pay" + ".bin", dtype=float)

    def reward(self, reward):
        return float(self.pay[0])

gym.register("Mapped-v0", lambda: Mapped())
"""


def test_a_file_that_is_mapped_for_reading_and_writing_counts(tiny):
    (tiny.folder / "toys.py").write_text(MAPPED)
    tiny.configure(environments=["toys:Mapped-v0"], seeds=1)
    for pay in 2.0, 3.0:
        np.array([pay]).tofile(tiny.folder / "pay.bin")
        tiny.snakemake(CURVES)
        curves = pl.read_parquet(tiny.folder / CURVES)
        assert set(curves["return"] / curves["steps"]) == {pay}


def tracked(folder, code):
    """What counts as read by the code. It gets a process of its own, since audit hooks stay."""
    script = f"""
import json, pathlib
from concurrent.futures import ThreadPoolExecutor
from gvflab.store.read_tracker import ReadTracker
order = {{"user_files": {{}}, "settings": {{}}, "data_files": {{}}}}
tracker = ReadTracker(order, pathlib.Path("store"))
{code}
print(json.dumps(list(tracker.finish())))
"""
    return set(json.loads(Study(folder).run("python", "-c", script)))


def test_a_file_opened_for_both_is_an_input_unless_the_job_changes_it(tmp_path):
    for name in "read", "appendable", "changed", "emptied":
        (tmp_path / name).write_text("1")
    code = """
open("read", "r+").read()
open("appendable", "a+").close()
open("emptied", "w+").close()
open("created", "a+").close()
with open("changed", "r+") as file:
    file.write("2")
"""
    assert tracked(tmp_path, code) == {"read", "appendable"}


def test_every_file_that_a_thread_pool_opens_counts(tmp_path):
    names = [f"part{index}" for index in range(64)]
    for name in names:
        (tmp_path / name).write_bytes(bytes(200_000))
    code = f"list(ThreadPoolExecutor(8).map(lambda name: open(name).close(), {names}))"
    assert tracked(tmp_path, code) == set(names)


def test_mounted_drives_and_shared_memory_count_and_the_systems_files_do_not(tmp_path):
    """A file counts as soon as the code tries to open it, so none of these need exist."""
    data = ["/run/media/someone/disk/gvflab-test.bin", "/dev/shm/gvflab-test.bin"]
    code = f"""
for path in {[*data, "/dev/null", "/run/gvflab-test.pid", "/etc/gvflab-test.conf"]}:
    try:
        open(path).close()
    except OSError:
        pass
"""
    assert tracked(tmp_path, code) == set(data)


@pytest.fixture
def habits(tiny):
    shutil.copy(ROOT / "tests/habits.py", tiny.folder)
    tiny.configure(seeds=1)
    return tiny


def test_global_generators_repeat_and_the_environment_is_closed(habits, tmp_path):
    habits.configure(environments=["habits:Diary-v0"])
    twin = habits.copy(tmp_path / "twin")
    for study in habits, twin:
        study.snakemake("train")
    assert habits.bits() == twin.bits()
    diary = (habits.folder / "diary.txt").read_text()
    assert diary == (twin.folder / "diary.txt").read_text()
    # The trial, the encoder and the run each draw their own. The trial also makes unused copies.
    assert len(set(diary.splitlines()) - {"[]"}) == 3
    assert "Nothing to be done" in habits.snakemake("train")


def test_an_environment_that_cannot_work_stops_all_training(habits):
    habits.configure(environments=["mountain_car", "habits:NanReward-v0"])
    said = habits.snakemake("train", "--keep-going", ok=False)
    assert said.count("habits:NanReward-v0 returned a reward of nan.") == 1
    assert not habits.manifests()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("seeds: 1\nseeds: 2", "seeds is given twice"),
        ("seeds: [1", "while parsing"),
        ("options: {x: &a {k: *a}}", "a value contains itself"),
    ],
)
def test_an_unreadable_config_is_refused_by_name_before_snakemake_fails_on_it(tiny, text, cause):
    for name, options in ("mine.yaml", ["--configfile", "mine.yaml"]), ("config.yaml", []):
        (tiny.folder / name).write_text(text)
        assert f"{name}: {cause}" in tiny.snakemake(FIG2, *options, ok=False)
