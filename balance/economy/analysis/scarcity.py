"""Why one key is scarce for one building: the verdict of the reruns, else of the flows."""

import math
from collections.abc import Collection

from balance.economy.analysis.evidence import Evidence
from balance.economy.analysis.links import Cause

# The share of a building's time that each kind of stoppage takes.
STOPPAGES = {
    Cause.UPSTREAM: "starved_rate",
    Cause.UNSTAFFED: "paused_rate",
    Cause.PAUSED: "paused_rate",
    Cause.BREAKDOWN: "damaged_rate",
    Cause.NOT_BUILT: "",
}

# A cause is the cause if taking it away removes this much of the shortage.
_DECISIVE = 0.5
_NOTICEABLE = 0.1
# Reliefs this close are a tie, which goes to the more particular cause.
_TIE = 0.15


def cause_of_scarcity(evidence: Evidence, building: str, key: str, metric: str) -> Cause:
    """`metric` measures the want: the building's shortage rate, or the wait of its orders."""
    plan = evidence.plan
    is_cost = metric.startswith("wait_ticks")
    need = plan.amount(building, "cost", key) if is_cost else plan.needs(building)[key]
    if need > (room := plan.most_capacity(key)):
        return Cause.STORAGE if room else Cause.NO_CONTAINER

    suspects = _suspects(evidence, key)
    is_flow = not is_cost and need <= plan.amount(building, "sup", key)
    if not is_flow:
        # A sum or a threshold is always reached sooner with a head start, which explains nothing.
        suspects = [each for each in suspects if each is not Cause.LOW_START]
    stoppage = _main_stoppage(evidence, key, suspects)
    if stoppage and not evidence.supply(key):
        return stoppage
    reliefs = _reliefs(evidence, key, metric, suspects)
    if cause := _likeliest(reliefs, _DECISIVE) or stoppage:
        return cause

    if not plan.standing("add", key) and not evidence.supply(key):
        if is_flow and plan.start(key):
            return Cause.STOCK_RAN_OUT
        if is_flow or (is_cost and not plan.start(key)):
            return Cause.NO_PRODUCER
    if is_cost:
        return Cause.UNAFFORDABLE
    if not evidence.supply(key) and _needs_itself(evidence, key):
        return Cause.LOOP
    if not is_flow:
        return Cause.THRESHOLD
    if plan.total("add", key) < plan.total("sup", key):
        return Cause.PRODUCTION
    return _likeliest(reliefs, _NOTICEABLE) or _from_flows(evidence, key, suspects, reliefs)


def stopped_share(evidence: Evidence, cause: Cause, supplier: str, key: str) -> float:
    """The share of its time that a supplier of `key` loses to this kind of stoppage."""
    if cause is Cause.NOT_BUILT:
        if not evidence.plan.is_paid(supplier):
            return 0.0
        entries, ticks = evidence.plan.entries_of(supplier), evidence.setup.ticks
        paid = sum(entry.count.middle for entry in entries if supplier in entry.paid_levels)
        worked = evidence.value("built_rate", supplier) * (
            1 - evidence.value("ready_tick", supplier) / ticks
        )
        return (1 - worked) * paid / sum(entry.count.middle for entry in entries)
    share = evidence.value(STOPPAGES[cause], supplier)
    if cause is Cause.UPSTREAM:
        # A maker that chiefly lacks its own output points nowhere upstream.
        missing = evidence.missing(supplier)
        rates = [evidence.value("shortage_rate", supplier, each) for each in (key, *missing[:1])]
        return share if evidence.plan.amount(supplier, "add", key) and rates[0] < rates[-1] else 0.0
    if share and cause in (Cause.UNSTAFFED, Cause.PAUSED):
        return share * (evidence.lacks_operators(supplier) == (cause is Cause.UNSTAFFED))
    return share


def culprit(evidence: Evidence, cause: Cause, key: str, seen: Collection[str]) -> str:
    """The supplier that loses most of `key` to this stoppage; a new one, if there is one."""
    plan = evidence.plan

    def loss(name: str) -> tuple[bool, float]:
        size = _size(evidence, name, key) or plan.amount(name, "keep", key)
        lost = size * stopped_share(evidence, cause, name, key)
        return lost > 0 and name not in seen, lost

    return max(plan.suppliers(key), key=loss)


