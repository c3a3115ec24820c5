"""Values reach the user's code as they were written, and unreadable files are refused by name."""

import errno
from pathlib import Path

import pytest
from snakemake.cli import parse_config

from gvflab.errors import UserError
from gvflab.json_values import unpacked
from gvflab.plan.load_config import as_typed, read_config
from gvflab.plan.outputs import Plan
from gvflab.store import configs
from gvflab.store.lock import lock_results

TYPED = """{a: {0: 1.0, 1: .inf}, b: ["0010", 010, "1.10", 1e-3, "1e-3"], c: none, d: None,
  e: {}, f: -.inf, g: 2027-01-01, h: 1:30, i: "true", j: true}""".replace("\n", "")
MEANT = {"a": {0: 1.0, 1: float("inf")}, "b": ["0010", 10, "1.10", 0.001, "1e-3"], "c": "none"}
MEANT |= {
    "d": None,
    "e": {},
    "f": -float("inf"),
    "g": "2027-01-01",
    "h": "1:30",
    "i": "true",
    "j": True,
}
STUDY = "environments: [own.py]\nseeds: 1\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("own.py").touch()


def received(config, index=0):
    return unpacked(Plan(config).experiments[index].run[0].spec.environment.component.options)


@pytest.mark.parametrize("where", ["options: {own: %s}", "tasks: {own: {arguments: %s}}"])
def test_from_a_file_an_override_a_sweep_and_a_saved_config(where):
    Path("config.yaml").write_text(STUDY)
    words = ["-j8", (where % TYPED).replace(": ", "=", 1)]
    assert received(read_config([], as_typed(parse_config(words[1:]), words))) == MEANT
    Path("config.yaml").write_text(f"{STUDY}sweep: {{epsilon: [0.2]}}\n{where % TYPED}")
    config = read_config()
    assert received(config) == received(config, -1) == MEANT
    configs.save(saved := configs.path_of(config.resolved()), config.resolved())
    assert read_config([saved]) == config
    assert "f: -.inf" in saved.read_text()


def test_a_swept_mapping_merges_into_the_options_own():
    Path("config.yaml").write_text(f"{STUDY}options: {{own: {{a: {{x: 1}}}}}}")
    config = read_config([], ["sweep={options.own.a: [{y: 2}, .inf]}"])
    assert (received(config, -11), received(config, -1)) == (
        {"a": {"x": 1, "y": 2}},
        {"a": float("inf")},
    )


BOMB = "options:\n  own:\n    k0: &k0 [1]\n" + "".join(
    f"    k{n}: &k{n} [{', '.join([f'*k{n - 1}'] * 9)}]\n" for n in range(1, 10)
)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("tasks: {}\nseeds: 1\ntasks: {}", "tasks is given twice, on lines 1 and 3"),
        ("options: {own: &a {k: *a}}", "contains itself"),
        (BOMB, "over 100,000 values"),
        ("seeds: [1", "line 1"),
        ("- seeds", "must be a mapping"),
        ("", "must be a mapping"),
        ("labels: {a: \udce9}", "utf-8"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_by_name(text, cause):
    Path("mine.yaml").write_text(text, errors="surrogateescape")
    with pytest.raises(UserError, match=f"(?s)Cannot read the config mine.yaml: .*{cause}"):
        read_config(["mine.yaml"])


def test_files_are_in_the_keys_of_the_users_code_alone():
    def keys():
        plan = Plan(read_config([], ["environments=[own.py, acrobot]", "files=[maps]", "seeds=1"]))
        return {recipe.id for recipe in plan.needs("train")}

    with pytest.raises(UserError, match="there is no file at maps"):
        keys()
    Path("maps").mkdir()
    Path("maps/1").touch()
    before = keys()
    Path("maps/2").touch()
    assert {id.split(".")[0] for id in keys() - before} == {"run/own"}


def test_a_file_system_without_locks_is_named(monkeypatch):
    def unsupported(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr("fcntl.flock", unsupported)
    with pytest.raises(UserError, match="has no `flock`"):
        lock_results()
