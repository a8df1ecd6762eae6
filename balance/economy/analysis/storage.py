"""The smallest capacity that removes a pool's shortage or waste, found by simulation."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from balance.economy.analysis.evidence import Evidence, describe, evidence_of
from balance.economy.analysis.trials import mean, play_trials, with_more_capacity
from balance.formatting import counted, number

if TYPE_CHECKING:
    from balance.economy.result import EconomyResult

# Storage is the cure if boundless storage leaves no more than this share of the trouble.
_RESIDUE = 0.25
# With chance, the last rare tick would ask for any size: this share of the trouble may stay.
_TOLERANCE = 0.02
# With chance, sizes closer than this cannot be told apart.
_RESOLUTION = 0.03


class _Answer(NamedTuple):
    extra: float  # NaN where storage cannot help
    sentence: str


def smallest_storage(result: "EconomyResult") -> pd.DataFrame:
    """By pool that runs dry or overflows: the `smallest` capacity that cures it, if one does.

    `for_shortage` and `for_waste` are the capacities that remove each, and NaN where there is
    none to remove or storage cannot remove it. `smallest` is the larger of the two, and `extra`
    what it adds to today's `capacity`. `detail` says what a rerun with that capacity gave.
    """
    evidence = evidence_of(result)
    pools = [
        key
        for key in result.setup.catalogue.keys
        if key in result.setup.pools
        and (evidence.value("dry_rate", key) or evidence.value("wasted", key))
    ]
    columns = ["capacity", "smallest", "extra", "for_shortage", "for_waste", "detail"]
    table = pd.DataFrame([_row(evidence, key) for key in pools], columns=columns)
    table = table.astype(dict.fromkeys(columns[:-1], float))
    return table.set_axis(pd.Index(pools, name="key"))


def _row(evidence: Evidence, key: str) -> tuple[float, float, float, float, float, str]:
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
    after = play_trials([setup], runs, evidence.estimate.seed)[0]
    method = "" if after.simulation.deterministic else f" in {counted(runs, 'run')}"
    return (
        f"A capacity of {number(evidence.plan.capacity(key) + extra, min(extra, 1))} takes {what} "
        f"from {evidence.text(metric)} to {describe(after, metric)}{method}."
    )
