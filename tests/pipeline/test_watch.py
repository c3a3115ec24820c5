"""What `gvflab watch` says about an agent, in a store of the last release."""

import tarfile

import pytest
from studies import ROOT

from gvflab.cli.watch import watch
from gvflab.figures.embedded import payload
from gvflab.results.record import Record


@pytest.fixture
def page_of(tmp_path, monkeypatch):
    with tarfile.open(ROOT / "tests/pipeline/data/format_2.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    return lambda *names: watch(Record.read(), *names, 0).read_text()


def test_a_vectors_gvfs_go_through_the_signals_at_each_discount(page_of):
    episode, _, gvfs = payload(page_of("mountain_car", "joint"))["charts"]
    assert [key["label"] for key in episode["legend"]] == ["push left", "no push", "push right"]
    assert gvfs["slider"]["captions"][:3] == [
        "position, discount 0",
        "velocity, discount 0",
        "position, discount 0.5",
    ]


def test_backward_gvfs_from_another_grid_have_cells_and_no_exact_values(page_of):
    page = page_of("door_key", "backward")
    _, values, gvfs = payload(page)["charts"]
    assert "signal&#39;s past values" in page
    assert [len(each["panels"]) for each in (values, gvfs)] == [3, 1]
    # Cells of 4 pixels, inside a crop of 8, in a frame of 40.
    assert gvfs["slider"]["outlines"][7] == [12 / 40, 12 / 40, 16 / 40, 16 / 40]
    assert gvfs["slider"]["captions"][7].startswith("brightness in the cell 2 down, 2 across")
