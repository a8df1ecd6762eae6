"""The smallest capacity that removes a pool's shortage or waste, found by simulation.

A capacity is enough if it does as well as a boundless one. A pool that overflows again in a run
twice as long has a lasting surplus, which no capacity removes. Without chance a size is exact, to
the last decimal of the resource's amounts.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from balance.economy.rules.bounds import totals
from balance.economy.trials import Trials, with_more_capacity
from balance.errors import DataError, suggest
from balance.formatting import counted, number, percent
from balance.montecarlo.estimate import Estimate

# Storage is the cure if boundless storage leaves no more than this share of the trouble.
_RESIDUE = 0.25
# With chance, the last rare tick would ask for any size: this share of the trouble may stay.
_TOLERANCE = 0.02
# With chance, sizes closer than this cannot be told apart.
_RESOLUTION = 0.03
# About what the searches for one pool play.
_TRIALS_PER_POOL = 20

_Row = tuple[float, float, float, float, float, str]


class _Answer(NamedTuple):
    extra: float  # NaN where storage cannot help
    sentence: str


def smallest_storage(estimate: Estimate, key: str | None = None) -> pd.DataFrame:
    """By pool that runs dry or overflows: the `smallest` capacity that cures it, if one does.

    `for_shortage` and `for_waste` are the capacities that remove each, and NaN where there is
    none to remove or storage cannot remove it. `smallest` is the larger of the two, and `extra`
    what it adds to today's `capacity`. `detail` says what a rerun with that capacity gave.

    In a large colony only the worst pools are sized. A `key` asks for one, whatever it takes.
    """
    trials = Trials(estimate)
    if key is not None and key not in trials.setup.pools:
        raise DataError(f"the colony has no pool {key!r}", fix=suggest(key, trials.setup.pools))
    trouble = {
        pool: trials.value("dry_rate", pool) + trials.value("waste_rate", pool)
        for pool in ([key] if key else trials.setup.catalogue.keys)
        if pool in trials.setup.pools
        and (trials.value("dry_rate", pool) or trials.value("wasted", pool))
    }
    rows = {}
    for pool in sorted(trouble, key=lambda pool: -trouble[pool]):
        affordable = key or trials.left >= _TRIALS_PER_POOL
        rows[pool] = _row(trials, pool) if affordable else _unsized(trials, pool)
    columns = ["capacity", "smallest", "extra", "for_shortage", "for_waste", "detail"]
    table = pd.DataFrame([rows[pool] for pool in trouble], columns=columns)
    table = table.astype(dict.fromkeys(columns[:-1], float))
    return table.set_axis(pd.Index(list(trouble), name="key"))


def _unsized(trials: Trials, key: str) -> _Row:
    detail = f"Not sized, as this colony is slow to rerun. Ask with result.storage({key!r})."
    return trials.rules.capacity(key), math.nan, math.nan, math.nan, math.nan, detail


def _row(trials: Trials, key: str) -> _Row:
    capacity = trials.rules.capacity(key)
    shortage, waste = _for_shortage(trials, key), _for_waste(trials, key)
    extras = [answer.extra for answer in (shortage, waste) if not math.isnan(answer.extra)]
    extra = max(extras, default=math.nan)
    detail = " ".join(filter(None, [shortage.sentence, waste.sentence]))
    for_shortage, for_waste = capacity + shortage.extra, capacity + waste.extra
    return capacity, capacity + extra, extra, for_shortage, for_waste, detail


def _for_shortage(trials: Trials, key: str) -> _Answer:
    metric = f"dry_rate.{key}"
    before = trials.baseline.mean(metric)
    if not before:
        return _too_rare(trials, metric, "shortage")
    best = _with_extra(trials, key, _boundless(trials, key), metric)
    if not best <= _RESIDUE * before:
        lasting = trials.supply(key) < trials.demand(key)
        other = "too much of it spoils" if trials.setup.decay.get(key) else "it has another cause"
        reason = "less is made than is asked for" if lasting else other
        return _Answer(math.nan, f"No storage removes the shortage: {reason}.")
    enough = best + _slack(trials) * before
    extra = _least(trials, key, lambda size: _with_extra(trials, key, size, metric) <= enough)
    return _Answer(extra, _confirmed(trials, key, extra, metric, "the share of dry ticks"))


def _for_waste(trials: Trials, key: str) -> _Answer:
    metric = f"wasted.{key}"
    before = trials.baseline.mean(metric)
    if not before:
        return _too_rare(trials, metric, "waste")
    if decay := trials.setup.decay.get(key):
        return _Answer(
            math.nan, f"No storage removes the waste: {percent(decay)} spoils in a tick."
        )
    enough = _slack(trials) * before
    extra = _least(trials, key, lambda size: _with_extra(trials, key, size, metric) <= enough)
    # Any surplus fits in some store for a while. A cure must also hold for a run twice as long.
    setup = with_more_capacity(trials.setup, key, extra)
    longer = trials.play(replace(setup, ticks=2 * setup.ticks))
    if longer is None or longer.mean(metric) > _RESIDUE * before:
        return _Answer(math.nan, "No storage removes the waste: a lasting surplus fills any store.")
    return _Answer(extra, _confirmed(trials, key, extra, metric, "the waste of a run"))


def _too_rare(trials: Trials, metric: str, trouble: str) -> _Answer:
    return _Answer(math.nan, f"The {trouble} is too rare to size." * bool(trials.value(metric)))


def _boundless(trials: Trials, key: str) -> float:
    """A room that no run can fill."""
    return totals(trials.rules).inflow[key]


def _slack(trials: Trials) -> float:
    return 0.0 if trials.estimate.simulation.deterministic else _TOLERANCE


def _with_extra(trials: Trials, key: str, extra: float, metric: str) -> float:
    trial = trials.play(with_more_capacity(trials.setup, key, extra))
    return math.nan if trial is None else trial.mean(metric)


def _least(trials: Trials, key: str, is_enough: Callable[[float], bool]) -> float:
    """The least extra capacity that is enough, by doubling and then halving the gap."""
    step = _step(trials, key)
    ample = math.ceil(_boundless(trials, key) / step)
    too_few, enough = 0, min(ample, max(1, round(trials.rules.capacity(key) / step)))
    while enough < ample and not is_enough(enough * step):
        too_few, enough = enough, min(ample, 4 * enough)
    resolution = _RESOLUTION if _slack(trials) else 0.0
    while enough - too_few > max(1, resolution * enough):
        middle = (too_few + enough) // 2
        too_few, enough = (too_few, middle) if is_enough(middle * step) else (middle, enough)
    return round(enough * step, 6)


def _step(trials: Trials, key: str) -> float:
    """1, or the last decimal that the key's amounts are written with."""
    rules = trials.rules
    makers, users = rules.standing("makes", key), rules.standing("needs", key)
    draws = (draw for unit in makers for recipe in unit.recipes for draw in recipe.draws)
    amounts = [
        *(draw.amount for draw in draws if draw.key == key),
        *(
            unit.blueprint.needs(recipe).get(key, 0)
            for unit in users
            for recipe in unit.recipes or [None]
        ),
        *(unit.blueprint.stores[key] for unit in rules.standing("stores", key)),
    ]
    decimals = next((n for n in range(6) if all(round(each, n) == each for each in amounts)), 6)
    return 10.0**-decimals


def _confirmed(trials: Trials, key: str, extra: float, metric: str, what: str) -> str:
    """Plays the size on more runs than the search saw."""
    runs = trials.confirming_runs
    setup = with_more_capacity(trials.setup, key, extra)
    if (after := trials.play(setup, runs)) is None:
        return "The capacity that it would take is past the limit of an amount."
    method = "" if after.simulation.deterministic else f" in {counted(runs, 'run')}"
    return (
        f"A capacity of {number(trials.rules.capacity(key) + extra, min(extra, 1))} takes {what} "
        f"from {trials.text(metric)} to {after.describe(metric)}{method}."
    )
