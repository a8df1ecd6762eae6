"""Orders and events in one form: when a condition holds, its actions happen."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from balance.economy.scenario import Conditions, Event, Range, event_names, exactly
from balance.economy.setup import Entry, Setup


class Clause(NamedTuple):
    """One thing that an event or a goal asks of a key or, if it is "built", of a building."""

    kind: Literal["at_least", "below", "built", "short"]
    subject: str
    amount: float = 0


def clauses_of(asker: Conditions) -> tuple[Clause, ...]:
    return (
        *(Clause("at_least", key, level) for key, level in asker.at_least.items()),
        *(Clause("below", key, level) for key, level in asker.below.items()),
        *(Clause("built", building, count) for building, count in asker.built.items()),
        *(Clause("short", key) for key in asker.short),
    )


class Condition(NamedTuple):
    """When a trigger fires. A range is drawn once in each run."""

    tick: Range[int] | None
    every: Range[int] | None = None
    probability: float = 1.0
    clauses: tuple[Clause, ...] = ()
    once: bool = False
    buys: str | None = None  # it happens only if it can buy this building

    @classmethod
    def of(cls, event: Event) -> "Condition":
        every = event.every if event.tick or event.every else exactly(1)
        return cls(event.tick, every, event.probability, clauses_of(event), event.once, event.buy)

    @property
    def depends_on_play(self) -> bool:
        """Whether only playing can tell when it happens."""
        return bool(self.clauses or self.buys)

    @property
    def first(self) -> Range[int]:
        """The tick in which it is first due."""
        first = self.tick or self.every
        assert first is not None
        return first

    def most_firings(self, ticks: int) -> int:
        after = ticks - self.first.min
        if after < 0 or self.probability == 0:
            return 0
        return 1 + (after // self.every.min if self.every and not self.once else 0)

    def usual_ticks(self, last: int) -> range:
        """The ticks up to `last` in which it can be expected, with each range at its middle."""
        if self.depends_on_play:
            return range(0)
        first = round(self.first.middle)
        if self.every is None or self.once:
            return range(first, min(first, last) + 1)
        return range(first, last + 1, round(self.every.middle))


class Buy(NamedTuple):
    """Each copy of an entry pays for this building, and waits until it can."""

    entry: str
    building: str
    kind: Literal["construction", "upgrade"]


class Change(NamedTuple):
    """A gain, wasted above the capacity, or a loss, which stops at 0."""

    key: str
    amount: Range[float]


class SetTech(NamedTuple):
    """A building's tech factor from now on. `group` is its id or its category, as written."""

    building: str
    group: str
    factor: Range[float]


class SetResidents(NamedTuple):
    residents: Range[int]


class Switch(NamedTuple):
    """Acts on the instances that are of this type at the time."""

    building: str
    kind: Literal["pause", "resume", "damage"]


Action = Buy | Change | SetTech | SetResidents | Switch


@dataclass(frozen=True, eq=False)
class Trigger:
    name: str  # what its luck is keyed by
    when: Condition
    actions: tuple[Action, ...]
    label: str = ""  # how the names of an event's parameters begin


def order_of(entry: Entry, level: int) -> Trigger | None:
    """An entry's `at`, or one of its `upgrade_at`."""
    due = (entry.at, *entry.upgrade_at)[level] if level <= len(entry.upgrade_at) else None
    if due is None:
        return None
    purchase = Buy(entry.label, entry.levels[level], "upgrade" if level else "construction")
    return Trigger(entry.label, Condition(due), (purchase,))


def events_of(setup: Setup) -> Iterator[Trigger]:
    """The events that may happen in a run, in file order."""
    seen: Counter[str] = Counter()
    for label, event in zip(event_names(setup.events), setup.events, strict=True):
        identity = _identity(event)
        seen[identity] += 1
        when = Condition.of(event)
        if when.most_firings(setup.ticks):
            actions = tuple(_actions(event, setup))
            yield Trigger(f"{identity} #{seen[identity]}", when, actions, label)


def _actions(event: Event, setup: Setup) -> Iterator[Action]:
    for key, amount in event.add.items():
        yield Change(key, amount)
    for building in setup.catalogue.buildings.values() if event.tech else ():
        group = building.id if building.id in event.tech else building.category
        if group in event.tech:
            yield SetTech(building.id, group, event.tech[group])
    if event.residents is not None:
        yield SetResidents(event.residents)
    yield from (Switch(building, "pause") for building in event.pause)
    yield from (Switch(building, "resume") for building in event.resume)
    yield from (Switch(building, "damage") for building in event.damage)


def _identity(event: Event) -> str:
    """When an event is due and what it acts on. Editing its amounts leaves its luck as it is."""
    times = [limits and (limits.min, limits.max) for limits in (event.tick, event.every)]
    targets = (event.add, event.tech, event.pause, event.resume, event.damage)
    asked = sorted(f"{kind} {subject}" for kind, subject, _ in clauses_of(event))
    bought = [event.buy] if event.buy else []
    return ascii([*times, *map(sorted, targets), event.residents is not None, *asked, *bought])
