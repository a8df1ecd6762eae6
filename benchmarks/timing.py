"""Clocks and child processes for the benchmarks."""

import gc
import os
import subprocess
import sys
import time
from collections.abc import Callable


def seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """The least wall time of several tries."""
    times = []
    for _ in range(repeats):
        gc.collect()
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def seconds_per_run(model, runs: int, workers: int = 1, repeats: int = 3) -> float:
    """Through the public `simulate`, with the tables that a user would then read."""

    def work() -> None:
        result = model.simulate(runs, workers=workers, progress=False)
        names = ("buildings", "resources", "timeline") if model.kind == "economy" else ("cards",)
        for name in ("summary", *names):
            getattr(result, name)

    model.simulate(1, progress=False)  # compiles
    return seconds(work, repeats) / runs


def in_new_process(code: str, **environment: str) -> str:
    """What `code` prints in a fresh interpreter."""
    command = [sys.executable, "-c", code]
    return subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, check=True
    ).stdout


def row(what: str, measured: str, goal: str = "") -> None:
    print(f"  {what:<52} {measured:<38} {f'goal: {goal}' if goal else ''}".rstrip(), flush=True)
