"""What chance can do to a colony, as variants of its setup. Intervals are sized with them."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import fields, replace
from typing import Any

from balance.economy.rules import Rules
from balance.economy.rules.triggers import Condition
from balance.economy.scenario import Event, Range, between, exactly
from balance.economy.setup import Entry, Setup
from balance.economy.spec import Effect

# How much oftener things break with the worst of luck.
_BAD_SPELL = 5
# Settings of which more is worse.
_DELAYS = ("at", "upgrade_at", "breakdown", "repair_ticks")

Odds = Callable[[Hashable, float], float]
"""From the name and the probability of a draw, the probability that it is to have."""


class ColonyLuck:
    """A draw has two chances: `(name, True)` to succeed, and `(name, False)` to fail."""

    def __init__(self, rules: Rules) -> None:
        self._rules, self._setup = rules, rules.setup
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

        return self._with_odds(odds)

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

    def _events(self) -> Iterator[tuple[Hashable, Event]]:
        names = (event.name for event in self._rules.events)
        for event in self._setup.events:
            if Condition.of(event).most_firings(self._setup.ticks):
                yield next(names), event

    def _with_odds(self, odds: Odds) -> Setup:
        setup = self._setup
        events = tuple(
            event.model_copy(update={"probability": odds(name, event.probability)})
            for name, event in self._events()
        )
        entries = []
        for entry in setup.entries:
            risk = entry.breakdown
            low, high = (odds(("breakdown", entry.label), end) for end in (risk.min, risk.max))
            entries.append(replace(entry, breakdown=between(low, high)))
        buildings = dict(setup.catalogue.buildings)
        for name in setup.buildings:
            effects = list(buildings[name].effects)
            for position, effect in _by_chance(buildings[name].effects):
                probability = odds((name, position), effect.probability)
                effects[position] = replace(effect, probability=probability)
                buildings[name] = replace(buildings[name], effects=tuple(effects))
        catalogue = replace(setup.catalogue, buildings=buildings)
        return replace(setup, catalogue=catalogue, entries=tuple(entries), events=events)

    def _extreme(self, *, lucky: bool, crowded: bool) -> Setup:
        harmful = {name for name, event in self._events() if _is_harmful(event)}
        risks = {("breakdown", entry.label) for entry in self._setup.entries}

        def odds(name: Hashable, probability: float) -> float:
            if name in risks:
                return 0.0 if lucky else min(_BAD_SPELL * probability, 1)
            return float(lucky != (name in harmful)) if name in self._trials else probability

        setup = self._with_odds(odds)
        events = (
            event.model_copy(update=_ends(dict(event), lucky) | _timing(event, lucky))
            for event in setup.events
        )
        entries = (_extreme_entry(entry, lucky, crowded) for entry in setup.entries)
        own = _ends({each.name: getattr(setup, each.name) for each in fields(setup)}, lucky)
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
    settings = {each.name: getattr(entry, each.name) for each in fields(entry)}
    ends = _ends(settings, lucky) | _ends({name: settings[name] for name in _DELAYS}, not lucky)
    spread = entry.output_spread.max if lucky else -entry.output_spread.max
    ends["efficiency"] = exactly(round(ends["efficiency"].max * (1 + spread), 6))
    ends["output_spread"] = exactly(0.0)
    return replace(entry, **ends | {"count": _ends(entry.count, crowded)})


def _ends(settings: Any, high: bool) -> Any:
    """The same settings, with each range among them at one of its ends."""
    if isinstance(settings, Range):
        return exactly(settings.max if high else settings.min)
    if isinstance(settings, Mapping):
        return {name: _ends(value, high) for name, value in settings.items()}
    if type(settings) is tuple:
        return tuple(_ends(value, high) for value in settings)
    return settings
