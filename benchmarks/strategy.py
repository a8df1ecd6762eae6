"""How good and how quick the best plan and the sensible player are.

The small games are generated, and their optimum is found by playing every plan. Nothing was
developed on these seeds.
"""

import argparse
from statistics import fmean
from time import perf_counter, process_time

import balance
from benchmarks.timing import row
from tests.economy.strategy.exhaustive import optimum
from tests.economy.strategy.games import DEVELOPING, GOAL, HELD_OUT, small_game

SMALL_BUDGET = 500  # too few for most proofs, so this judges the improving alone


def small_games(seeds):
    optimal, proved, false_proofs, hasty, late = [], [], [], [], []
    for seed in seeds:
        game = small_game(seed)
        truth, economy = optimum(game), game.economy()
        best = economy.best_plan(GOAL, progress=False)
        optimal.append((best.tick, len(best.plan)) == truth)
        proved.append(best.exhaustive)
        false_proofs.append(best.exhaustive and not optimal[-1])
        quick = economy.best_plan(GOAL, budget=SMALL_BUDGET, progress=False)
        hasty.append(quick.tick == truth.tick)
        goals = economy.played_by(bot="greedy").simulate(1).goals.fillna(game.ticks)
        late.append(goals.at[GOAL, "reached_tick"] / truth.tick - 1)
    games = f"of {len(seeds)}"
    row("best_plan is optimal, in tick and purchases", f"{sum(optimal)} {games}", "95 %")
    row("and says that it is proved", f"{sum(proved)} {games}, {sum(false_proofs)} wrongly")
    row(f"its tick is optimal with a budget of {SMALL_BUDGET}", f"{sum(hasty)} {games}")
    row("greedy is later by", f"{fmean(late):.1%} on average, {max(late):.0%} at most", "15 %")


def harbour():
    economy = balance.load_economy(balance.example("harbour"))
    economy.best_plan("market", seed=1, budget=100, progress=False)  # compiles
    for goal in economy.setup.goals:
        began, cpu = perf_counter(), process_time()
        best = economy.best_plan(goal, progress=False)
        spent = f"{perf_counter() - began:.1f} s ({process_time() - cpu:.1f} of CPU)"
        row(
            f"harbour, {goal}: tick {best.tick:.0f}, {best.simulations:,} simulations",
            spent,
            "10 s",
        )
    began = perf_counter()
    economy.strategy_findings(progress=False)
    row("harbour, then every value and finding", f"{perf_counter() - began:.1f} s")


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--developing", action="store_true", help="use the other seeds")
    options = parser.parse_args(arguments)
    small_games(DEVELOPING[: len(HELD_OUT)] if options.developing else HELD_OUT)
    harbour()


if __name__ == "__main__":
    main()
