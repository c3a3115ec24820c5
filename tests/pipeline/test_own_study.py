"""Users' own policies, cumulants, encoders and environments, and the installed package."""

import re
import runpy
import shlex
import sys
import zipfile

import gymnasium
import polars as pl
import pytest
import torch
import yaml
from studies import FIG2, ROOT, TRAINING, UNTUNED, Study

import gvflab
from gvflab.auxiliary.freezing import Probe, probe_features
from gvflab.config.values import merged
from gvflab.figures.embedded import payload
from gvflab.streams import stream

EXPECTED = {
    "policy": "mountain_car/bursts/observation",
    "cumulant": "mountain_car/greedy/squares",
    "encoder": "corridor/random/observation/encoder=smooth",
    "objective": "mountain_car/sticky/next_state",
    "gymnasium": "MiniGrid-DoorKey-6x6-v0/main_task/observation",
    "indicators": "door_key/random/indicators",
    "self_prediction": "mountain_car/sticky/self_prediction",
    "checkpoint": "mountain_car/loaded_frozen",
}


@pytest.mark.parametrize("name", EXPECTED)
def test_example(name, tmp_path):
    study = Study.create(tmp_path / "study", seeds=1, **UNTUNED)
    command = shlex.split((ROOT / f"examples/{name}.yaml").read_text().splitlines()[0][2:])
    shorter = ["--config", "tasks={corridor: {episodes: 3, pretrain_episodes: 2}}"]
    if name == "checkpoint":
        study.run("python", "examples/checkpoint.py")
        command += ["--config", "seeds=2", "seeds_per_encoder=1", "baselines=[]"]
    study.run(*command, *shorter if name == "encoder" else [])
    assert EXPECTED[name] in payload((study.folder / command[1]).read_text())["curves"][0]
    on_torch = {
        m["name"] for m in study.manifests().values() if "gvflab.learners.modules" in m["code"]
    }
    assert bool(on_torch) == (name in ("encoder", "objective", "self_prediction", "checkpoint"))
    if name == "policy":  # The sweep's value 2.0 is the default, and greedy does not depend on it.
        assert len(study.manifests("encoder")) == 4
    if name == "encoder":
        options = {"variant": "encoder=smooth", "directory": study.folder}
        seen = torch.zeros(5, 1)
        assert gvflab.load_encoder("corridor", "random", **options)(seen).shape == (5, 64)
        for policy in "random", "scratch":
            assert gvflab.load_agent("corridor", policy, **options)(seen).shape == (5, 2)
    if name == "indicators":
        encoder = study.load("encoder", "door_key", "random", "indicators")
        assert encoder.gvfs(torch.zeros(5, 40, 40, 3)).shape == (5, 1, 1, 32)
        study.gvflab("watch", "door_key", "random")
    if name == "checkpoint":
        first, second = (
            study.load("encoder", "mountain_car", "loaded_frozen", index=n) for n in (0, 1)
        )
        seen = torch.ones(1, 2)
        assert not first.network(seen).equal(second.network(seen))
    if name == "gymnasium":
        returns = gvflab.load_curves("cartpole-v1", directory=study.folder)
        assert (returns["return"] == returns["steps"]).all()
        assert "Return per episode" in (study.folder / FIG2).read_text()


def test_editing_a_local_import_retrains_only_its_user(tiny):
    (tiny.folder / "tools").mkdir()
    (tiny.folder / "tools/choices.py").write_text("ACTION = 0\n")
    (tiny.folder / "signal.py").write_text(
        "from gvflab.auxiliary.policies.main_task import MainTask\n"
        "from tools.choices import ACTION\n"
        "class Mine(MainTask):\n"
        "    def act(self, observation):\n"
        "        return max(ACTION, super().act(observation))\n"
    )
    tiny.configure(policies=["random", "Signal"], seeds=1)
    tiny.snakemake("train")
    assert len(tiny.manifests("teacher")) == 1
    (tiny.folder / "tools/choices.py").write_text("ACTION = 1\n")
    own = "mountain_car.signal.observation.0"
    assert tiny.would_run(stages=TRAINING) == {f"encoder/{own}", f"run/{own}"}
    assert "tools/choices.py changed" in tiny.gvflab("why", FIG2)


@pytest.mark.parametrize(
    ("kind", "example", "old", "new", "message"),
    [
        ("encoders", "smooth", "nn.Tanh()", "nn.Flatten(0)", "The encoder Smooth returned (128,)"),
        ("environments", "corridor", "shape = (1,)", "shape = (2,)", "Corridor returned an obs"),
        ("cumulants", "squares", "(Cumulant)", "", "must define a subclass of Cumulant"),
        ("policies", "bursts", "def act", "def (", "Cannot read mine.py as Python"),
    ],
)
def test_a_wrong_plug_in_is_named(tiny, kind, example, old, new, message):
    source = (ROOT / f"examples/{example}.py").read_text()
    (tiny.folder / "mine.py").write_text(source.replace(old, new))
    tiny.configure(seeds=1, **{kind: ["mine.py"]})
    assert message in tiny.snakemake("train", ok=False)


def test_a_wheel_carries_the_workflow(tmp_path):
    outside = Study(tmp_path)
    Study(ROOT).run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    study = Study(tmp_path / "my-study")
    outside.env["PYTHONPATH"] = study.env["PYTHONPATH"] = str(tmp_path / "site")
    where = outside.run("python", "-c", "import gvflab.layout as l; print(l.RULES)")
    assert where.startswith(str(tmp_path / "site"))
    outside.gvflab("init", "my-study")
    assert re.search(r"^run +\d+", study.snakemake("-n", FIG2, "--config", "seeds=1"), re.MULTILINE)
    assert "would be overwritten" in outside.gvflab("init", "my-study", ok=False)


