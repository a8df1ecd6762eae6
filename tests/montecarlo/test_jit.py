import os
import subprocess
import sys
from pathlib import Path

import pytest

KERNEL = """
from balance.montecarlo.jit import kernel
from step import step

@kernel
def total(value):
    return step(value)
"""
STEP = """
from balance.montecarlo.compiling import helper

@helper
def step(value):
    return value + {}
"""


@pytest.fixture
def run(tmp_path):
    """Calls the kernel in a new process, and gives its result and whether it was compiled."""

    def call(prelude=""):
        paths = os.pathsep.join([str(tmp_path), str(Path(__file__).resolve().parents[2])])
        settings = {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "PYTHONPATH": paths}
        done = subprocess.run(
            [sys.executable, "-B", "-c", f"from total import total; {prelude}print(total(1))"],
            env=os.environ | settings,
            capture_output=True,
            text=True,
            check=True,
        )
        return int(done.stdout), "compiling" in done.stderr

    (tmp_path / "total.py").write_text(KERNEL, encoding="utf-8")
    (tmp_path / "step.py").write_text(STEP.format(1), encoding="utf-8")
    return call


def test_a_kernel_is_reused_until_a_helper_in_another_file_changes(run, tmp_path):
    assert run() == (2, True)
    assert run() == (2, False)
    (tmp_path / "step.py").write_text(STEP.format(5), encoding="utf-8")
    assert run() == (6, True)


def test_a_damaged_cache_is_rebuilt(run, tmp_path):
    run()
    for pattern, kept in [("*.nbi", 0), ("*.nbc", 100)]:
        (file,) = (tmp_path / "cache").rglob(pattern)
        file.write_bytes(file.read_bytes()[:kept])
        assert run() == (2, True)
    assert run() == (2, False)


def test_a_run_goes_on_where_no_cache_can_be_made(run, tmp_path):
    (tmp_path / "cache").write_text("a file, not a folder")
    assert run() == (2, True)
    assert not list(tmp_path.rglob("*.nbi"))


def test_a_run_goes_on_when_the_cache_cannot_be_saved(run, tmp_path):
    spoil = "import os; folder = total.stats.cache_path; os.rmdir(folder); open(folder, 'w'); "
    assert run(spoil) == (2, True)
