import numpy as np
import pandas as pd
import pytest
from scipy import stats

from balance.cards.model import CardGame
from balance.errors import DataError
from tests.cards.engine.games import atom, card_set, chemistry, matter, rules_of


def simulate(cards, runs, bots="greedy", **settings):
    return CardGame(cards, rules_of(**settings)).simulate(runs, progress=False, bots=bots)


@pytest.fixture(scope="module")
def result():
    return simulate(chemistry(), 4000)


def test_every_simulated_number_lies_in_its_interval(result):
    for name, table in result.tables.items():
        headline = table.columns[table.columns.get_loc("low") - 1]
        bounded = {headline: ""} | {
            column.removesuffix("_low"): column.removesuffix("low")
            for column in table.columns
            if column.endswith("_low")
        }
        for column, prefix in bounded.items():
            known = table.dropna(subset=column)
            assert known[column].between(known[f"{prefix}low"], known[f"{prefix}high"]).all(), name


@pytest.mark.parametrize("first_seat_deal", [8, 3])
def test_observed_opening_rates_are_hypergeometric(first_seat_deal):
    runs = 4000
    cards = simulate(chemistry(), runs, first_seat_deal=first_seat_deal, max_rounds=1).cards
    deals = [stats.hypergeom.sf(0, 115, cards["copies"], hand) for hand in (first_seat_deal, 8)]
    exact = np.mean(deals, axis=0)
    assert np.allclose(cards["opening_odds"], exact)
    error = np.sqrt(exact * (1 - exact) / (2 * runs))
    assert (abs(cards["opening_rate"] - exact) < 4 * error).all()


def test_win_lift_is_the_difference_of_two_win_rates():
    # One winning card among four, and a single card each: whoever is dealt it wins. Otherwise it
    # is with the other seat or in the deck, and nobody draws: so the lift is 1 - 0.
    cards = card_set([atom("A", 1), atom("B", 3)], [matter("a", "A", "GENERAL")])
    nobody_draws = {"draw": 0, "first_round_draw": 0, "mulligan": 0}
    table = simulate(cards, 4000, hand_size=1, health=1, max_rounds=2, **nobody_draws).cards
    assert table.loc["A", "win_lift_low"] < 1 < table.loc["A", "win_lift_high"]
    assert list(table["win_lift"]) == pytest.approx([1, -1], abs=0.04)


def test_the_tables_agree_with_each_other(result):
    mean = result.summary["mean"]
    assert result.seats["win_rate"].sum() + mean["timeout_rate"] == pytest.approx(1)
    assert list(result.seats.index) == [1, 2]
    assert result.seats["seat_damage"].sum() == pytest.approx(result.matters["damage"].sum())
    assert result.lengths["share"].sum() == pytest.approx(1)
    assert result.lengths["share"] @ result.lengths["rounds"] == pytest.approx(mean["rounds"])
    assert result.cards["play_rate"].between(0, 1).all()
    assert result.matters["defended_rate"].dropna().between(0, 1).all()
    assert (result.reactions["fire_rate"] <= result.reactions["fired"]).all()


def test_the_bundled_game_shows_its_planted_problems_and_seldom_times_out(result):
    assert result.summary.loc["timeout_rate", "high"] < 0.05
    assert result.cards["play_rate"].idxmin() == "card-p"
    assert result.reactions.loc["reaction-c-o2-to-co", "fired"] == 0


def test_every_copy_lies_somewhere_in_every_round(result):
    zones, cards = result.zones, result.cards
    copies = zones.pivot_table("mean", "card", "round", aggfunc="sum").loc[cards.index]
    assert np.allclose(copies, cards[["copies"]])
    dealt = zones[zones["round"] == 0].groupby("zone")["mean"].sum()
    assert dict(dealt[dealt > 0]) == pytest.approx({"deck": 99, "hand": 16})


