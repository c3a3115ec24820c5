"""A config that gvflab saves means the same when it is copied out and read as the user's own."""

import json

import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st

from gvflab.config.syntax import read_text
from gvflab.plan.load_config import read_config
from gvflab.store import configs, snapshots

TEXTS = ["09", "None", "1e-3", "𝛼", "-.5E2", "0x1F", "+.INF", "1_0", "null", "1:30"]


@given(st.text("0189+-._eExNon:𝛼 ", max_size=5) | st.text(max_size=5))
@example("None")
@example("1e-3")
def test_any_text_stays_text_for_both_readers(text):
    config = {"options": {text: [text, 9, 1e-05, None]}}
    saved = configs.as_yaml(config).decode()
    assert read_text(saved) == yaml.safe_load(saved) == config


@pytest.mark.parametrize("name", ["mine.json", "mine.yaml"])
def test_texts_survive_a_copy_of_a_saved_config_and_of_a_snapshots(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.py").touch()
    settings = {"environments": ["own.py"], "options": {"own": {"texts": TEXTS}}}
    (tmp_path / name).write_text(json.dumps(settings | {"labels": {"random": "𝛼"}}))
    config = read_config([name]).resolved()
    assert config["options"]["own"]["texts"] == TEXTS
    assert config["labels"]["random"] == "𝛼"
    configs.save(tmp_path / "copy.yaml", config)
    snapshots.save(tmp_path / "snapshot", {}, config, {})
    for copy in "copy.yaml", "snapshot/config.yaml":
        assert read_config([copy]).resolved() == config
