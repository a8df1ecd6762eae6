from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from balance import DataError
from balance.cards.analysis.diagnosis.conclusions import conclusions
from balance.cards.analysis.robustness import summarise
from balance.cards.analysis.variants import bot_variants, rule_variants
from balance.cards.rules.assumptions import ASSUMED
from tests.cards.analysis.games import chemistry, game, random_games
from tests.cards.analysis.matches import (
    between,
    bomb,
    even,
    only,
    played,
    played_chemistry,
    rush,
    stalemate,
)


def varied(model, runs=100, **options):
    return played(model, runs).robustness(**{"search_runs": 2, "progress": False, **options})


def statuses(table, conclusion):
    return table[table["conclusion"] == conclusion].set_index("variant")["status"]


def variant_names(model):
    return {variant.name for variant in rule_variants(between("greedy", model))}


def test_every_assumed_rule_is_varied():
    rules = {variant.rule for variant in rule_variants(between("greedy", chemistry()))}
    assert set(ASSUMED) | {"categories.toxic_gas"} <= rules
    assert not rules & {"hand_size", "health", "categories.strong_acid"}


def test_numbers_move_both_ways_where_they_can_and_switches_flip():
    names = variant_names(rush())
    assert names >= {"mulligan = 2", "mulligan = 4", 'draw_at = "start"', "heal_above_start = true"}
    assert [name for name in names if "first_seat_deal" in name] == ["first_seat_deal = 5"]
    assert [name for name in names if "damage.GENERAL" in name] == ["damage.GENERAL = 2"]


def test_rules_that_the_user_set_are_left_alone():
    model = rush(mulligan=3, lasts={"GENERAL": 1}, categories={"Toxic": "POISONING"})
    gone = variant_names(rush()) - variant_names(model)
    assert gone == {
        "mulligan = 2",
        "mulligan = 4",
        "lasts.GENERAL = 2",
        'categories.toxic = "harmless"',
    }


@pytest.mark.parametrize(
    ("bot", "better"),
    [("random", ["greedy bot", "search bot"]), ("greedy", ["search bot"]), ("search", [])],
)
def test_only_better_bots_are_tried(bot, better):
    assert [variant.name for variant in bot_variants(between(bot, rush()))] == better


def test_a_conclusion_changes_with_the_rule_that_it_rests_on():
    # Eight poisons kill at once. Five leave the second seat 1 health, and its own eight then win.
    model = rush(health=6, draw=0, first_round_draw=0, lasts={"POISONING": 1})
    table = varied(model.with_rules(categories={"toxic": "POISONING"}))
    status = statuses(table, "seat-advantage.seat1")
    assert list(status.index[status == "changes"]) == ["first_seat_deal = 5"]
    assert status["damage.POISONING = 2"] == "holds"
    summary = summarise(table).loc["seat-advantage.seat1"]
    assert summary["summary"] == "rests on: first_seat_deal; unclear for: bots"
    assert summary[["holds", "changes", "unclear"]].tolist() == [len(status) - 2, 1, 1]


def test_the_numbers_are_those_of_the_variant_played_alone():
    model = even(health=2, targets={"rounds": {"max": 100}})
    rows = varied(model).set_index(["conclusion", "variant"])
    row = rows.loc["target.rounds", "lasts.POISONING = 1"]
    alone = played(model.with_rules(lasts={"POISONING": 1}), 100).summary.loc["rounds"]
    assert row[["after", "low", "high"]].tolist() == pytest.approx(alone.tolist())


def test_a_target_changes_on_the_side_that_crosses_it():
    model = game("A:40", "a!=A", hand_size=1, health=9, actions=only("attack"))
    status = statuses(varied(model.with_rules(targets={"rounds": {"max": 6}})), "target.rounds")
    assert status[["lasts.POISONING = 3", "lasts.POISONING = 1"]].tolist() == ["holds", "changes"]


def test_too_few_matches_leave_a_change_unclear():
    table = played(rush()).robustness(runs=5, progress=False)
    assert "changes" not in set(table["status"])
    assert statuses(table, "timeouts")['categories.toxic = "harmless"'] == "unclear"


def test_other_luck_alone_changes_nothing():
    # The target lies on the very mean, so variants fall on either side of it by chance.
    model = even(health=2, categories={"toxic": "GENERAL"}, damage=1, lasts={"GENERAL": 1})
    mean = played(model, 200).summary.at["play_rate.A", "mean"]
    table = varied(model.with_rules(targets={"play_rate.A": {"max": mean}}), 200)
    assert "changes" not in set(statuses(table, "target.play_rate.A"))


