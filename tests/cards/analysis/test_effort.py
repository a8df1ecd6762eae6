import pytest

from balance.cards.analysis import experiments
from balance.cards.analysis.experiments import affordable_runs, describe_plan
from tests.cards.analysis.games import chemistry
from tests.cards.analysis.matches import between, only, played, rush, stalemate


@pytest.fixture
def small_budget(monkeypatch):
    monkeypatch.setattr(experiments, "_WORK", 300_000)
    monkeypatch.setattr(experiments, "_WORK_WITH_SEARCH", 1)


def test_an_ordinary_game_plays_all_that_is_wanted():
    assert affordable_runs(2000, [between("greedy", chemistry()).simulation]) == 2000
    assert affordable_runs(125, [between("search", chemistry()).simulation]) == 125


def test_long_matches_are_played_less_often():
    endless = stalemate(max_rounds=1000)
    assert 0 < affordable_runs(2000, [between("greedy", endless).simulation]) < 100
    assert affordable_runs(2000, [between("search", endless).simulation]) < 5


def test_only_the_variant_that_stalls_is_cut_short(small_budget):
    table = played(rush(max_rounds=1000), 100).robustness(progress=False)
    runs = table.groupby("variant")["runs"].first()
    assert runs['categories.toxic = "harmless"'] == 1
    assert runs["kill_draw = 3"] == 100
    assert "search bot" not in runs
    assert "1 to 100 paired matches (none for the search bot" in table.attrs["method"]


@pytest.mark.parametrize("answer", ["action_values", "seats_by_players"])
def test_runs_that_are_asked_for_are_played(small_budget, answer):
    ask = getattr(played(stalemate(max_rounds=100, actions=only("covert")), 20), answer)
    assert ask(progress=False)["runs"].max() < 20
    assert set(ask(20, progress=False)["runs"]) == {20}


def test_a_plan_in_words():
    assert describe_plan([1, 1], "deal") == "1 deal"
    assert describe_plan([1000, 62], "match", "matches") == "62 to 1,000 matches"
