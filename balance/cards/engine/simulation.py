"""A card game made ready for the Monte Carlo runner."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle, islice
from typing import Any

import numpy as np

from balance import limits
from balance.cards.engine.arrays import Ints, Records
from balance.cards.engine.events import Event
from balance.cards.engine.game import BOTS, GREEDY, Game, tabulate_game
from balance.cards.engine.matches import PLACES, play_matches
from balance.cards.engine.measures import Measures
from balance.cards.engine.state import Match, first_counts, new_match
from balance.cards.rules import Rules
from balance.cards.spec import CardSet
from balance.cards.supply import deck_copies, deck_supply
from balance.errors import DataError, suggest
from balance.formatting import counted, listing
from balance.montecarlo.moments import Floats
from balance.montecarlo.simulation import Tallies
from balance.montecarlo.streams import label_key

_TRIAL_MATCHES = 4
# Before each move, the search bot imagines about this many rounds.
_IMAGINED_ROUNDS = 20
# The most `work` in a chunk, and the samples that it may yield.
_CHUNK_WORK = 600_000
_CHUNK_SAMPLES = 2**18
# Folding a chunk costs as much as a match, however few it has, so many metrics may exceed that.
_FEW_RUNS = 16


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


class MatchSimulation:
    """Matches between `bots`, one name or a name for each seat.

    With `detail`, it also tallies the lengths of matches and where cards lie round by round.
    """

    deterministic = False

    def __init__(
        self,
        cards: CardSet,
        rules: Rules,
        bots: str | Sequence[str] = "greedy",
        detail: bool = True,
    ) -> None:
        self.bots = _seat_bots(bots, rules.players)
        _refuse_what_cannot_be_played(cards, rules)
        self.detail = detail
        self.game = tabulate_game(cards, rules, self.bots)
        self.measures = Measures(cards, rules, first_counts(self.game))
        self.metrics = self.measures.metrics

    @cached_property
    def work(self) -> float:
        """What one match costs, in units of roughly 30 nanoseconds.

        It is reckoned from the moves of a few trial matches and never from a clock, so it is the
        same on any machine. Greedy stands in for a slower bot.
        """
        game, seats = self.game, self.game.seats.copy()
        seats["bot"] = np.minimum(seats["bot"], GREEDY)
        trial = game._replace(seats=seats)
        counts = self._run(trial, new_match(game), 0, 0, _TRIAL_MATCHES, self._new_places(0))
        moves, rounds = (
            self.measures.counted(counts, event).sum() / _TRIAL_MATCHES
            for event in (Event.ACTED, Event.ROUND_BEGAN)
        )
        scanned = len(game.cards) * len(game.matters) / 64 + len(game.chemistry.rank)
        a_move = game.rules.hand_size**2 + (scanned + game.cards["copies"].sum()) / 20
        imagined = _IMAGINED_ROUNDS * moves / rounds * self.bots.count("search") / len(seats)
        return float(moves * a_move * (1 + imagined) + len(self.metrics))

    @cached_property
    def chunk_runs(self) -> int:
        room = max(_CHUNK_SAMPLES // len(self.metrics), _FEW_RUNS)
        return max(min(int(_CHUNK_WORK / self.work), room), 1)

    def new_tallies(self) -> Tallies:
        """`lengths` by rounds, for matches with a winner; `places` as `play_matches` fills it."""
        rounds = self.game.rules.max_rounds + 1
        if not self.detail:
            return {}
        return {"lengths": np.zeros(rounds, np.int64), "places": self._new_places(rounds)}

    def play(self, seed: int, first: int, count: int, tallies: Tallies) -> Floats:
        """Play `count` matches from match `first`: see `Simulation`."""
        places = tallies.get("places", self._new_places(0))
        counts = self._run(self.game, new_match(self.game), seed, first, count, places)
        if "lengths" in tallies:
            rounds = self.measures.counted(counts, Event.ROUND_BEGAN)
            decided = self.measures.counted(counts, Event.TIMED_OUT) == 0
            np.add.at(tallies["lengths"], rounds[decided], 1)
        return self.measures.samples(counts)

    def log(self, seed: int, run: int) -> Records:
        """Every event of one match, which is played twice: first to learn how many there are."""
        match = new_match(self.game)
        self._run(self.game, match, seed, run, 1, self._new_places(0))
        match = new_match(self.game, log_room=match.now["logged"])
        self._run(self.game, match, seed, run, 1, self._new_places(0))
        return match.log

    def _run(
        self, game: Game, match: Match, seed: int, first: int, count: int, places: Ints
    ) -> Ints:
        counts = np.empty((count, len(match.counts)), np.int64)
        latest = np.zeros((2, len(self.game.cards), len(PLACES)), np.int64)
        key = label_key("match", seed)
        play_matches(game, match, new_match(game), key, int(first), counts, places, latest)
        return counts

    def _new_places(self, rounds: int) -> Ints:
        return np.zeros((rounds, len(self.game.cards), len(PLACES), 2), np.int64)


@dataclass(frozen=True)
class Setup:
    """All that decides how matches go: the cards, the rules, and the bot in each seat."""

    cards: CardSet
    rules: Rules
    bots: tuple[str, ...]

    @property
    def unplayable(self) -> str | None:
        return why_unplayable(self.cards, self.rules)

    @cached_property
    def simulation(self) -> MatchSimulation:
        """Its matches, for their metrics alone."""
        return MatchSimulation(self.cards, self.rules, self.bots, detail=False)

    def with_rules(self, **changes: Any) -> "Setup":
        """The same cards under changed rules. The bots are repeated or cut to fit the seats."""
        rules = self.rules.changed(changes)
        return Setup(self.cards, rules, tuple(islice(cycle(self.bots), rules.players)))

    def with_bot(self, bot: str) -> "Setup":
        """The same game with this bot in every seat."""
        return Setup(self.cards, self.rules, (bot,) * self.rules.players)


def _seat_bots(bots: str | Sequence[str], players: int) -> tuple[str, ...]:
    is_one = isinstance(bots, str) or not isinstance(bots, Iterable)
    names = tuple(str(name).strip().lower() for name in ([bots] * players if is_one else bots))
    for name in names:
        if name not in BOTS:
            fix = suggest(name, BOTS) or f"The bots are {listing(BOTS)}."
            raise DataError(f"there is no bot {name!r}", place="bots", fix=fix)
    if len(names) != players:
        cause = f"{counted(len(names), 'bot')} for {players} seats"
        raise DataError(cause, place="bots", fix="Give one name, or a list with one for each seat.")
    return names


def _refuse_what_cannot_be_played(cards: CardSet, rules: Rules) -> None:
    if reason := why_unplayable(cards, rules):
        raise DataError("no match can be played", file=cards.source, fix=reason)
    limits.refuse_above(limits.CARD_KINDS, len(cards.cards), "kinds of card", file=cards.source)
    limits.refuse_above(limits.DECK, cards.deck_size, "cards in the deck", file=cards.source)
    for reaction in cards.reactions.values():
        if (size := max(len(reaction.reactants), len(reaction.products))) > limits.ZONE:
            what = f"matters on one side of {reaction.id!r}"
            limits.refuse_above(limits.ZONE, size, what, file=reaction.file)
