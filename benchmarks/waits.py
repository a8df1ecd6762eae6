"""The waits for `balance report`, from its start to its exit, here and in another checkout.

python -m benchmarks.waits                  this checkout
python -m benchmarks.waits FOLDER           and that one, such as a release, in the same run
python -m benchmarks.waits FOLDER card      only the waits whose name has this word
"""

import compileall
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks.colony_models import layout, save
from benchmarks.reaction_networks import synthetic_network
from benchmarks.timing import row

_HERE = Path(__file__).parents[1]
_TRIES = 2
_PATIENCE_SECONDS = 120


class Wait(NamedTuple):
    name: str
    source: str  # in the checkout, or in the folder of the inputs
    goal: str = ""
    is_first: bool = False  # no kernel is compiled yet


WAITS = (
    Wait("the first colony report", "data/colony", "1.3x", is_first=True),
    Wait("a later colony report", "data/colony"),
    Wait("a colony report on 3,000 buildings", "{inputs}/colony", "3x"),
    Wait("the same colony without chance", "{inputs}/certain", "3x"),
    Wait("the first card report", "data/chemistry", "1.5x", is_first=True),
    Wait("a later card report", "data/chemistry", "2x"),
    Wait("a card report on 20,000 reactions", "{inputs}/reactions.json", "3x"),
)


def write_inputs(folder: Path) -> None:
    (folder / "reactions.json").write_text(json.dumps(synthetic_network(20_000)), encoding="utf-8")
    save(layout(buildings=3000), folder / "colony")
    save(layout(buildings=3000), folder / "certain", chance=False)


def measure(wait: Wait, checkout: Path, inputs: str, cache: Path) -> float:
    """The least wall time, or the patience if that ran out."""
    source, page = wait.source.format(inputs=inputs), cache.with_suffix(".html")
    command = [sys.executable, "-m", "balance", "report", source, "--output", str(page)]
    settings = os.environ | {"PYTHONPATH": str(checkout), "NUMBA_CACHE_DIR": str(cache)}
    times = []
    for _ in range(_TRIES):
        if wait.is_first:
            shutil.rmtree(cache, ignore_errors=True)
        began = time.perf_counter()
        try:
            subprocess.check_output(
                command,
                stderr=subprocess.STDOUT,
                cwd=checkout,
                env=settings,
                timeout=_PATIENCE_SECONDS,
            )
        except subprocess.TimeoutExpired:
            return _PATIENCE_SECONDS
        times.append(time.perf_counter() - began)
    return min(times)


def _text(seconds: float) -> str:
    return f"over {seconds} s" if seconds == _PATIENCE_SECONDS else f"{seconds:.1f} s"


def main() -> None:
    other, word = [*sys.argv[1:], "", ""][:2]
    checkouts = [_HERE, Path(other).resolve()] if other else [_HERE]
    for checkout in checkouts:
        compileall.compile_dir(checkout / "balance", quiet=1)  # as an installer does
    with tempfile.TemporaryDirectory() as inputs:
        write_inputs(Path(inputs))
        for wait in (each for each in WAITS if word in each.name):
            here, *there = (
                measure(wait, checkout, inputs, Path(inputs, f"kernels{number}"))
                for number, checkout in enumerate(checkouts)
            )
            against = "".join(f" against {_text(each)}: {each / here:.1f}x" for each in there)
            row(wait.name, _text(here) + against, wait.goal if there else "")


if __name__ == "__main__":
    main()
