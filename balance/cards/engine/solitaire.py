"""One hand against an empty zone: the most damage that the rules let it do in one turn."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from balance.cards.engine.arrays import NONE, numbered
from balance.cards.engine.game import Game, tabulate_game
from balance.cards.engine.lookahead import Sequences, best_sequence, new_sequences
from balance.cards.engine.state import MOVE, Match, new_match
from balance.cards.rules import Rules
from balance.cards.spec import CardSet
from balance.montecarlo.compiling import by_reference
from balance.montecarlo.jit import kernel

_SEQUENCES = 8192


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
    """Plays as a seat that may do all that any seat may, once attacks are allowed."""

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
