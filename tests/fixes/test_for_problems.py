import itertools

import pytest

import balance
from balance.fixes import adviser, for_problems
from balance.fixes.ladders import first_enough, ladder
from tests.cards.analysis import matches
from tests.economy.sketch import building, economy
from tests.economy.troubled import played, town


@pytest.mark.parametrize(
    ("start", "end", "whole"),
    [(16, 900, True), (900, 45, True), (0.04, 3, False), (0.2, 0.01, False), (0, -3, True)],
)
def test_no_rung_moves_a_quarter_further_than_the_one_before(start, end, whole):
    rungs = ladder(start, end, whole=whole)
    assert (rungs[0], rungs[-1]) == (start, end)
    moves = [abs(rung - start) for rung in rungs[1:]]
    for near, far in itertools.pairwise(moves):
        assert near < far <= max(1.25 * near, near + whole)


def test_the_first_rung_that_is_enough_is_found_from_any_guess():
    for least, guess, stride in itertools.product(range(1, 22), range(21), (1, 3)):
        found = first_enough(lambda rung, least=least: rung >= least, range(1, 21), guess, stride)
        assert found == (least if least < 21 else None)


def test_the_verdict_and_the_symptoms_wait_for_no_trial(monkeypatch):
    monkeypatch.delattr(adviser, "play")
    result = played(town(bar={"count": 2}))
    assert result.verdict == "1 problem found in play."
    assert list(result.symptoms["cure"][0]) == ["penurie_rate.BAR"]


def test_a_cure_is_a_target_for_tune():
    game = town(pump={"efficiency": 0.6})
    tuning = balance.tune(game, played(game).symptoms["cure"][0], progress=False)
    assert played(tuning.model).symptoms.query("code == 'shortage'").empty


def test_what_people_consume_is_cut_only_if_nothing_else_will_do():
    mine, home = building("MINE", add={"ore": 4}), building("HOME", sup={"ore": 8})
    assert played(economy(mine, home)).problems["changes"][0] == {"MINE.count": 2}
    capped = economy(mine, home, targets={"produced.ore": {"max": 400}})
    assert list(played(capped).problems["changes"][0]) == ["HOME.sup.ore"]


def test_a_cure_that_does_harm_is_named_and_not_offered():
    mine, home = building("MINE", add={"ore": 1}), building("HOME", sup={"ore": 8})
    problem = played(economy(mine, home, targets={"produced.ore": {"max": 100}})).problems.iloc[0]
    assert problem["changes"] is None
    assert problem["fix"].startswith("No safe fix was found.")
    assert problem["fix"].endswith("but that breaks the target for produced.ore.")


def test_without_an_allowance_nothing_is_offered(monkeypatch):
    monkeypatch.setattr(for_problems, "_ALLOWANCE", 0)
    result = played(town(bar={"count": 2}))
    assert result.problems["changes"][0] is None
    assert result.problems["fix"][0].startswith("No fix was")
    assert (result.fix.changes, result.fix.left) == (None, ("BAR",))


def test_a_card_that_matters_need_is_not_taken_out():
    game = matches.even("X:3", "x=X,X")
    [problem] = matches.played(game).problems.query("code == 'dead-card'").itertuples()
    assert (problem.changes or {}).get("X.count") != 0


def test_the_fixes_of_the_outpost_go_together_and_end_its_report(tmp_path):
    game = balance.load(balance.example("outpost"))
    result = game.simulate(256, progress=False)
    assert result.fix.left == ()
    assert game.replace(result.fix.changes).simulate(256, progress=False).targets["met"].all()
    assert {name for changes in result.problems["changes"] for name in changes} <= set(
        result.fix.changes
    )
    page = balance.report(result, tmp_path / "outpost.html", quick=True).read_text("utf-8")
    assert page.index("All the fixes together", page.index("<main")) > page.index("<main")


def test_the_changes_of_the_audit_are_left_out_if_they_break_a_target():
    def finding(**targets):
        game = town(capacity={"water": 20, "beer": 5}, targets=targets)
        return game.findings.set_index("code").loc["need-above-capacity"]

    assert finding()["changes"] == {"capacity.beer": 10}
    refused = finding(**{"consumed.beer": {"max": 1}})
    assert refused["changes"] is None
    assert refused["fix"].endswith("that breaks the target for consumed.beer.")
