"""What a cluster is asked for. The tests marked `slurm` submit to a real one."""

import re

import pytest
from studies import FIG2, ROOT, Study, complete_log

SLURM = ["--profile", "workflow/profiles/slurm", "--slurm-status-command", "squeue"]
SLURM += ["--slurm-init-seconds-before-status-checks", "2"]
LONG = {"policy": "random", "cumulant": "observation", "episodes": 10**6}


def submissions(said):
    """Slurm's number for each."""
    return re.findall(r"submitted with SLURM jobid (\d+)", complete_log(said))


def test_long_jobs_and_those_on_a_gpu_are_left_out_of_groups(tiny):
    on_gpu = {"policy": "sticky", "cumulant": "observation", "device": "cuda"}
    tiny.configure(conditions={"long": LONG, "on_gpu": on_gpu})
    said = tiny.snakemake("train", "-n", "--groups", "run=run", "--group-components", "run=10")
    packed = re.findall(r"^ +Job \d+: run mountain_car\.(\w+)", said, re.MULTILINE)
    alone = re.findall(r"^Job \d+: run mountain_car\.(\w+)", said, re.MULTILINE)
    assert packed == ["random"] * 2
    assert sorted(alone) == ["random"] * 2 + ["sticky"] * 2


@pytest.mark.slurm
def test_slurm_gives_the_same_bits_in_fewer_submissions(small, tmp_path):
    study = Study.create(tmp_path / "on a cluster")
    (study.folder / "config.yaml").write_text((small.folder / "config.yaml").read_text())
    said = study.run("snakemake", FIG2, *SLURM)
    assert study.bits() == small.bits()
    assert 0 < len(submissions(said)) < len(study.manifests()) / 3
    assert "has been submitted" not in said
    study.gvflab("audit", FIG2)


@pytest.mark.slurm
def test_on_slurm_sound_jobs_finish_beside_a_failing_one_and_ask_for_what_they_need(tiny):
    source = (ROOT / "examples/bursts.py").read_text()
    for name in "a", "z":
        (tiny.folder / f"{name}.py").write_text(source.replace("return self.action", "return 9"))
    tiny.configure(environments=["MiniGrid-FourRooms-v0"], policies=["a.py", "random", "z.py"])
    said = tiny.run("snakemake", "train", *SLURM, ok=False)
    made = [each["name"].split(".")[1] for each in tiny.manifests("encoder").values()]
    assert made == ["random"] * 2
    failed = re.findall(r"Cannot make encoder/\w+\.(\w+)\S+ The policy \w+ returned 9", said)
    assert sorted(failed) == ["a", "a", "z", "z"]
    job = tiny.run("scontrol", "show", "job", submissions(said)[-1])
    assert int(re.search(r"MinMemoryNode=(\d+)M", job)[1]) > 5500
    assert "gpu" not in re.search(r"TRES=\S+", job)[0]
