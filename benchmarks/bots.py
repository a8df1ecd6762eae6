"""How often each bot beats the one before it on the bundled card game, with seats rotated.

Run it from the repository's root: python -m benchmarks.bots
"""

import time
from typing import NamedTuple

from scipy import stats

import balance
from balance.cards.model import CardGame
from balance.formatting import estimate, percent


class Duel(NamedTuple):
    bot: str
    rival: str
    matches_per_seat: int
    goal: float


DUELS = (Duel("greedy", "random", 10_000, 0.70), Duel("search", "greedy", 6_000, 0.56))


def measure(game: CardGame, duel: Duel) -> str:
    """Each seating has its own seed, so that all the matches are independent."""
    wins = timeouts = 0
    started = time.process_time()
    for seat, bots in enumerate([(duel.bot, duel.rival), (duel.rival, duel.bot)], 1):
        result = game.simulate(duel.matches_per_seat, seed=seat, bots=bots, progress=False)
        wins += round(result.seats.loc[seat, "win_rate"] * result.runs)
        timeouts += round(result.summary.loc["timeout_rate", "mean"] * result.runs)
    matches = 2 * duel.matches_per_seat
    milliseconds = (time.process_time() - started) / matches * 1000
    low, high = stats.binomtest(wins, matches).proportion_ci()
    return (
        f"{duel.bot} beats {duel.rival} in {estimate(wins / matches, low, high, share=True)} of "
        f"{matches:,} matches (goal {percent(duel.goal)}); {timeouts:,} timeouts; "
        f"{milliseconds:.2f} ms of CPU a match"
    )


def main() -> None:
    game = balance.load_cards(balance.example("chemistry"))
    game.simulate(1, progress=False)  # compiles
    for duel in DUELS:
        print(measure(game, duel))


if __name__ == "__main__":
    main()