def test_the_strongest_card_is_judged_against_its_rivals():
    table = varied(bomb(), 400).set_index(["conclusion", "variant"]).sort_index()
    assert table.at[("strongest-card", "kill_draw = 3"), "status"] == "holds"
    assert table.at[("strongest-card", "kill_draw = 3"), "statement"] == "A is the strongest card."
    assert table.at[("strong-card.A", 'categories.toxic = "harmless"'), "status"] == "changes"


def test_an_attack_that_is_gone_is_no_longer_undefended():
    status = statuses(varied(rush(actions=only("attack", "defend"))), "undefended-attack.a")
    assert list(status.index[status == "changes"]) == ['categories.toxic = "harmless"']


def test_a_reaction_that_never_fired_can_rest_on_a_rule():
    # Each hand is one card, and a matter is gone before the next one lands.
    model = game("A:40", "a!=A b!", "a a > b", hand_size=1, actions=only("attack", "assist"))
    model = model.with_rules(categories={"toxic": "GENERAL"})
    assert statuses(varied(model), "never-fired")["lasts.GENERAL = 2"] == "changes"


def test_a_target_without_a_value_is_a_conclusion_too():
    table = varied(stalemate("A:40 X:0", targets={"play_rate.X": {"min": 0.5}}))
    assert statuses(table, "target.play_rate.X")["mulligan = 2"] == "holds"


def test_each_problem_of_the_bundled_game_is_a_conclusion():
    result = played_chemistry()
    keys = {conclusion.key for conclusion in conclusions(result)}
    warnings = result.problems.query("severity == 'warning' and code != 'dead-card'")
    named = warnings["code"].str.removeprefix("missed-") + "." + warnings["subject"]
    assert {*named, "dead-card.card-p", "never-fired", "strongest-card"} <= keys


def test_the_search_bot_plays_fewer_matches_and_the_table_says_so():
    table = played(rush(), 80).robustness(progress=False)
    assert table.groupby(table["rule"] == "bots")["runs"].unique().map(list).tolist() == [
        [80],
        [10],
    ]
    assert "10 matches for the search bot" in table.attrs["method"]
    with pytest.raises(DataError, match="search_runs"):
        varied(rush(), search_runs=-1)


def test_the_worth_of_an_action_is_tested_too():
    result = played(rush(actions=only("attack", "mulligan")), 400)
    values = result.action_values(progress=False)
    table = result.robustness(2000, search_runs=4, actions=values, progress=False)
    statements = summarise(table)["statement"]
    assert "worth over 2 points" in statements["action-worth.attack"]
    assert "worth at most 2 points" in statements["action-worth.mulligan"]
    rows = table[table["conclusion"] == "action-worth.attack"].set_index("variant")
    assert set(rows["before"]) == {-values.at["attack", "difference"]} == {0.5}
    assert list(rows.index[rows["status"] == "changes"]) == ['categories.toxic = "harmless"']
    assert rows.at["kill_draw = 3", "status"] == "holds"
    assert "search bot" in rows.index
    with pytest.raises(DataError, match="action_values"):
        result.robustness(actions=["attack"])


def test_workers_change_nothing():
    with ThreadPoolExecutor(2) as pool:
        pooled = varied(bomb(), executor=pool)
    pd.testing.assert_frame_equal(pooled, varied(bomb(), workers=1))


@pytest.mark.parametrize("runs", [1, 30])
def test_any_playable_game_gets_all_its_answers(runs):
    playable = [model for model in random_games(12) if not model.unplayable]
    assert playable
    for model in playable[:3]:
        result = played(model.with_rules(max_rounds=5), runs)
        assert not result.problems["message"].str.contains("nan").any()
        assert len(result.action_values(progress=False)) == 12
        assert 2 in set(result.seats_by_players(progress=False)["players"])
        assert not summarise(result.robustness(progress=False)).empty


def test_a_variant_stops_once_it_is_sure_and_its_verdicts_are_those_of_all_the_matches():
    result = played(bomb(), 2000)
    early, whole = (result.robustness(n, search_runs=0, progress=False) for n in (None, 2000))
    assert early["status"].equals(whole["status"])
    assert set(whole["runs"]) == {2000}
    assert early.loc[early["status"] == "holds", "runs"].min() < 2000
    assert "search" not in early.attrs["method"] + "".join(early["variant"])
