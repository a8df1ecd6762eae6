"""The most damaging sequences that one hand can play in one turn.

The reactions only suggest which cards belong together. The engine finds how each such hand is
best played, so every sequence is legal and its damage is real.

The smallest hands come first. When the effort runs out, the cheapest ways to each reaction are
still tried for a win.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import chain
from math import inf
from typing import NamedTuple

import pandas as pd

from balance import limits
from balance.cards.engine.lookahead import BestTurn, Solitaire
from balance.cards.rules import Rules
from balance.cards.rules.damage import damage_type, harms
from balance.cards.rules.deals import holding_probability
from balance.cards.rules.firing import Side, by_reactant, shadows, sound_reactions
from balance.cards.rules.supply import attacks_alone, condition_cards, deck_copies, deck_supply
from balance.cards.spec import CardSet, Reaction
from balance.cards.tables import table
from balance.formatting import counted, listing
from balance.montecarlo.runner import require_whole

EFFORT = 200_000
"""Ways to join two chains that are looked at. The engine's work is bounded by it too."""

_SEQUENCES_FOR_EFFORT = 5
_SEQUENCES_FOR_A_CALL = 30  # what it costs to ask the engine at all
# Reactions that feed themselves would give one hand new zones without end. So their number is
# bounded, and one with more matters than this must bring something new.
_ZONES_OF_A_HAND, _LARGE_ZONE = 500, 12
_CHEAPEST_WAYS = 2
# Of piles of separate attacks, this many of the likeliest are kept for each size and damage.
_PILES = 3
_COLUMNS = {
    "name": str,
    **dict.fromkeys(("cards", "plays"), object),
    **dict.fromkeys(("damage", "total_damage"), int),
    "probability": float,
    **dict.fromkeys(("wins", "chain"), bool),
}

Hand = tuple[str, ...]  # card ids, sorted


class Combo(NamedTuple):
    hand: Hand
    turn: BestTurn
    is_chain: bool  # whether its cards make a chain of reactions, and are no mere pile


