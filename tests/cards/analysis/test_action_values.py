from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from balance import DataError
from tests.cards.analysis.matches import even, only, played, played_chemistry, rush


def test_a_seat_that_may_not_attack_never_wins():
    attack = played(rush()).action_values(progress=False).loc["attack"]
    assert attack[["with_action", "without_action", "difference"]].tolist() == [0.5, 0, -0.5]
    assert attack["significant"]


def test_an_unused_action_is_worth_nothing_within_a_bound():
    values = played(rush(actions=only("attack", "heal"))).action_values(progress=False)
    assert list(values.index) == ["attack", "heal"]
    heal = values.loc["heal"]
    assert heal["low"] < heal["difference"] == 0 < heal["high"] < 0.01
    assert not heal["significant"]
    assert heal["note"]


def test_the_win_rate_is_the_mean_over_the_seats_barred_in_turn():
    game = played_chemistry().model.with_rules(players=3)
    barred = [
        played(game.with_rules(actions={f"seat{seat}": {"defend": False}}), 30, seed=5)
        for seat in (1, 2, 3)
    ]
    wins = [result.seats["win_rate"][seat] for seat, result in enumerate(barred, 1)]
    values = played(game, 30, seed=5).action_values(progress=False)
    assert values.at["defend", "without_action"] == pytest.approx(sum(wins) / 3)
    assert values.at["defend", "with_action"] == pytest.approx(1 / 3)


def test_only_the_seats_that_have_an_action_lose_it():
    model = rush(actions={**only("attack"), "seat2": {"attack": False}})
    assert played(model).action_values(progress=False).at["attack", "difference"] == -1


def test_the_bots_are_those_of_the_result():
    result = played(even(health=2), 50, bots="random")
    values = result.action_values(progress=False)
    assert values.at["attack", "uses"] == result.actions.at["attack", "uses"]
    greedy = played(even(health=2), 50).action_values(progress=False)
    assert values.at["mulligan", "difference"] != greedy.at["mulligan", "difference"]


def test_a_game_without_actions_gives_an_empty_table():
    values = played(rush(actions=only(), max_rounds=1), 5).action_values(progress=False)
    assert values.empty
    assert {"difference", "significant"} <= set(values)


def test_workers_change_nothing():
    result = played(even(health=2), 200)
    with ThreadPoolExecutor(2) as pool:
        pooled = result.action_values(executor=pool, progress=False)
    pd.testing.assert_frame_equal(pooled, result.action_values(workers=1, progress=False))


def test_bad_runs_are_refused():
    with pytest.raises(DataError, match="runs must be a whole number"):
        played(rush(), 5).action_values(runs=0)
