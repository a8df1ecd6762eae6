"""A card game made ready for the Monte Carlo runner."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import cycle, islice
from typing import Any, NamedTuple, cast

import numpy as np

from balance import limits
from balance.cards.bots import Bot, Bots, SeatView, Strategy, seat_bots
from balance.cards.engine.arrays import Ints, Records
from balance.cards.engine.game import (
    GREEDY,
    GUEST,
    MOVES,
    SEARCH,
    tabulate_game,
    tabulate_seats,
)
from balance.cards.engine.guests import Guest, Reader
from balance.cards.engine.matches import PLACES, play_matches
from balance.cards.engine.measures import Measures
from balance.cards.engine.search import new_thoughts, search_move
from balance.cards.engine.state import Match, MatchEvent, first_counts, new_match
from balance.cards.rules import Rules
from balance.cards.rules.supply import deck_copies, deck_supply
from balance.cards.spec import CardSet
from balance.errors import DataError
from balance.formatting import counted
from balance.montecarlo.moments import Floats
from balance.montecarlo.simulation import Tallies
from balance.montecarlo.stopping import stop_if_abandoned
from balance.montecarlo.streams import label_key

_TRIAL_MATCHES = 4
# Before each move, the search bot imagines about this many rounds.
_IMAGINED_ROUNDS = 20
_ASKING_A_GUEST = 10_000
_A_REACTION = 10
# The most `work` in a chunk, and the samples that it may yield.
_CHUNK_WORK = 600_000
_CHUNK_SAMPLES = 2**18
# Folding a chunk costs as much as a match, however few it has, so many metrics may exceed that.
_FEW_RUNS = 16
# More events than can follow from one move: each card of each hand, and each matter of a zone.
_LOG_ROOM = 8 * (2 * limits.HAND + limits.ZONE)


def why_unplayable(cards: CardSet, rules: Rules) -> str | None:
    """Why no match can be played, if none can. A deck that only ever times out still plays."""
    if not cards.cards:
        return "The game has no cards. Add some, and name them in the compositions of its matters."
    if cards.deck_size < sum(rules.deals):
        return (
            f"The deck has {counted(cards.deck_size, 'card')}, and dealing to {rules.players} "
            f"players takes {sum(rules.deals)}. Add cards, raise their counts or lower hand_size."
        )
    if not deck_supply(cards, rules, deck_copies(cards)).matters:
        return (
            f"No matter can be built from the deck's cards in a hand of {rules.hand_size}. "
            "Give the matters a composition that names cards of the deck."
        )
    return None


class Position(NamedTuple):
    """A match once so many `events` have happened, by seat from 1."""

    events: int
    hands: dict[int, tuple[str, ...]]
    players: dict[int, SeatView]


class MatchSimulation:
    """Matches between `bots`, one for all or one for each seat.

    With `detail`, it also tallies the lengths of matches, where cards lie round by round, and
    which reactions were possible.
    """

    deterministic = False

    def __init__(
        self,
        cards: CardSet,
        rules: Rules,
        bots: Bots = "greedy",
        detail: bool = True,
    ) -> None:
        self.bots = seat_bots(bots, rules.players)
        _refuse_what_cannot_be_played(cards, rules)
        self.detail = detail
        self.game = tabulate_game(cards, rules, self.bots)
        self.measures = Measures(cards, rules, first_counts(self.game))
        self.metrics = self.measures.metrics
        self._rules, self._reader = rules, Reader(cards)

    @cached_property
    def work(self) -> float:
        """What one match costs, in units of roughly 30 nanoseconds.

        It is reckoned from the moves of a few trial matches and never from a clock, so it is the
        same on any machine. Greedy stands in for a slower bot.
        """
        game, kinds = self.game, self.game.seats["bot"]
        trial = self.seated(
            ["greedy" if k > GREEDY else b for k, b in zip(kinds, self.bots, strict=True)]
        )
        match = new_match(game)
        counts = trial._run(match, 0, 0, _TRIAL_MATCHES)
        moves, rounds = (
            self.measures.counted(counts, event).sum() / _TRIAL_MATCHES
            for event in (MatchEvent.ACTED, MatchEvent.ROUND_BEGAN)
        )
        scanned = len(game.cards) * len(game.matters) / 64 + len(game.chemistry.order)
        a_move = game.rules.hand_size**2 + (scanned + game.cards["copies"].sum()) / 20
        a_move += _A_REACTION * match.now["reacted"] / _TRIAL_MATCHES / moves
        imagined = _IMAGINED_ROUNDS * moves / rounds * np.mean(kinds == SEARCH)
        asking = _ASKING_A_GUEST * np.mean(kinds == GUEST)
        return float(moves * (a_move * (1 + imagined) + asking) + len(self.metrics))

    @cached_property
    def chunk_runs(self) -> int:
        room = max(_CHUNK_SAMPLES // len(self.metrics), _FEW_RUNS)
        return max(min(int(_CHUNK_WORK / self.work), room), 1)

    def seated(self, bots: Bots) -> "MatchSimulation":
        """The same game between other bots, without tabulating it again."""
        seated = seat_bots(bots, len(self.bots))
        seats = tabulate_seats(self._rules, seated)
        seats["allowed"] = self.game.seats["allowed"]
        other = self._with_seats(seats)
        other.bots = seated
        return other

    def barring(self, seat: int, action: str) -> "MatchSimulation":
        """The same game, in which this seat, from 1, may not take an action."""
        seats = self.game.seats.copy()
        seats["allowed"][seat - 1] &= ~(1 << MOVES.index(action))
        other = self._with_seats(seats)
        other.chunk_runs = self.chunk_runs  # so that remembered chunks of the whole game serve
        return other

    def _with_seats(self, seats: Records) -> "MatchSimulation":
        other = copy(self)
        for reckoned in ("work", "chunk_runs"):
            vars(other).pop(reckoned, None)
        other.game = self.game._replace(seats=seats)
        return other

    def new_tallies(self) -> Tallies:
        """Matches by `lengths` if won, and by reaction if `possible`; `places` is the kernel's."""
        rounds = self.game.rules.max_rounds + 1
        if not self.detail:
            return {}
        return {
            "lengths": np.zeros(rounds, np.int64),
            "possible": np.zeros(len(self.game.chemistry.order), np.int64),
            "places": self._new_places(rounds),
        }

    def play(self, seed: int, first: int, count: int, tallies: Tallies) -> Floats:
        """Play `count` matches from match `first`: see `Simulation`."""
        counts = self._run(new_match(self.game), seed, first, count, tallies.get("places"))
        if "lengths" in tallies:
            rounds = self.measures.counted(counts, MatchEvent.ROUND_BEGAN)
            decided = self.measures.counted(counts, MatchEvent.TIMED_OUT) == 0
            np.add.at(tallies["lengths"], rounds[decided], 1)
            tallies["possible"] += self.measures.counted(counts, MatchEvent.POSSIBLE).sum(axis=0)
        return self.measures.samples(counts)

    def record(self, seed: int, run: int) -> tuple[Records, list[Position]]:
        """Every event of one match, and the position before each move and at the end."""
        match, logs, positions = new_match(self.game, _LOG_ROOM), [], []
        seats, logged = range(1, len(self.bots) + 1), 0

        def look() -> None:
            nonlocal logged
            logs.append(match.log[: match.now["logged"]].copy())
            logged, match.now["logged"] = logged + len(logs[-1]), 0
            hands = {seat: self._reader.hand(match, seat) for seat in seats}
            positions.append(Position(logged, hands, self._reader.players(self.game, match)))

        self._run(match, seed, run, 1, before_a_move=look)
        look()
        return np.concatenate(logs), positions

    def _run(
        self,
        match: Match,
        seed: int,
        first: int,
        count: int,
        places: Ints | None = None,
        before_a_move: Callable[[], None] | None = None,
    ) -> Ints:
        """The counts of each match. Search and guests choose here, while the kernel pauses."""
        game, now, key = self.game, match.now, label_key("match", seed)
        counts = np.empty((count, len(match.counts)), np.int64)
        places = self._new_places(0) if places is None else places
        latest = np.zeros((2, len(game.cards), len(PLACES)), np.int64)
        thoughts = new_thoughts(game) if "search" in self.bots else None
        guest = cache(partial(self._guest, seed))
        now["pauses"] = before_a_move is not None
        while not play_matches(
            game, match, key, np.arange(first, first + count), counts, places, latest
        ):
            if before_a_move:
                before_a_move()
            kind = game.seats["bot"][now["seat"]]
            if thoughts and kind == SEARCH:
                search_move(game, match, thoughts)
            elif kind == GUEST:
                stop_if_abandoned()
                guest(int(first + now["played"]), int(now["seat"])).choose(game, match)
        return counts

    def _guest(self, seed: int, run: int, seat: int) -> Guest:
        return Guest(cast(Strategy, self.bots[seat]), self._reader, seed, run, seat)

    def _new_places(self, rounds: int) -> Ints:
        return np.zeros((rounds, len(self.game.cards), len(PLACES), 2), np.int64)