def test_a_zone_interval_is_that_of_the_deal():
    zones = simulate(chemistry(), 2000, max_rounds=1).zones.set_index(["round", "card", "zone"])
    low, high = zones.loc[(0, "card-o", "hand"), ["low", "high"]]
    error = stats.hypergeom.std(115, 23, 16) / 2000**0.5
    assert high - low == pytest.approx(2 * 1.96 * error, rel=0.06)


def test_timeouts_are_kept_apart_from_wins_in_the_last_round():
    result = simulate(chemistry(), 300, max_rounds=3)
    last = result.lengths.tail(2)
    assert list(last["rounds"]) == [3, 3]
    assert list(last["timeout"]) == [False, True]
    assert last["share"].iloc[1] == pytest.approx(result.summary.loc["timeout_rate", "mean"])


def test_replays_are_the_very_matches_that_were_counted():
    result = simulate(chemistry(), 25, ["greedy", "random"] * 2, players=4, teams=[[1, 2], [3, 4]])
    replays = [result.replay(run) for run in range(result.runs)]
    told = pd.concat(replays)
    uses = told["action"].value_counts() / result.runs
    assert dict(uses[result.actions.index]) == pytest.approx(dict(result.actions["uses"]))
    assert uses["reaction"] == pytest.approx(result.reactions["fired"].sum())
    wins = [each["text"].iloc[-1] == "Seat 1 and seat 2 win the match." for each in replays]
    assert np.mean(wins) == pytest.approx(result.seats.loc[1, "win_rate"])
    assert (told.loc[told["action"] == "out", "health"] == 0).all()
    assert not told["text"].str.contains(r"card-|matter-|  | \.").any()


def test_a_replay_reads_as_sentences():
    cards = card_set([atom("{A}", 2)], [matter("acid", "{A}", "GENERAL")])
    result = simulate(
        cards, 1, hand_size=1, health=1, actions={"seat2": {"attack": False}}, mulligan=0
    )
    assert list(result.replay(0)["text"]) == [
        "Seat 1 wins the match. It took 1 round and 0 reactions. The damage came from acid (1). "
        "Health at the end: seat 1 has 1, seat 2 has 0.",
        "Seat 1 is dealt {A}.",
        "Seat 2 is dealt {A}.",
        "Seat 1 attacks seat 2 with acid.",
        "Seat 1 ends the turn.",
        "Seat 2 opens {A} in seat 1's element zone.",
        "Seat 2 ends the turn.",
        "Seat 2 loses 1 health to seat 1's acid, leaving 0.",
        "Seat 2 is put out by seat 1.",
        "Seat 1 wins the match.",
    ]
    with pytest.raises(DataError, match="no run 1"):
        result.replay(1)


def test_a_game_without_reactions_or_winners_has_tidy_tables():
    result = simulate(card_set([atom("A", 16)], [matter("a", "A")]), 2, max_rounds=2)
    assert result.tables["reactions"].empty
    assert result.lengths[["rounds", "timeout", "share"]].to_numpy().tolist() == [[2, True, 1]]
    assert result.replay(1)["text"].iloc[-1] == "No one has won after 2 rounds: a timeout."


def test_the_result_says_who_played(result):
    assert result.method.startswith("4,000 matches")
    assert "greedy bot played every seat" in result.assumptions[0]
    assert any(line.startswith("mulligan = 3") for line in result.assumptions)
    mixed = simulate(chemistry(), 1, ["Random", "greedy"])
    assert "random in seat 1 and greedy in seat 2" in mixed.assumptions[0]


def test_win_lift_is_unsure_while_the_rarer_deal_has_not_come_up():
    cards = card_set([atom("A", 60), atom("B", 20)], [matter("a", "A"), matter("b", "B")])
    lift = simulate(cards, 1000, max_rounds=1).cards.loc["A"]
    assert lift["opening_rate"] == 1
    assert lift["win_lift_low"] < 0 < lift["win_lift_high"]
