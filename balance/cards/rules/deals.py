"""The exact chance that a dealt hand holds a card, a set of cards, or one of many sets."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache
from math import comb

# Partial hands followed at once. The bundled game needs a few hundred.
MOST_STATES = 20_000

CardsNeeded = Mapping[str, int]


def opening_probability(copies: int, deck: int, hand: int) -> float:
    """The chance of at least one of `copies` among `hand` cards dealt from `deck`."""
    hand = min(hand, deck)
    hands = comb(deck, hand)
    return (hands - comb(deck - max(copies, 0), hand)) / hands


def holding_probability(
    needs: Mapping[str, int], copies: Mapping[str, int], deck: int, hand: int
) -> float:
    """The chance that a hand holds at least `needs` of each card (multivariate hypergeometric)."""
    pairs = sorted((copies.get(card, 0), count) for card, count in needs.items())
    return _holding(tuple(pairs), deck, min(hand, deck))


@lru_cache(maxsize=4096)
def _holding(pairs: tuple[tuple[int, int], ...], deck: int, hand: int) -> float:
    ways = {0: 1}  # to hold enough of each card so far, by the number of cards held
    for copies, needed in pairs:
        grown: dict[int, int] = {}
        for held, count in ways.items():
            for taken in range(needed, min(copies, hand - held) + 1):
                grown[held + taken] = grown.get(held + taken, 0) + count * comb(copies, taken)
        ways = grown
    others = deck - sum(copies for copies, _ in pairs)
    return sum(count * comb(others, hand - held) for held, count in ways.items()) / comb(deck, hand)


def chance_of_any(
    options: Iterable[CardsNeeded], copies: Mapping[str, int], hand: int
) -> tuple[float, float]:
    """Certain bounds on holding any option, which are equal unless there are too many cases.

    The hand is dealt one kind of card at a time. Partial hands are merged when they have as much
    room left and the same options, a bit for each, still open.
    """
    deck = sum(copies.values())
    hand = min(hand, deck)
    unmet = [dict(needs) for needs in options]
    states = {(hand, (1 << len(unmet)) - 1): 1}  # room and open options -> ways to deal it
    held = unknown = 0
    undealt = deck
    for card, _ in Counter(card for needs in unmet for card in needs).most_common():
        undealt -= copies[card]
        content_with = _masks([needs.pop(card, 0) for needs in unmet], hand)
        fits_in = _masks([sum(needs.values()) for needs in unmet], hand)
        grown: dict[tuple[int, int], int] = defaultdict(int)
        for (room, still_open), ways in states.items():
            for taken in range(min(copies[card], room) + 1):
                left = room - taken
                remaining = still_open & content_with[taken] & fits_in[left]
                if remaining & fits_in[0]:
                    held += ways * comb(copies[card], taken) * comb(undealt, left)
                elif remaining:
                    grown[left, remaining] += ways * comb(copies[card], taken)
        states = grown
        if len(states) > MOST_STATES:
            unknown += _drop_rarest(states, undealt)
    hands = comb(deck, hand)
    return held / hands, (held + unknown) / hands


def _masks(amounts: list[int], most: int) -> list[int]:
    """For each number up to `most`, the options whose amount is no greater."""
    return [
        sum(1 << bit for bit, amount in enumerate(amounts) if amount <= number)
        for number in range(most + 1)
    ]


def _drop_rarest(states: dict[tuple[int, int], int], undealt: int) -> int:
    """Forget all but the likeliest states, and count the whole hands that the rest stood for."""
    hands = {state: ways * comb(undealt, state[0]) for state, ways in states.items()}
    rarest = sorted(hands, key=hands.__getitem__, reverse=True)[MOST_STATES:]
    for state in rarest:
        del states[state]
    return sum(hands[state] for state in rarest)
