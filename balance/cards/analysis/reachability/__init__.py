"""What can ever happen in a game, why the rest cannot, and what it all rests on."""

from dataclasses import dataclass

import pandas as pd

from balance.cards.analysis.reachability.closure import Reasons
from balance.cards.names import equation
from balance.cards.rules import Rules
from balance.cards.rules.assumptions import assumed_start
from balance.cards.rules.firing import shadows
from balance.cards.rules.supply import NameList
from balance.cards.spec import CardSet
from balance.cards.tables import table
from balance.display import summary_html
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
    assumptions: tuple[str, ...] = ()  # for a start or conditions that nobody gave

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
        shadowed = reactions["reachable"] & (reactions["shadowed_by"] != "")
        tables = {
            "Blocked matters": matters.loc[~matters["reachable"], ["name", "reason"]],
            "Blocked reactions": reactions.loc[~reactions["reachable"], ["equation", "reason"]],
            "Shadowed reactions": reactions.loc[shadowed, ["equation", "shadowed_by"]],
        }
        return summary_html("Reachability", self.headline, self.assumptions, tables)


def reachability(
    cards: CardSet, rules: Rules, start: NameList = None, conditions: NameList = None
) -> Reachability:
    """What follows from the buildable matters and the conditions of the cards in the deck.

    `start` gives the matters to begin from instead, by id or name, and lifts the limits on copies
    and on the hand. `conditions` replaces those of the deck. Both default to those of the rules.
    """
    reasons = Reasons(cards, rules, start, conditions)
    supply, reached = reasons.supply, reasons.reached
    shadowed = shadows(cards, rules, by_cards=supply.conditions_on_cards)
    matters = []
    for id, matter in cards.matters.items():
        depth = reached.matters.get(id)
        reason = reasons.of(("matter", id)) if depth is None else ""
        matters.append((id, matter.name, depth is not None, depth, reason))
    reactions = []
    for id, reaction in cards.reactions.items():
        depth, name = reached.reactions.get(id), equation(cards, reaction)
        reason = reasons.of(("reaction", id)) if depth is None else ""
        reactions.append((id, name, depth is not None, depth, reason, shadowed.get(id, ""), name))
    return Reachability(
        table(matters, _COLUMNS, index="id"),
        table(reactions, {**_COLUMNS, "shadowed_by": str, "equation": str}, index="id"),
        cards,
        rules,
        supply.matters,
        supply.conditions,
        tuple(assumed_start(cards, rules, start, conditions)),
    )
