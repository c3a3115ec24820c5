"""What jobs keep of the user's code: its text, and what it prints."""

import json
import os
import py_compile
import shutil
from contextlib import chdir
from pathlib import Path

import pytest
from studies import CURVES, UNTUNED, Study, corrupt

from gvflab.cli import audit, garbage
from gvflab.cli.snapshot import snapshot
from gvflab.errors import UserError
from gvflab.layout import STORE, job_file, order_file
from gvflab.plan.load_config import read_config
from gvflab.results.lineage import trace
from gvflab.results.record import Record
from gvflab.store import files, job_log, own_code, snapshots
from gvflab.store.artifacts import Store
from gvflab.store.freshness import fault

POLICY = b"""\
# coding: latin-1 (caf\xe9)\r
import ctypes, importlib, logging, os, subprocess, sys\r
import helper
from gvflab.auxiliary.policies.policy import Policy

if __name__ == "__main__":
    import unused

sys.path.append("../lib")
far = importlib.import_module("f" + "ar")
secret = open("keys.py").read() + open("data.txt").read()
print("by print", far.NUMBER)
print("to stderr", file=sys.stderr)
logging.error("an error that it gets over")
ctypes.CDLL(None).puts(b"by C \\xff")
subprocess.run(["echo", "by a child"])


class Mine(Policy):
    def act(self, observation):
        if "BREAK" in os.environ:
            exec(os.environ["BREAK"])
        return self.uniform()
"""
KEPT = {"mine.py": POLICY, "helper.py": b"# Helps.\n", "../lib/far.py": b"NUMBER = 2\n"}
NOT_KEPT = {"unused.py": b"SECRET = 1", "keys.py": b"SECRET = 2", "data.txt": b"SECRET 3"}
PRINTED = ("by print 2", "to stderr", "an error that it gets over", "by C", "by a child")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Two blocks of one curve, and what their build printed."""
    study = Study.create(
        tmp_path_factory.mktemp("kept") / "study",
        studies=["auxiliary"],
        environments=["mountain_car"],
        policies=["mine.py"],
        cumulants=["observation"],
        baselines=[],
        controls=[],
        seeds=2,
        seeds_per_encoder=1,
        **UNTUNED,
    )
    far = study.folder / "../lib/far.py"
    files.write(far, b"NUMBER = 1\n")
    py_compile.compile(far)  # Python would trust this, since the edit keeps the size and date.
    before = far.stat()
    for path, text in (KEPT | NOT_KEPT).items():
        files.write(study.folder / path, text)
    os.utime(far, ns=(before.st_atime_ns, before.st_mtime_ns))
    return study, study.snakemake(CURVES)


@pytest.fixture
def study(built, tmp_path, monkeypatch):
    shutil.copytree(built[0].folder.parent, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path / "study")
    return Study(tmp_path / "study")


def texts_in(root):
    return sorted((root / name).read_bytes() for name in own_code.files_in(root))


def save(*without, replace=False, extend=False):
    return snapshot(Record.read(), "v1", replace, extend, set(without))


def run_job(study, id, ok=True):
    return study.run(
        "python", "-m", "gvflab.stages.job", order_file(id), job_file(id, "log"), ok=ok
    )


def test_the_store_keeps_each_imported_module_once_and_nothing_else(study):
    assert texts_in(STORE) == sorted(KEPT.values())
    encoders = study.manifests("encoder").values()
    expected = {path: files.checksum(text) for path, text in KEPT.items()}
    assert [each["own_code"] for each in encoders] == [expected, expected]


def test_audit_shows_the_code_after_it_was_edited_or_deleted(study):
    Path("mine.py").write_text("edited")
    Path("helper.py").unlink()
    origin = trace(Path(CURVES))
    listing = b"".join(audit.code_listing(origin, None))
    assert all(text in listing for text in KEPT.values())
    found = audit.audit(origin, None)
    assert found["ok"]
    assert {x["path"]: Path(x["kept_in"]).read_bytes() for x in found["code"]} == KEPT
    assert [x["path"] for x in found["code"] if x["is_current"]] == ["../lib/far.py"]


def test_a_snapshot_alone_shows_the_code_that_ran(study, tmp_path):
    Path("mine.py").write_text("edited")
    assert "It holds your code: ../lib/far.py, helper.py, mine.py." in save()
    alone = Study(tmp_path / "coauthor")
    shutil.copytree("snapshots/v1", alone.folder / "v1")
    assert texts_in(alone.folder / "v1") == sorted(KEPT.values())
    assert not [p for p in alone.folder.rglob("*.*") if b"SECRET" in p.read_bytes()]
    said = alone.gvflab("audit", "v1", "--code", "--curve", "mountain_car/mine", errors="replace")
    assert "class Mine(Policy)" in said
    with chdir(alone.folder):
        assert audit.audit(trace(Path("v1")), None)["ok"]
        corrupt(Path("v1", own_code.file_of(files.checksum(POLICY))))
        with pytest.raises(UserError, match="was changed"):
            trace(Path("v1"))


def test_extending_keeps_a_snapshots_code_without_the_store(study):
    save()
    shutil.rmtree(STORE)
    save(extend=True)
    assert sorted(snapshots.load("v1").code.values()) == sorted(KEPT.values())


def test_a_snapshot_can_leave_the_code_out(study):
    save()
    save("code", replace=True)
    assert texts_in(Path("snapshots/v1")) == []
    listing = b"".join(audit.code_listing(trace(Path("snapshots/v1")), None))
    assert b"is not kept here" in listing


def test_a_damaged_text_is_named_and_one_job_mends_it(study):
    first, second = study.manifests("encoder")
    bits = study.bits()
    corrupt(STORE / own_code.file_of(files.checksum(POLICY)))
    assert "held the text of mine.py" in trace(Path(CURVES)).problems[0]
    assert fault(Store(STORE), second).startswith("is damaged")
    with pytest.raises(UserError, match=r"copy of mine\.py is damaged"):
        save()
    assert len(study.load("curves")) > 0
    run_job(study, first)
    assert fault(Store(STORE), second) is None
    assert not trace(Path(CURVES)).problems
    assert study.bits() == bits


def test_gc_deletes_a_text_with_the_last_artifact_that_ran_it(study):
    def add_artifact(name, code):
        order = {"id": f"run/{name}-0", "key": name, "inputs": {}}
        Store(STORE).save(order, {}, {}, {"seconds": 0}, code)

    def collect(delete):
        return list(garbage.collect([read_config()], delete))

    add_artifact("old", {"mine.py": b"old", "helper.py": KEPT["helper.py"], "b.py": b"shared"})
    collect(delete=False)
    assert len(texts_in(STORE)) == 5
    add_artifact("unlisted", {"b.py": b"shared"})
    collect(delete=True)
    assert texts_in(STORE) == sorted([*KEPT.values(), b"shared"])
    collect(delete=True)
    assert texts_in(STORE) == sorted(KEPT.values())


def test_artifacts_from_before_code_was_kept_say_so(study):
    save()
    old = snapshots.load("v1")
    manifests = json.loads(json.dumps(old.manifests))
    for each in manifests.values():
        each.pop("own_code", None)
    snapshots.save(old.folder, old.tables, old.config, manifests)
    listing = b"".join(audit.code_listing(trace(old.folder), None)).decode()
    assert "mine.py made 2 of the artifacts, before gvflab kept the text" in listing


def test_what_a_plug_in_prints_is_in_its_log_alone(built):
    study, terminal = built
    logs = list(study.folder.glob("results/jobs/encoder/*.log"))
    assert len(logs) == 2
    assert not [line for line in PRINTED if line in terminal]
    for log in logs:
        assert all(line.encode() in log.read_bytes() for line in PRINTED)
        assert job_log.cause_of_failure(log) is None
        assert job_log.latest_progress(log).endswith("is sound")


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("print('last words', end=''); 1 / 0", "ZeroDivisionError: division by zero (mine.py, "),
        ("print('last words'); ctypes.string_at(0)", "Its process was ended by signal 11"),
    ],
)
def test_a_failed_job_gives_its_cause_in_one_line_and_the_rest_in_its_log(study, statement, cause):
    id, _ = study.manifests("encoder")
    shutil.rmtree(STORE / id)
    study.env["BREAK"] = statement
    (line,) = run_job(study, id, ok=False).splitlines()
    assert line.startswith(f"Cannot make {id}: {cause}")
    log = job_file(id, "log")
    assert job_log.cause_of_failure(log).startswith(cause)
    assert b"last words" in log.read_bytes()
    assert b'mine.py", line 22' in log.read_bytes()