def _suspects(evidence: Evidence, key: str) -> list[Cause]:
    """The causes that the result gives some ground for, most particular first."""
    plan = evidence.plan
    suppliers = plan.suppliers(key)
    suspects: list[Cause] = []
    order = [Cause.UNSTAFFED, Cause.PAUSED, Cause.UPSTREAM, Cause.RUN_ORDER, Cause.BREAKDOWN]
    last = [Cause.STORAGE, Cause.NOT_BUILT]
    order += reversed(last) if any(map(plan.is_paid, plan.standing("keep", key))) else last
    for cause in order:
        if cause is Cause.STORAGE:
            grounds = evidence.value("wasted", key) or evidence.value("saturation_rate", key)
        elif cause is Cause.RUN_ORDER:
            # Makers that stand still would gain from going first, but only at another's expense.
            grounds = _taken_before_made(evidence, key) and not _main_stoppage(
                evidence, key, suspects
            )
        else:
            grounds = any(stopped_share(evidence, cause, name, key) for name in suppliers)
        suspects += [cause] if grounds else []
    if evidence.supply(key) and plan.total("add", key) >= plan.total("sup", key) > 0:
        suspects.append(Cause.LOW_START)
    return suspects


def _taken_before_made(evidence: Evidence, key: str) -> bool:
    plan = evidence.plan
    makers, users = (
        [plan.positions[entry.label] for entry in plan.entries_of(*names)]
        for names in (plan.standing("add", key), plan.needing(key))
    )
    if not makers or not users:
        return False
    return plan.setup.order == "shuffled" or min(users) < max(makers)


def _reliefs(
    evidence: Evidence, key: str, metric: str, suspects: list[Cause]
) -> dict[Cause, float]:
    reliefs: dict[Cause, float] = {}
    for cause in suspects:
        if math.isnan(relief := evidence.relief(cause, key, metric)):
            continue
        reliefs[cause] = relief
        if cause is Cause.RUN_ORDER:
            # An order that only hands the shortage to another building cures nothing.
            reliefs[cause] = min(reliefs[cause], evidence.relief(cause, key, f"dry_rate.{key}"))
        if reliefs[cause] >= 1 - _TIE:
            break
    return reliefs


def _likeliest(reliefs: dict[Cause, float], least: float) -> Cause | None:
    bar = max(least, max(reliefs.values(), default=0.0) - _TIE)
    return next((cause for cause, relief in reliefs.items() if relief >= bar), None)


def _lost_shares(evidence: Evidence, key: str, suspects: list[Cause]) -> dict[Cause, float]:
    """By kind of stoppage, the share of the makers' full output that it takes."""
    sizes = {name: _size(evidence, name, key) for name in evidence.plan.standing("add", key)}
    return {
        cause: sum(size * stopped_share(evidence, cause, name, key) for name, size in sizes.items())
        / sum(sizes.values())
        for cause in suspects
        if cause in STOPPAGES and sizes
    }


def _main_stoppage(evidence: Evidence, key: str, suspects: list[Cause]) -> Cause | None:
    """More makers are no use while those that there are stand still most of the time."""
    return _likeliest(_lost_shares(evidence, key, suspects), _DECISIVE)


def _from_flows(
    evidence: Evidence, key: str, suspects: list[Cause], reliefs: dict[Cause, float]
) -> Cause:
    """Supply is enough on paper, and the reruns were too few to show the shortage or to try all."""
    all_tried = len(reliefs) == len(suspects)
    if all_tried and (any(reliefs.values()) or evidence.runs == evidence.estimate.runs):
        return Cause.PRODUCTION
    lost = _lost_shares(evidence, key, suspects)
    if any(lost.values()):
        return max(lost, key=lost.__getitem__)
    return Cause.STORAGE if Cause.STORAGE in suspects else Cause.PRODUCTION


def _needs_itself(evidence: Evidence, key: str) -> bool:
    return any(key in evidence.missing(name) for name in evidence.plan.standing("add", key))


def _size(evidence: Evidence, maker: str, key: str) -> float:
    copies = sum(entry.count.middle for entry in evidence.plan.entries_of(maker))
    return copies * evidence.plan.amount(maker, "add", key)
