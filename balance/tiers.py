"""The kinds of change, in the order in which a designer would make them."""

from typing import NamedTuple


class Tier(NamedTuple):
    """A change of a lower rank leaves more of the game as it was designed."""

    rank: int
    words: str  # what such a change acts on


SCENARIO = Tier(0, "what stands in the scenario")
DECK = Tier(0, "the copies in the deck")
SUPPLY = Tier(1, "supply and prices")
CHEMISTRY = Tier(1, "what matters and reactions do")
CONSUMPTION = Tier(2, "what is consumed")
DELAY = Tier(2, "how late things are scheduled")
RULES = Tier(3, "the rules of the game")
LUCK = Tier(4, "the scenario's luck")
