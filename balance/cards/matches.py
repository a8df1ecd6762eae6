"""The tables of a card game's matches: what users see of them, and what the analyses read."""

from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd

from balance.cards.bots import bot_name
from balance.cards.engine.arrays import Ints
from balance.cards.engine.matches import PLACES
from balance.cards.engine.simulation import MatchSimulation, Matchup
from balance.cards.names import equation
from balance.cards.replay import tell_match
from balance.cards.rules import ACTIONS, Rules
from balance.cards.rules.damage import damage_type
from balance.cards.spec import CardSet
from balance.errors import DataError
from balance.formatting import listing
from balance.model import Model
from balance.montecarlo.estimate import Estimate
from balance.montecarlo.intervals import interval
from balance.montecarlo.metrics import Block, Kind, Metrics
from balance.montecarlo.moments import Floats, Moments
from balance.result import Result


class Matches(Result):
    """Counts and amounts are means per match.

    In each table `low` and `high` bound the first simulated column, and `<column>_low` and
    `<column>_high` each of the others, at 95 %.
    """

    run_nouns = ("match", "matches")
    table_names = ("cards", "matters", "reactions", "seats", "actions", "zones", "lengths")

    def __init__(self, model: Model[Any], estimate: Estimate, card_set: CardSet, rules: Rules):
        super().__init__(model, estimate)
        self.card_set, self.rules = card_set, rules

    @cached_property
    def setup(self) -> Matchup:
        """What was played, from which to play something like it."""
        return Matchup(self.card_set, self.rules, self._simulation.bots, self._simulation)

    @property
    def bots(self) -> tuple[str, ...]:
        """The name of the bot in each seat."""
        return tuple(map(bot_name, self._simulation.bots))

    @property
    def assumptions(self) -> list[str]:
        """Which bots played, and every assumed rule in force."""
        if len(set(self.bots)) == 1:
            played = f"The {self.bots[0]} bot played every seat"
        else:
            seated = (f"{bot} in seat {seat}" for seat, bot in enumerate(self.bots, 1))
            played = f"Bots played: {listing(seated)}"
        return [f"{played}. People may play differently.", *super().assumptions]

    @cached_property
    def cards(self) -> pd.DataFrame:
        """By card: how it is dealt, drawn and played, and what being dealt it is worth.

        `opening_odds` is the exact value of `opening_rate`. `idle_turns` counts the turns that its
        copies end in a hand, and `idle_per_draw` is that for one copy drawn. `usable_rate` is the
        share of the turns that it is held in which a legal move other than opening would play it.
        """
        cards = self.card_set.cards.values()
        copies = np.array([card.copies for card in cards])
        return self._table(
            "card",
            "play_rate opening_rate drawn played idle_turns idle_per_draw usable_rate win_lift",
            name=[card.name for card in cards],
            copies=copies,
            deck_share=copies / copies.sum(),
            opening_odds=self._simulation.measures.opening_odds.mean(axis=0),
        )

    @cached_property
    def matters(self) -> pd.DataFrame:
        """By matter: `built` from a hand, the `damage` it did, and how it was answered.

        `defended_rate`, `cleared_rate` (by extract or crystallise) and their sum `answered_rate`
        are of the times that it came to lie in a zone; a harmless matter has none.
        """
        matters = self.card_set.matters.values()
        return self._table(
            "matter",
            "built damage defended_rate cleared_rate answered_rate",
            name=[matter.name for matter in matters],
            damage_type=[damage_type(matter, self.rules) for matter in matters],
        )

    @cached_property
    def reactions(self) -> pd.DataFrame:
        """By reaction: the share of matches that it fires in (`fire_rate`), and times `fired`.

        `possible_rate` is the share in which a legal move, or two plays in a row, would fire it.
        """
        data = self.card_set
        names = [equation(data, reaction) for reaction in data.every_reaction.values()]
        table = self._table("reaction", "fire_rate fired", name=names)
        possible = self._simulation.measures.of_every_reaction(self._tally("possible"))
        rate, low, high = self._interval(possible, possible, Kind.SHARE)
        return table.assign(possible_rate=rate, possible_rate_low=low, possible_rate_high=high)

    @cached_property
    def seats(self) -> pd.DataFrame:
        """By seat, from 1: `win_rate`, and the `seat_damage` and `kills` credited to it.

        A team's win counts for each of its seats, and a timeout for none.
        """
        numbers = pd.RangeIndex(1, len(self.bots) + 1, name="seat")
        return self._table(
            "seat",
            "win_rate seat_damage kills",
            name=[f"seat {seat}" for seat in numbers],
            team=[team + 1 for team in self.rules.team_of],
            bot=list(self.bots),
        ).set_axis(numbers)

    @cached_property
    def actions(self) -> pd.DataFrame:
        """By action: its `uses` in a match, by all seats together."""
        return self._table("action", "uses", name=list(ACTIONS))

    @cached_property
    def zones(self) -> pd.DataFrame:
        """`round, card, name, zone, mean, low, high`: the copies that lie there as the round ends.

        Round 0 is the deal. A finished match keeps its last state.
        """
        cards = self.card_set.cards
        rounds = int(self.lengths.loc[self.lengths["share"] > 0, "rounds"].max()) + 1
        totals = self._tally("places")[:rounds].cumsum(axis=0).reshape(-1, 2)
        levels = [range(rounds), list(cards), PLACES]
        table = pd.MultiIndex.from_product(levels, names=["round", "card", "zone"]).to_frame(False)
        table.insert(2, "name", table["card"].map({id: card.name for id, card in cards.items()}))
        mean, low, high = self._interval(totals[:, 0], totals[:, 1], Kind.AMOUNT)
        return table.assign(mean=mean, low=low, high=high)

    @cached_property
    def lengths(self) -> pd.DataFrame:
        """`rounds, timeout, share, low, high`: the matches won in each round, then the timeouts."""
        won = np.trim_zeros(self._tally("lengths")[1:], "b")
        matches = np.append(won, self.runs - won.sum())
        share, low, high = self._interval(matches, matches, Kind.SHARE)
        rounds = [*range(1, len(won) + 1), self.rules.max_rounds]
        table = pd.DataFrame({"rounds": rounds, "timeout": [False] * len(won) + [True]})
        return table.assign(share=share, low=low, high=high)

    def replay(self, run: int = 0) -> pd.DataFrame:
        """That very match, move by move: see `tell_match`. Runs count from 0."""
        log, positions = self._simulation.record(self.seed, self._played_run(run))
        return tell_match(self.card_set, self.rules, log, positions)

    @property
    def _simulation(self) -> MatchSimulation:
        return cast(MatchSimulation, self.estimate.simulation)

    def _table(self, index_name: str, simulated: str, **known: Any) -> pd.DataFrame:
        table = self.estimate.table(index_name, *simulated.split())
        return pd.concat([pd.DataFrame(known, table.index), table], axis="columns")

    def _tally(self, name: str) -> Ints:
        if name not in self.estimate.tallies:
            raise DataError("these matches were played without detail", fix="Use model.simulate().")
        return self.estimate.tallies[name]

    def _interval(self, sums: Ints, squares: Ints, kind: Kind) -> tuple[Floats, Floats, Floats]:
        """Mean, low and high of whole numbers, from their sums and sums of squares over matches."""
        runs = np.full(len(sums), float(self.runs))
        products = np.zeros((2, 2, len(sums)))
        products[0, 0] = squares - sums / runs * sums
        moments = Moments(self.runs, np.stack([sums, runs]), products, np.stack([runs, runs]))
        return interval(moments, Metrics([Block("tally", range(len(sums)), kind)]))
