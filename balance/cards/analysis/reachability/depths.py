"""Which matters and reactions a game can ever reach, how deep they lie, and from what start."""

from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from balance.cards.analysis.reachability.causes import Reasons
from balance.cards.analysis.reachability.closure import closure
from balance.cards.analysis.tables import table
from balance.cards.firing import by_product, shadows, sound_reactions
from balance.cards.formula import read_formula
from balance.cards.names import equation
from balance.cards.rules import Rules
from balance.cards.spec import CardSet
from balance.cards.supply import Names, supply_of
from balance.display import summary_html
from balance.errors import DataError
from balance.formatting import counted

_COLUMNS = {"name": str, "reachable": bool, "depth": "Int64", "reason": str}


@dataclass(frozen=True, repr=False, eq=False)
class Reachability:
    """`matters` and `reactions` by id, with `name, reachable, depth, reason`.

    Reactions also have `shadowed_by` and `equation`. `depth` is missing for what is blocked,
    `reason` is empty for what is not, and `shadowed_by` is a reaction's id or empty.
    """

    matters: pd.DataFrame
    reactions: pd.DataFrame
    card_set: CardSet
    rules: Rules
    start: tuple[str, ...]  # the matters at depth 0
    conditions: frozenset[str]  # those that are supplied

    @property
    def headline(self) -> str:
        """How much is reachable, in a sentence."""
        matters, reactions = (
            f"{rows['reachable'].sum():,} of {counted(len(rows), noun)}"
            for rows, noun in ((self.matters, "matter"), (self.reactions, "reaction"))
        )
        return f"{matters} and {reactions} can be reached"

    def __repr__(self) -> str:
        return f"<Reachability: {self.headline}>"

    def _repr_html_(self) -> str:
        matters, reactions = self.matters, self.reactions
        lines = []
        if not self.card_set.cards and not self.start:
            lines.append("The game has no cards. Give start= the matters to begin from.")
        shadowed = reactions["reachable"] & (reactions["shadowed_by"] != "")
        tables = {
            "Blocked matters": matters.loc[~matters["reachable"], ["name", "reason"]],
            "Blocked reactions": reactions.loc[~reactions["reachable"], ["equation", "reason"]],
            "Shadowed reactions": reactions.loc[shadowed, ["equation", "shadowed_by"]],
        }
        return summary_html("Reachability", self.headline, lines, tables)


def reachability(
    cards: CardSet, rules: Rules, start: Names = None, conditions: Names = None
) -> Reachability:
    """What follows from the buildable matters and the conditions of the cards in the deck.

    `start` gives the matters to begin from instead, by id or name, and lifts the limits on copies
    and on the hand. `conditions` replaces those of the deck.
    """
    supply = supply_of(cards, rules, start, conditions)
    reached = closure(cards, supply)
    reasons = Reasons(cards, rules, reached)
    shadowed = shadows(cards, rules, by_cards=conditions is None)
    matters = []
    for id, matter in cards.matters.items():
        depth = reached.matters.get(id)
        reason = reasons.of_matter(matter) if depth is None else ""
        matters.append((id, matter.name, depth is not None, depth, reason))
    reactions = []
    for id, reaction in cards.reactions.items():
        depth, name = reached.reactions.get(id), equation(cards, reaction)
        reason = reasons.of_reaction(reaction) if depth is None else ""
        reactions.append((id, name, depth is not None, depth, reason, shadowed.get(id, ""), name))
    return Reachability(
        table(matters, _COLUMNS, index="id"),
        table(reactions, {**_COLUMNS, "shadowed_by": str, "equation": str}, index="id"),
        cards,
        rules,
        supply.matters,
        supply.conditions,
    )


class Start(NamedTuple):
    """Matters and conditions to give to `reachability`, and what the matters are `chosen_as`."""

    matters: list[str]
    conditions: list[str]
    chosen_as: str


def likely_start(cards: CardSet) -> Start:
    """The single atoms if the matters are named by formulas, or else all that nothing yields."""
    reactions = sound_reactions(cards)
    conditions = list(dict.fromkeys(need for each in reactions for need in each.conditions))
    if atoms := _single_atoms(cards):
        return Start(atoms, conditions, "those that are a single atom")
    yielded = by_product(reactions)
    sources = [id for id in cards.matters if id not in yielded]
    return Start(sources, conditions, "those that no reaction yields")


def _single_atoms(cards: CardSet) -> list[str]:
    try:
        sizes = {id: read_formula(each.name)[0].total() for id, each in cards.matters.items()}
    except DataError:
        return []
    atoms = [id for id, size in sizes.items() if size == 1]
    # A network of A, B and C is not chemistry.
    return atoms if len(atoms) < len(sizes) else []
