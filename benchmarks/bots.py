"""How strong the bots are, whether greedy plays a winning pair, and what that costs in speed.

Run it from the repository's root: python -m benchmarks.bots
"""

import time
from pathlib import Path

import numpy as np
from scipy import stats

import balance
from balance.cards.model import CardGame
from balance.formatting import estimate, percent
from benchmarks.decks import FOR_JUDGING, decks
from benchmarks.timing import row
from tests.reference.match_bots import Players

DECKS, DEALS_OF_A_DECK = 20, 100
WINNING_PAIR = Path(__file__).parents[1] / "tests/cases/faults/two-play-kill/expansion.json"


def duel(game: CardGame, bot: str, rival: str, deals: int, goal: str) -> None:
    started = time.process_time()
    played = balance.tournament(game, [bot, rival], deals, progress=False)
    milliseconds = (time.process_time() - started) / (2 * deals) * 1000
    won = played.describe().at[bot, rival]
    row(f"{bot} against {rival}, {2 * deals:,} matches", f"{won}; {milliseconds:.2f} ms each", goal)


def generated_decks() -> None:
    """The interval is over decks, so it speaks of other decks from the same generator."""
    bots = ["search", "greedy"]
    rates = [
        balance.tournament(game, bots, DEALS_OF_A_DECK, progress=False).table.at["search", "greedy"]
        for game in decks(FOR_JUDGING, DECKS)
    ]
    overall = estimate(
        np.mean(rates), *stats.ttest_1samp(rates, 0).confidence_interval(), share=True
    )
    row(f"search against greedy, {DECKS} generated decks", overall, "56 %")
    row("  on the worst and the best deck", f"{percent(min(rates))} and {percent(max(rates))}")


def winning_pair(game: CardGame) -> None:
    game = game.extend(WINNING_PAIR)
    result, won = game.simulate(2000, progress=False), []
    for run in range(result.runs):
        told = result.replay(run)
        if {"A", "B"} <= set(told["seat1_hand"].iloc[0].split(", ")):
            won.append((told["round"].iloc[-1], told["seat2_health"].iloc[-1]) == (1, 0))
    row("greedy, dealt a winning pair, wins that turn", f"{sum(won)} of {len(won)}", "90 %")


def speed(game: CardGame) -> None:
    players, started = Players(game.card_set, game.rules), time.process_time()
    for run in range(100):
        players.play(["greedy"] * 2, 0, run)
    plain, started = (time.process_time() - started) / 100, time.process_time()
    game.simulate(20_000, workers=1, progress=False)
    ours = (time.process_time() - started) / 20_000
    row("greedy matches, against the reference, in CPU time", f"{plain / ours:.0f}x", "150x")


def main() -> None:
    game = balance.load_cards(balance.example("chemistry"))
    game.simulate(1, bots="search", progress=False)  # compiles
    duel(game, "greedy", "random", 2000, "70 %")
    duel(game, "search", "greedy", 400, "56 %")
    generated_decks()
    winning_pair(game)
    speed(game)


if __name__ == "__main__":
    main()
