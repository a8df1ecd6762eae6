"""The kinds of trouble, and why one key is scarce: the verdict of the reruns, else of the flows.

For each cause that the result gives ground for, a few runs are replayed on the same luck with that
cause taken away. The one that removes most of the shortage is named, if it removes half. Otherwise
makers that stand still for half their time are followed upstream, and makers that work are too few.
"""

import math
from collections.abc import Collection
from enum import Enum, StrEnum, auto

from balance.economy.diagnosis import what_if
from balance.economy.diagnosis.what_happened import Evidence, Want, copies
from balance.economy.names import ids


class Cause(StrEnum):
    """The first two always lead on to another link, and "cannot afford" may."""

    UPSTREAM = "upstream shortage"
    SUPPLIER_STOPPED = "supplier stopped"
    UNAFFORDABLE = "cannot afford"
    PRODUCTION = "too little production"
    RIVAL = "rival consumer"
    NO_PRODUCER = "no producer"
    STOCK_RAN_OUT = "starting stock ran out"
    LOW_START = "too little at the start"
    STORAGE = "too little storage"
    NO_CONTAINER = "no container"
    DECAY = "decay"
    RUN_ORDER = "run order"
    THRESHOLD = "threshold not met"
    LOOP = "loop"
    OTHER_RECIPE = "runs another recipe"
    NO_ROOM = "no room for its output"
    BREAKDOWN = "breakdown"
    UNSTAFFED = "unstaffed"
    PAUSED = "paused"
    NOT_BUILT = "not yet built"
    NOT_BOUGHT = "not bought"
    ABSENT = "not in the scenario"


class Waste(Enum):
    """Why a key is wasted."""

    SPOILS = auto()
    NO_CONTAINER = auto()
    UNEVEN = auto()
    USERS_HELD_BACK = auto()
    SURPLUS = auto()


# What keeps a supplier from giving a key.
STOPPAGES = {
    Cause.UPSTREAM,
    Cause.OTHER_RECIPE,
    Cause.NO_ROOM,
    Cause.UNSTAFFED,
    Cause.PAUSED,
    Cause.BREAKDOWN,
    Cause.NOT_BUILT,
}

# What takes each suspect away, the most particular first.
_EXPERIMENTS: dict[Cause, what_if.Experiment] = {
    Cause.UNSTAFFED: what_if.full_staff,
    Cause.PAUSED: what_if.no_pause,
    Cause.NO_ROOM: what_if.by_products_dumped,
    Cause.UPSTREAM: what_if.makers_fed,
    Cause.OTHER_RECIPE: what_if.makers_fed,
    Cause.RUN_ORDER: what_if.makers_first,
    Cause.BREAKDOWN: what_if.no_breakdown,
    Cause.STORAGE: what_if.boundless_storage,
    Cause.NOT_BUILT: what_if.AllBuilt(),
    Cause.DECAY: what_if.no_decay,
    Cause.LOW_START: what_if.with_head_start,
}

# A cause is the cause if taking it away removes this much of the shortage.
_DECISIVE = 0.5
_NOTICEABLE = 0.1
# Reliefs this close are a tie, which goes to the more particular cause.
_TIE = 0.15


def main_trouble(evidence: Evidence, building: str) -> Cause | None:
    """What costs the building most. Its own repairs count only if nothing else does."""
    if not evidence.rules.units_of(building):
        return Cause.ABSENT
    if building in evidence.unbought:
        return Cause.NOT_BOUGHT
    unbuilt = 1 - evidence.value("built_rate", building) if evidence.ordered(building) else 0
    waited = round(evidence.wait(building)) / evidence.setup.ticks
    losses = {
        Cause.UPSTREAM: evidence.value("starved_rate", building),
        pause_cause(evidence, building): evidence.value("paused_rate", building),
        Cause.NOT_BUILT: max(unbuilt, waited),
        Cause.NO_ROOM: stopped_share(evidence, Cause.NO_ROOM, building),
    }
    worst = max(losses, key=losses.__getitem__)
    if losses[worst] > 0:
        return worst
    return Cause.BREAKDOWN if evidence.value("damaged_rate", building) else None


