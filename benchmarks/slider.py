"""From a slider's move to the new picture, for each view of each bundled game.

The time is that of the kernel: from the handle's new value to the picture handed to the browser.
`settled` is until the last of the 1,000 runs is drawn.
"""

import argparse
import os
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter, process_time

import pandas as pd

import balance
from balance.widgets.edits import STATE_VARIABLE

# The slider to move, and the views whose picture it changes.
ECONOMY_VIEWS = ["penurie_rates", "shortage_causes", "pool_saturation", "pool_levels", "chain"]
ECONOMY_VIEWS += ["state_timeline", "run_levels", "state_shares"]
CASES = {
    "colony": ("B_POMPE.count", ECONOMY_VIEWS),
    "outpost": ("solar_1.count", [*ECONOMY_VIEWS, "readiness"]),
    "harbour": ("tavern.cost.coin", ["pacing", "walls"]),  # the greedy bot plans anew
    "chemistry": ("card-o.count", ["card_frequency", "reaction_reachability", "seats"]),
}
POSITIONS = {"colony": (2, 4, 5), "outpost": (1, 3, 4), "chemistry": (2, 3, 4)}
POSITIONS["harbour"] = (20, 25, 30)


def time_move(panel, name, position):
    """Milliseconds to the first picture, of CPU until then, and to the final picture."""
    drawn = []

    def note(_):
        drawn.append((perf_counter(), process_time()))

    shown = panel.stage.image, panel.stage.page  # A graph is a page, and not an image.
    for widget in shown:
        widget.observe(note, "value")
    began, cpu = perf_counter(), process_time()
    panel.sidebar.sliders[name].handle.value = position
    panel.wait()
    settled = perf_counter()
    for widget in shown:
        widget.unobserve(note, "value")
    return [1000 * span for span in (drawn[0][0] - began, drawn[0][1] - cpu, settled - began)]


def measure(game, moves=9):
    """By view: the median of each time of `time_move`, and the slowest first picture."""
    (name, views), positions = CASES[game], POSITIONS[game]
    panel = balance.explore(balance.load(balance.example(game)), name)
    rows = []
    for view in views:
        panel.reset()
        panel.show(view)
        panel.wait()
        times = [time_move(panel, name, positions[move % len(positions)]) for move in range(moves)]
        picture, cpu, settled = zip(*times, strict=True)
        rows.append((game, view, median(picture), max(picture), median(cpu), median(settled)))
    panel.close()
    columns = ["game", "view", "picture_ms", "slowest_ms", "cpu_ms", "settled_ms"]
    return pd.DataFrame(rows, columns=columns).set_index(["game", "view"])


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--moves", type=int, default=9, help="moves timed for each view")
    options = parser.parse_args(arguments)
    with TemporaryDirectory() as state:
        os.environ[STATE_VARIABLE] = state  # Or these moves would be offered to the user.
        table = pd.concat([measure(game, options.moves) for game in CASES])
    print(table.round().astype(int).to_string())


if __name__ == "__main__":
    main()
