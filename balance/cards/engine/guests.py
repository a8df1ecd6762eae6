"""A paused match in the game's own ids, and the users' functions that choose moves in it."""

from collections import Counter, defaultdict
from random import Random

import numpy as np

from balance.cards.bots import BotFunction, Lying, Move, SeatView, View, bot_name
from balance.cards.engine.arrays import NONE, Ints, Record
from balance.cards.engine.game import MOVES, Game
from balance.cards.engine.state import Match
from balance.cards.spec import CardSet
from balance.errors import DataError

_PLAYS = ("attack", "assist", "defend")


class Reader:
    """Reads the engine's numbers as ids, with seats counted from 1."""

    def __init__(self, cards: CardSet) -> None:
        self.cards, self._matters = list(cards.cards), list(cards.matters)
        self._compositions = [matter.composition for matter in cards.matters.values()]

    def hand(self, match: Match, seat: int) -> tuple[str, ...]:
        return self._counted(match.hands[seat - 1])

    def players(self, game: Game, match: Match) -> dict[int, SeatView]:
        rows = zip(game.seats["team"].tolist(), match.players.tolist(), strict=False)
        return {
            seat + 1: SeatView(
                team + 1,
                health,
                hand_size,
                self._zone(match, seat),
                self._counted(match.zones.conditions[seat]),
                None if opened == NONE else self.cards[opened],
            )
            for seat, (team, (health, hand_size, opened)) in enumerate(rows)
        }

    def view(self, game: Game, match: Match) -> View:
        now = match.now
        seat, used = int(now["seat"]) + 1, int(now["used"])
        return View(
            seat=seat,
            round=int(now["in_round"]),
            hand=self.hand(match, seat),
            players=self.players(game, match),
            deck_size=int(now["deck"]),
            discard=self._counted(match.zones.discard),
            used=frozenset(name for bit, name in enumerate(MOVES) if used >> bit & 1),
            attacks=int(now["attacks"]),
            greedy_move=self.move(match, match.moves[now["chosen"]]),
        )

    def move(self, match: Match, listed: Record) -> Move:
        action, target, matter = MOVES[listed["action"]], int(listed["target"]), listed["matter"]
        beside = sorted(self.cards[card] for card in listed["cards"][: listed["count"]])
        is_built = matter != NONE and action not in ("crystallise", "extract")
        own = list(self._compositions[matter]) if is_built else []
        if action in ("complete", "dispel"):
            own.remove(self.cards[match.players["opened"][target]])
        return Move(
            action,
            target + 1,
            None if matter == NONE else self._matters[matter],
            conditions=tuple(beside) if action in _PLAYS else (),
            cards=(*own, *beside),
            damage=int(listed["harm"]),
            lethal=int(listed["lethal"]),
            score=int(listed["score"]),
        )

    def _zone(self, match: Match, seat: int) -> tuple[Lying, ...]:
        zones, fill = match.zones, match.zones.fill[seat]
        held = defaultdict(list)
        for card, holder in zones.held[seat, : fill["cards"]].tolist():
            held[holder].append(self.cards[card])
        return tuple(
            Lying(self._matters[matter], source + 1, left, tuple(sorted(held[serial])))
            for matter, source, left, serial, _ in zones.instances[seat, : fill["matters"]].tolist()
        )

    def _counted(self, copies: Ints) -> tuple[str, ...]:
        return tuple(self.cards[card] for card in np.repeat(range(len(copies)), copies).tolist())


class Guest:
    """A user's function in one seat of one match, with luck of its own."""

    def __init__(
        self, function: BotFunction, reader: Reader, seed: int, run: int, seat: int
    ) -> None:
        self._function, self._reader, self._run = function, reader, run
        self._rng = Random(f"{seed} {run} {seat}")

    def choose(self, game: Game, match: Match) -> None:
        """Let it pick among the listed moves, in place of greedy's choice."""
        view, places = self._reader.view(game, match), {}
        for at in range(match.now["moves"]):
            places[_as_listed(self._reader.move(match, match.moves[at]))] = at
        try:
            move = self._function(view, list(places), self._rng)
        except Exception as error:
            raise self._fault(view, f"raised {type(error).__name__}: {error}") from error
        if not isinstance(move, Move) or _as_listed(move) not in places:
            cause = f"returned {move!r}, which is not a legal move"
            raise self._fault(view, cause, "Return one of `moves`.")
        match.now["chosen"] = places[_as_listed(move)]
        if move.action == "mulligan":
            cards = self._exchanged(view, move, min(int(game.rules.mulligan), len(view.hand)))
            listed = match.moves[match.now["chosen"]]
            listed["count"] = len(cards)
            listed["cards"][: len(cards)] = [self._reader.cards.index(card) for card in cards]

    def _exchanged(self, view: View, mulligan: Move, most: int) -> list[str]:
        cards = list(mulligan.cards)
        if len(cards) > most or not Counter(cards) <= Counter(view.hand):
            fix = f"Name at most {most} cards of `view.hand`."
            raise self._fault(view, f"cannot exchange {cards}", fix)
        return cards or self._rng.sample(view.hand, self._rng.randint(1, most))

    def _fault(self, view: View, cause: str, fix: str = "") -> DataError:
        place = f"match {self._run}, the turn of seat {view.seat} in round {view.round}"
        return DataError(f"the bot {bot_name(self._function)} {cause}", place=place, fix=fix)


def _as_listed(move: Move) -> Move:
    """A mulligan is one move, whichever cards it exchanges."""
    return move.exchanging(()) if move.action == "mulligan" else move