def pause_cause(evidence: Evidence, building: str) -> Cause:
    """Unstaffed, or paused by an event."""
    return Cause.UNSTAFFED if evidence.lacks_operators(building) else Cause.PAUSED


def cause_of_scarcity(evidence: Evidence, want: Want) -> Cause:
    rules = evidence.rules
    building, key, level, room, to_pay = want
    if level > room:
        return Cause.STORAGE if room else Cause.NO_CONTAINER

    suspects = _suspects(evidence, key)
    is_flow = not to_pay and not evidence.is_threshold(building, key)
    if not is_flow:
        # A sum or a threshold is always reached sooner with a head start, which explains nothing.
        suspects = [each for each in suspects if each is not Cause.LOW_START]
    stoppage = _main_stoppage(evidence, key, suspects)
    if stoppage and not evidence.supply(key):
        return stoppage
    if to_pay and _rival_relief(evidence, want) >= _DECISIVE:
        return Cause.RIVAL
    reliefs = _reliefs(evidence, want, suspects)
    if cause := _likeliest(reliefs, _DECISIVE) or stoppage:
        return cause

    if not evidence.makers(key) and not evidence.supply(key):
        if rules.standing("makes", key):
            return Cause.NOT_BOUGHT
        if is_flow and rules.start(key):
            return Cause.STOCK_RAN_OUT
        if is_flow or (to_pay and not rules.start(key)):
            return Cause.NO_PRODUCER
    if to_pay:
        return Cause.UNAFFORDABLE
    if not evidence.supply(key) and _needs_itself(evidence, key):
        return Cause.LOOP
    if _rival_relief(evidence, want) >= 1 - _TIE:
        return Cause.RIVAL
    if not is_flow:
        return Cause.THRESHOLD
    if not _is_enough_on_paper(evidence, key):
        return Cause.PRODUCTION
    return _likeliest(reliefs, _NOTICEABLE) or _from_flows(evidence, key, suspects, reliefs)


def cause_of_waste(evidence: Evidence, key: str) -> Waste:
    if key in evidence.setup.pools and not evidence.value("capacity", key):
        return Waste.NO_CONTAINER
    if evidence.setup.decay.get(key) and evidence.value("saturation_rate", key) < _NOTICEABLE:
        return Waste.SPOILS
    demand = evidence.demand(key)
    if evidence.supply(key) <= 1.05 * demand and evidence.value("dry_rate", key):
        return Waste.UNEVEN
    is_held_back = evidence.value("consumed", key) < 0.75 * demand * evidence.setup.ticks
    return Waste.USERS_HELD_BACK if is_held_back else Waste.SURPLUS


def rival_for(evidence: Evidence, building: str, key: str) -> str:
    """The other building that takes over half of the key's supply and is better served, if any."""
    takers = [name for name in ids(evidence.rules.standing("takes", key)) if name != building]
    rival = max(takers, key=lambda name: evidence.taken(name, key), default="")
    if not rival or not 0 < _DECISIVE * evidence.supply(key) < evidence.taken(rival, key):
        return ""
    own, other = (evidence.value("shortage_rate", name, key) for name in (building, rival))
    return rival if not own or other < own * _DECISIVE else ""


def stopped_share(evidence: Evidence, cause: Cause, supplier: str, key: str = "") -> float:
    """The share of its time that a supplier of `key` loses to this kind of stoppage."""
    match cause:
        case Cause.NOT_BUILT:
            return _unbuilt_share(evidence, supplier)
        case Cause.UPSTREAM:
            return _starved_share(evidence, supplier, key)
        case Cause.OTHER_RECIPE:
            return _busy_share(evidence, supplier, key)
        case Cause.NO_ROOM:
            # To wait for room for the scarce key itself is a want of storage.
            is_blocked = evidence.blocking(supplier, key) not in ("", key)
            return evidence.value("idle_rate", supplier) * is_blocked
        case Cause.BREAKDOWN:
            return evidence.value("damaged_rate", supplier)
    share = evidence.value("paused_rate", supplier)
    return share if share and pause_cause(evidence, supplier) is cause else 0.0


