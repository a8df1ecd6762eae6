"""What in a result deserves a word: missed targets, buildings that are held back, and waste."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from balance.economy.diagnosis.causes import Cause, main_trouble, pause_cause
from balance.economy.diagnosis.evidence import Evidence
from balance.economy.trials import mean
from balance.targets import Bounds

# Without a target, less than these is ordinary wear.
NOTABLE_PENURIE = 0.05
NOTABLE_PAUSE = 0.05
NOTABLE_DAMAGE = 0.2
NOTABLE_UNBUILT = 0.1
NOTABLE_WAIT = 0.25
NOTABLE_IDLE = 0.25
NOTABLE_WASTE = 0.25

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
        # NaN where no order fell due, which is no trouble.
        if (share := 1 - mean(evidence.estimate, f"built_rate.{name}")) >= NOTABLE_UNBUILT:
            yield Symptom(name, Cause.NOT_BUILT, f"built_rate.{name}", share)
        elif (share := evidence.wait(name) / evidence.setup.ticks) >= NOTABLE_WAIT:
            metric = f"wait_ticks.{name}.{evidence.awaited(name)}"
            yield Symptom(name, Cause.NOT_BUILT, metric, share)


def symptom_behind(evidence: Evidence, metric: str, target: Bounds) -> Symptom | None:
    """The trouble that makes a metric miss its target, if a trouble does."""
    value = mean(evidence.estimate, metric)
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
    if subject not in evidence.rules.blueprints:
        return None
    trouble = None
    if math.isnan(value):
        trouble = None if evidence.turns(subject) else main_trouble(evidence, subject)
    elif too_high:
        trouble = _too_much_of(evidence, column, subject)
    elif column == "built_rate":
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
