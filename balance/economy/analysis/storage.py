"""The smallest capacity that removes a pool's shortage or waste, found by simulation."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from balance.economy.analysis.evidence import Evidence, evidence_of
from balance.economy.analysis.phrases import describe
from balance.economy.analysis.trials import mean, with_more_capacity
from balance.errors import DataError, suggest
from balance.formatting import counted, number

if TYPE_CHECKING:
    from balance.economy.result import EconomyResult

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


def smallest_storage(result: "EconomyResult", key: str | None = None) -> pd.DataFrame:
    """By pool that runs dry or overflows: the `smallest` capacity that cures it, if one does.

    `for_shortage` and `for_waste` are the capacities that remove each, and NaN where there is
    none to remove or storage cannot remove it. `smallest` is the larger of the two, and `extra`
    what it adds to today's `capacity`. `detail` says what a rerun with that capacity gave.

    In a large colony only the worst pools are sized. A `key` asks for one, whatever it takes.
    """
    evidence = evidence_of(result)
    if key is not None and key not in result.setup.pools:
        raise DataError(f"the colony has no pool {key!r}", fix=suggest(key, result.setup.pools))
    trouble = {
        pool: evidence.value("dry_rate", pool) + evidence.value("waste_rate", pool)
        for pool in ([key] if key else result.setup.catalogue.keys)
        if pool in result.setup.pools
        and (evidence.value("dry_rate", pool) or evidence.value("wasted", pool))
    }
    rows = {}
    for pool in sorted(trouble, key=lambda pool: -trouble[pool]):
        affordable = key or evidence.trials_left >= _TRIALS_PER_POOL
        rows[pool] = _row(evidence, pool) if affordable else _unsized(evidence, pool)
    columns = ["capacity", "smallest", "extra", "for_shortage", "for_waste", "detail"]
    table = pd.DataFrame([rows[pool] for pool in trouble], columns=columns)
    table = table.astype(dict.fromkeys(columns[:-1], float))
    return table.set_axis(pd.Index(list(trouble), name="key"))


def _unsized(evidence: Evidence, key: str) -> _Row:
    detail = f"Not sized, as this colony is slow to rerun. Ask with result.storage({key!r})."
    return evidence.plan.capacity(key), math.nan, math.nan, math.nan, math.nan, detail


def _row(evidence: Evidence, key: str) -> _Row:
    capacity = evidence.plan.capacity(key)
    shortage, waste = _for_shortage(evidence, key), _for_waste(evidence, key)
    extras = [answer.extra for answer in (shortage, waste) if not math.isnan(answer.extra)]
    extra = max(extras, default=math.nan)
    detail = " ".join(filter(None, [shortage.sentence, waste.sentence]))
    for_shortage, for_waste = capacity + shortage.extra, capacity + waste.extra
    return capacity, capacity + extra, extra, for_shortage, for_waste, detail


def _for_shortage(evidence: Evidence, key: str) -> _Answer:
    metric = f"dry_rate.{key}"
    before = mean(evidence.baseline, metric)
    if not before:
        return _too_rare(evidence, metric, "shortage")
    best = _with_extra(evidence, key, evidence.plan.most_gathered(key), metric)
    if not best <= _RESIDUE * before:
        lasting = evidence.supply(key) < evidence.demand(key)
        reason = "less is made than is asked for" if lasting else "it has another cause"
        return _Answer(math.nan, f"No storage removes the shortage: {reason}.")
    enough = best + _slack(evidence) * before
    extra = _least(evidence, key, lambda size: _with_extra(evidence, key, size, metric) <= enough)
    return _Answer(extra, _confirmed(evidence, key, extra, metric, "the share of dry ticks"))


def _for_waste(evidence: Evidence, key: str) -> _Answer:
    metric = f"wasted.{key}"
    before = mean(evidence.baseline, metric)
    if not before:
        return _too_rare(evidence, metric, "waste")
    enough = _slack(evidence) * before
    extra = _least(evidence, key, lambda size: _with_extra(evidence, key, size, metric) <= enough)
    # Any surplus fits in some store for a while. A cure must also hold for a run twice as long.
    setup = with_more_capacity(evidence.setup, key, extra)
    longer = evidence.trial(replace(setup, ticks=2 * setup.ticks))
    if longer is None or mean(longer, metric) > _RESIDUE * before:
        return _Answer(math.nan, "No storage removes the waste: a lasting surplus fills any store.")
    return _Answer(extra, _confirmed(evidence, key, extra, metric, "the waste of a run"))


def _too_rare(evidence: Evidence, metric: str, trouble: str) -> _Answer:
    return _Answer(math.nan, f"The {trouble} is too rare to size." * bool(evidence.value(metric)))


def _slack(evidence: Evidence) -> float:
    return 0.0 if evidence.estimate.simulation.deterministic else _TOLERANCE


def _with_extra(evidence: Evidence, key: str, extra: float, metric: str) -> float:
    trial = evidence.trial(with_more_capacity(evidence.setup, key, extra))
    return math.nan if trial is None else mean(trial, metric)


def _least(evidence: Evidence, key: str, is_enough: Callable[[float], bool]) -> float:
    """The least extra capacity that is enough, by doubling and then halving the gap."""
    step = _step(evidence, key)
    ample = math.ceil(evidence.plan.most_gathered(key) / step)
    too_few, enough = 0, min(ample, max(1, round(evidence.plan.capacity(key) / step)))
    while enough < ample and not is_enough(enough * step):
        too_few, enough = enough, min(ample, 4 * enough)
    resolution = _RESOLUTION if _slack(evidence) else 0.0
    while enough - too_few > max(1, resolution * enough):
        middle = (too_few + enough) // 2
        too_few, enough = (too_few, middle) if is_enough(middle * step) else (middle, enough)
    return round(enough * step, 6)


def _step(evidence: Evidence, key: str) -> float:
    """1, or the last decimal that the key's amounts are written with."""
    plan = evidence.plan
    amounts = [
        effect.amount
        for name in (*plan.suppliers(key), *plan.needing(key))
        for effect in plan.types[name].effects
        if effect.key == key
    ]
    decimals = next((n for n in range(6) if all(round(each, n) == each for each in amounts)), 6)
    return 10.0**-decimals


def _confirmed(evidence: Evidence, key: str, extra: float, metric: str, what: str) -> str:
    """Plays the size on more runs than the search saw."""
    runs = evidence.confirming_runs
    setup = with_more_capacity(evidence.setup, key, extra)
    if (after := evidence.trial(setup, runs)) is None:
        return "The capacity that it would take is past the limit of an amount."
    method = "" if after.simulation.deterministic else f" in {counted(runs, 'run')}"
    return (
        f"A capacity of {number(evidence.plan.capacity(key) + extra, min(extra, 1))} takes {what} "
        f"from {evidence.text(metric)} to {describe(after, metric)}{method}."
    )
