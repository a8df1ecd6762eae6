"""The metrics of a match, and how each follows from its counts of events."""

from functools import partial
from itertools import pairwise

import numpy as np

from balance.cards.engine.arrays import Ints
from balance.cards.engine.state import MatchEvent
from balance.cards.rules import ACTIONS, Rules
from balance.cards.rules.deals import opening_probability
from balance.cards.spec import CardSet
from balance.montecarlo.metrics import Block, Kind, Metrics
from balance.montecarlo.moments import Floats

Ratio = tuple[Ints | Floats, Ints | float]

# The columns that are the count of an event: in a match, or for each count of another event.
_COUNTED = {
    "win_rate": (MatchEvent.WON, None),
    "rounds": (MatchEvent.ROUND_BEGAN, None),
    "timeout_rate": (MatchEvent.TIMED_OUT, None),
    "seat_damage": (MatchEvent.CREDITED, None),
    "kills": (MatchEvent.KILLED, None),
    "play_rate": (MatchEvent.PLAYED, MatchEvent.DRAWN),
    "drawn": (MatchEvent.DRAWN, None),
    "played": (MatchEvent.PLAYED, None),
    "idle_turns": (MatchEvent.IDLED, None),
    "idle_per_draw": (MatchEvent.IDLED, MatchEvent.DRAWN),
    "usable_rate": (MatchEvent.USABLE, MatchEvent.HELD),
    "built": (MatchEvent.BUILT, None),
    "damage": (MatchEvent.DAMAGED, None),
    "defended_rate": (MatchEvent.DEFENDED, MatchEvent.LANDED),
}


class Measures:
    """`first_counts` says where each event's counts start in a match's row of counts."""

    def __init__(self, cards: CardSet, rules: Rules, first_counts: Ints) -> None:
        self._spans = [slice(*ends) for ends in pairwise(first_counts.tolist())]
        self._exists = np.array([id in cards.reactions for id in cards.every_reaction], bool)
        self._fair_share = 1 / len(set(rules.team_of))
        deck, copies = cards.deck_size, [card.copies for card in cards.cards.values()]
        exact = {
            (count, hand): opening_probability(count, deck, hand)
            for count in set(copies)
            for hand in set(rules.deals)
        }
        # (seats, cards): the chance of being dealt at least one copy.
        self.opening_odds = np.array([[exact[n, hand] for n in copies] for hand in rules.deals])
        variance = self.opening_odds * (1 - self.opening_odds)
        self._weights = np.divide(1, variance, out=np.zeros_like(variance), where=variance > 0)
        self._unsure_seats = np.count_nonzero(self._weights, axis=0)
        # The most that a seat's rarer deal moves one match's lift, which bounds what is unseen.
        rare_lift = (1 - self._fair_share) * self._weights.max(axis=0)
        self.metrics = Metrics(_blocks(cards, rules, rare_lift / np.maximum(self._unsure_seats, 1)))

    def counted(self, counts: Ints, event: MatchEvent) -> Ints:
        """One event's columns of `counts`, which has a row for each match."""
        return counts[:, self._spans[event]]

    def of_every_reaction(self, counts: Ints) -> Ints:
        """Counts by reaction, with a 0 for each that is switched off, so that its metrics stay."""
        if self._exists.all():
            return counts
        every = np.zeros((*counts.shape[:-1], len(self._exists)), counts.dtype)
        every[..., self._exists] = counts
        return every

    def samples(self, counts: Ints) -> Floats:
        """Each match's numerators and denominators."""
        samples = np.empty((2, len(counts), len(self.metrics)))
        for column, span in self.metrics.spans.items():
            samples[0, :, span], samples[1, :, span] = self.ratio(counts, column)
        return samples

    def ratio(self, counts: Ints, column: str) -> Ratio:
        """The numerators of one column's metrics, by match and subject, and their denominators."""
        of = partial(self.counted, counts)
        match column:
            case "uses":
                return of(MatchEvent.ACTED)[:, : len(ACTIONS)], 1
            case "opening_rate":
                return self._dealt(counts).sum(axis=1), len(self.opening_odds)
            case "win_lift":
                return self._win_lift(of(MatchEvent.WON), self._dealt(counts))
            case "cleared_rate" | "answered_rate":
                landed = of(MatchEvent.LANDED)
                cleared = np.minimum(of(MatchEvent.CLEARED), landed)  # a harmless one never lands
                defended = of(MatchEvent.DEFENDED) if column == "answered_rate" else 0
                return cleared + defended, landed
            case "fire_rate" | "fired":
                fired = self.of_every_reaction(of(MatchEvent.FIRED))
                return fired if column == "fired" else np.minimum(fired, 1), 1
        event, per = _COUNTED[column]
        return of(event), 1 if per is None else of(per)

    def _dealt(self, counts: Ints) -> Ints:
        return self.counted(counts, MatchEvent.DEALT).reshape(len(counts), *self.opening_odds.shape)

    def _win_lift(self, won: Ints, dealt: Ints) -> Ratio:
        """A difference of two win rates as one mean: their covariance over the deal's variance.

        The chance of the deal is known exactly, so the mean is unbiased. Counting wins from a fair
        share changes nothing but its spread.
        """
        lift = (won - self._fair_share)[:, :, None] * (dealt - self.opening_odds) * self._weights
        return lift.sum(axis=1), self._unsure_seats


def metric_names(cards: CardSet, rules: Rules) -> set[str]:
    """Those of a game, whether or not it can be played."""
    return set(Metrics(_blocks(cards, rules, np.ones(len(cards.cards)))).names)


def _blocks(cards: CardSet, rules: Rules, rare_lift: Floats) -> list[Block]:
    seats = [f"seat{seat}" for seat in range(1, rules.players + 1)]
    kinds, matters, reactions = list(cards.cards), list(cards.matters), list(cards.every_reaction)
    return [
        Block("win_rate", seats, Kind.SHARE),
        Block("rounds", None, Kind.AMOUNT, rules.max_rounds),
        Block("timeout_rate", None, Kind.SHARE),
        Block("seat_damage", seats, Kind.AMOUNT, max(rules.healths)),
        Block("kills", seats, Kind.AMOUNT),
        Block("uses", ACTIONS, Kind.AMOUNT),
        Block("play_rate", kinds, Kind.SHARE),
        Block("opening_rate", kinds, Kind.SHARE),
        Block("drawn", kinds, Kind.AMOUNT),
        Block("played", kinds, Kind.AMOUNT),
        Block("idle_turns", kinds, Kind.AMOUNT),
        Block("idle_per_draw", kinds, Kind.AMOUNT),
        Block("usable_rate", kinds, Kind.SHARE),
        Block("win_lift", kinds, Kind.LIFT, rare_lift),
        Block("built", matters, Kind.AMOUNT),
        Block("damage", matters, Kind.AMOUNT, max(rules.healths)),
        Block("defended_rate", matters, Kind.SHARE),
        Block("cleared_rate", matters, Kind.SHARE),
        Block("answered_rate", matters, Kind.SHARE),
        Block("fire_rate", reactions, Kind.SHARE),
        Block("fired", reactions, Kind.AMOUNT),
    ]
