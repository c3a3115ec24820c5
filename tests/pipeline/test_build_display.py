"""What a build shows while it runs."""

import os
import pty
import re
import subprocess
from contextlib import suppress

import pytest
from studies import CURVES, one_curve, rules_run

from gvflab.cli import build_monitor
from gvflab.results.jobs import Overview

WITH_BASELINE = ["--config", "baselines=[scratch]"]
BROKEN = """
from gvflab.auxiliary.policies.policy import Policy

class Broken(Policy):
    def act(self, observation):
        return 1 / 0
"""


@pytest.fixture
def built(tmp_path_factory, tmp_path):
    return one_curve(tmp_path_factory).copy(tmp_path / "study")


def on_a_terminal(study, *arguments):
    """Everything that a build writes to a terminal."""
    ours, theirs = pty.openpty()
    command = ["snakemake", "-j1", "--nocolor", *arguments]
    env = study.env | {"TERM": "xterm"}
    with subprocess.Popen(command, cwd=study.folder, env=env, stdout=theirs, stderr=theirs):
        os.close(theirs)
        written = b""
        with suppress(OSError):  # That is how a terminal says that its writers have gone.
            while chunk := os.read(ours, 4096):
                written += chunk
    os.close(ours)
    return written.decode()


def rows_on_screen(written):
    """Play the carriage returns and the erasures, as a terminal would."""
    rows = []
    for line in written.split("\r\n"):
        row = ""
        for stroke in line.split("\r"):
            if stroke.startswith("\x1b[K"):
                row = ""
            text = stroke.replace("\x1b[K", "")
            row = text + row[len(text) :]
        rows.append(row)
    return rows


def test_a_pipe_gets_progress_and_health_in_a_few_lines_and_the_log_gets_everything(built):
    said = built.snakemake(CURVES, *WITH_BASELINE)
    assert re.search(r"^0 of 3 jobs done, about \d+ s left; now 1 run$", said, re.MULTILINE)
    assert "with 3 of 3 jobs done.\nUnhealthy on mountain_car: 0 of 1 " in said
    assert said.endswith("The agent is not healthy on mountain_car.\n")
    assert not re.search(r"[0-9a-f]{16}|\x1b|\r", said)
    assert rules_run(said) == ["run", "table", "publish"]


def test_a_terminal_keeps_no_progress_line_and_shows_a_users_rule_whole(built):
    built.add_rules(f'rule mine:\n    input: "{CURVES}"\n    shell: "echo hi"\n')
    written = on_a_terminal(built, "mine", *WITH_BASELINE)
    rows = rows_on_screen(written)
    assert " left; now 1 run\r" in written
    assert not [row for row in rows if " left" in row]
    assert {"localrule mine:", "hi"} <= set(rows)


def test_a_failure_gives_its_cause_first_and_then_its_log(built):
    (built.folder / "broken.py").write_text(BROKEN)
    said = built.snakemake(CURVES, "--config", "policies=[broken.py]", ok=False)
    found = re.search(
        r"Cannot make encoder/\S+ ZeroDivisionError.*\n(?:.* left.*\n)?  See (.*)", said
    )
    assert 'broken.py", line 6' in (built.folder / found[1]).read_text()
    assert "with 0 of 4 jobs done and 1 failed." in said
    assert "Error in rule" not in said


def test_p_gives_snakemakes_own_output_with_the_stores_reasons(built):
    (built.folder / CURVES).write_text("spoilt")
    said = built.snakemake(CURVES, "-p")
    assert "Reason: It is not a copy of table/curves-" in said
    assert "1 of 1 steps (100%) done" in said


def test_a_finding_is_news_once_however_its_figures_change(monkeypatch):
    def next_check_finds(finding):
        answer = f'{{"findings": ["{finding}"], "summary": "Not healthy."}}'
        monkeypatch.setattr(build_monitor, "CHECK", ["echo", answer])

    runs = [f"run/{number}" for number in range(5)]
    monkeypatch.setattr(Overview, "read", lambda: Overview(0, 1, runs, []))
    monkeypatch.setattr(build_monitor, "SECONDS_BEFORE_FIRST_CHECK", 0)
    monkeypatch.setattr(build_monitor, "PAUSE_PER_SECOND_OF_WORK", 0)
    checks = build_monitor.HealthChecks()
    next_check_finds("On Task-v0: 0 of 1 learned.")
    assert checks.news(set()) == []
    assert checks.news(set(runs[:1])) == ["So far: On Task-v0: 0 of 1 learned."]
    next_check_finds("On Task-v0: 1 of 2 learned.")
    assert checks.news(set(runs[:2])) == []
    next_check_finds("On Task-v1: 1 of 3 learned.")
    assert checks.news(set(runs[:3])) == ["So far: On Task-v1: 1 of 3 learned."]
    assert checks.last_word(set(runs[:3])) == ["On Task-v1: 1 of 3 learned.", "Not healthy."]