def section_of(heading):
    text = (ROOT / "docs/your-study.md").read_text().partition(f"### {heading}\n")[2]
    return re.split(r"\n#+ ", text)[0]


def test_the_minatar_study_of_the_how_to(tmp_path):
    study = Study.create(tmp_path / "study", seeds=1, probe_size=50)
    section = section_of("A MinAtar study")
    settings = yaml.safe_load(re.search(r"```yaml\n(.*?)```", section, re.DOTALL)[1])
    small = {"steps": 400, "pretrain_steps": 200, "step_limit": 50, "evaluation": {"episodes": 1}}
    small = {"seeds": 1, "warm_up": 100, "tasks": {"MinAtar/Breakout-v1": small}}
    (study.folder / "breakout.yaml").write_text(yaml.safe_dump(merged(settings, small)))
    said = study.run("sh", "-exc", "".join(re.findall(r"```sh\n(.*?)```", section, re.DOTALL)))
    assert re.search(r"MinAtar/Breakout-v1\W+greedy/difference\W+scratch\W+return", said)
    assert "data:image/" in next(study.folder.glob("results/watch/*.html")).read_text()
    evaluations = pl.read_parquet(study.folder / "results/tables/evaluation.parquet")
    assert evaluations["step"].to_list() == list(range(40, 401, 40)) * 4
    updates = {each["facts"]["updates"] for each in study.manifests("run").values()}
    assert updates == {1 + (400 - 100) // 4}
    (log,) = study.folder.glob("results/jobs/trial/*.log")
    assert re.search(r"shape \(10, 10, 4\).* 0 to 1 .*3 actions.*limit of 50", log.read_text())


LEDGE = """
import gymnasium as gym, numpy as np

class Ledge(gym.Env):
    '''Its values are far from [-1, 1], and its actions start at 5. Action 6 pays below 1000.'''

    observation_space = gym.spaces.Box(900, 1100, (1,), np.float64)
    action_space = gym.spaces.Discrete(2, start=5)

    def reset(self, seed=None, options=None):
        self.places = iter([910, 1090, 950, 1050, 1080, 920, 1000])
        self.place = next(self.places)
        return np.array([self.place], float), {}

    def step(self, action):
        reward = float((action == 6) == (self.place < 1000))
        self.place = next(self.places)
        return np.array([self.place], float), reward, self.place == 1000, False, {}

gym.register("Ledge-v0", Ledge)
"""


def test_a_loaded_agent_gets_its_runs_own_return_in_the_real_environment(tiny):
    (tiny.folder / "ledge.py").write_text(LEDGE)
    task = {"episodes": 150, "discount": 0, "evaluation": {"points": 1, "episodes": 1}}
    tiny.configure(environments=["ledge:Ledge-v0"], baselines=["scratch"], seeds=1)
    tiny.configure(tasks={"ledge:Ledge-v0": task})
    tiny.snakemake("results/tables/evaluation.parquet")
    evaluations = pl.read_parquet(tiny.folder / "results/tables/evaluation.parquet")
    assert evaluations["return"].to_list() == [6, 6]
    lines = re.search(r"```python\n(.*?)```", section_of("Play a trained agent"), re.DOTALL)[1]
    for policy in "random", "scratch":
        agent = tiny.load("agent", "ledge:Ledge-v0", policy)
        names = {"agent": agent, "rewards": []}
        exec(f"{lines}    rewards.append(reward)\n", names)
        assert sum(names["rewards"]) == 6

        real = gymnasium.make("Ledge-v0")
        observation, _ = real.reset()
        for _ in range(6):
            observation, reward, *_ = real.step(agent.act(observation))
            assert reward == 1


def test_a_range_that_goes_unused_is_named_whenever_training_starts(tiny):
    (tiny.folder / "ledge.py").write_text(LEDGE.replace("900, 1100", "0, 100_000"))
    tiny.configure(environments=["ledge:Ledge-v0"], seeds=1)
    note = "Note on ledge:Ledge-v0: Nearly all of its declared range goes unused"
    assert note in tiny.snakemake("train", "--until", "trial")
    assert note in tiny.snakemake("train")


def test_one_encoder_serves_many_goals_and_is_centred_on_each(tmp_path):
    study = Study.create(tmp_path / "study", **UNTUNED)
    command = shlex.split((ROOT / "examples/goals.yaml").read_text().splitlines()[0][2:])
    shorter = "tasks={corridor: {pretrain_episodes: 2, probe_step_limit: 200, feature_norm: 2}}"
    study.run(*command, "--config", "seeds=1", "baselines=[]", shorter)
    assert len(study.manifests("encoder")) == 1
    assert len(study.manifests("run")) == 4
    corridor = runpy.run_path(ROOT / "examples/corridor.py")["Corridor"]
    for length in 6, 15:
        variant = f"tasks.corridor.arguments.length={length}"
        encoder = study.load("encoder", "corridor", "random", variant=variant)
        features, _ = probe_features(
            corridor(length),
            lambda seen, encoder=encoder: encoder(torch.tensor(seen[None]).float())[0].numpy(),
            Probe(200, 200),
            stream("probe", "corridor"),
        )
        assert abs(features.mean(axis=0)).max() < 1e-5
        assert (features**2).sum(axis=1).mean() == pytest.approx(2**2, rel=1e-4)
