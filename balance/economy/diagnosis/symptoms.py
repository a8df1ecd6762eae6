"""What in a result deserves a word: missed targets, buildings that are held back, and waste."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from balance.economy.diagnosis.causes import Cause, main_trouble, pause_cause
from balance.economy.diagnosis.what_happened import Evidence, copies
from balance.problems import Aim
from balance.targets import Bounds

# Without a target, less than these is ordinary wear.
NOTABLE_PENURIE = 0.05
NOTABLE_PAUSE = 0.05
NOTABLE_DAMAGE = 0.2
NOTABLE_UNBUILT = 0.1
NOTABLE_WAIT = 0.25
NOTABLE_IDLE = 0.25
NOTABLE_WASTE = 0.25

_LINES = {
    Cause.UPSTREAM: NOTABLE_PENURIE,
    Cause.UNSTAFFED: NOTABLE_PAUSE,
    Cause.BREAKDOWN: NOTABLE_DAMAGE,
    Cause.NO_ROOM: NOTABLE_IDLE,
}
# A line itself is told, so a cure ends just short of it.
_JUST = 1e-9
# Below this share of what is used, it is the stock that serves the customers, and not the maker.
_KEEPS_UP = 0.75

_WASTE_COLUMNS = ("waste_rate", "wasted", "saturation_rate", "fill")


class Symptom(NamedTuple):
    """A building's trouble. `weight` is the share of its turns, time or orders that it takes."""

    building: str
    trouble: Cause
    metric: str
    weight: float
    target: Bounds | None = None
    key: str = ""


def notable_symptoms(evidence: Evidence) -> Iterator[Symptom]:
    """The troubles that are large enough to tell without a target."""
    for name in evidence.setup.buildings:
        if (share := evidence.value("penurie_rate", name)) >= NOTABLE_PENURIE:
            yield Symptom(name, Cause.UPSTREAM, f"penurie_rate.{name}", share)
        share = evidence.value("paused_rate", name)
        # A pause by an event is the scenario's own wish.
        if share >= NOTABLE_PAUSE and evidence.lacks_operators(name):
            yield Symptom(name, Cause.UNSTAFFED, f"paused_rate.{name}", share)
        if (share := evidence.value("damaged_rate", name)) >= NOTABLE_DAMAGE:
            yield Symptom(name, Cause.BREAKDOWN, f"damaged_rate.{name}", share)
        # To wait for its users is only spare capacity. With no user, it waits for good.
        if (share := evidence.value("idle_rate", name)) >= NOTABLE_IDLE:
            full = evidence.blocking(name)
            if full and not evidence.rules.standing("takes", full):
                yield Symptom(name, Cause.NO_ROOM, f"idle_rate.{name}", share)
        if not evidence.ordered(name):  # a purchase that is unfinished at the end is no trouble
            continue
        # NaN where no order fell due, which is no trouble.
        if (share := 1 - evidence.estimate.mean(f"built_rate.{name}")) >= NOTABLE_UNBUILT:
            yield Symptom(name, Cause.NOT_BUILT, f"built_rate.{name}", share)
        elif (share := evidence.wait(name) / evidence.setup.ticks) >= NOTABLE_WAIT:
            metric = f"wait_ticks.{name}.{evidence.awaited(name)}"
            yield Symptom(name, Cause.NOT_BUILT, metric, share)


def cure_of(evidence: Evidence, symptom: Symptom) -> list[Aim]:
    """Its target, or else the line past which it is told."""
    name, metric = symptom.building, symptom.metric
    if symptom.target:
        return [Aim(metric, symptom.target)]
    if symptom.trouble is not Cause.NOT_BUILT:
        return [Aim(metric, _under(_LINES[symptom.trouble]))]
    longest = NOTABLE_WAIT * evidence.setup.ticks * copies(evidence.ordered(name))
    aims = [
        Aim(f"built_rate.{name}", Bounds(min=1 - NOTABLE_UNBUILT + _JUST)),
        *(
            Aim(f"wait_ticks.{name}.{key}", _under(longest), may_vanish=True)
            for key in evidence.rules.blueprints[name].price
        ),
    ]
    return sorted(aims, key=lambda aim: aim.metric != metric)


def final_demand(evidence: Evidence) -> Iterator[Aim]:
    """That the buildings whose output no other takes are served, and that orders are finished."""
    for name in evidence.setup.buildings:
        if not _customers(evidence, name):
            yield Aim(f"penurie_rate.{name}", _under(NOTABLE_PENURIE))
        if evidence.ordered(name):
            yield Aim(f"built_rate.{name}", Bounds(min=1 - NOTABLE_UNBUILT + _JUST))
        if evidence.rules.blueprints[name].operators:
            yield Aim(f"paused_rate.{name}", _under(NOTABLE_PAUSE))


