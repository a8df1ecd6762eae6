"""`why`: from a building's trouble, upstream to its root."""

import math
from collections.abc import Container, Iterable
from typing import TYPE_CHECKING

import pandas as pd

from balance.economy.analysis.evidence import Evidence, evidence_of
from balance.economy.analysis.explanations import explain_price, explain_scarcity, explain_stoppage
from balance.economy.analysis.links import Cause, Link
from balance.economy.analysis.phrases import abridged
from balance.economy.analysis.scarcity import STOPPAGES, cause_of_scarcity, culprit, stopped_share
from balance.errors import DataError, suggest

if TYPE_CHECKING:
    from balance.economy.result import EconomyResult

# What to explain next: a building, the kind of its trouble (UPSTREAM stands for any shortage), and
# the key that it fails to give.
Question = tuple[str, Cause, str]


def why(result: "EconomyResult", building: str) -> pd.DataFrame:
    """The chain from a building's main trouble to its root: `building, key, cause, rate, detail`.

    The last row is the root. `rate` is the share of that building's turns that missed the key or,
    where it is stopped, the share of its time. The table is empty if nothing holds it back.
    """
    evidence = evidence_of(result)
    if not isinstance(building, str) or building not in evidence.plan.types:
        by_name = [name for name, each in evidence.plan.types.items() if each.name == building]
        fix = suggest(by_name[0] if by_name else building, evidence.plan.types)
        raise DataError(f"the data has no building with the id {building!r}", fix=fix)
    rows = [
        (link.building, link.key, link.cause.value, link.rate, _in_words(evidence, [link]))
        for link in _main_chain(evidence, building)
    ]
    columns = ["building", "key", "cause", "rate", "detail"]
    return pd.DataFrame(rows, columns=columns).astype({"rate": float})


def told_causes(result: "EconomyResult", buildings: Iterable[str]) -> dict[str, str]:
    """For each building, the chain of `why` as one paragraph."""
    evidence = evidence_of(result)
    return {name: _in_words(evidence, _main_chain(evidence, name)) for name in buildings}


def _main_chain(evidence: Evidence, building: str) -> list[Link]:
    trouble = main_trouble(evidence, building)
    return trace(evidence, building, trouble) if trouble else []


def _in_words(evidence: Evidence, links: Iterable[Link]) -> str:
    told = [f"{link.want} {link.detail}".strip() for link in links]
    return evidence.plan.ids_once(" ".join(abridged(told, "And so on upstream.")))


def main_trouble(evidence: Evidence, building: str) -> Cause | None:
    """What costs the building most. Its own repairs count only if nothing else does."""
    if not evidence.plan.entries_of(building):
        return Cause.ABSENT
    unbuilt = 1 - evidence.value("built_rate", building) if evidence.plan.is_paid(building) else 0
    waited = round(evidence.wait(building)) / evidence.setup.ticks
    losses = {
        Cause.UPSTREAM: evidence.value("starved_rate", building),
        pause_cause(evidence, building): evidence.value("paused_rate", building),
        Cause.NOT_BUILT: max(unbuilt, waited),
    }
    worst = max(losses, key=losses.__getitem__)
    if losses[worst] > 0:
        return worst
    return Cause.BREAKDOWN if evidence.value("damaged_rate", building) else None


def pause_cause(evidence: Evidence, building: str) -> Cause:
    """Unstaffed, or paused by an event."""
    return Cause.UNSTAFFED if evidence.lacks_operators(building) else Cause.PAUSED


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


