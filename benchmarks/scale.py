"""How time grows with the work, and how memory does not."""

import json

import balance
from balance.cards.formats.saving import one_file
from benchmarks.colony_models import economy, layout
from benchmarks.reaction_networks import repeated
from benchmarks.timing import in_new_process, row, seconds_per_run

# Linux only. `getrusage` would not do: a child inherits the peak of its parent.
_PEAK_MEGABYTES = """
import pathlib, re
import balance
from benchmarks.colony_models import economy, layout
{work}
status = pathlib.Path("/proc/self/status").read_text()
print(int(re.search(r"VmHWM:\\s+(\\d+)", status)[1]) / 1024)
"""
_SMALL_COLONY = "model = economy(layout(ticks=50))\n"
_CHEMISTRY = "model = balance.load(balance.example('chemistry'))\n"
_MEMORY_CASES = {
    "colonies": _SMALL_COLONY + "model.simulate({runs}, progress=False).timeline",
    "matches": _CHEMISTRY + "model.simulate({runs}, progress=False).zones",
    "compare": _SMALL_COLONY
    + "edited = model.replace({{'building1.count': 2}})\n"
    + "balance.compare(model, edited, runs={runs}, progress=False)",
}


def growth() -> None:
    runs, colony = 1000, economy(layout())
    base = seconds_per_run(colony, runs)
    larger = {
        "buildings": seconds_per_run(economy(layout(buildings=500)), runs),
        "ticks": seconds_per_run(economy(layout(ticks=5000)), runs),
        "runs": seconds_per_run(colony, 10 * runs) * 10,
    }
    for what, time in larger.items():
        row(f"ten times the {what}", f"{time / base:.1f}x the time", "at most 12x")
    game = balance.load_cards(balance.example("chemistry"))
    tenfold = balance.load_cards(repeated(json.loads(one_file(game.card_set)), 10))
    ratio = seconds_per_run(tenfold, 5000) / seconds_per_run(game, 5000)
    row("ten times the reactions and matters", f"{ratio:.1f}x the time", "at most 12x")


def peak_megabytes(work: str) -> float:
    return float(in_new_process(_PEAK_MEGABYTES.format(work=work)))


def memory() -> None:
    for what, work in _MEMORY_CASES.items():
        few, many = (peak_megabytes(work.format(runs=runs)) for runs in (10_000, 1_000_000))
        row(f"{what}: ten thousand runs, a million", f"{few:.0f} MB, {many:.0f} MB", "+50 MB")
    work = "economy(layout(1000, 100_000)).simulate(16, progress=False).timeline"
    row("1,000 buildings over 100,000 ticks", f"{peak_megabytes(work):.0f} MB", "1 GB")


def main() -> None:
    print("Growth, on one core")
    growth()
    print("Peak memory of the whole process")
    memory()