class Shortages:
    """Which shortages a player would feel, judged from the final demand.

    A converter has spare capacity if it keeps up with its customers, and each of them is served
    or has spare capacity itself. `needy` buildings and keys are behind a missed target.
    """

    def __init__(self, evidence: Evidence, short: Collection[str], needy: Collection[str]) -> None:
        self._evidence, self._short, self._needy = evidence, short, needy
        self.spare: set[str] = set()
        waiting = {name: self._unserved(name) for name in short if self._may_be_spare(name)}
        suppliers = defaultdict(list)
        for name, customers in waiting.items():
            for customer in customers:
                suppliers[customer].append(name)
        free = [name for name, customers in waiting.items() if not customers]
        while free:
            self.spare.add(customer := free.pop())
            for name in suppliers[customer]:
                del waiting[name][customer]
                free += [name] * (not waiting[name])

    def passed_on(self, building: str) -> Aim | None:
        """Where its shortage is felt, if that is further down: at a customer who goes without."""
        for customer in self._unserved(building):
            if customer not in self.spare and customer != building:
                return Aim(f"penurie_rate.{customer}", _under(NOTABLE_PENURIE))
        return None

    def _unserved(self, building: str) -> dict[str, None]:
        """The customers that are short of its output, in order."""
        return {
            customer: None
            for customer, key in _customers(self._evidence, building, self._starved_of(building))
            if (rate := self._evidence.value("shortage_rate", customer, key))
            and (customer in self._needy or (customer in self._short and rate >= NOTABLE_PENURIE))
        }

    def _starved_of(self, building: str) -> str:
        return next(iter(self._evidence.missing(building)), "")

    def _may_be_spare(self, building: str) -> bool:
        evidence = self._evidence
        keys = {key for _, key in _customers(evidence, building, self._starved_of(building))}
        made = {key for unit in evidence.rules.units_of(building) for key in unit.makes}
        is_wanted = any(
            evidence.wait(unit.id) >= NOTABLE_WAIT * evidence.setup.ticks
            for key in made
            for unit in evidence.rules.standing("costs", key)
        )
        keeps_up = all(
            evidence.value("produced", key) >= _KEEPS_UP * evidence.value("consumed", key)
            for key in keys
        )
        is_needy = building in self._needy or any(key in self._needy for key in made)
        works = evidence.value("ok_turns", building) > 0
        return bool(keys) and works and keeps_up and not (is_wanted or is_needy)


def symptom_behind(evidence: Evidence, metric: str, target: Bounds) -> Symptom | None:
    """The trouble that makes a metric miss its target, if a trouble does."""
    value = evidence.estimate.mean(metric)
    # No column holds a dot; what follows it is looked up whole.
    column, _, subject = metric.partition(".")
    too_high = value > target.high
    if too_high and column in ("dry_rate", "shortage_rate"):
        pairs = [
            (evidence.value("shortage_rate", name, key), name, key)
            for name in evidence.setup.buildings
            for key in evidence.missing(name)
            if subject == (key if column == "dry_rate" else f"{name}.{key}")
        ]
        if not pairs:
            return None
        share, name, key = max(pairs)
        return Symptom(name, Cause.UPSTREAM, metric, share, target, key)
    if too_high and column == "wait_ticks":
        return Symptom(evidence.names.split(subject)[0], Cause.NOT_BUILT, metric, 1.0, target)
    if subject not in evidence.rules.blueprints:
        return None
    trouble = None
    if math.isnan(value):
        trouble = None if evidence.turns(subject) else main_trouble(evidence, subject)
    elif too_high:
        trouble = _too_much_of(evidence, column, subject)
    elif column == "built_rate" and evidence.ordered(subject):
        trouble = Cause.NOT_BUILT
    elif column in ("uptime", "ok_turns", "cycles", "first_penurie"):
        trouble = main_trouble(evidence, subject)
    weight = 1 - evidence.value("uptime", subject)
    return Symptom(subject, trouble, metric, weight, target) if trouble else None


def wasteful_keys(evidence: Evidence) -> list[str]:
    """Worst first. A pool that is often full and loses little is not among them."""
    shares = {key: evidence.value("waste_rate", key) for key in evidence.setup.catalogue.keys}
    notable = (key for key, share in shares.items() if share >= NOTABLE_WASTE)
    return sorted(notable, key=lambda key: -shares[key])


def waste_behind(evidence: Evidence, metric: str, target: Bounds) -> str:
    """The key whose waste makes this metric too high, if there is one."""
    column, _, key = metric.partition(".")
    is_too_high = column in _WASTE_COLUMNS and evidence.value(metric) > target.high
    return key if is_too_high and evidence.value("waste_rate", key) else ""


def is_lifeless(evidence: Evidence) -> bool:
    """Whether no run made or used anything."""
    keys = evidence.setup.catalogue.keys
    return not any(evidence.value(flow, key) for key in keys for flow in ("produced", "consumed"))


def waste_cure(key: str) -> Aim:
    return Aim(f"waste_rate.{key}", _under(NOTABLE_WASTE))


def _under(line: float) -> Bounds:
    return Bounds(max=line * (1 - _JUST))


def _customers(evidence: Evidence, building: str, lacking: str = "") -> list[tuple[str, str]]:
    """Each building that takes one of its outputs turn by turn, with that key.

    With `lacking`, only for the outputs that it cannot make without that key.
    """
    rules = evidence.rules
    made = (
        key
        for unit in rules.units_of(building)
        for recipe in unit.recipes
        if not lacking or lacking in unit.blueprint.needs(recipe)
        for key in recipe.outputs
    )
    return [(user.id, key) for key in made for user in rules.standing("takes", key)]


def _too_much_of(evidence: Evidence, column: str, building: str) -> Cause | None:
    if column in ("penurie_rate", "penurie_turns", "starved_rate"):
        return Cause.UPSTREAM if evidence.missing(building) else None
    if column in ("waiting_rate", "construction_rate", "upgrading_rate", "ready_tick"):
        return Cause.NOT_BUILT if evidence.ordered(building) else None
    if column == "idle_rate":
        return Cause.NO_ROOM if evidence.blocking(building) else None
    if column == "paused_rate":
        return pause_cause(evidence, building)
    return Cause.BREAKDOWN if column == "damaged_rate" else None