class _Tracer:
    """Adds links one at a time. No building is explained twice, so a loop ends the chain."""

    def __init__(self, evidence: Evidence, known: Container[str]) -> None:
        self.evidence, self.plan = evidence, evidence.plan
        self._known = known
        self.links: list[Link] = []
        self._seen: set[str] = set()

    def follow(self, question: Question) -> Question | None:
        building, trouble, owed = question
        self._seen.add(building)
        if trouble is Cause.UPSTREAM:
            missing = [key for key in self.evidence.missing(building) if key != owed]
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
        metric = f"shortage_rate.{building}.{key}"
        cause = cause_of_scarcity(self.evidence, building, key, metric)
        need, rate = self.plan.needs(building)[key], self.evidence.value(metric)
        lacks = f"lacks {key} in {self.evidence.text(metric)} of its turns"
        return self._scarce(Link(building, key, cause, rate, lacks), need)

    def _scarce(self, link: Link, need: float) -> Question | None:
        """Completes a link whose detail so far says only what the building wants."""
        building, key, cause = link[:3]
        want = f"{self.plan.title(building)} {link.detail}"
        if cause in STOPPAGES:
            supplier = culprit(self.evidence, cause, key, self._seen)
            if supplier not in self._seen or cause not in (Cause.UPSTREAM, Cause.NOT_BUILT):
                is_short = cause is Cause.UPSTREAM
                state = "short itself" if is_short else "not at work"
                detail = f"{want}, because {self.plan.title(supplier)} is {state}."
                shown = cause if is_short else Cause.SUPPLIER_STOPPED
                self.links.append(link._replace(cause=shown, detail=detail))
                return supplier, cause, key
            cause = Cause.LOOP
        detail = explain_scarcity(self.evidence, building, key, cause, need)
        self.links.append(link._replace(cause=cause, detail=detail, want=f"{want}."))
        return None

    def _not_built(self, building: str, owed: str) -> Question | None:
        evidence = self.evidence
        key = evidence.awaited(building)
        unfinished = evidence.value("built_rate", building) < 1
        if key and evidence.wait(building) > self._planned_delay(building) * (not unfinished):
            return self._unpaid(building, key)
        earlier = [
            entry.levels[entry.levels.index(building) - 1]
            for entry in self.plan.entries_of(building)
            if entry.levels.index(building)
        ]
        late = [
            name
            for name in earlier
            if self.plan.is_paid(name) and evidence.value("built_rate", name) < 1
        ]
        if late and unfinished:
            detail = f"{self.plan.title(building)} is an upgrade of {self.plan.title(late[0])}."
            self.links.append(Link(building, owed, Cause.NOT_BUILT, math.nan, detail))
            return late[0], Cause.NOT_BUILT, ""
        self._stopped(building, Cause.NOT_BUILT, owed)
        return None

    def _planned_delay(self, building: str) -> float:
        """How late the scenario itself has it, for one asked about as a supplier."""
        due = min((tick.middle for _, tick in self.plan.orders_of(building)), default=0)
        return due + self.plan.build_ticks(building) if self.links else 0.0

    def _unpaid(self, building: str, key: str) -> Question | None:
        evidence = self.evidence
        share = evidence.wait(building) / evidence.setup.ticks
        link = Link(
            building, key, Cause.UNAFFORDABLE, share, explain_price(evidence, building, key)
        )
        self.links.append(link)
        cause = cause_of_scarcity(evidence, building, key, f"wait_ticks.{building}.{key}")
        # An upgrade that makes more of what it costs is only dear, as long as some comes in.
        would_pay_itself = (
            cause is Cause.NOT_BUILT
            and evidence.supply(key) > 0
            and culprit(evidence, cause, key, self._seen) in self._seen
        )
        if cause is Cause.UNAFFORDABLE or would_pay_itself:
            return None
        further = link._replace(cause=cause, detail=f"waits for {key}")
        return self._scarce(further, self.plan.amount(building, "cost", key))

    def _stopped(self, building: str, cause: Cause, owed: str) -> None:
        share = (
            1.0 if cause is Cause.ABSENT else stopped_share(self.evidence, cause, building, owed)
        )
        detail = explain_stoppage(self.evidence, building, cause)
        self.links.append(Link(building, owed, cause, share, detail))