def culprit(evidence: Evidence, cause: Cause, key: str, seen: Collection[str]) -> str:
    """The supplier that loses most of `key` to this stoppage; a new one, if there is one."""

    def loss(name: str) -> tuple[bool, float]:
        blueprint = evidence.rules.blueprints[name]
        size = (
            evidence.full_output(name, key)
            or blueprint.stores.get(key)
            or blueprint.boosts.get(key, 0) * evidence.on_paper(key).supply
        )
        lost = stopped_share(evidence, cause, name, key)
        return lost > 0 and name not in seen, (size or 1e-9) * lost

    return max(ids(what_if.suppliers(evidence.rules, key)), key=loss)


def _unbuilt_share(evidence: Evidence, building: str) -> float:
    if not (ordered := evidence.ordered(building)):
        return 0.0
    left = 1 - evidence.value("ready_tick", building) / evidence.setup.ticks
    unbuilt = 1 - evidence.value("built_rate", building) * left
    return unbuilt * copies(ordered) / copies(evidence.rules.units_of(building))


def _starved_share(evidence: Evidence, maker: str, key: str) -> float:
    units = [unit for unit in evidence.rules.units_of(maker) if key in unit.makes]
    if not units or not (missing := evidence.missing(maker, key)):
        return 0.0
    own, worst = (evidence.value("shortage_rate", maker, each) for each in (key, missing[0]))
    # A maker that chiefly lacks its own output points nowhere upstream.
    if key in missing and own >= worst:
        return 0.0
    starved, lines = evidence.value("starved_rate", maker), len(units[0].lines)
    if lines == 1:
        return starved
    # Its rates are means over its lines, and the others may work on.
    return min(worst * lines, 1.0) * (starved + evidence.value("uptime", maker))


def _busy_share(evidence: Evidence, maker: str, key: str) -> float:
    """Its time at work, as far as the key's supply falls short of what that work could give."""
    rules = evidence.rules
    units = (unit for unit in rules.units_of(maker) if key in unit.makes and len(unit.modes) > 1)
    if all(what_if.making(unit, key) == unit.recipes for unit in units):
        return 0.0
    possible = sum(
        evidence.full_output(name, key) * evidence.value("uptime", name)
        for name in evidence.makers(key)
    )
    unmade = 1 - evidence.supply(key) / possible if possible else 0.0
    return evidence.value("uptime", maker) * unmade if unmade > _NOTICEABLE else 0.0


def _suspects(evidence: Evidence, key: str) -> list[Cause]:
    """The causes that the result gives some ground for, most particular first."""
    suspects: list[Cause] = []
    for cause in _EXPERIMENTS:
        if _has_grounds(evidence, cause, key, suspects):
            suspects.append(cause)
    # One experiment takes both away, so the flows tell them apart.
    twins = [Cause.OTHER_RECIPE, Cause.UPSTREAM]
    if set(twins) <= set(suspects):
        lost = _lost_shares(evidence, key, twins)
        suspects.remove(min(twins, key=lambda cause: lost.get(cause, 0.0)))
    # Where a container is still to be built, that says more than a want of storage.
    is_ordered = any(evidence.ordered(unit.id) for unit in evidence.rules.standing("stores", key))
    if is_ordered and {Cause.STORAGE, Cause.NOT_BUILT} <= set(suspects):
        at = suspects.index(Cause.STORAGE)
        suspects[at : at + 2] = Cause.NOT_BUILT, Cause.STORAGE
    return suspects


