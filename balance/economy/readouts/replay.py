"""One run, tick by tick, read from the same kernel that played it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from balance.economy.engine.layout import ABSENT, OPERATIONAL, STATE_NAMES, Colony, Table
from balance.economy.engine.simulation import ColonySimulation
from balance.economy.engine.tick import play_ticks
from balance.economy.spec import MILLION
from balance.errors import DataError

MOST_ROWS = 10_000_000
_STATUSES = ("", "idle", "ok", "penurie")


def replay(simulation: ColonySimulation, seed: int, run: int) -> pd.DataFrame:
    setup, subjects = simulation.setup, simulation.plan.subjects
    _refuse_long_table(simulation, simulation.plan.rows("instances"))
    colony = simulation.start(seed, run, 1)
    shape = (setup.ticks, len(colony.instances))
    states, units, statuses = np.zeros((3, *shape), np.int32)
    missing = np.empty(shape, object)
    missing.fill(())
    counters = colony.units["ok_turns"], colony.units["penurie_turns"], colony.needs["missed"]
    ok, penurie, missed = (counter[:, 0] for counter in counters)
    needs = _needs_by_instance(colony, subjects.keys)
    for row in steps(colony, setup.ticks):
        states[row], units[row] = colony.lives["state"][:, 0], colony.lives["unit"][:, 0]
        statuses[row] = (states[row] == OPERATIONAL) + (ok + 2 * penurie)[units[row]]
        for instance, key in dict.fromkeys(needs[need] for need in np.flatnonzero(missed).tolist()):
            missing[row, instance] += (key,)
        # Emptied after each tick, the counters tell of that tick alone.
        ok[:] = penurie[:] = missed[:] = 0

    present = states != ABSENT
    rows, instances = np.nonzero(present)
    labels = tuple(entry.label for entry in setup.entries)
    return pd.DataFrame(
        {
            "tick": rows + 1,
            "entry": _named(labels, colony.instances["entry"][instances]),
            "building": _named(subjects.buildings, colony.units["building"][units[present]]),
            "copy": colony.instances["copy"][instances] + 1,
            "state": _named(STATE_NAMES, states[present]),
            "status": _named(_STATUSES, statuses[present]),
            "missing": missing[present],
        }
    )


def levels(simulation: ColonySimulation, seed: int, run: int) -> pd.DataFrame:
    ticks, keys = simulation.setup.ticks, simulation.plan.subjects.keys
    _refuse_long_table(simulation, len(simulation.plan.subjects.used_keys))
    colony = simulation.start(seed, run, 1)
    used = np.flatnonzero(colony.keys["used"])
    level, capacity = np.empty((2, ticks, len(used)))
    for row in steps(colony, ticks):
        level[row], capacity[row] = colony.keys["level"][used, 0], colony.keys["capacity"][used, 0]
    capacity[:, ~colony.keys["pool"][used]] = np.nan
    return pd.DataFrame(
        {
            "tick": np.repeat(np.arange(1, ticks + 1), len(used)),
            "key": _named(keys, np.tile(used, ticks)),
            "level": level.ravel() / MILLION,
            "capacity": capacity.ravel() / MILLION,
        }
    )


def steps(colony: Colony, ticks: int) -> Iterator[int]:
    """Play one tick at a time, yielding how many came before it."""
    no_samples = [np.empty((0,) * axes, np.int64) for axes in (1, 3, 3)]
    for tick in range(1, ticks + 1):
        play_ticks(colony, tick, tick, *no_samples)
        yield tick - 1


def _needs_by_instance(colony: Colony, keys: tuple[str, ...]) -> dict[int, tuple[int, str]]:
    """For each row of `needs`, whose it is and which key it asks for."""
    asked = colony.needs["key"].tolist()
    return {
        row: (instance, keys[asked[row]])
        for instance, needs, costs in colony.units[["instance", "needs", "costs"]].tolist()
        for row in (*range(*needs), *range(*costs))
    }


def _named(names: tuple[str, ...], positions: Table) -> pd.Index:
    return pd.Index(names, dtype=str).take(positions)


def _refuse_long_table(simulation: ColonySimulation, rows_per_tick: int) -> None:
    rows = simulation.setup.ticks * rows_per_tick
    if rows > MOST_ROWS:
        raise DataError(
            f"this run, tick by tick, has {rows:,} rows, and the limit is {MOST_ROWS:,}",
            fix="Simulate fewer ticks: with the same seed, a run begins the same way.",
        )
