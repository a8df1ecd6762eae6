"""`why`: from a building's trouble, upstream to its root."""

import math
from collections.abc import Container, Iterable
from typing import NamedTuple

import pandas as pd

from balance.economy.diagnosis import sentences
from balance.economy.diagnosis.causes import (
    STOPPAGES,
    Cause,
    cause_of_scarcity,
    culprit,
    main_trouble,
    stopped_share,
)
from balance.economy.diagnosis.what_happened import Evidence, Want
from balance.errors import DataError, suggest
from balance.montecarlo.estimate import Estimate

# What to explain next: a building, the kind of its trouble (UPSTREAM stands for any shortage), and
# the key that it fails to give.
Question = tuple[str, Cause, str]

_STATES = {Cause.UPSTREAM: "short itself", Cause.OTHER_RECIPE: "busy with something else"}


class Link(NamedTuple):
    """`key` is what the building lacks, has no room for or, where it is stopped, fails to give.

    `want` is the sentence that comes before a `detail` which is about the key alone.
    """

    building: str
    key: str
    cause: Cause
    rate: float
    detail: str
    want: str = ""
    is_price: bool = False  # it is an order that waits for the key


def why(estimate: Estimate, building: str) -> pd.DataFrame:
    """The chain from a building's main trouble to its root: `building, key, cause, rate, detail`.

    The last row is the root. `rate` is the share of that building's turns that missed the key or,
    where it is stopped, the share of its time. The table is empty if nothing holds it back.
    """
    evidence = Evidence(estimate)
    buildings = evidence.setup.catalogue.buildings
    if not isinstance(building, str) or building not in buildings:
        by_name = [name for name, each in buildings.items() if each.name == building]
        fix = suggest(by_name[0] if by_name else building, buildings)
        raise DataError(f"the data has no building with the id {building!r}", fix=fix)
    rows = [
        (link.building, link.key, link.cause.value, link.rate, _in_words(evidence, [link]))
        for link in _main_chain(evidence, building)
    ]
    columns = ["building", "key", "cause", "rate", "detail"]
    return pd.DataFrame(rows, columns=columns).astype({"rate": float})


def told_causes(estimate: Estimate, buildings: Iterable[str]) -> dict[str, str]:
    """For each building, the chain of `why` as one paragraph."""
    evidence = Evidence(estimate)
    return {name: _in_words(evidence, _main_chain(evidence, name)) for name in buildings}


def trace(
    evidence: Evidence, building: str, trouble: Cause, key: str = "", known: Container[str] = ()
) -> list[Link]:
    """The links from this trouble of this building to its root. `key` picks the shortage.

    On meeting a `known` key, it ends early with an UPSTREAM link to that key.
    """
    tracer = _Tracer(evidence, known)
    question = tracer.lack(building, key) if key else tracer.follow((building, trouble, ""))
    while question:
        question = tracer.follow(question)
    return tracer.links


def _main_chain(evidence: Evidence, building: str) -> list[Link]:
    trouble = main_trouble(evidence, building)
    return trace(evidence, building, trouble) if trouble else []


def _in_words(evidence: Evidence, links: Iterable[Link]) -> str:
    told = [f"{link.want} {link.detail}".strip() for link in links]
    return evidence.names.ids_once(" ".join(sentences.abridged(told, "And so on upstream.")))[0]


