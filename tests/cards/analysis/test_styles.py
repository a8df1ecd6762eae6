import pandas as pd
import pytest
from markupsafe import escape

import balance
from balance import DataError, Greedy
from balance.cards.analysis.styles import Tournament
from tests.cards.analysis.games import chemistry, game
from tests.cards.analysis.matches import even, only, played, rush
from tests.plots.reading import draw, text_faults, texts


def tournament(model, bots, runs=200):
    return balance.tournament(model, bots, runs, progress=False)


def test_the_table_is_that_of_the_seatings_played_alone():
    bots = {"plain": "greedy", "careless": Greedy(defence=0), "dice": "random"}
    result = tournament(chemistry(), bots)
    wins = [
        played(chemistry(), 200, bots=seated).seats.at[seat, "win_rate"]
        for seat, seated in ((1, [bots["careless"], "greedy"]), (2, ["greedy", bots["careless"]]))
    ]
    assert result.table.at["careless", "plain"] == pytest.approx(sum(wins) / 2)
    assert ((result.low < result.table) & (result.table < result.high)).to_numpy().sum() >= 4
    assert result.verdict == "One style dominates: plain beats every other."


@pytest.mark.parametrize(("settings", "fair"), [({}, 1 / 2), ({"players": 3}, 1 / 3)])
def test_rotation_takes_out_the_advantage_of_a_seat(settings, fair):
    result = tournament(rush(**settings), {"one": "greedy", "other": "greedy"})
    assert result.table.at["one", "other"] == pytest.approx(fair) == result.fair_share
    assert result.verdict == "No style beats another beyond noise."


def test_styles_that_beat_each_other_in_a_circle_are_named():
    names = ["rock", "scissors", "paper"]
    beats = pd.DataFrame([[0, 1, 0], [0, 0, 1], [1, 0, 0]], names, names, dtype=bool)
    result = Tournament(beats, beats, beats, beats, 0.5, "")
    assert result.verdict.endswith("rock beats scissors, which beats paper, which beats rock.")


@pytest.mark.parametrize("bots", [{"alone": "greedy"}, "greedy", ["random", "random"]])
def test_a_tournament_needs_two_bots(bots):
    with pytest.raises(DataError, match="two or more"):
        tournament(rush(), bots)


@pytest.mark.parametrize(
    ("taste", "less_of"),
    [
        ({"attack": 0}, "attack"),
        ({"defence": 0}, "defend"),
        ({"hoarding": 8}, "attack"),
        ({"setting_up": 0}, "open"),
    ],
)
def test_each_taste_changes_what_it_names(taste, less_of):
    game = chemistry().with_rules(max_rounds=2)
    usual, other = (played(game, 200, bots=bot).actions["uses"] for bot in ("greedy", taste))
    assert other[less_of] < 0.7 * usual[less_of]


def wasteful_defence():
    """Defending spends the very cards that make a far stronger attack."""
    return game(
        "A:20 B:20",
        "a!=A,A b=B c x!=B,B,B",
        "a b > c",
        fields={"x": {"categories": ["corrosive"], "corrosion_strength": "strong"}},
        actions=only("attack", "defend"),
        damage={"strong_corrosion": 12},
        health=24,
        draw=2,
    )


def test_a_lopsided_style_that_wins_is_found():
    model = wasteful_defence()
    found = model.best_response(runs=400, progress=False)
    assert found.lopsided_wins
    assert found.verdict.startswith("A lopsided style wins")
    again = tournament(model, {"found": found.bot, "plain": "greedy"}, 400)
    assert again.table.at["found", "plain"] == found.table["win_rate"].iloc[0] > 0.55


def test_a_game_without_choices_has_no_exploit():
    found = even(health=2).best_response(runs=200, progress=False)
    assert not found.table["exploits"].any()
    assert found.verdict.startswith("No style was found")


def test_the_report_says_that_a_lopsided_style_wins(tmp_path):
    page = balance.report(played(wasteful_defence(), 200), tmp_path / "report.html", progress=False)
    text = page.read_text("utf-8")
    assert "A lopsided style wins" in text
    assert "What one hand can do in one turn" in text


def test_the_plot_shows_each_pair_both_ways():
    result = tournament(chemistry(), ["random", "greedy"], 20)
    ax = draw(balance.plots.tournament, result)
    assert texts(ax, "row") == ["greedy against random", "random against greedy"]
    assert text_faults(ax.figure) == []


def test_a_notebook_shows_the_verdict_and_the_names_as_text():
    duel = tournament(rush(), {"<one>": "greedy", "other": "random"}, 20)
    assert "&lt;one&gt;" in duel._repr_html_() and "<one>" not in duel._repr_html_()
    for study in (duel, even(health=2).best_response(runs=20, progress=False)):
        assert study.verdict in repr(study)
        assert escape(study.verdict) in study._repr_html_()
        assert study.tables["table"].equals(study.table)
