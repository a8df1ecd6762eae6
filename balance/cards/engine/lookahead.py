"""Thinking more than one play ahead on one zone: plays are supposed, and then taken back."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from balance.cards.engine.arrays import (
    NONE,
    Record,
    Records,
    copy_into,
    first_from,
    may_include,
    numbered,
    row,
)
from balance.cards.engine.game import ATTACKING, END_TURN, Game, tabulate_game
from balance.cards.engine.moves import damage_due, list_buildable, offer_plays, run_trial
from balance.cards.engine.state import MOVE, Match, list_hand, new_match, note_reliance
from balance.cards.engine.zones import (
    KEPT,
    TRIAL,
    copy_held_cards,
    copy_zone,
    discard_conditions,
    instances,
)
from balance.cards.rules import Rules
from balance.cards.spec import CardSet
from balance.montecarlo.compiling import by_reference, helper
from balance.montecarlo.jit import kernel
from balance.montecarlo.streams import derive

# Among more legal moves than this, a play that reacts by itself is not followed up: the work
# grows with the square of their number.
_CROWDED = 200
_EVERY_ACTION = 2**END_TURN - 1
_SEQUENCES = 8192  # that are tried for one hand alone


class Sequences(NamedTuple):
    """Room for sequences of plays. Each follows its `parent`, and the first stands for no play."""

    plays: Records
    positions: NDArray[np.uint64]  # a key for the position after each


def new_sequences(room: int) -> Sequences:
    return Sequences(np.zeros(room, MOVE), np.zeros(room, np.uint64))


@helper
def may_lead_on(game: Game, match: Match, move: Record) -> bool:
    """A quick test of whether a listed play has any sequel."""
    if move.reacts:
        if match.now.moves > _CROWDED:
            note_reliance(match, _EVERY_ACTION)  # as each adds to the crowd
        return match.now.moves <= _CROWDED
    matter, target = move.matter, move.target
    room = match.players[match.now.seat].hand - game.matters[matter].cards
    for other in match.buildable[: match.now.buildable]:
        fits = game.matters[other].cards <= room
        if may_include(game.partner_sieve, matter, other) & fits:
            _spend(game, match, matter, 1)
            builds_both = _builds(game, match, other)
            _spend(game, match, matter, -1)
            if builds_both and _is_partner(game, match, target, matter, other):
                return True
    return False


@helper
def _builds(game: Game, match: Match, matter: int) -> bool:
    has_all = _spend(game, match, matter, 1)
    _spend(game, match, matter, -1)
    return has_all


@helper
def _is_partner(game: Game, match: Match, target: int, matter: int, other: int) -> bool:
    """Whether it is a partner whose condition, if it has one, is at hand."""
    partners, conditions = row(game.partners, matter), row(game.partner_conditions, matter)
    at = first_from(partners, other)
    while at < len(partners) and partners[at] == other:
        if conditions[at] == NONE or match.zones.fill[target].conditions:
            return True
        for card in row(game.chemistry.suppliers, conditions[at]):
            if match.hands[match.now.seat, card]:
                return True
        at += 1
    return False


@helper
def list_sequels(game: Game, match: Match, move: Record) -> None:
    """Add to the list the plays that could then react with what a play brings."""
    zones, target = match.zones, move.target
    first_new = zones.fill[target].next_serial
    _keep(match, target)
    _suppose(game, match, move)
    partners = _list_partners(game, match, target, first_new)
    offer_plays(game, match, target, match.supposed[:partners])
    _take_back(match, target)


@helper
def _list_partners(game: Game, match: Match, target: int, first_new: int) -> int:
    """List in `supposed` the partners of a zone's new matters that the hand still builds."""
    lying, count = instances(match.zones, target), 0
    first = len(lying)
    while first and lying[first - 1].serial >= first_new:
        first -= 1
    for matter in match.buildable[: match.now.buildable]:
        for instance in lying[first:]:
            if may_include(game.partner_sieve, instance.matter, matter):
                if not _builds(game, match, matter):
                    break
                if _is_partner(game, match, target, instance.matter, matter):
                    match.supposed[count] = matter
                    count += 1
                    break
    return count


@helper
def best_sequence(
    game: Game, match: Match, target: int, tree: Sequences
) -> tuple[int, int, int, int]:
    """Try every sequence of plays on an enemy, shortest first, while the tree has room.

    Gives the place of the best one's last play, the damage that is then due at the next settlement
    and in all, and how many sequences were tried.
    """
    plays, listed = tree.plays, match.now.moves
    best, most = 0, damage_due(game, match, target)
    size, at = 1, -1
    list_hand(match)
    _keep(match, target)
    while at + 1 < size:
        at += 1
        has_room, tree.positions[at] = size < len(plays), 0
        if not has_room and plays[at].due < most[0]:
            continue  # It can neither be the best nor lead on.
        for nth in range(sequence_length(tree, at)):
            _suppose(game, match, plays[nth_play(tree, at, nth)])
        key, due = _position(game, match, target), damage_due(game, match, target)
        is_new = True
        for earlier in range(at if has_room or due > most else 0):
            is_new &= tree.positions[earlier] != key
        tree.positions[at] = key
        if is_new and due > most:
            best, most = at, due
        if is_new and has_room:
            buildable = list_buildable(game, match, match.supposed)
            offer_plays(game, match, target, match.supposed[:buildable])
            for offered in range(listed, min(match.now.moves, listed + len(plays) - size)):
                plays[size] = match.moves[offered]
                plays[size].parent = at
                size += 1
            match.now.moves = listed
        _take_back(match, target)
    return best, most[0], most[1], size


