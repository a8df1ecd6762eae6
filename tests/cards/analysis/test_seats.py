import pytest
from scipy.stats import binomtest

from balance.cards.analysis.experiments import seat_shares
from tests.cards.analysis.matches import even, played, rush, stalemate


def test_each_seat_of_each_number_of_players_has_a_row():
    result = played(even(health=2), seed=3)
    seats = result.seats_by_players(progress=False)
    assert list(seats["players"]) == [2, 2, 3, 3, 3, 4, 4, 4, 4]
    assert list(seats["fair_share"]) == list(1 / seats["players"])
    assert list(seats["win_rate"][:2]) == list(result.seats["win_rate"])
    assert seats.groupby("players")["win_share"].sum().tolist() == pytest.approx([1, 1, 1])
    assert seats["rounds"].is_monotonic_increasing
    assert seats.attrs["left_out"] == {}


def test_a_number_that_the_deck_cannot_deal_is_left_out_with_its_reason():
    seats = played(rush("A:25")).seats_by_players(runs=50, progress=False)
    assert set(seats["players"]) == {2, 3}
    assert "takes 32" in seats.attrs["left_out"][4]
    assert "4 players are left out" in seats.attrs["method"]
    assert seats.loc[0, ["advantage", "significant", "runs"]].tolist() == [0.5, True, 50]


def test_timeouts_are_kept_apart_from_the_share_of_the_wins():
    result = played(even(max_rounds=20))
    wins = (result.seats["win_rate"] * result.runs).round().astype(int)
    assert wins.sum() < 0.8 * result.runs
    exact = binomtest(wins[1], wins.sum())
    first = seat_shares(result.rules, result.estimate).loc[1]
    assert first["win_share"] == pytest.approx(exact.statistic)
    assert first[["win_share_low", "win_share_high"]].tolist() == pytest.approx(
        list(exact.proportion_ci())
    )
    assert first["significant"] == (exact.pvalue <= 0.05)


def test_matches_without_a_winner_favour_no_one():
    seats = played(stalemate(), 20).seats_by_players(progress=False)
    assert seats["win_share"].isna().all()
    assert not seats["significant"].any()
    assert (seats["timeout_rate"] == 1).all()


def test_teams_are_kept_for_their_own_number_of_players():
    model = even(health=2, players=4, teams=[[1, 3], [2, 4]])
    seats = played(model, 50, bots=["greedy", "random"] * 2).seats_by_players(progress=False)
    assert list(seats["team"]) == [1, 2, 1, 2, 3, 1, 2, 1, 2]
    assert list(seats["fair_share"][-4:]) == [0.5] * 4
    assert list(seats["bot"][2:5]) == ["greedy", "random", "greedy"]
