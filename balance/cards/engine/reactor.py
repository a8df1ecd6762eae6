"""The reaction engine on its own, for matters and conditions given by name."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from balance.cards.engine.arrays import NONE, Ints, numbered
from balance.cards.engine.reactions import Chemistry, react, tabulate_chemistry
from balance.cards.engine.zones import TRIAL, Zones, add_condition, add_matter, new_zones
from balance.cards.names import condition_names, equation
from balance.cards.rules import Rules
from balance.cards.spec import REACTION_ROUNDS, CardSet
from balance.display import summary_html
from balance.errors import Faults, suggest
from balance.formatting import counted
from balance.montecarlo.compiling import by_reference
from balance.montecarlo.jit import kernel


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
        self._chemistry = tabulate_chemistry(cards, rules, [[name] for name in conditions])
        self._sizes = len(cards.cards) + len(conditions), len(cards.matters), len(cards.reactions)
        self._matter_number = _unique_names(cards) | numbered(cards.matters)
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
            placed = _look_up(matters, self._matter_number, "matter", faults)
            supplied = _look_up(conditions, self._card_number, "condition", faults)
        zones = new_zones(*self._sizes, 0, len(placed) + self._growth)
        rounds = _react_once(self._chemistry, zones, placed, supplied, bool(defence))
        left = zones.instances["matter"][TRIAL, : zones.fill["matters"][TRIAL]]
        return Reacted(
            zone=sorted(self._matter_ids[matter] for matter in left),
            fired=tuple(self._reaction_ids[reaction] for reaction in zones.fired[:rounds]),
            capped=bool(zones.fill["cut_short"][TRIAL]),
            cards=self._cards,
        )


def _unique_names(cards: CardSet) -> dict[str, int]:
    """A matter's own name goes before the other names of any."""
    matters = list(cards.matters.values())
    numbers: dict[str, int] = {}
    for names in ([{m.name, *m.names} for m in matters], [{m.own_name} for m in matters]):
        uses = Counter(name for own in names for name in own)
        numbers |= {name: at for at, own in enumerate(names) for name in own if uses[name] == 1}
    return numbers


def _look_up(names: Iterable[str], numbers: Mapping[str, int], noun: str, faults: Faults) -> Ints:
    listed = [names] if isinstance(names, str) else list(names)
    for name in listed:
        if name not in numbers:
            faults.add(f"there is no {noun} {name!r}", fix=suggest(name, numbers))
    return np.array([numbers.get(name, NONE) for name in listed], np.int64)


@kernel
def _react_once(
    tables: Chemistry, state: Zones, matters: Ints, conditions: Ints, defence: bool
) -> int:
    chemistry, zones = by_reference(tables), by_reference(state)
    for matter in matters:
        add_matter(zones, TRIAL, matter, NONE, 1)
    for card in conditions:
        add_condition(zones, TRIAL, card)
    return react(chemistry, zones, TRIAL, defence)
