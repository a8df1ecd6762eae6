"""A card game made ready for the Monte Carlo runner."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import cycle, islice
from typing import Any, NamedTuple, cast

import numpy as np

from balance import limits
from balance.cards.bots import Bot, BotFunction, Bots, SeatView, seat_bots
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
from balance.cards.engine.lookahead import new_sequences, play_alone
from balance.cards.engine.matches import PLACES, play_matches
from balance.cards.engine.measures import Measures
from balance.cards.engine.reactor import react_zones, reacting
from balance.cards.engine.search import new_thoughts, search_move
from balance.cards.engine.state import Match, MatchEvent, first_counts, new_match
from balance.cards.rules import Rules
from balance.cards.rules.supply import deck_supply
from balance.cards.spec import CardSet
from balance.errors import DataError
from balance.formatting import counted
from balance.montecarlo.jit import compile_together
from balance.montecarlo.moments import Floats
from balance.montecarlo.simulation import Tallies
from balance.montecarlo.streams import label_key
from balance.process import stop_if_abandoned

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
_METRICS_FOR_A_RUN = 8000
# The outcomes of so many first matches are remembered, as experiments ask for them again.
_REMEMBERED_RUNS = 2**17
# More events than can follow from one move: each card of each hand, and each matter of a zone.
_LOG_ROOM = 8 * (2 * limits.HAND + limits.ZONE)


def why_unplayable(cards: CardSet, rules: Rules) -> str | None:
    """Why no match can be played, if none can. A deck that only ever times out still plays."""
    if not cards.cards:
        return "The game has no cards. To play matches, add cards, and build the matters from them."
    if cards.deck_size < sum(rules.deals):
        return (
            f"The deck has {counted(cards.deck_size, 'card')}, and dealing to {rules.players} "
            f"players takes {sum(rules.deals)}. Add cards, raise their counts or lower hand_size."
        )
    if not deck_supply(cards, rules).matters:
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


class _Outcomes(dict[int, Ints]):
    """By seed and run: 1 if the match has been played, then the counts of `WON` and `RELIED`."""

    def __init__(self, seats: int) -> None:
        self._seats = seats

    def __missing__(self, seed: int) -> Ints:
        return self.setdefault(seed, np.zeros((_REMEMBERED_RUNS, 1 + 2 * self._seats), np.int16))

    def __reduce__(self) -> tuple[Any, ...]:
        return _Outcomes, (self._seats,)  # they are not worth sending to another machine

    def remember(self, seed: int, runs: Ints, counts: Ints) -> None:
        if runs[-1] < _REMEMBERED_RUNS:
            self[seed][runs, 1:] = counts[:, : 2 * self._seats]
            self[seed][runs, 0] = 1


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
        self._outcomes = _Outcomes(rules.players)

    @cached_property
    def work(self) -> float:
        """What one match costs, in units of some 20 or 30 nanoseconds.

        It is reckoned from the moves of a few trial matches and never from a clock, so it is the
        same on any machine. Greedy stands in for a slower bot.
        """
        game, kinds = self.game, self.game.seats["bot"]
        seats = game.seats.copy()
        seats["bot"] = np.minimum(kinds, GREEDY)
        match = new_match(game)
        counts = self._with_seats(seats)._run(match, 0, np.arange(_TRIAL_MATCHES))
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
        least = min(len(self.metrics) // _METRICS_FOR_A_RUN + 1, _FEW_RUNS)
        return max(min(int(_CHUNK_WORK / self.work), room), least)

    def seated(self, bots: Bots) -> "MatchSimulation":
        """The same game between other bots, without tabulating it again."""
        seated = seat_bots(bots, len(self.bots))
        other = self._with_seats(tabulate_seats(self._rules, seated))
        other.bots = seated
        return other

    def _with_seats(self, seats: Records) -> "MatchSimulation":
        other = copy(self)
        for reckoned in ("work", "chunk_runs"):
            vars(other).pop(reckoned, None)
        other.game, other._outcomes = self.game._replace(seats=seats), _Outcomes(len(seats))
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
        counts = self.counts(seed, np.arange(first, first + count), tallies.get("places"))
        if "lengths" in tallies:
            rounds = self.measures.counted(counts, MatchEvent.ROUND_BEGAN)
            decided = self.measures.counted(counts, MatchEvent.TIMED_OUT) == 0
            np.add.at(tallies["lengths"], rounds[decided], 1)
            tallies["possible"] += self.measures.counted(counts, MatchEvent.POSSIBLE).sum(axis=0)
        return self.measures.samples(counts)

    def counts(self, seed: int, runs: Ints, places: Ints | None = None) -> Ints:
        """A row of the counts of events for each of these matches, in ascending order."""
        counts = self._run(new_match(self.game), seed, runs, places=places)
        self._outcomes.remember(seed, runs, counts)
        return counts

    def wins(self, seed: int, runs: Ints, seat: int, barred: str | None = None) -> Ints:
        """Whether a seat, from 1, wins each match, perhaps with an action `barred` to it alone.

        A match in which the action had no part in the seat's choices is not played again.
        """
        won, relied = np.split(self._outcomes_of(seed, runs), 2, axis=1)
        wins = won[:, seat - 1]
        if barred is not None:
            bit, seats = 1 << MOVES.index(barred), self.game.seats.copy()
            seats["allowed"][seat - 1] &= ~bit
            # Search and guests may weigh any move that they see, or foresee.
            may_differ = (relied[:, seat - 1] & bit != 0) | (seats["bot"] > GREEDY).any()
            if may_differ.any():
                other = self._with_seats(seats)
                wins[may_differ] = other._play_outcomes(seed, runs[may_differ])[:, seat - 1]
        return wins

    def _outcomes_of(self, seed: int, runs: Ints) -> Ints:
        if runs[-1] >= _REMEMBERED_RUNS:
            return self._play_outcomes(seed, runs)
        known = self._outcomes[seed]
        if len(new := runs[known[runs, 0] == 0]):
            self._outcomes.remember(seed, new, self._play_outcomes(seed, new))
        return known[runs, 1:].astype(np.int64)

    def _play_outcomes(self, seed: int, runs: Ints) -> Ints:
        return self._run(new_match(self.game), seed, runs, width=2 * len(self.bots))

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

        self._run(match, seed, np.array([run]), before_a_move=look)
        look()
        return np.concatenate(logs), positions

    def _run(
        self,
        match: Match,
        seed: int,
        runs: Ints,
        *,
        width: int | None = None,
        places: Ints | None = None,
        before_a_move: Callable[[], None] | None = None,
    ) -> Ints:
        """The first counts of each match. Search and guests choose here, as the kernel pauses."""
        game, now, key = self.game, match.now, label_key("match", seed)
        counts = np.empty((len(runs), width or len(match.counts)), np.int64)
        places = self._new_places(0) if places is None else places
        latest = np.zeros((2, len(game.cards), len(PLACES)), np.int64)
        thoughts = new_thoughts(game) if SEARCH in game.seats["bot"] else None
        guest = cache(partial(self._guest, seed))
        now["pauses"] = before_a_move is not None
        arguments = game, match, key, runs, counts, places, latest
        if not getattr(play_matches, "overloads", True):  # it is neither compiled nor loaded
            _compile(arguments)
        while not play_matches(*arguments):
            if before_a_move:
                before_a_move()
            kind = game.seats["bot"][now["seat"]]
            if thoughts and kind == SEARCH:
                search_move(game, match, thoughts)
            elif kind == GUEST:
                stop_if_abandoned()
                guest(int(runs[now["played"]]), int(now["seat"])).choose(game, match)
        return counts

    def _guest(self, seed: int, run: int, seat: int) -> Guest:
        return Guest(cast(BotFunction, self.bots[seat]), self._reader, seed, run, seat)

    def _new_places(self, rounds: int) -> Ints:
        return np.zeros((rounds, len(self.game.cards), len(PLACES), 2), np.int64)


@dataclass(frozen=True)
class Matchup:
    """All that decides how matches go: the cards, the rules, and the bot in each seat."""

    cards: CardSet
    rules: Rules
    bots: tuple[Bot, ...]
    prepared: MatchSimulation | None = None  # if a result has it already

    @property
    def unplayable(self) -> str | None:
        return why_unplayable(self.cards, self.rules)

    @cached_property
    def simulation(self) -> MatchSimulation:
        return self.prepared or MatchSimulation(self.cards, self.rules, self.bots, detail=False)

    def with_rules(self, **changes: Any) -> "Matchup":
        """The same cards under changed rules. The bots are repeated or cut to fit the seats."""
        rules = self.rules.changed(changes)
        return Matchup(self.cards, rules, tuple(islice(cycle(self.bots), rules.players)))

    def with_bot(self, bot: Bot) -> "Matchup":
        """The same game with this bot in every seat."""
        bots = (bot,) * self.rules.players
        return self if bots == self.bots else Matchup(self.cards, self.rules, bots)


def _compile(arguments: tuple[Any, ...]) -> None:
    """The kernels of the audit are compiled meanwhile, on the core that would be idle."""
    game, match = arguments[:2]
    compile_together(
        (play_matches, arguments),
        (play_alone, (game, match, 1, new_sequences(1))),
        (react_zones, reacting(game.chemistry, match.zones, [], [], False)),
    )


def _refuse_what_cannot_be_played(cards: CardSet, rules: Rules) -> None:
    if reason := why_unplayable(cards, rules):
        raise DataError("no match can be played", file=cards.source, fix=reason)
    limits.refuse_above(limits.CARD_KINDS, len(cards.cards), "kinds of card", file=cards.source)
    limits.refuse_above(limits.DECK, cards.deck_size, "cards in the deck", file=cards.source)
    for reaction in cards.reactions.values():
        if (size := max(len(reaction.reactants), len(reaction.products))) > limits.ZONE:
            what = f"matters on one side of {reaction.id!r}"
            limits.refuse_above(limits.ZONE, size, what, file=reaction.file)
