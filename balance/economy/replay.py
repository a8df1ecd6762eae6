"""One run, tick by tick, read from the same kernel that played it."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from balance.economy.engine.batch import Batch
from balance.economy.engine.kernels.tables import ABSENT, OPERATIONAL, STATE_NAMES, Colony, Table
from balance.economy.engine.simulation import ColonySimulation
from balance.economy.spec import MILLION
from balance.errors import DataError

MOST_ROWS = 10_000_000
_STATUSES = ("", "idle", "ok", "penurie")


def replay(simulation: ColonySimulation, seed: int, run: int) -> pd.DataFrame:
    setup, subjects = simulation.setup, simulation.subjects
    batch = simulation.start(seed, run)
    colony = batch.colony
    _refuse_long_table(simulation, len(colony.instances))
    counters = _Counters(colony, subjects.keys)
    shape = (setup.ticks, len(colony.instances))
    states, units = np.zeros((2, *shape), np.int32)
    worked, starved, cycles = np.zeros((3, *shape))
    missing = np.empty(shape, object)
    missing.fill(())
    for row in steps(batch, setup.ticks):
        states[row], units[row] = colony.lives["state"][:, 0], colony.lives["unit"][:, 0]
        worked[row], starved[row], cycles[row] = (each[units[row]] for each in counters.spent())
        for instance, key in counters.missed():
            missing[row, instance] += (key,)
        counters.clear()

    present = states != ABSENT
    rows, instances = np.nonzero(present)
    labels = tuple(entry.label for entry in setup.entries)
    statuses = np.select([starved > 0, worked > 0, states == OPERATIONAL], [3, 2, 1])
    return pd.DataFrame(
        {
            "tick": rows + 1,
            "entry": _named(labels, colony.instances["entry"][instances]),
            "building": _named(subjects.buildings, colony.units["building"][units[present]]),
            "copy": colony.instances["number"][instances] + 1,
            "state": _named(STATE_NAMES, states[present]),
            "status": _named(_STATUSES, statuses[present]),
            "missing": missing[present],
            "worked": worked[present],
            "starved": starved[present],
            "cycles": cycles[present].astype(np.int64),
        }
    )


class _Counters:
    """What the kernel counts in the first lane. Cleared after each tick, it tells of one tick."""

    def __init__(self, colony: Colony, keys: tuple[str, ...]) -> None:
        units, lines = colony.units, colony.lines
        self._pace, self._whole_tick = lines["pace"], ~units["timed"]
        self._cycling = self._whole_tick & units["cycling"]
        self._active, self._penurie, self._idle = (
            units[name][:, 0] for name in ("active", "penurie_turns", "idle_turns")
        )
        self._clock, self._starved = lines["clock"][:, 0], lines["starved"][:, 0]
        self._work, self._started = colony.recipes["work"], colony.recipes["started"][:, 0]
        self._line_of_recipe = _owners(lines["recipes"], len(colony.recipes))
        self._before = self._progress()
        self._unit_of_line = _owners(units["lines"], len(lines))
        self._lines = np.maximum(np.bincount(self._unit_of_line, minlength=len(units)), 1)
        owned = [
            (colony.needs, _owners(units["needs"], len(colony.needs))),
            (colony.costs, _owners(units["costs"], len(colony.costs))),
            (colony.lacks, self._unit_of_line[_owners(lines["lacks"], len(colony.lacks))]),
        ]
        self._misses = [
            (table["missed"][:, 0], units["instance"][owners], np.array(keys, object)[table["key"]])
            for table, owners in owned
        ]

    def spent(self) -> tuple[Table, Table, Table]:
        """By unit: the shares of the tick that it worked and starved, and its finished cycles."""
        paid = (self._active != 0) - self._penurie - self._idle
        count, (work, finished) = len(paid), self._progress() - self._before
        worked, starved = (
            np.bincount(self._unit_of_line, time / self._pace, count) / self._lines
            for time in (work, self._starved)
        )
        cycles = np.bincount(self._unit_of_line, finished, count)
        return (
            worked + paid * self._whole_tick,
            starved + self._penurie,
            cycles + paid * self._cycling,
        )

    def _progress(self) -> Table:
        """By line: its work and its finished cycles so far, which the kernel needs to keep."""
        work, finished = progress = np.stack([self._clock, np.where(self._clock < 0, -1, 0)])
        np.add.at(work, self._line_of_recipe, self._work * self._started)
        np.add.at(finished, self._line_of_recipe, self._started)
        return progress

    def missed(self) -> Iterable[tuple[int, str]]:
        """Each instance with each key that it missed, once."""
        return dict.fromkeys(
            (instances[row], keys[row])
            for missed, instances, keys in self._misses
            for row in np.flatnonzero(missed).tolist()
        )

    def clear(self) -> None:
        self._before = self._progress()
        for counter in (
            self._penurie,
            self._idle,
            self._starved,
            *(missed for missed, _, _ in self._misses),
        ):
            counter[:] = 0


def _owners(spans: Table, rows: int) -> Table:
    """For each row of a table, the position of the span that holds it, or else 0."""
    owners = np.zeros(rows, np.int64)
    for position, (start, stop) in enumerate(spans.tolist()):
        owners[start:stop] = position
    return owners


def levels(simulation: ColonySimulation, seed: int, run: int) -> pd.DataFrame:
    ticks, keys = simulation.setup.ticks, simulation.subjects.keys
    _refuse_long_table(simulation, len(simulation.subjects.used_keys))
    batch = simulation.start(seed, run)
    colony = batch.colony
    used = np.flatnonzero(colony.keys["used"])
    level, capacity = np.empty((2, ticks, len(used)))
    for row in steps(batch, ticks):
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


def steps(batch: Batch, ticks: int) -> Iterator[int]:
    """Play one tick at a time, yielding how many came before it."""
    for tick in range(1, ticks + 1):
        batch.play(tick, tick)
        yield tick - 1


def _named(names: tuple[str, ...], positions: Table) -> pd.Index:
    return pd.Index(names, dtype=str).take(positions)


def _refuse_long_table(simulation: ColonySimulation, rows_per_tick: int) -> None:
    rows = simulation.setup.ticks * rows_per_tick
    if rows > MOST_ROWS:
        raise DataError(
            f"this run, tick by tick, has {rows:,} rows, and the limit is {MOST_ROWS:,}",
            fix="Simulate fewer ticks: with the same seed, a run begins the same way.",
        )
