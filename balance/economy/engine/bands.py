"""Levels over time, summed over runs in memory that does not grow.

Each sampled tick of each key has a histogram. A few pilot runs place its even bins where the
levels are, and ever wider bins catch what falls outside. A bin keeps the sum of its levels, and
a percentile is the mean of its bin: exact where runs agree, and never beyond a level that was seen.
"""

import math

import numpy as np
from numpy.typing import NDArray

from balance.economy.engine.layout import Table
from balance.montecarlo.jit import helper, kernel

MOST_SAMPLES = 1_000
_FEWEST_SAMPLES = 10
_MOST_HISTOGRAMS = 25_000
_MOST_EXACT_LEVELS = 400_000

# From the bottom: wide bins, the floor alone, even bins, the ceiling alone, wide bins.
_WIDE, _EVEN = 11, 40
_FLOOR, _CEILING = _WIDE, _WIDE + _EVEN + 1
BINS = _CEILING + 1 + _WIDE
# Sums are kept in two halves, so that a billion runs cannot overflow them.
_COUNT, _HIGH, _LOW = range(3)
_HALF, _LOW_HALF = 32, 2**32 - 1

GRID = np.dtype([("floor", np.int64), ("ceiling", np.int64), ("density", np.float64)])


def sampled_ticks(ticks: int, keys: int, deterministic: bool) -> NDArray[np.int64]:
    """Every tick if that fits; otherwise evenly spaced ones, with the first and the last."""
    room = (_MOST_EXACT_LEVELS if deterministic else _MOST_HISTOGRAMS) // max(keys, 1)
    samples = min(ticks, MOST_SAMPLES, max(room, _FEWEST_SAMPLES))
    return np.linspace(1, ticks, samples).round().astype(np.int64)


def place_bins(pilot: NDArray[np.int64]) -> Table:
    """A grid for each tick and key, from levels of shape (ticks, keys, runs)."""
    levels = np.sort(pilot, axis=-1)
    outer = levels.shape[-1] // 10
    least, low, high, most = (levels[..., rank] for rank in (0, outer, -1 - outer, -1))
    # One stray run must not squeeze all the others into a single bin.
    reach = np.where(high > low, 3 * np.minimum(high - low, 2**61), most - least)
    grid = np.empty(least.shape, GRID)
    grid["floor"] = low - np.minimum(low - least, reach)
    grid["ceiling"] = high + np.minimum(most - high, reach)
    width = grid["ceiling"] - grid["floor"]
    guess = np.maximum(most.max(axis=0, initial=0) // 16, 1)
    grid["density"] = _EVEN / np.where(width > 0, width, guess)
    return grid


@kernel
def add_levels(levels: Table, runs: int, grid: Table, bins: Table) -> None:
    """Count levels of shape (batches, ticks, keys, lanes) into bins (ticks, keys, BINS, 3)."""
    batches, samples, keys, lanes = levels.shape
    for sample in range(samples):
        for key in range(keys):
            cell, counts = grid[sample, key], bins[sample, key]
            floor, ceiling, density = cell.floor, cell.ceiling, cell.density
            for batch in range(batches):
                for lane in range(min(lanes, runs - batch * lanes)):
                    level = levels[batch, sample, key, lane]
                    place = np.uint64(_bin(level, floor, ceiling, density))
                    counts[place, _COUNT] += 1
                    counts[place, _HIGH] += level >> _HALF
                    counts[place, _LOW] += level & _LOW_HALF


@helper
def _bin(level: int, floor: int, ceiling: int, density: float) -> int:
    if level < floor:
        return _FLOOR - 1 - _wide_bin((floor - level) * density)
    if level > ceiling:
        return _CEILING + 1 + _wide_bin((level - ceiling) * density)
    even = min(int((level - floor) * density), _EVEN - 1)
    return _FLOOR + even + (level > floor) + ((level == ceiling) & (level > floor))


@helper
def _wide_bin(distance: float) -> int:
    """Each is twice as wide as the one before."""
    return min(max(math.frexp(distance)[1], 0), _WIDE - 1)


@helper
def add_halves(amounts: Table, lanes: int, halves: Table) -> None:
    high, low = 0, 0
    for lane in range(lanes):
        high += amounts[lane] >> _HALF
        low += amounts[lane] & _LOW_HALF
    halves[0] += high
    halves[1] += low


def mean_of(halves: Table, count: Table | int) -> NDArray[np.float64]:
    """The mean of a sum in two halves, the last axis. Equal amounts give that very amount."""
    return halves[..., 0] / count * 2.0**_HALF + halves[..., 1] / count


def percentiles(bins: Table, runs: int, *shares: float) -> NDArray[np.float64]:
    """For each share, by tick and key, the level that this share of the runs does not exceed."""
    found = np.empty((len(shares), *bins.shape[:2], 3), np.int64)
    _find_bins(bins, np.ceil(np.array(shares) * runs), found)
    return mean_of(found[..., _HIGH:], found[..., _COUNT])


@kernel
def _find_bins(bins: Table, ranks: Table, found: Table) -> None:
    """Copy out the bin that holds each of the rising `ranks`."""
    for sample, key in np.ndindex(bins.shape[:2]):
        place, reached = -1, 0
        for position in range(len(ranks)):
            while reached < ranks[position] and place < BINS - 1:
                place += 1
                reached += bins[sample, key, place, _COUNT]
            for part in range(3):
                found[position, sample, key, part] = bins[sample, key, place, part]
