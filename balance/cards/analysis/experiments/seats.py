"""Seat advantage: each seat's share of the wins against a fair share, by number of players."""

from concurrent.futures import Executor

import numpy as np
import pandas as pd
from scipy import special

from balance.cards.analysis.experiments.playing import describe_plan, planned_runs, play_planned
from balance.cards.engine.simulation import Matchup
from balance.cards.matches import Matches
from balance.cards.rules import Rules
from balance.montecarlo.estimate import Estimate
from balance.montecarlo.intervals import TAIL
from balance.montecarlo.paired import holm
from balance.montecarlo.progress import Progress

PLAYERS = (2, 3, 4)


def seats_by_players(
    result: Matches,
    runs: int | None,
    workers: int | None,
    executor: Executor | None,
    progress: Progress,
) -> pd.DataFrame:
    """A row for each `seat` of 2, 3 and 4 `players`: see `seat_shares`, with timeouts and length.

    Teams are kept for the game's own number of players; at the others each plays alone. A number
    that the deck cannot serve is left out, with its reason in `attrs["left_out"]`.
    """
    own = result.setup
    games = {
        players: own if players == own.rules.players else own.with_rules(players=players, teams=[])
        for players in PLAYERS
    }
    left_out = {players: reason for players, game in games.items() if (reason := game.unplayable)}
    played = [game for players, game in games.items() if players not in left_out]
    plan = [planned_runs(result, runs, [game.simulation]) for game in played]
    simulations = [game.simulation for game in played]
    estimates = play_planned(simulations, plan, result.seed, workers, executor, progress)
    seats = pd.concat(map(_rows, played, estimates), ignore_index=True)
    reasons = [f" {players} players are left out. {why}" for players, why in left_out.items()]
    seats.attrs["left_out"] = left_out
    seats.attrs["method"] = (
        f"{describe_plan(plan, 'match', 'matches')} for each number of players; "
        f"seed {result.seed}, 95 % intervals.{''.join(reasons)}"
    )
    return seats


def seat_shares(rules: Rules, estimate: Estimate) -> pd.DataFrame:
    """By seat: its `win_share` of the matches that had a winner, and the `fair_share` of a team.

    `advantage` is their difference, and `significant` is corrected for the number of teams.
    """
    team_of = np.array(rules.team_of)
    first_seats = np.unique(team_of, return_index=True)[1]
    rates = estimate.block("win_rate")["mean"].to_numpy()
    wins = np.rint(rates[first_seats] * estimate.runs).astype(int)
    decided, fair = wins.sum(), 1 / len(wins)
    losses = decided - wins
    share = wins / (decided or np.nan)
    low = np.where(wins > 0, special.betaincinv(wins, losses + 1, TAIL), 0.0)
    high = np.where(losses > 0, special.betaincinv(wins + 1, losses, 1 - TAIL), 1.0)
    p_value = 2 * np.minimum(
        special.bdtr(wins, decided, fair), special.bdtr(losses, decided, 1 - fair)
    )
    # Of two teams, one's advantage is the other's handicap: a single test.
    significant = np.repeat(holm(p_value[:1]), 2) if len(wins) == 2 else holm(p_value)
    teams = pd.DataFrame({"win_share": share, "win_share_low": low, "win_share_high": high})
    teams = teams.assign(fair_share=fair, advantage=share - fair)
    teams = teams.assign(advantage_low=low - fair, advantage_high=high - fair)
    seats = pd.RangeIndex(1, rules.players + 1, name="seat")
    return teams.assign(significant=significant).iloc[team_of].set_axis(seats)


def _rows(game: Matchup, estimate: Estimate) -> pd.DataFrame:
    shares = seat_shares(game.rules, estimate)
    rows = estimate.table("seat", "win_rate").set_axis(shares.index).join(shares)
    rows.insert(0, "team", [team + 1 for team in game.rules.team_of])
    rows.insert(1, "bot", list(game.bots))
    for metric in ("timeout_rate", "rounds"):
        rows[[metric, f"{metric}_low", f"{metric}_high"]] = estimate.summary.loc[metric].tolist()
    rows = rows.reset_index().assign(runs=estimate.runs)
    rows.insert(0, "players", len(rows))
    return rows
