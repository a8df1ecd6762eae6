"""What chance can do to a colony, as variants of its setup. Intervals are sized with them."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from balance.economy.rules import Rules
from balance.economy.scenario import Event, Range, between, event_names, exactly
from balance.economy.setup import Entry, Setup
from balance.economy.spec import Effect

# How much oftener things break with the worst of luck.
_BAD_SPELL = 5

Odds = Callable[[Hashable, float], float]
"""From the name and the probability of a draw, the probability that it is to have."""


class ColonyLuck:
    """A draw has two chances: `(name, True)` to succeed, and `(name, False)` to fail."""

    def __init__(self, rules: Rules) -> None:
        self._rules, self._setup = rules, rules.setup
        names = {event.label: event.name for event in rules.events}  # of those that may happen
        events = rules.setup.events
        self._events = list(zip(map(names.get, event_names(events)), events, strict=True))
        self._probabilities: dict[Hashable, float] = {}
        self._trials: dict[Hashable, float] = defaultdict(float)
        for name, probability, trials in self._draws():
            if 0 < probability < 1 and trials:
                self._probabilities[name] = probability
                self._trials[name] += trials

    @property
    def rates(self) -> dict[Hashable, float]:
        """How often each chance comes up in a run."""
        return {
            (name, succeeds): self._trials[name] * (probability if succeeds else 1 - probability)
            for name, probability in self._probabilities.items()
            for succeeds in (True, False)
        }

    def oftener(self, added: Mapping[Hashable, float]) -> Setup:
        """The colony in which these chances come up so many more times in a run."""

        def odds(name: Hashable, probability: float) -> float:
            more = added.get((name, True), 0.0) - added.get((name, False), 0.0)
            return min(max(probability + more / self._trials[name], 0), 1) if more else probability

        def riskier(entry: Entry) -> Entry:
            name, risk = ("breakdown", entry.label), entry.breakdown
            return replace(entry, breakdown=between(odds(name, risk.min), odds(name, risk.max)))

        return replace(self._with_odds(odds), entries=tuple(map(riskier, self._setup.entries)))

    def extremes(self) -> Iterator[Setup]:
        """The worst and the best of luck. More copies may be either, so both are tried."""
        counted = any(not entry.count.fixed for entry in self._setup.entries)
        for crowded in (False, True) if counted else (False,):
            for lucky in (False, True):
                yield self._extreme(lucky=lucky, crowded=crowded)

    def _draws(self) -> Iterator[tuple[Hashable, float, float]]:
        """The name, the probability and the trials in a run of each draw."""
        rules, ticks = self._rules, self._setup.ticks
        for event in rules.events:
            # Conditions may hold whenever it is due.
            due = event.when._replace(clauses=(), buys=None).usual_ticks(ticks)
            yield event.name, event.when.probability, len(due) or 1
        for entry in rules.entries:
            yield ("breakdown", entry.label), entry.breakdown.middle, _copies(entry) * ticks
        for unit in rules.units:
            for recipe in unit.recipes:
                cycles = _copies(unit.entry) * unit.cycles_per_tick(recipe) * ticks
                for position, effect in _by_chance(unit.blueprint.data.effects):
                    if effect.recipe == recipe.name:
                        yield (unit.id, position), effect.probability, cycles

    def _with_odds(self, odds: Odds) -> Setup:
        """The breakdowns are left to the caller."""
        setup = self._setup
        events = tuple(
            event.model_copy(update={"probability": odds(name, event.probability)})
            for name, event in self._events
        )
        buildings = dict(setup.catalogue.buildings)
        for name in setup.buildings:
            effects = list(buildings[name].effects)
            for position, effect in _by_chance(buildings[name].effects):
                probability = odds((name, position), effect.probability)
                effects[position] = replace(effect, probability=probability)
                buildings[name] = replace(buildings[name], effects=tuple(effects))
        catalogue = replace(setup.catalogue, buildings=buildings)
        return replace(setup, catalogue=catalogue, events=events)

    def _extreme(self, *, lucky: bool, crowded: bool) -> Setup:
        harmful = {name for name, event in self._events if _is_harmful(event)}

        def odds(name: Hashable, probability: float) -> float:
            return float(lucky != (name in harmful)) if name in self._trials else probability

        setup = self._with_odds(odds)
        events = (
            event.model_copy(update=_ends(dict(event), lucky) | _timing(event, lucky))
            for event in setup.events
        )
        entries = (_extreme_entry(entry, lucky, crowded) for entry in setup.entries)
        own = _ends(
            {name: getattr(setup, name) for name in ("residents", "start", "capacity")}, lucky
        )
        if player := setup.player:
            own["player"] = player.model_copy(update={"every": _ends(player.every, not lucky)})
        return replace(setup, **own | {"events": tuple(events), "entries": tuple(entries)})


def _copies(entry: Entry) -> float:
    """Of what may be bought, one copy is counted: a chance then seems rare, not common."""
    return entry.count.middle + min(entry.most_bought, 1)


def _by_chance(effects: tuple[Effect, ...]) -> list[tuple[int, Effect]]:
    return [(position, each) for position, each in enumerate(effects) if each.probability < 1]


def _is_harmful(event: Event) -> bool:
    losses = any(change.middle < 0 for change in event.add.values())
    setbacks = any(factor.middle < 1 for factor in event.tech.values())
    return losses or setbacks or bool(event.pause or event.damage)


def _timing(event: Event, lucky: bool) -> dict[str, Any]:
    """Luck brings a good event early and often, and a harmful one late."""
    return _ends({"tick": event.tick, "every": event.every}, lucky == _is_harmful(event))


def _extreme_entry(entry: Entry, lucky: bool, crowded: bool) -> Entry:
    spread = entry.output_spread.max if lucky else -entry.output_spread.max
    return replace(
        entry,
        count=_ends(entry.count, crowded),
        at=_ends(entry.at, not lucky),
        upgrade_at=_ends(entry.upgrade_at, not lucky),
        efficiency=exactly(round(_ends(entry.efficiency, lucky).max * (1 + spread), 6)),
        breakdown=exactly(0.0 if lucky else min(_BAD_SPELL * entry.breakdown.max, 1)),
        repair_ticks=_ends(entry.repair_ticks, not lucky),
        output_spread=exactly(0.0),
        skill=_ends(entry.skill, lucky),
    )


def _ends(settings: Any, high: bool) -> Any:
    """The same settings, with each range among them at one of its ends."""
    if isinstance(settings, Range):
        return exactly(settings.max if high else settings.min)
    if isinstance(settings, Mapping):
        return {name: _ends(value, high) for name, value in settings.items()}
    if type(settings) is tuple:
        return tuple(_ends(value, high) for value in settings)
    return settings
