"""The waits that a user feels: starting, compiling, and stopping with Ctrl-C."""

import subprocess
import sys
import tempfile

from benchmarks.timing import in_new_process, row, seconds

_FIRST_RUN = """
import time, balance
model = balance.load(balance.example({game!r}))
began = time.perf_counter()
model.simulate(10, progress=False)
print(time.perf_counter() - began)
"""
_INTERRUPT = """
import os, signal, threading, time, balance
model = balance.load(balance.example({game!r}))
expected = model.simulate(10, progress=False).summary
sent = []

def interrupt():
    sent.append(time.perf_counter())
    os.kill(os.getpid(), signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(1, interrupt).start()
try:
    model.simulate(10**8, progress=False)
except KeyboardInterrupt:
    print(time.perf_counter() - sent[0])
assert model.simulate(10, progress=False).summary.equals(expected)
"""


def main() -> None:
    print("Start and stop")
    row("import balance", f"{seconds(lambda: in_new_process('import balance')):.2f} s")
    command = [sys.executable, "-m", "balance", "--help"]
    row("balance --help", f"{seconds(lambda: subprocess.check_output(command)):.2f} s")
    for game in ("colony", "chemistry"):
        with tempfile.TemporaryDirectory() as cache:
            code = _FIRST_RUN.format(game=game)
            first, second = (float(in_new_process(code, NUMBA_CACHE_DIR=cache)) for _ in range(2))
        times = f"{first:.1f} s, {second:.1f} s"
        row(f"{game}: first run ever, in a second process", times, "20 s")
        delay = float(in_new_process(_INTERRUPT.format(game=game)))
        row(f"{game}: Ctrl-C to prompt", f"{delay * 1000:.1f} ms")
