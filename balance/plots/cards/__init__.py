"""The plots of a card game, and where reports and the panel show them."""

from balance.plots.cards.answers import action_values, robustness, seats_by_players, tournament
from balance.plots.cards.deck import card_frequency, card_zones, idle_cards, win_lift
from balance.plots.cards.matches import match_length, seats
from balance.plots.cards.matters import combos, defences, matter_damage, reactions_fired
from balance.plots.cards.networks import reaction_graph, route
from balance.plots.cards.reachability import reaction_reachability
from balance.plots.exhibits import Exhibit

__all__ = [
    "action_values",
    "card_frequency",
    "card_zones",
    "combos",
    "defences",
    "idle_cards",
    "match_length",
    "matter_damage",
    "reaction_graph",
    "reaction_reachability",
    "reactions_fired",
    "robustness",
    "route",
    "seats",
    "seats_by_players",
    "tournament",
    "win_lift",
]

_LENGTH = Exhibit(match_length, "seats")

EXHIBITS = (
    Exhibit(card_frequency, "frequency", "Frequency", needs_play=False),
    Exhibit(
        win_lift,
        "frequency",
        "Win lift",
        "Win lift is how much more often a seat wins when it is dealt a card than when it is not. "
        "The deal is random, so this is the card's own effect.",
    ),
    Exhibit(idle_cards, "frequency", "Idle in hand"),
    Exhibit(card_zones, "frequency"),
    Exhibit(reactions_fired, "reachability"),
    Exhibit(matter_damage, "attacks"),
    Exhibit(seats, "seats", "Seats and length", beneath=_LENGTH),
    _LENGTH,
)