@helper
def sequence_length(tree: Sequences, last: int) -> int:
    length = 0
    while last:
        last, length = tree.plays[last].parent, length + 1
    return length


@helper
def nth_play(tree: Sequences, last: int, nth: int) -> int:
    """The place of a play, counted from 0, of the sequence that ends at `last`."""
    for _ in range(sequence_length(tree, last) - 1 - nth):
        last = tree.plays[last].parent
    return last


@helper
def _position(game: Game, match: Match, target: int) -> np.uint64:
    """A key that is the same whatever the order in which the same plays were made."""
    key = derive(np.uint64(0), match.now.attacks)
    for card in range(len(game.cards)):
        key += game.cards[card].key * np.uint64(match.hands[match.now.seat, card])
    for instance in instances(match.zones, target):
        key += derive(game.matters[instance.matter].key, instance.settlements_left)
    return key


@helper
def _keep(match: Match, target: int) -> None:
    _copy_whole(match, target, KEPT)
    copy_into(match.kept_hand, match.hands[match.now.seat], len(match.kept_hand))
    match.now.kept_attacks = match.now.attacks


@helper
def _take_back(match: Match, target: int) -> None:
    _copy_whole(match, KEPT, target)
    copy_into(match.hands[match.now.seat], match.kept_hand, len(match.kept_hand))
    match.now.attacks = match.now.kept_attacks


@helper
def _suppose(game: Game, match: Match, move: Record) -> None:
    """Change the hand and the target's zone as a play would, and nothing else."""
    hand = match.hands[match.now.seat]
    for at in range(move.count):
        match.zones.chosen[at] = move.cards[at]
        hand[move.cards[at]] -= 1
    if move.matter != NONE:
        _spend(game, match, move.matter, 1)
    run_trial(game, match, move.target, move.matter, move.count)
    if game.rules.discard_unused_conditions:
        discard_conditions(match.zones, TRIAL)
    _copy_whole(match, TRIAL, move.target)
    match.now.attacks += ATTACKING >> move.action & 1


@helper
def _spend(game: Game, match: Match, matter: int, times: int) -> bool:
    """Take a matter's cards from the hand, or with -1 give them back. Whether it had them all."""
    hand, had_all = match.hands[match.now.seat], True
    for card in row(game.chemistry.composition, matter):
        hand[card] -= times
        had_all &= hand[card] >= 0
    return had_all


@helper
def _copy_whole(match: Match, zone: int, copy: int) -> None:
    copy_zone(match.zones, zone, match.zones, copy)
    copy_held_cards(match.zones, zone, match.zones, copy)


class BestTurn(NamedTuple):
    """The best sequence of a hand."""

    cards: tuple[str, ...]  # those that it spends, sorted
    plays: list[tuple[str | None, list[str]]]  # each one's matter and condition cards
    damage: int  # at the enemy's next settlement
    total_damage: int  # over all the settlements that it lasts
    reacts: bool
    tried: int  # sequences
    is_sure: bool  # whether those were all


class Solitaire:
    """One hand against an empty zone: the most damage that the rules let it do in one turn.

    It plays as a seat that may do all that any seat may, once attacks are allowed.
    """

    def __init__(self, cards: CardSet, rules: Rules) -> None:
        self._game = tabulate_game(cards, rules, ["greedy"] * rules.players)
        self._game.seats["allowed"] = np.bitwise_or.reduce(self._game.seats["allowed"])
        self._enemy = next(s for s, team in enumerate(rules.team_of) if team != rules.team_of[0])
        self._match, self._tree = new_match(self._game), new_sequences(_SEQUENCES)
        self._match.now["in_round"] = rules.first_attack_round
        self._cards, self._matters = list(cards.cards), list(cards.matters.values())
        self._number = numbered(cards.cards)

    def best_turn(self, hand: Iterable[str]) -> BestTurn:
        match, plays = self._match, self._tree.plays
        match.hands[0] = np.bincount([self._number[c] for c in hand], minlength=len(self._number))
        last, damage, total, tried = play_alone(self._game, match, self._enemy, self._tree)
        sequence: list[tuple[str | None, list[str]]] = []
        spent, reacts = [], False
        while last:
            play = dict(zip(MOVE.names or (), plays[last].item(), strict=True))
            built = None if play["matter"] == NONE else self._matters[play["matter"]]
            conditions = sorted(self._cards[card] for card in play["cards"][: play["count"]])
            sequence.insert(0, (built.id if built else None, conditions))
            spent += [*conditions, *(built.composition if built else ())]
            last, reacts = play["parent"], reacts or play["reacts"] > 0
        found = int(damage), int(total), reacts, tried, tried < _SEQUENCES
        return BestTurn(tuple(sorted(spent)), sequence, *found)


@kernel
def play_alone(
    tables: Game, state: Match, enemy: int, room: Sequences
) -> tuple[int, int, int, int]:
    return best_sequence(by_reference(tables), by_reference(state), enemy, by_reference(room))
