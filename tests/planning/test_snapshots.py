"""A snapshot's folder, when a save is cut short."""

import os
import shutil
from itertools import count
from pathlib import Path

import pytest

from gvflab.store import snapshots

OLD, NEW = {"curves": b"old", "visits": b"old"}, {"curves": b"new", "training": b"new"}


def save(tables):
    snapshots.save(snapshots.folder_for("v1", replace=True), tables, {"seeds": 1}, {})


def killed_at(step, tables):
    """Save in a child that dies, with no clean-up, before its `step`th change to a name."""
    if not (child := os.fork()):
        steps = count()

        def dying(real):
            return lambda *a, **k: os._exit(1) if next(steps) == step else real(*a, **k)

        for name in "replace", "rename", "unlink", "rmdir":
            setattr(os, name, dying(getattr(os, name)))
        try:
            save(tables)
        finally:
            os._exit(0)
    return os.waitpid(child, 0)[1] != 0


@pytest.mark.filterwarnings("ignore:.*fork")
def test_wherever_a_replacement_is_killed_the_old_or_the_new_is_there(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    seen = []
    for step in count():
        shutil.rmtree("snapshots", ignore_errors=True)
        save(OLD)
        killed = killed_at(step, NEW)
        seen.append(snapshots.load("v1").tables)
        save(NEW)
        assert {path.stem for path in Path("snapshots/v1").rglob("*.parquet")} == NEW.keys()
        if not killed:
            break
    assert seen == [OLD] * seen.count(OLD) + [NEW] * seen.count(NEW)
    assert min(seen.count(OLD), seen.count(NEW)) > 5