def combos(
    cards: CardSet, rules: Rules, effort: int = EFFORT, *, only_wins: bool = False
) -> pd.DataFrame:
    """A row for each sequence, most damaging first, and among equals the likeliest to be dealt.

    `damage` is due at the next settlement of an enemy whose zone was empty, and `wins` says that
    it takes a full health. No row holds another that wins, or that does as much.
    `attrs["cut_short"]` says whether `effort` ran out, so that longer sequences may be missing.
    """
    require_whole("effort", effort, 1, limits.RUNS)
    judge = _TriedHands(cards, rules, _SEQUENCES_FOR_EFFORT * effort)
    chains = _Chains(cards, rules, effort, judge.holds_a_winner)
    hands = chains.damaging_hands()
    for hand, hoped in _if_any_can_win(hands, rules) if only_wins else hands:
        if judge.is_spent:
            break
        if not only_wins or judge.might_win(hand, hoped):
            judge.play(hand, as_chain=True)
    if chains.is_cut_short or judge.is_spent:
        # The large hands were not reached. The cheapest ways to each reaction are few enough.
        cheapest = _Chains(cards, rules, limits.RUNS, judge.holds_a_winner, _CHEAPEST_WAYS)
        judge.play_hopefuls(cheapest.damaging_hands(), _SEQUENCES_FOR_EFFORT * effort // 2)
    judge.pile_up(_SEQUENCES_FOR_EFFORT * effort // 2)
    rows = [judge.row(combo) for combo in judge.leanest() if not only_wins or judge.wins(combo)]
    found = table(rows, _COLUMNS).sort_values(
        ["damage", "probability"], ascending=False, kind="stable", ignore_index=True
    )
    found.attrs["cut_short"] = chains.is_cut_short or judge.is_cut_short
    found.attrs["method"] = (
        f"{counted(len(judge.tried), 'hand')} played in every order against an empty zone; exact "
        f"odds for a hand of {min(rules.hand_size, cards.deck_size)}."
    ) + " The search was cut short, so longer sequences may be missing." * found.attrs["cut_short"]
    return found


def _if_any_can_win(chains: Iterator[tuple[Hand, int]], rules: Rules) -> Iterator[tuple[Hand, int]]:
    """None of them, if a hand full of the one with most damage for each card would not win."""
    seen = []
    for hand, damage in chains:
        seen.append((hand, damage))
        if damage * rules.hand_size >= min(rules.healths) * len(hand):
            return chain(seen, chains)
    return iter(())


def _joined(one: tuple[str, ...], other: tuple[str, ...] = ()) -> tuple[str, ...]:
    return tuple(sorted(one + other))


def _without(whole: Side, part: Iterable[str]) -> Side:
    left = list(whole)
    for item in part:
        if item in left:
            left.remove(item)
    return tuple(left)


class _Chains:
    """Every zone that a hand could make if reactions fired in any order, smallest hand first.

    A hand that `holds_a_winner` leads no further, as no larger one is of interest.
    With `ways`, only so many of the cheapest ways to each matter lead on, so the work is linear.
    """

    def __init__(
        self,
        cards: CardSet,
        rules: Rules,
        effort: int,
        holds_a_winner: Callable[[Hand], bool],
        ways: float = inf,
    ) -> None:
        self._holds_a_winner, self._health = holds_a_winner, min(rules.healths)
        self._cards, self._rules, self._effort, self._ways = cards, rules, effort, ways
        supply, shadowed = deck_supply(cards, rules), shadows(cards, rules)
        self._users = by_reactant(r for r in sound_reactions(cards) if r.id not in shadowed)
        self._covers = cache(lambda conditions: condition_cards(cards, conditions))
        built = {id: cards.matters[id] for id in supply.matters}
        self._playable = {
            id: matter.composition
            for id, matter in built.items()
            if attacks_alone(matter, rules) or not damage_type(matter, rules)
        }
        self._points = {id: harm.points for id, harm in harms(cards, rules).items()}
        self._holding: dict[str, list[tuple[Hand, Side]]] = defaultdict(list)
        # By a number of cards: the matters that so many can make.
        self._made_of: list[set[str]] = [set() for _ in range(rules.hand_size + 1)]
        self._zones: dict[Hand, set[Side] | None] = {}  # None if it cannot be dealt
        self._in_large_zones: dict[Hand, set[str | int]] = defaultdict(set)
        self._waiting: list[tuple[int, int, Hand, Side]] = []  # with its size and its reactions
        self.is_cut_short = False
        for id, matter in built.items():
            self._add(_joined(matter.composition), (id,), 0)

    def damaging_hands(self) -> Iterator[tuple[Hand, int]]:
        """Each with the damage of its zone. A hand comes once for each zone that it makes."""
        while self._waiting:
            _, fired, hand, zone = heapq.heappop(self._waiting)
            if damage := self._damage(zone):
                yield hand, damage
            if self._effort < 0 or self._holds_a_winner(hand):
                continue
            wanted = [each for each in dict.fromkeys(zone) if len(self._holding[each]) < self._ways]
            if not wanted or (fired and self._is_a_detour(hand, zone)):
                continue
            for matter in wanted:
                self._holding[matter].append((hand, zone))
            for matters in self._made_of[len(hand) :]:
                matters.update(wanted)
            for reaction in self._within_reach(zone, wanted, self._rules.hand_size - len(hand)):
                self._extend(hand, zone, reaction, fired + 1)

    def _within_reach(self, zone: Side, matters: list[str], room: int) -> Iterable[Reaction]:
        """The reactions of these matters, if each reactant is in the zone or fits in `room`."""
        others, found = self._made_of[room], {}
        for matter in matters:
            for reaction in self._users.get(matter, ()):
                for reactant in reaction.reactants:
                    if reactant not in zone and reactant not in others:
                        break
                else:
                    found[reaction.id] = reaction
        return found.values()

    def _is_a_detour(self, hand: Hand, zone: Side) -> bool:
        """Whether the same cards would bring the same matters without any reaction."""
        if not self._playable.keys() >= set(zone):
            return False
        needed = [card for matter in zone for card in self._playable[matter]]
        return len(needed) <= len(hand) and not _without(tuple(needed), hand)

    def _extend(self, hand: Hand, zone: Side, reaction: Reaction, fired: int) -> None:
        """Fire the reaction, bringing in other chains for the reactants that are missing."""
        missing = _without(reaction.reactants, zone)
        if not missing:
            after = _joined(_without(zone, reaction.reactants), reaction.products)
            for cover in self._covers(reaction.conditions):
                self._add(_joined(hand, cover), after, fired)
            return
        room = self._rules.hand_size - len(hand) - bool(reaction.conditions)
        for other_hand, other_zone in self._holding[missing[0]]:
            if len(other_hand) > room or not self._spend_effort():
                break
            self._extend(_joined(hand, other_hand), _joined(zone, other_zone), reaction, fired)

    def _add(self, hand: Hand, zone: Side, fired: int) -> None:
        if hand not in self._zones:
            self._zones[hand] = set() if self._can_be_dealt(hand) else None
        if (zones := self._zones[hand]) is not None and zone not in zones:
            if len(zones) == _ZONES_OF_A_HAND or self._is_more_of_the_same(hand, zone):
                self.is_cut_short = True
            elif not fired or self._spend_effort():
                zones.add(zone)
                heapq.heappush(self._waiting, (len(hand), fired, hand, zone))

    def _is_more_of_the_same(self, hand: Hand, zone: Side) -> bool:
        """Whether it is large, with no matter or damage that the hand's large zones have lacked."""
        if len(zone) <= _LARGE_ZONE:
            return False
        seen, before = self._in_large_zones[hand], len(self._in_large_zones[hand])
        seen.update(zone, [min(self._damage(zone), self._health)])
        return len(seen) == before

    def _damage(self, zone: Side) -> int:
        return sum(map(self._points.__getitem__, zone))

    def _can_be_dealt(self, hand: Hand) -> bool:
        return len(hand) <= self._rules.hand_size and all(
            hand.count(card) <= self._cards.cards[card].copies for card in set(hand)
        )

    def _spend_effort(self) -> bool:
        self._effort -= 1
        self.is_cut_short |= self._effort < 0
        return self._effort >= 0


class _TriedHands:
    """Has the engine play hands, and keeps the sequences that do damage."""

    def __init__(self, cards: CardSet, rules: Rules, effort: int) -> None:
        self._cards, self._rules, self._effort = cards, rules, effort
        self._copies, self._deck = deck_copies(cards), cards.deck_size
        self._health = min(rules.healths)
        self._solitaire = cache(lambda: Solitaire(cards, rules))
        self._bits: dict[tuple[str, int], int] = {}
        self._masks: dict[Hand, int] = {}
        self._found: dict[Hand, Combo] = {}
        self._winners: list[int] = []
        self._best_rate = 0.0  # damage for each card, short of a win
        self.tried: dict[Hand, int] = {}  # the damage of each
        self.is_cut_short = False

    @property
    def is_spent(self) -> bool:
        return self._effort < 0

    def wins(self, combo: Combo) -> bool:
        return combo.turn.damage >= self._health

    def might_win(self, hand: Hand, damage: int) -> bool:
        """Whether it would, beside the best that smaller hands have shown for the other cards."""
        room = self._rules.hand_size - len(hand)
        return room >= len(hand) or damage + room * self._best_rate >= self._health

    def play(self, hand: Hand, *, as_chain: bool = False) -> int:
        """The damage of a hand; 0 if a part of it is known to win."""
        if hand in self.tried or self.is_spent or self.holds_a_winner(hand):
            return self.tried.get(hand, 0)
        turn = self._solitaire().best_turn(hand)
        self._effort -= turn.tried + _SEQUENCES_FOR_A_CALL
        self.is_cut_short |= self.is_spent or not turn.is_sure
        spent = turn.cards
        if turn.damage and spent not in self._found:
            self._found[spent] = Combo(spent, turn, as_chain and turn.reacts)
            if turn.damage >= self._health:
                self._winners.append(self._mask(spent))
            else:
                self._best_rate = max(self._best_rate, turn.damage / len(spent))
        self.tried[hand] = turn.damage
        return turn.damage

    def play_hopefuls(self, chains: Iterable[tuple[Hand, int]], effort: int) -> None:
        """Play the chains that promise a win, those that promise most first."""
        self._effort = effort
        hopefuls = [(hand, damage) for hand, damage in chains if damage >= self._health]
        for hand, _ in sorted(hopefuls, key=lambda hopeful: -hopeful[1]):
            self.play(hand, as_chain=True)

    def pile_up(self, effort: int) -> None:
        """Put sequences side by side, a size at a time, until they win or fill a hand."""
        self._effort = effort
        parts = [each for each in self.leanest() if not self.wins(each)]
        piles: dict[int, dict[Hand, int]] = defaultdict(dict)  # by size: the damage of each
        for part in parts:
            piles[len(part.hand)][part.hand] = part.turn.damage
        bricks = {size: self._likeliest(hands, 4 * _PILES) for size, hands in piles.items()}
        for size in range(2, self._rules.hand_size + 1):
            if self.is_spent:
                break
            promised = {
                _joined(pile, brick): damage + more
                for added, choices in bricks.items()
                for pile, damage in self._likeliest(piles[size - added], 2 * _PILES).items()
                for brick, more in choices.items()
            }
            kept: Counter[int] = Counter()
            for hand, damage in self._likeliest(promised, 10 * _PILES).items():
                if kept[damage] < _PILES and self.play(hand) >= damage:
                    kept[damage] += 1
                    if self.tried[hand] < self._health:
                        piles[size][hand] = self.tried[hand]

    def leanest(self) -> list[Combo]:
        """Those that do more than any part of them, of which no part wins."""
        kept: list[tuple[int, Combo]] = []
        for combo in sorted(self._found.values(), key=lambda each: (len(each.hand), each.hand)):
            mask, enough = self._mask(combo.hand), min(combo.turn.damage, self._health)
            if all(part & ~mask or other.turn.damage < enough for part, other in kept):
                kept.append((mask, combo))
        return [combo for _, combo in kept]

    def row(self, combo: Combo) -> tuple[object, ...]:
        cards, turn = self._cards, combo.turn
        plays = []
        for matter, conditions in turn.plays:
            parts = [cards.matters[matter].name] if matter else []
            parts += [listing(cards.cards[card].name for card in conditions)] if conditions else []
            plays.append(" with ".join(parts))
        found = turn.damage, turn.total_damage, self._chance(combo.hand)
        return (
            ", then ".join(plays),
            combo.hand,
            tuple(plays),
            *found,
            self.wins(combo),
            combo.is_chain,
        )

    def _likeliest(self, damages: dict[Hand, int], most: int) -> dict[Hand, int]:
        """For each damage, the hands that are dealt most often."""
        chances = {hand: self._chance(hand) for hand in damages}
        taken: Counter[int] = Counter()
        kept = {}
        for hand in sorted(damages, key=lambda hand: (-chances[hand], hand)):
            if chances[hand] and taken[damages[hand]] < most:
                taken[damages[hand]] += 1
                kept[hand] = damages[hand]
        return kept

    def _chance(self, hand: Hand) -> float:
        return holding_probability(Counter(hand), self._copies, self._deck, self._rules.hand_size)

    def holds_a_winner(self, hand: Hand) -> bool:
        others = ~self._mask(hand)
        return not all(map(others.__and__, self._winners))

    def _mask(self, hand: Hand) -> int:
        """A bit for each copy of each card, so that one hand within another is quick to see."""
        if hand not in self._masks:
            copies = ((card, at - hand.index(card)) for at, card in enumerate(hand))
            bits = (1 << self._bits.setdefault(copy, len(self._bits)) for copy in copies)
            self._masks[hand] = sum(bits)
        return self._masks[hand]
