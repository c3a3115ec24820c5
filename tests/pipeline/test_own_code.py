"""Whatever the user's code imports or reads makes its artifacts stale."""

import json
import shutil

import numpy as np
import polars as pl
import pytest
from safetensors.numpy import save_file
from studies import FIG2, ROOT, TRAINING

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
    assert len(set(diary.splitlines())) == 3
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
