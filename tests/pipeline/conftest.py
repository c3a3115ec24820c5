import shutil

import pytest
from studies import FIG2, ROOT, UNTUNED, Study, built_once


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    """Figure 2 for a vector task and a grid. Do not change it: take `study`."""
    return built_once(
        tmp_path_factory,
        "small",
        [FIG2],
        environments=["mountain_car", "empty"],
        policies=["random", "main_task"],
    )


@pytest.fixture
def study(small, tmp_path):
    return small.copy(tmp_path / "a study's folder")


@pytest.fixture(scope="session")
def whole(tmp_path_factory):
    """Everything that `snakemake` builds, for the other two environments."""
    return built_once(
        tmp_path_factory,
        "whole",
        ["all"],
        environments=["acrobot", "door_key"],
        policies=["sticky", "main_task", "greedy"],
        cumulants=["difference"],
        step_sizes=[5e-4],
        tasks={"door_key": {"pretrain_step_size": 5e-4}},
        seeds=3,
    )


@pytest.fixture
def tiny(tmp_path):
    """Not yet built: two encoders and their runs."""
    return Study.create(
        tmp_path / "tiny",
        studies=["auxiliary"],
        environments=["mountain_car"],
        policies=["random"],
        cumulants=["observation"],
        baselines=[],
        controls=[],
        **UNTUNED,
    )


@pytest.fixture
def edit(study, tmp_path):
    """Edits a private copy of the package."""
    shutil.copytree(ROOT / "src", tmp_path / "src")
    (tmp_path / "workflow").symlink_to(ROOT / "workflow")
    study.env["PYTHONPATH"] = str(tmp_path / "src")

    def replace(file, old, new):
        path = tmp_path / "src/gvflab" / file
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    return replace
