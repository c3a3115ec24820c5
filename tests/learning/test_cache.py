"""The cache of compiled kernels, on a kernel whose callee is in another file."""

import os
import subprocess
import sys

import pytest

ENTRY = """
import callee
from numba import int64
from gvflab.jit import cached

@cached("callee", types={types})
def entry(x):
    return callee.value() + x

print(entry(0))
"""


@pytest.fixture(params=["None", "(int64,)"])
def run(request, tmp_path):
    (tmp_path / "entry.py").write_text(ENTRY.format(types=request.param))

    def with_value(value, cache):
        source = f"from gvflab.jit import inner\n@inner\ndef value():\n    return {value}\n"
        (tmp_path / "callee.py").write_text(source)
        env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / cache)}
        command = [sys.executable, "-B", "-c", "import entry"]
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)

    return with_value


def test_without_a_folder_to_write_in_nothing_is_kept_and_nothing_is_stale(run, tmp_path):
    (tmp_path / "file").touch()
    first, second = (run(value, "file/cache") for value in (1, 2))
    assert (first.stdout, second.stdout) == ("1\n", "2\n")
    assert "NUMBA_CACHE_DIR" in second.stderr
    assert not list(tmp_path.rglob("*.nb?"))


def test_a_file_that_was_cut_short_is_compiled_again(run, tmp_path):
    run(1, "cache")
    for suffix in "nbc", "nbi":
        (path,) = tmp_path.rglob(f"*.{suffix}")
        half = path.read_bytes()[: path.stat().st_size // 2]
        path.write_bytes(half)
        assert run(1, "cache").stdout == "1\n"
        assert path.stat().st_size > len(half)