@dataclass(frozen=True)
class Matchup:
    """All that decides how matches go: the cards, the rules, and the bot in each seat."""

    cards: CardSet
    rules: Rules
    bots: tuple[Bot, ...]

    @property
    def unplayable(self) -> str | None:
        return why_unplayable(self.cards, self.rules)

    @cached_property
    def simulation(self) -> MatchSimulation:
        """Its matches, for their metrics alone."""
        return MatchSimulation(self.cards, self.rules, self.bots, detail=False)

    def with_rules(self, **changes: Any) -> "Matchup":
        """The same cards under changed rules. The bots are repeated or cut to fit the seats."""
        rules = self.rules.changed(changes)
        return Matchup(self.cards, rules, tuple(islice(cycle(self.bots), rules.players)))

    def with_bot(self, bot: Bot) -> "Matchup":
        """The same game with this bot in every seat."""
        return Matchup(self.cards, self.rules, (bot,) * self.rules.players)


def _refuse_what_cannot_be_played(cards: CardSet, rules: Rules) -> None:
    if reason := why_unplayable(cards, rules):
        raise DataError("no match can be played", file=cards.source, fix=reason)
    limits.refuse_above(limits.CARD_KINDS, len(cards.cards), "kinds of card", file=cards.source)
    limits.refuse_above(limits.DECK, cards.deck_size, "cards in the deck", file=cards.source)
    for reaction in cards.reactions.values():
        if (size := max(len(reaction.reactants), len(reaction.products))) > limits.ZONE:
            what = f"matters on one side of {reaction.id!r}"
            limits.refuse_above(limits.ZONE, size, what, file=reaction.file)
