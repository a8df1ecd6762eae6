import os
import subprocess
import sys
from pathlib import Path

KERNEL = """
from balance.montecarlo.jit import kernel
from step import step

@kernel
def total(value):
    return step(value)
"""
STEP = """
from balance.montecarlo.jit import helper

@helper
def step(value):
    return value + {}
"""


def test_a_kernel_is_reused_until_a_helper_in_another_file_changes(tmp_path):
    def run():
        paths = os.pathsep.join([str(tmp_path), str(Path(__file__).resolve().parents[2])])
        settings = {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "PYTHONPATH": paths}
        done = subprocess.run(
            [sys.executable, "-B", "-c", "from total import total; print(total(1))"],
            env=os.environ | settings,
            capture_output=True,
            text=True,
            check=True,
        )
        return int(done.stdout), "compiling" in done.stderr

    (tmp_path / "total.py").write_text(KERNEL, encoding="utf-8")
    (tmp_path / "step.py").write_text(STEP.format(1), encoding="utf-8")
    assert run() == (2, True)
    assert run() == (2, False)
    (tmp_path / "step.py").write_text(STEP.format(5), encoding="utf-8")
    assert run() == (6, True)
