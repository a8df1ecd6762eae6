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

@kernel
def double(value):
    return 2 * step(value)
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


TOGETHER = """
from total import double
from balance.montecarlo import jit
jit.cores = lambda: 2
{}
jit.compile_together((total, (1,)), (double, (1,)))
assert double.signatures and total(1) and len(total.stats.cache_hits) == {}
"""


def test_the_largest_kernel_is_compiled_by_another_process(run):
    assert run(TOGETHER.format("", 1)) == (2, True)
    assert run() == (2, False)


def test_a_kernel_is_compiled_here_if_the_other_process_fails(run):
    assert run(TOGETHER.format("import sys; sys.executable = 'false'", 0)) == (2, True)


def test_another_version_of_a_kernel_in_the_cache_is_not_taken(run, tmp_path):
    run("total(0.5); ")
    for_floats, for_whole_numbers = sorted((tmp_path / "cache").rglob("*.nbc"))
    for_whole_numbers.write_bytes(for_floats.read_bytes())
    assert run() == (2, True)


def test_two_processes_give_their_compiled_code_different_names(run, tmp_path):
    """Under one name, a third process that loads both would call the wrong one, and crash."""
    names = tmp_path / "names"
    note = f"print(total.overloads.popitem()[1].fndesc.uid, file=open({str(names)!r}, 'a')); "
    for argument in ("1j", "0.5"):
        run(f"total({argument}); {note}")
    assert len(set(names.read_text().split())) == 2
