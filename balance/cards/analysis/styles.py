"""Styles of play against each other: a tournament, and the search for one that exploits a game.

The search changes one taste at a time while that helps, on a part of the deals. The best styles are
then played on new deals.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from itertools import combinations
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from balance import limits
from balance.cards.analysis.experiments import (
    Playing,
    WinRate,
    affordable_runs,
)
from balance.cards.bots import Bot, Greedy, bot_name, read_bot
from balance.cards.engine.simulation import Matchup
from balance.cards.matches import Matches
from balance.display import summary_html
from balance.errors import DataError
from balance.formatting import counted, estimate, listing, percent
from balance.montecarlo.paired import PairedSimulation, difference_columns, holm, sides
from balance.montecarlo.runner import require_whole
from balance.montecarlo.streams import other_seed

_RUNS, _RUNS_IN_A_REPORT = 1000, 500
# The values tried for each taste. A style is lopsided with one four times weaker or stronger.
_TASTES = {
    "attack": (0.25, 4),
    "defence": (0, 0.25, 4),
    "hoarding": (0, 2, 4, 8),
    "setting_up": (0, 2, 4),
}
_LOPSIDED = 4
_PLAIN_STYLES = {
    "balanced": Greedy(),
    "all attack": Greedy(defence=0),
    "cautious": Greedy(attack=0.25, defence=4),
    "hoarder": Greedy(hoarding=4),
}
_PART_FOR_SEARCHING = 4
# A style exploits a game when it wins this many times as often as its rival does in its place.
_EXPLOITS = 55 / 45


@dataclass(frozen=True, repr=False, eq=False)
class Tournament:
    """`table` is the win rate of each row against each column, from `low` to `high` at 95 %.

    `beats` says where the row does better against the column than the column against it, beyond
    noise corrected for the number of pairs.
    """

    table: pd.DataFrame
    low: pd.DataFrame
    high: pd.DataFrame
    beats: pd.DataFrame
    fair_share: float
    method: str

    @property
    def dominant(self) -> str | None:
        """The bot that beats every other, if one does."""
        winners = self.beats.index[self.beats.sum(axis=1) == len(self.beats) - 1]
        return next(iter(winners), None)

    @property
    def circle(self) -> list[str]:
        """Bots of which each beats the next, and the last the first; or none."""
        graph = nx.from_pandas_adjacency(self.beats, create_using=nx.DiGraph)
        try:
            return [winner for winner, _ in nx.find_cycle(graph)]
        except nx.NetworkXNoCycle:
            return []

    @property
    def verdict(self) -> str:
        if self.dominant is not None:
            return f"One style dominates: {self.dominant} beats every other."
        if circle := self.circle:
            told = ", which beats ".join([*circle[1:], circle[0]])
            return f"The styles beat each other in a circle: {circle[0]} beats {told}."
        if not self.beats.any(axis=None):
            return "No style beats another beyond noise."
        unbeaten = listing(self.beats.columns[~self.beats.any()])
        return f"No style dominates: nothing beats {unbeaten} beyond noise."

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: getattr(self, name) for name in ("table", "low", "high", "beats")}

    def describe(self) -> pd.DataFrame:
        """The table in words, each rate with its interval."""
        cells = np.stack([self.table, self.low, self.high], axis=-1)
        words = [["" if np.isnan(c[0]) else estimate(*c, share=True) for c in row] for row in cells]
        return pd.DataFrame(words, self.table.index, self.table.columns)

    def __repr__(self) -> str:
        return f"<Tournament: {self.verdict}>"

    def _repr_html_(self) -> str:
        tables = {"Win rate of each row against each column": self.describe()}
        return summary_html(self.verdict, self.method, tables=tables)


def tournament(game: Matchup, bots: Any, runs: int, playing: Playing) -> Tournament:
    """Each pair of `bots`, by name, plays `runs` deals in every seating."""
    require_whole("runs", runs, 1, limits.RUNS)
    entrants = _entrants(bots)
    pairs = list(combinations(entrants, 2))
    duels = _duels(game, [(entrants[a], entrants[b]) for a, b in pairs], runs, playing)
    rows, columns = pd.Index(entrants, name="bot"), pd.Index(entrants, name="against")
    table, low, high = (pd.DataFrame(np.nan, rows, columns) for _ in range(3))
    beats = pd.DataFrame(False, rows, columns)
    for (one, other), duel in zip(pairs, duels.to_dict("records"), strict=True):
        for place, side in (((one, other), "win_rate"), ((other, one), "rival_rate")):
            table.at[place] = duel[side]
            low.at[place], high.at[place] = duel[f"{side}_low"], duel[f"{side}_high"]
        beats.at[(one, other) if duel["lead"] > 0 else (other, one)] = duel["significant"]
    teams = len(set(game.rules.team_of))
    alone = f" The row plays one team and the column the rest, so {percent(1 / teams)} is fair."
    method = (
        f"{counted(runs, 'deal')} for each pair, played with the seats rotated; seed "
        f"{playing.seed}, 95 % intervals. A timeout is no one's win.{alone * (teams > 2)}"
    )
    return Tournament(table, low, high, beats, 1 / teams, method)


def _entrants(bots: Any) -> dict[str, Bot]:
    if isinstance(bots, Mapping):
        named = [(str(name), read_bot(bot)) for name, bot in bots.items()]
    else:
        listed = bots if isinstance(bots, list | tuple) else []
        named = [(bot_name(bot), bot) for bot in map(read_bot, listed)]
    if len(dict(named)) < max(len(named), 2):
        fix = "Give them as {'plain': 'greedy', 'mine': my_bot}."
        raise DataError("should be two or more, each with its own name", place="bots", fix=fix)
    return dict(named)


@dataclass(frozen=True, repr=False, eq=False)
class BestResponse:
    """The tastes of greedy that did best `against` a bot.

    `table` has the finalists, best first, on deals that the search never saw: their tastes,
    `win_rate` from `low` to `high`, and whether each is `lopsided` and `exploits` the game.
    `tried` has every style of the search, whose rates flatter the winners.
    """

    bot: Greedy
    against: str
    table: pd.DataFrame
    tried: pd.DataFrame
    method: str

    @property
    def lopsided_wins(self) -> bool:
        """Whether a style that drops a part of the game, or lives on one, exploits it."""
        return bool((self.table["lopsided"] & self.table["exploits"]).any())

    @property
    def verdict(self) -> str:
        winners = self.table[self.table["exploits"]]
        if self.lopsided_wins:
            lead, style = "A lopsided style wins:", winners.index[winners["lopsided"]][0]
        elif len(winners):
            lead, style = "No lopsided style was found to win, but", winners.index[0]
        elif bot_name(read_bot(self.bot)) == self.against:
            return f"No style was found to exploit the game: none did better than {self.against}."
        else:
            lead, style = "No style was found to exploit the game. The best,", self.table.index[0]
        rate = estimate(*self.table.loc[style, ["win_rate", "low", "high"]], share=True)
        comma = "," * winners.empty
        return f"{lead} {style}{comma} wins {rate} of matches against {self.against}."

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {"table": self.table, "tried": self.tried}

    def __repr__(self) -> str:
        return f"<BestResponse: {self.verdict}>"

    def _repr_html_(self) -> str:
        return summary_html("Best response", self.verdict, [self.method])


def best_response(game: Matchup, against: Any, runs: int | None, playing: Playing) -> BestResponse:
    """Change one taste at a time for as long as that helps, then judge the best on new deals."""
    rival = read_bot(against)
    if runs is None:
        runs = _usual_runs(game.with_bot(rival), _RUNS)
    require_whole("runs", runs, 1, limits.RUNS)
    few = max(runs // _PART_FOR_SEARCHING, 1)
    require_whole("seed", playing.seed, 0, limits.SEED)
    searching = playing._replace(seed=other_seed(playing.seed, "styles"))
    tried = _styles_against(game, [Greedy(), *_neighbours(Greedy())], rival, few, searching)
    while new := [each for each in _neighbours(tried.index[0]) if each not in set(tried.index)]:
        best = tried.index[0]
        tried = pd.concat([tried, _styles_against(game, new, rival, few, searching)])
        tried = tried.sort_values("win_rate", ascending=False, kind="stable")
        if tried.index[0] == best:
            break
    finalists = [*tried.index[:2], *tried.index[tried["lopsided"]][:1]]
    table = _styles_against(game, list(dict.fromkeys(finalists)), rival, runs, playing)
    method = (
        f"{counted(len(tried), 'style')} tried on {counted(few, 'deal')}, and the best on "
        f"{runs:,} others, with the seats rotated; seed {playing.seed}, 95 % intervals."
    )
    bot, tried = table.index[0], tried.drop(columns="exploits").rename(index=str)
    return BestResponse(bot, bot_name(rival), table.rename(index=str), tried, method)


def survey(result: Matches, **options: Any) -> tuple[BestResponse, Tournament]:
    """For a report: the best response to greedy, and a tournament of a few plain styles."""
    game, playing = result.setup, Playing(result.seed, **options)
    runs = _usual_runs(game.with_bot("greedy"), min(result.runs, _RUNS_IN_A_REPORT))
    found = best_response(game, "greedy", runs, playing)
    return found, tournament(game, _PLAIN_STYLES, max(runs // _PART_FOR_SEARCHING, 1), playing)


def _usual_runs(game: Matchup, most: int) -> int:
    return max(affordable_runs(most, [game.simulation] * game.rules.players), 1)


def _neighbours(style: Greedy) -> Iterator[Greedy]:
    """The styles that differ in a taste that is still the usual one."""
    for taste, values in _TASTES.items():
        if getattr(style, taste) == 1:
            yield from (replace(style, **{taste: value}) for value in values)


def _styles_against(
    game: Matchup, styles: Sequence[Greedy], rival: Bot, runs: int, playing: Playing
) -> pd.DataFrame:
    """By style, best first."""
    duels = _duels(game, [(style, rival) for style in styles], runs, playing)
    tastes = pd.DataFrame(map(asdict, styles))
    table = tastes.assign(
        win_rate=duels["win_rate"],
        low=duels["win_rate_low"],
        high=duels["win_rate_high"],
        lopsided=((tastes <= 1 / _LOPSIDED) | (tastes >= _LOPSIDED)).any(axis=1),
        exploits=duels["significant"] & (duels["win_rate"] >= _EXPLOITS * duels["rival_rate"]),
    )
    table.index = pd.Index(styles, name="style")
    return table.sort_values("win_rate", ascending=False, kind="stable")


def _duels(
    game: Matchup, pairs: Sequence[tuple[Bot, Bot]], runs: int, playing: Playing
) -> pd.DataFrame:
    """By pair: `win_rate` of the first among the second, `rival_rate` the reverse, and `lead`."""
    teams = game.rules.team_of

    def duel(pair: tuple[Bot, Bot]) -> PairedSimulation:
        # With two teams, each seating serves both sides.
        seated = cache(lambda order: game.simulation.seated([pair[n] for n in order]))

        def side(alone: int) -> WinRate:
            orders = {
                teams.index(own) + 1: tuple(alone if team == own else 1 - alone for team in teams)
                for own in sorted(set(teams))
            }
            return WinRate({seat: seated(order) for seat, order in orders.items()})

        return PairedSimulation(side(1), side(0))

    played = playing.play(list(map(duel, pairs)), [runs] * len(pairs))
    rows = []
    for each in played:
        rival, own = (side.interval("win_rate") for side in sides(each))
        paired = difference_columns(each)
        rows.append((*own, *rival, paired["difference"][0], paired["p_value"][0]))
    rates = [f"{side}{end}" for side in ("win_rate", "rival_rate") for end in ("", "_low", "_high")]
    duels = pd.DataFrame(rows, columns=[*rates, "lead", "p_value"], dtype=float)
    return duels.assign(significant=holm(duels["p_value"].to_numpy()))
