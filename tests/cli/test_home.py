import os
from pathlib import Path

import pytest

from balance.cli.lab import jupyter_state


@pytest.mark.parametrize("has_home", [True, False])
def test_jupyter_gets_temporary_folders_only_without_a_home(has_home, tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path if has_home else tmp_path / "absent"))
    monkeypatch.delenv("JUPYTER_RUNTIME_DIR", raising=False)
    monkeypatch.setenv("JUPYTER_CONFIG_DIR", "mine")
    with jupyter_state():
        runtime = os.environ.get("JUPYTER_RUNTIME_DIR")
        assert runtime is None if has_home else Path(runtime).parent.is_dir()
        assert os.environ["JUPYTER_CONFIG_DIR"] == "mine"
    assert "JUPYTER_RUNTIME_DIR" not in os.environ
