"""The smallest capacity that removes a pool's shortage or waste, found by simulation.

A capacity is enough if it does as well as a boundless one. A pool that overflows again in a run
twice as long has a lasting surplus, which no capacity removes. Without chance a size is exact, to
the last decimal of the resource's amounts.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from balance.economy.changes import with_more_capacity
from balance.economy.diagnosis.what_happened import Evidence
from balance.economy.rules.bounds import totals
from balance.economy.trials import confirming_runs
from balance.errors import DataError, suggest
from balance.fixes.ladders import first_enough
from balance.formatting import counted, number, percent
from balance.montecarlo.estimate import Estimate

# Storage is the cure if boundless storage leaves no more than this share of the trouble.
_RESIDUE = 0.25
# With chance, the last rare tick would ask for any size: this share of the trouble may stay.
_TOLERANCE = 0.02
# With chance, sizes closer than this cannot be told apart.
_RESOLUTION = 0.03
# Room for this many times the waste of a mean run is usually enough for every run.
_AMPLE = 1.25
# About what the searches for one pool play.
_TRIALS_PER_POOL = 20

_Row = tuple[float, float, float, float, float, str]


class _Sized(NamedTuple):
    extra: float  # NaN where storage cannot help
    sentence: str


def smallest_storage(estimate: Estimate, key: str | None = None) -> pd.DataFrame:
    """By pool that runs dry or overflows: the `smallest` capacity that cures it, if one does.

    `for_shortage` and `for_waste` are the capacities that remove each, and NaN where there is
    none to remove or storage cannot remove it. `smallest` is the larger of the two, and `extra`
    what it adds to today's `capacity`. `detail` says what a rerun with that capacity gave.

    In a large colony only the worst pools are sized. A `key` asks for one, whatever it takes.
    """
    evidence = Evidence(estimate)
    if key is not None and key not in evidence.setup.pools:
        raise DataError(f"the colony has no pool {key!r}", fix=suggest(key, evidence.setup.pools))
    trouble = {
        pool: evidence.value("dry_rate", pool) + evidence.value("waste_rate", pool)
        for pool in ([key] if key else evidence.setup.catalogue.keys)
        if pool in evidence.setup.pools
        and (evidence.value("dry_rate", pool) or evidence.value("wasted", pool))
    }
    rows = {}
    for pool in sorted(trouble, key=lambda pool: -trouble[pool]):
        affordable = key or evidence.reruns.left >= _TRIALS_PER_POOL
        rows[pool] = _row(evidence, pool) if affordable else _unsized(evidence, pool)
    columns = ["capacity", "smallest", "extra", "for_shortage", "for_waste", "detail"]
    table = pd.DataFrame([rows[pool] for pool in trouble], columns=columns)
    table = table.astype(dict.fromkeys(columns[:-1], float))
    return table.set_axis(pd.Index(list(trouble), name="key"))


def _unsized(evidence: Evidence, key: str) -> _Row:
    detail = f"Not sized, as this colony is slow to rerun. Ask with result.storage({key!r})."
    return evidence.rules.capacity(key), math.nan, math.nan, math.nan, math.nan, detail


def _row(evidence: Evidence, key: str) -> _Row:
    capacity = evidence.rules.capacity(key)
    shortage, waste = _for_shortage(evidence, key), _for_waste(evidence, key)
    extras = [answer.extra for answer in (shortage, waste) if not math.isnan(answer.extra)]
    extra = max(extras, default=math.nan)
    detail = " ".join(filter(None, [shortage.sentence, waste.sentence]))
    for_shortage, for_waste = capacity + shortage.extra, capacity + waste.extra
    return capacity, capacity + extra, extra, for_shortage, for_waste, detail


def _for_shortage(evidence: Evidence, key: str) -> _Sized:
    metric = f"dry_rate.{key}"
    before = evidence.reruns.baseline.mean(metric)
    if not before:
        return _too_rare(evidence, metric, "shortage")
    best = _with_extra(evidence, key, _boundless(evidence, key), metric)
    if not best <= _RESIDUE * before:
        lasting = evidence.supply(key) < evidence.demand(key)
        other = "too much of it spoils" if evidence.setup.decay.get(key) else "it has another cause"
        reason = "less is made than is asked for" if lasting else other
        return _Sized(math.nan, f"No storage removes the shortage: {reason}.")
    extra = _least(evidence, key, metric, best + _slack(evidence) * before)
    return _Sized(extra, _confirmed(evidence, key, extra, metric, "the share of dry ticks"))


def _for_waste(evidence: Evidence, key: str) -> _Sized:
    metric = f"wasted.{key}"
    before = evidence.reruns.baseline.mean(metric)
    if not before:
        return _too_rare(evidence, metric, "waste")
    if decay := evidence.setup.decay.get(key):
        return _Sized(math.nan, f"No storage removes the waste: {percent(decay)} spoils in a tick.")
    enough = _slack(evidence) * before

    def fills_up_later(extra: float) -> bool:
        """Any surplus fits in some store for a while. A cure must hold in a run twice as long."""
        setup = with_more_capacity(evidence.setup, key, extra)
        longer = evidence.reruns.play(replace(setup, ticks=2 * setup.ticks))
        return longer is None or longer.mean(metric) > _RESIDUE * before

    # If a store that is more than enough fills up later, so would the least, which is dear to find.
    ample = _AMPLE * before
    if (
        evidence.supply(key) > evidence.demand(key)
        and fills_up_later(ample)
        and _with_extra(evidence, key, ample, metric) <= enough
    ) or fills_up_later(extra := _least(evidence, key, metric, enough)):
        return _Sized(math.nan, "No storage removes the waste: a lasting surplus fills any store.")
    return _Sized(extra, _confirmed(evidence, key, extra, metric, "the waste of a run"))


def _too_rare(evidence: Evidence, metric: str, trouble: str) -> _Sized:
    return _Sized(math.nan, f"The {trouble} is too rare to size." * bool(evidence.value(metric)))


def _boundless(evidence: Evidence, key: str) -> float:
    """A room that no run can fill."""
    return totals(evidence.rules).inflow[key]


def _slack(evidence: Evidence) -> float:
    return 0.0 if evidence.estimate.simulation.deterministic else _TOLERANCE


def _with_extra(evidence: Evidence, key: str, extra: float, metric: str) -> float:
    rerun = evidence.reruns.play(with_more_capacity(evidence.setup, key, extra))
    return math.nan if rerun is None else rerun.mean(metric)


def _least(evidence: Evidence, key: str, metric: str, enough: float) -> float:
    """The least extra capacity with which the metric is no more than `enough`."""
    step = _step(evidence, key)
    doubled = max(1, round(evidence.rules.capacity(key) / step))
    rungs = range(1, max(math.ceil(_boundless(evidence, key) / step), 1) + 1)

    def is_enough(steps: int) -> bool:
        return _with_extra(evidence, key, steps * step, metric) <= enough

    resolution = _RESOLUTION if _slack(evidence) else 0.0
    least = first_enough(is_enough, rungs, doubled, 3 * doubled, resolution)
    return round((least or rungs[-1]) * step, 6)


def _step(evidence: Evidence, key: str) -> float:
    """1, or the last decimal that the key's amounts are written with."""
    rules = evidence.rules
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


def _confirmed(evidence: Evidence, key: str, extra: float, metric: str, what: str) -> str:
    """Plays the size on more runs than the search saw."""
    runs = confirming_runs(evidence.setup, evidence.estimate.runs)
    setup = with_more_capacity(evidence.setup, key, extra)
    if (after := evidence.reruns.play(setup, runs)) is None:
        return "The capacity that it would take is past the limit of an amount."
    method = "" if after.simulation.deterministic else f" in {counted(runs, 'run')}"
    return (
        f"A capacity of {number(evidence.rules.capacity(key) + extra, min(extra, 1))} takes {what} "
        f"from {evidence.text(metric)} to {after.describe(metric)}{method}."
    )
