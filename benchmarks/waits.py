"""The waits for a report, each in a process of its own, here and in another checkout.

python -m benchmarks.waits                  this checkout
python -m benchmarks.waits FOLDER           and that one, such as a release, in the same run
python -m benchmarks.waits FOLDER card      only the waits whose name has this word
"""

import compileall
import json
import os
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
_PATIENCE_SECONDS = 600
_REPORT = """
import sys, time, balance
balance.report(balance.load({source}), sys.argv[1] + "/report.html", progress=False)
print(time.process_time())
"""


class Wait(NamedTuple):
    name: str
    source: str  # as code, in which `sys.argv[1]` is the folder of the inputs
    goal: str


# A game's first wait fills the empty cache of kernels that its later ones use.
WAITS = (
    Wait("the first colony report", "balance.example('colony')", "1.3x"),
    Wait("a later colony report", "balance.example('colony')", ""),
    Wait("a colony report on 3,000 buildings", "sys.argv[1] + '/colony'", "3x"),
    Wait("the first card report", "balance.example('chemistry')", "1.5x"),
    Wait("a later card report", "balance.example('chemistry')", "2x"),
    Wait("a card report on 20,000 reactions", "sys.argv[1] + '/reactions.json'", "3x"),
)


class Taken(NamedTuple):
    wall: float
    cpu: float | None  # None if it was stopped

    def __str__(self) -> str:
        if self.cpu is None:
            return f"over {self.wall:.0f} s"
        return f"{self.wall:.1f} s (CPU {self.cpu:.1f})"


def write_inputs(folder: Path) -> None:
    (folder / "reactions.json").write_text(json.dumps(synthetic_network(20_000)), encoding="utf-8")
    save(layout(buildings=3000), folder / "colony")


def measure(wait: Wait, checkout: Path, inputs: str, cache: Path) -> Taken:
    command = [sys.executable, "-c", _REPORT.format(source=wait.source), inputs]
    environment = os.environ | {"PYTHONPATH": str(checkout), "NUMBA_CACHE_DIR": str(cache)}
    began = time.perf_counter()
    try:
        printed = subprocess.check_output(
            command, cwd=checkout, env=environment, timeout=_PATIENCE_SECONDS
        )
    except subprocess.TimeoutExpired:
        return Taken(_PATIENCE_SECONDS, None)
    return Taken(time.perf_counter() - began, float(printed.split()[-1]))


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
            against = "".join(f" against {each}: {each.wall / here.wall:.1f}x" for each in there)
            row(wait.name, f"{here}{against}", wait.goal if there else "")


if __name__ == "__main__":
    main()
