"""The reaction engine on its own, for matters and conditions given by name."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from balance.cards.engine.arrays import NONE, Ints, Lists, copy_into, numbered, pack, row
from balance.cards.engine.reactions import Chemistry, react, tabulate_chemistry, tabulate_effects
from balance.cards.engine.zones import (
    KEPT,
    TRIAL,
    Zones,
    add_condition,
    add_matter,
    copy_zone,
    new_zones,
)
from balance.cards.names import condition_names, equation
from balance.cards.rules import Rules
from balance.cards.spec import REACTION_ROUNDS, CardSet
from balance.display import summary_html
from balance.errors import Faults, suggest
from balance.formatting import counted
from balance.montecarlo.compiling import by_reference
from balance.montecarlo.jit import kernel

# The numbers that one call of the kernel may give back.
_MOST_NUMBERS = 2**20


@dataclass(frozen=True)
class Reacted:
    """What became of a zone."""

    zone: list[str]  # the ids of the matters left, sorted
    fired: tuple[str, ...]  # the ids of the reactions, in order
    capped: bool  # whether one could still fire after the last round
    cards: CardSet = field(repr=False, compare=False)

    @property
    def steps(self) -> pd.DataFrame:
        """By round, from 1: the `reaction` that fired and its `equation`."""
        equations = [equation(self.cards, self.cards.reactions[name]) for name in self.fired]
        rounds = pd.RangeIndex(1, len(self.fired) + 1, name="round")
        return pd.DataFrame({"reaction": self.fired, "equation": equations}, rounds, dtype=str)

    def _repr_html_(self) -> str:
        left = ", ".join(self.cards.matters[matter].name for matter in self.zone) or "nothing"
        fired = counted(len(self.fired), "reaction") + " fired"
        ending = ", and it would go on" if self.capped else ""
        return summary_html(f"Left in the zone: {left}", fired + ending, tables={"": self.steps})


class Reactor:
    """A game's reactions, made ready once to be run on many zones."""

    def __init__(self, cards: CardSet, rules: Rules) -> None:
        self._cards = cards
        self._matter_ids, self._reaction_ids = list(cards.matters), list(cards.reactions)
        conditions = condition_names(cards)
        # After the game's cards comes one for each condition alone.
        effects = [*(card.effects for card in cards.cards.values()), *zip(conditions)]
        tables: dict[str, Any] = tabulate_effects(cards, effects)
        self._chemistry = tabulate_chemistry(cards, rules)._replace(**tables)
        self._sizes = len(cards.cards) + len(conditions), len(cards.matters), len(cards.reactions)
        self._matter_number = numbered(cards.matters)
        self._card_number = numbered(cards.cards) | {
            name: len(cards.cards) + at for at, name in enumerate(conditions)
        }
        products = (len(reaction.products) for reaction in cards.reactions.values())
        self._growth = REACTION_ROUNDS * max(products, default=0)

    def react(
        self, matters: Iterable[str], conditions: Iterable[str] = (), defence: bool = False
    ) -> Reacted:
        """Put `matters` (ids or formulas, oldest first) in an empty zone and let them react.

        Each of `conditions` is one card: a condition's name, or the id of a card with its effects.
        In a `defence`, products are discarded as they form.
        """
        with Faults() as faults:
            placed = _look_up(matters, self._matter_names, "matter", faults)
            supplied = _look_up(conditions, self._card_number, "condition", faults)
        return next(self._reacted([placed], [supplied], bool(defence)))

    def react_all(
        self,
        zones: Sequence[Iterable[str]],
        conditions: Sequence[Iterable[str]] | None = None,
        defence: bool = False,
    ) -> list[Reacted]:
        """`react` for each of many zones and its conditions, all given by id. It is far quicker."""
        placed = [[self._matter_number[id] for id in zone] for zone in zones]
        supplied = [
            [self._card_number[id] for id in own] for own in conditions or [()] * len(zones)
        ]
        return list(self._reacted(placed, supplied, defence))

    @cached_property
    def _matter_names(self) -> dict[str, int]:
        return _unique_names(self._cards) | self._matter_number

    def _reacted(
        self, placed: list[list[int]], supplied: list[list[int]], defence: bool
    ) -> Iterator[Reacted]:
        room = max(map(len, placed), default=0) + self._growth
        zones, most = new_zones(*self._sizes, 0, room), _MOST_NUMBERS // (room + 1) + 1
        for first in range(0, len(placed), most):
            matters, cards = placed[first : first + most], supplied[first : first + most]
            call = reacting(self._chemistry, zones, matters, cards, defence)
            react_zones(*call)
            left, fired, ends = call[-3:]
            for at, (count, rounds, capped) in enumerate(ends.tolist()):
                zone = sorted(self._matter_ids[matter] for matter in left[at, :count].tolist())
                steps = tuple(self._reaction_ids[each] for each in fired[at, :rounds].tolist())
                yield Reacted(zone, steps, bool(capped), self._cards)


def reactor_of(cards: CardSet, rules: Rules) -> Reactor:
    """The one that all analyses of these cards share. Only the order of firing bears on it."""
    return cards.remembered(("reactor", rules.priority), lambda: Reactor(cards, rules))


def _unique_names(cards: CardSet) -> dict[str, int]:
    """A matter's own name goes before the other names of any."""
    matters = list(cards.matters.values())
    numbers: dict[str, int] = {}
    for names in ([{m.name, *m.names} for m in matters], [{m.own_name} for m in matters]):
        uses = Counter(name for own in names for name in own)
        numbers |= {name: at for at, own in enumerate(names) for name in own if uses[name] == 1}
    return numbers


def _look_up(
    names: Iterable[str], numbers: Mapping[str, int], noun: str, faults: Faults
) -> list[int]:
    listed = [names] if isinstance(names, str) else list(names)
    for name in listed:
        if name not in numbers:
            faults.add(f"there is no {noun} {name!r}", fix=suggest(name, numbers))
    return [numbers.get(name, NONE) for name in listed]


def reacting(
    chemistry: Chemistry,
    zones: Zones,
    matters: Sequence[Sequence[int]],
    cards: Sequence[Sequence[int]],
    defence: bool,
) -> tuple[Any, ...]:
    """The arguments of `react_zones`."""
    widths = zones.instances.shape[1], REACTION_ROUNDS, 3
    outputs = (np.empty((len(matters), width), np.int64) for width in widths)
    return chemistry, zones, pack(matters), pack(cards), defence, *outputs


@kernel
def react_zones(
    tables: Chemistry,
    state: Zones,
    matters: Lists,
    cards: Lists,
    defence: bool,
    left: Ints,
    fired: Ints,
    ends: Ints,
) -> None:
    """A row of `ends` gets the lengths of `left` and `fired`, and whether it was cut short."""
    chemistry, zones = by_reference(tables), by_reference(state)
    for at in range(len(ends)):
        copy_zone(zones, KEPT, zones, TRIAL)  # which is empty
        for matter in row(matters, at):
            add_matter(zones, TRIAL, matter, NONE, 1)
        for card in row(cards, at):
            add_condition(zones, TRIAL, card)
        rounds, fill = react(chemistry, zones, TRIAL, defence), zones.fill[TRIAL]
        ends[at, 0], ends[at, 1], ends[at, 2] = fill.matters, rounds, fill.cut_short
        copy_into(fired[at], zones.fired, rounds)
        for place in range(fill.matters):
            left[at, place] = zones.instances[TRIAL, place].matter