class _Tracer:
    """Adds links one at a time. No building is explained twice, so a loop ends the chain."""

    def __init__(self, evidence: Evidence, known: Container[str]) -> None:
        self.evidence, self.rules, self.title = evidence, evidence.rules, evidence.names.title
        self._known = known
        self.links: list[Link] = []
        self._seen: set[str] = set()

    def follow(self, question: Question) -> Question | None:
        building, trouble, owed = question
        self._seen.add(building)
        if trouble is Cause.UPSTREAM:
            missing = [key for key in self.evidence.missing(building, owed) if key != owed]
            return self.lack(building, missing[0]) if missing else None
        if trouble is Cause.NOT_BUILT:
            return self._not_built(building, owed)
        self._stopped(building, trouble, owed)
        return None

    def lack(self, building: str, key: str) -> Question | None:
        if key in self._known:
            self.links.append(Link(building, key, Cause.UPSTREAM, math.nan, ""))
            return None
        self._seen.add(building)
        evidence, want = self.evidence, self.evidence.need(building, key)
        cause = cause_of_scarcity(evidence, want)
        lacks = f"lacks {key} {evidence.text(want.metric)} of the time"
        return self._scarce(Link(building, key, cause, evidence.value(want.metric), lacks), want)

    def _scarce(self, link: Link, want: Want) -> Question | None:
        """Completes a link whose detail so far says only what the building wants."""
        building, key, cause = link[:3]
        lack = f"{self.title(building)} {link.detail}"
        if cause in STOPPAGES:
            supplier = culprit(self.evidence, cause, key, self._seen)
            if supplier not in self._seen or cause not in (Cause.UPSTREAM, Cause.NOT_BUILT):
                state = _STATES.get(cause, "not at work")
                detail = f"{lack}, because {self.title(supplier)} is {state}."
                shown = cause if cause is Cause.UPSTREAM else Cause.SUPPLIER_STOPPED
                self.links.append(link._replace(cause=shown, detail=detail))
                return supplier, cause, key
            cause = Cause.LOOP
        detail = sentences.explain_scarcity(self.evidence, want, cause)
        self.links.append(link._replace(cause=cause, detail=detail, want=f"{lack}."))
        return None

    def _not_built(self, building: str, owed: str) -> Question | None:
        evidence = self.evidence
        key = evidence.awaited(building)
        unfinished = evidence.value("built_rate", building) < 1
        required = evidence.locked_by(building)
        if required and evidence.wait(building) <= self._wait_for(required) - evidence.due(
            building
        ):
            detail = f"{self.title(building)} requires {self.title(required)}."
            self.links.append(Link(building, owed, Cause.NOT_BUILT, math.nan, detail))
            if required in self._seen:
                return None
            if evidence.ordered(required):
                return required, Cause.NOT_BUILT, ""
            return required, Cause.NOT_BOUGHT if self.rules.units_of(required) else Cause.ABSENT, ""
        if key and evidence.wait(building) > self._planned_delay(building) * (not unfinished):
            return self._unpaid(building, key)
        upgrades = (unit for unit in self.rules.units_of(building) if unit.level)
        earlier = (unit.entry.levels[unit.level - 1] for unit in upgrades)
        late = [
            name
            for name in earlier
            if evidence.ordered(name) and evidence.value("built_rate", name) < 1
        ]
        if late and unfinished:
            detail = f"{self.title(building)} is an upgrade of {self.title(late[0])}."
            self.links.append(Link(building, owed, Cause.NOT_BUILT, math.nan, detail))
            return late[0], Cause.NOT_BUILT, ""
        self._stopped(building, Cause.NOT_BUILT, owed)
        return None

    def _wait_for(self, building: str) -> float:
        """The tick in which it is ready, or else the one after the run."""
        return self.evidence.value("ready_tick", building) or self.evidence.setup.ticks + 1

    def _planned_delay(self, building: str) -> float:
        """How late the scenario itself has it, for one asked about as a supplier."""
        ready = self.evidence.due(building) + self.rules.blueprints[building].build_ticks
        return ready if self.links else 0.0

    def _unpaid(self, building: str, key: str) -> Question | None:
        evidence = self.evidence
        share = evidence.wait(building) / evidence.setup.ticks
        detail = sentences.explain_price(evidence, building, key)
        link = Link(building, key, Cause.UNAFFORDABLE, share, detail, is_price=True)
        self.links.append(link)
        want = evidence.price(building, key)
        cause = cause_of_scarcity(evidence, want)
        # An upgrade that makes more of what it costs is only dear, if some comes in.
        would_pay_itself = (
            cause is Cause.NOT_BUILT
            and evidence.supply(key) > 0
            and culprit(evidence, cause, key, self._seen) in self._seen
        )
        if cause is Cause.UNAFFORDABLE or would_pay_itself:
            return None
        further = link._replace(cause=cause, detail=f"waits for {key}")
        return self._scarce(further, want)

    def _stopped(self, building: str, cause: Cause, owed: str) -> None:
        evidence = self.evidence
        is_absent = cause in (Cause.ABSENT, Cause.NOT_BOUGHT)
        share = 1.0 if is_absent else stopped_share(evidence, cause, building, owed)
        key = evidence.blocking(building, owed) if cause is Cause.NO_ROOM else owed
        detail = sentences.explain_stoppage(evidence, building, cause, key)
        self.links.append(Link(building, key, cause, share, detail))
