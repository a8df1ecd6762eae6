"""The exact chance that a dealt hand holds a card, or the cards of a matter."""

from dataclasses import dataclass
from numbers import Real

import pandas as pd

from balance import limits
from balance.cards.rules import Rules
from balance.cards.rules.deals import holding_probability, opening_probability
from balance.cards.rules.supply import deck_copies
from balance.cards.spec import CardSet
from balance.cards.tables import table
from balance.display import summary_html
from balance.errors import DataError
from balance.formatting import counted, percent


@dataclass(frozen=True, repr=False, eq=False)
class Odds:
    """Opening odds, by id.

    `cards` has `name, copies, deck_share, expected, probability` (of at least one copy), and
    `matters` has `name, cards, probability` (that the hand can build it).
    """

    cards: pd.DataFrame
    matters: pd.DataFrame
    hand_size: int  # the cards dealt, which are never more than the deck
    deck_size: int

    @property
    def headline(self) -> str:
        """The deal that the odds are for."""
        return f"a hand of {self.hand_size} from {counted(self.deck_size, 'card')}"

    def __repr__(self) -> str:
        return f"<Odds: {self.headline}>"

    def _repr_html_(self) -> str:
        tables = {
            "At least one copy": _likeliest(self.cards[["name", "copies", "probability"]]),
            "Can be built": _likeliest(self.matters),
        }
        return summary_html("Opening odds", f"Exact, for {self.headline}", tables=tables)


def _likeliest(rows: pd.DataFrame) -> pd.DataFrame:
    ranked = rows.sort_values("probability", ascending=False, kind="stable")
    return ranked.assign(probability=ranked["probability"].map(percent))


def odds(cards: CardSet, rules: Rules, hand_size: int | None = None) -> Odds:
    """The odds for a hand of `hand_size`, by default that of the rules, from the whole deck."""
    copies, deck = deck_copies(cards), cards.deck_size
    hand = min(rules.hand_size if hand_size is None else _checked(hand_size), deck)
    card_rows = []
    for id, card in cards.cards.items():
        share = card.copies / (deck or 1)
        chance = opening_probability(card.copies, deck, hand)
        card_rows.append((id, card.name, card.copies, share, share * hand, chance))
    matter_rows = []
    for id, matter in cards.matters.items():
        chance = holding_probability(matter.needs, copies, deck, hand) if matter.needs else 0.0
        matter_rows.append((id, matter.name, len(matter.composition), chance))
    shares = dict.fromkeys(("deck_share", "expected", "probability"), float)
    return Odds(
        table(card_rows, {"name": str, "copies": int, **shares}, index="id"),
        table(matter_rows, {"name": str, "cards": int, "probability": float}, index="id"),
        hand,
        deck,
    )


def _checked(hand_size: object) -> int:
    if not isinstance(hand_size, Real) or hand_size not in range(limits.DECK + 1):
        cause = f"should be a whole number from 0 to {limits.DECK:,}, not {hand_size!r}"
        raise DataError(cause, place="hand_size")
    return int(float(hand_size))