def _has_grounds(evidence: Evidence, cause: Cause, key: str, earlier: list[Cause]) -> bool:
    match cause:
        case Cause.STORAGE:
            overflows = evidence.value("wasted", key) and not evidence.setup.decay.get(key)
            return bool(overflows or evidence.value("saturation_rate", key))
        case Cause.DECAY:
            return bool(evidence.setup.decay.get(key) and evidence.value("wasted", key))
        case Cause.RUN_ORDER:
            # Makers that stand still would gain from going first, but only at another's expense.
            return _taken_before_made(evidence, key) and not _main_stoppage(evidence, key, earlier)
        case Cause.LOW_START:
            is_flowing = evidence.supply(key) and evidence.on_paper(key).demand
            return bool(is_flowing) and _is_enough_on_paper(evidence, key)
    suppliers = ids(what_if.suppliers(evidence.rules, key))
    return any(stopped_share(evidence, cause, name, key) for name in suppliers)


def _is_enough_on_paper(evidence: Evidence, key: str) -> bool:
    supply, demand = evidence.on_paper(key)
    return supply >= demand


def _taken_before_made(evidence: Evidence, key: str) -> bool:
    makers, users = (
        [evidence.places[unit.entry.label] for unit in units]
        for units in (evidence.rules.standing("makes", key), evidence.rules.standing("needs", key))
    )
    if not makers or not users:
        return False
    return evidence.setup.order == "shuffled" or min(users) < max(makers)


def _rival_relief(evidence: Evidence, want: Want) -> float:
    rival = rival_for(evidence, want.building, want.key)
    return (
        evidence.reruns.relief(what_if.Abstaining(rival), want.key, want.metric) if rival else 0.0
    )


def _reliefs(evidence: Evidence, want: Want, suspects: list[Cause]) -> dict[Cause, float]:
    key, metric = want.key, want.metric
    reliefs: dict[Cause, float] = {}
    for cause in suspects:
        experiment = _EXPERIMENTS[cause]
        if cause is Cause.NOT_BUILT and want.is_price:
            # An order that stood from the start would not wait, whatever kept it waiting.
            experiment = what_if.AllBuilt(but=want.building)
        if math.isnan(relief := evidence.reruns.relief(experiment, key, metric)):
            continue
        if cause is Cause.RUN_ORDER:
            # An order that only hands the shortage to another building cures nothing.
            relief = min(relief, evidence.reruns.relief(experiment, key, f"dry_rate.{key}"))
        reliefs[cause] = relief
        if relief >= 1 - _TIE:
            break
    return reliefs


def _likeliest(reliefs: dict[Cause, float], least: float) -> Cause | None:
    bar = max(least, max(reliefs.values(), default=0.0) - _TIE)
    return next((cause for cause, relief in reliefs.items() if relief >= bar), None)


def _lost_shares(evidence: Evidence, key: str, suspects: list[Cause]) -> dict[Cause, float]:
    """By kind of stoppage, the share of the makers' full output that it takes."""
    sizes = {name: evidence.full_output(name, key) for name in evidence.makers(key)}
    total = sum(sizes.values())
    return {
        cause: sum(size * stopped_share(evidence, cause, name, key) for name, size in sizes.items())
        / total
        for cause in suspects
        if cause in STOPPAGES and total
    }


def _main_stoppage(evidence: Evidence, key: str, suspects: list[Cause]) -> Cause | None:
    """More makers are no use while those that there are stand still most of the time."""
    return _likeliest(_lost_shares(evidence, key, suspects), _DECISIVE)


def _from_flows(
    evidence: Evidence, key: str, suspects: list[Cause], reliefs: dict[Cause, float]
) -> Cause:
    """Supply is enough on paper, and the reruns were too few to show the shortage or to try all."""
    all_tried = len(reliefs) == len(suspects)
    if all_tried and (any(reliefs.values()) or evidence.reruns.runs == evidence.estimate.runs):
        return Cause.PRODUCTION
    lost = _lost_shares(evidence, key, suspects)
    if any(lost.values()):
        return max(lost, key=lost.__getitem__)
    losses = (cause for cause in (Cause.STORAGE, Cause.DECAY) if cause in suspects)
    return next(losses, Cause.PRODUCTION)


def _needs_itself(evidence: Evidence, key: str) -> bool:
    return any(key in evidence.missing(name, key) for name in evidence.makers(key))
