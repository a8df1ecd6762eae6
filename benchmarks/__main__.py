"""Every benchmark in one run, or those named: python -m benchmarks speed scale"""

import os
import platform
import sys
from importlib import import_module
from importlib.metadata import version

BENCHMARKS = (
    "speed",
    "scale",
    "responsiveness",
    "waits",
    "slider",
    "slider_in_browser",
    "reaction_networks",
    "bots",
    "tuning",
    "strategy",
)

if __name__ == "__main__":
    names, sys.argv[1:] = sys.argv[1:] or BENCHMARKS, []
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numba", "simpy", "mesa"))
    machine = f"{platform.machine()}, {os.cpu_count()} cores"
    print(f"{machine}, Python {platform.python_version()}, {libraries}")
    for name in names:
        print(f"\n== {name}", flush=True)
        import_module(f"benchmarks.{name}").main()
