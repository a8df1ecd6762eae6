"""One hand against an empty zone: the most damage that the rules let it do in one turn."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from balance.cards.bots import Move
from balance.cards.engine.arrays import Record, numbered
from balance.cards.engine.game import Game, tabulate_game
from balance.cards.engine.guests import Reader
from balance.cards.engine.lookahead import Sequences, best_sequence, new_sequences
from balance.cards.engine.state import Match, new_match
from balance.cards.rules import Rules
from balance.cards.spec import CardSet
from balance.montecarlo.compiling import by_reference
from balance.montecarlo.jit import kernel

_SEQUENCES = 8192


class Turn(NamedTuple):
    """The best sequence of a hand."""

    plays: list[Move]
    damage: int  # at the enemy's next settlement
    total_damage: int  # over all the settlements that it lasts
    reacts: bool
    tried: int  # sequences
    is_sure: bool  # whether those were all


class Solitaire:
    """Plays as a seat that may do all that any seat may, once attacks are allowed."""

    def __init__(self, cards: CardSet, rules: Rules) -> None:
        self._game = tabulate_game(cards, rules, ["greedy"] * rules.players)
        self._game.seats["allowed"] = np.bitwise_or.reduce(self._game.seats["allowed"])
        self._enemy = next(s for s, team in enumerate(rules.team_of) if team != rules.team_of[0])
        self._match, self._tree = new_match(self._game), new_sequences(_SEQUENCES)
        self._match.now["in_round"] = rules.first_attack_round
        self._reader, self._number = Reader(cards), numbered(cards.cards)

    def best_turn(self, hand: Iterable[str]) -> Turn:
        match, plays = self._match, self._tree.plays
        match.hands[0] = np.bincount([self._number[c] for c in hand], minlength=len(self._number))
        last, damage, total, tried = play_alone(self._game, match, self._enemy, self._tree)
        sequence: list[Record] = []
        while last:
            sequence.insert(0, plays[last])
            last = plays[last]["parent"]
        moves = [self._reader.move(match, play) for play in sequence]
        reacts = any(play["reacts"] for play in sequence)
        return Turn(moves, int(damage), int(total), reacts, tried, tried < _SEQUENCES)


@kernel
def play_alone(
    tables: Game, state: Match, enemy: int, room: Sequences
) -> tuple[int, int, int, int]:
    return best_sequence(by_reference(tables), by_reference(state), enemy, by_reference(room))
