"""Pacing, walls, building values and findings, on games whose answers can be worked out by hand."""

import math
from dataclasses import replace

import pytest

import balance
from balance import plots
from balance.economy.strategy.answers import Strategy
from tests.economy.strategy.exhaustive import optimum
from tests.economy.strategy.games import GOAL, HELD_OUT, Game, Kind, small_game

HAND = Kind("hand", outputs={"coin": 1})
STALL = Kind("stall", {"coin": 10}, outputs={"coin": 1}, growth=2)
RICH = {"at_least": {"coin": 60}}


def found(findings, code):
    return list(findings[findings["code"] == code].itertuples())


def test_steps_tell_each_wait():
    best = Game((HAND, STALL), {"at_least": {"coin": 100}}, 100).economy().best_plan()
    assert (best.plan, best.tick) == (["stall", "stall"], 54)
    steps = best.steps[["tick", "building", "waited", "waited_for"]]
    assert steps.to_numpy().tolist() == [[11, "stall", 10, "coin"], [21, "stall", 10, "coin"]]
    assert "11–21  stall x 2" in str(best) and "stall x 2" in best._repr_html_()
    assert best.model.simulate().goals.at[GOAL, "reached_tick"] == 54


@pytest.mark.parametrize("seed", [0, 3])
def test_a_delay_is_that_of_the_true_optimum_without_the_building(seed):
    game = small_game(seed)
    values, best = game.economy().building_values(GOAL), optimum(game)
    assert values["bought"].sum() == best.purchases
    for name, delay in values["delay"].items():
        without = optimum(replace(game, ticks=3 * best.tick), [name])
        if without:
            assert delay == without.tick - best.tick
        else:
            assert delay > 2 * best.tick


def test_pacing_has_three_players_and_the_best_is_first():
    pacing = small_game(1).economy().pacing().loc[GOAL]
    assert list(pacing.index) == ["best", "greedy", "random"]
    best, greedy, careless = pacing["reached_tick"]
    assert optimum(small_game(1)).tick == best <= greedy < careless
    assert pacing.at["random", "p10"] < pacing.at["random", "p90"]


def test_the_sensible_player_is_near_the_optimum():
    games = [small_game(seed) for seed in HELD_OUT[:8]]
    played = (game.economy(player={"bot": "greedy"}).simulate().goals for game in games)
    ticks = [goals.at[GOAL, "reached_tick"] for goals in played]
    late = [tick / optimum(game).tick for tick, game in zip(ticks, games, strict=True)]
    assert sum(late) / len(late) <= 1.15


def test_walls_come_longest_first_with_a_wait_that_never_ends():
    tower = Kind("tower", {"coin": 90})
    plan = {"plan": ["stall", "tower", "tower", "tower"]}
    walls = Game((HAND, STALL, tower), {"built": {"tower": 3}}, 120).economy(player=plan).walls()
    columns = ["building", "copy", "since", "waited", "waited_for", "bought_rate"]
    assert walls[columns].to_numpy().tolist() == [
        ["tower", 1, 11, 45, "coin", 1],
        ["tower", 2, 56, 45, "coin", 1],
        ["tower", 3, 101, 19, "coin", 0],
        ["stall", 1, 1, 10, "coin", 1],
    ]


def test_a_building_that_is_too_good_and_one_too_poor_are_named_with_fixes_that_work():
    kinds = (
        HAND,
        Kind("mint", {"coin": 5}, outputs={"coin": 4}, growth=1.1, limit=4),
        Kind("stall", {"coin": 10}, outputs={"coin": 1}, growth=1.2, limit=4),
        Kind("statue", {"coin": 400}, outputs={"coin": 1}, limit=1),
    )
    economy = Game(kinds, {"at_least": {"coin": 100}}, 200).economy()
    findings = economy.strategy_findings()
    for code, subject in (("crowds-out", "mint"), ("never-worth-buying", "statue")):
        (finding,) = found(findings, code)
        assert finding.subject == subject and finding.problem and finding.reason and finding.fix
        assert not found(economy.replace(finding.changes).strategy_findings(), code)


def test_a_building_is_made_no_better_than_it_must_be():
    hut = Kind("hut", {"coin": 90}, outputs={"coin": 1}, limit=1)
    economy = Game((HAND, hut), {"at_least": {"coin": 100}}, 200).economy()
    [(name, value)] = economy.strategy_findings()["changes"][0].items()
    before = economy.parameters[name]
    less = economy.replace({name: before + (value - before) * 0.7})
    assert "hut" in list(less.strategy_findings()["subject"])


def test_no_fix_breaks_a_target_that_was_met():
    mint = Kind("mint", {"coin": 5}, outputs={"coin": 4}, growth=1.1, limit=4)
    stall = Kind("stall", {"coin": 10}, outputs={"coin": 1}, growth=1.2, limit=4)
    game = Game((HAND, mint, stall), {"at_least": {"coin": 100}}, 200)
    economy = game.economy().played_by(bot="greedy")
    assert found(economy.strategy_findings(), "crowds-out")[0].changes
    tick = economy.simulate().goals.at[GOAL, "reached_tick"]
    strict = economy.with_scenario(targets={f"reached_tick.{GOAL}": {"max": tick}})
    (finding,) = found(strict.strategy_findings(), "crowds-out")
    assert finding.changes is None and finding.fix.startswith("No safe fix")


def test_a_late_goal_tells_how_long_it_takes():
    (finding,) = Game((HAND, STALL), RICH, 30).economy().strategy_findings().itertuples()
    assert finding.code == "goal-too-late" and "needs 40 ticks" in finding.reason


@pytest.mark.parametrize(
    ("kinds", "goal", "settings", "cause"),
    [
        ([STALL], RICH, {"capacity": {"coin": 50}}, "storage that can be had holds 50"),
        ([Kind("lab", {"coin": 5}, limit=1)], {"built": {"lab": 2}}, {}, "`limit` is 1"),
        (
            [Kind("lab", {"coin": 5}, requires="school"), Kind("school", {"gem": 2})],
            {"built": {"lab": 1}},
            {"supplied": []},
            "That requires school. That costs 2 gem. Nothing can make gem",
        ),
        (
            [Kind("mine", {"gem": 1}, outputs={"gem": 1})],
            {"at_least": {"gem": 5}},
            {},
            "That is made by mine. That costs 1 gem.",
        ),
        ([STALL], {"built": {"stall": 1}}, {"player": {"plan": []}}, "nobody buys it"),
    ],
)
def test_a_goal_out_of_reach_is_followed_to_its_cause(kinds, goal, settings, cause):
    economy = Game((HAND, *kinds), goal, 100).economy(**settings)
    (finding,) = found(economy.findings, "goal-out-of-reach")
    assert cause in finding.reason


@pytest.mark.parametrize("seed", range(5))
def test_a_goal_that_a_plan_reaches_is_never_called_out_of_reach(seed):
    assert not found(small_game(seed).economy().findings, "goal-out-of-reach")


@pytest.mark.parametrize(("buy", "is_endless"), [("pump", False), ("stall", True)])
def test_a_reflex_that_does_not_end_its_shortage_is_named(buy, is_endless):
    town = Kind("town", inputs={"water": 10})
    pump, stall = (
        Kind(id, {"coin": 1}, outputs={key: 1})
        for id, key in (("pump", "water"), ("stall", "coin"))
    )
    reflex = {"id": "thirst", "short": ["water"], "buy": buy}
    economy = Game((town, pump, stall), RICH, 100, {"coin": 50}).economy(event=[reflex])
    findings = found(economy.findings, "endless-reflex")
    assert len(findings) == is_endless
    for finding in findings:
        assert finding.subject == "thirst" and "stall adds no water" in finding.reason
        assert not found(economy.replace(finding.changes).findings, "endless-reflex")


def test_the_audit_and_a_quick_report_search_nothing(monkeypatch, tmp_path):
    monkeypatch.delattr(Strategy, "search")
    economy = small_game(1).economy(player={"bot": "greedy"})
    page = balance.report(economy, tmp_path / "quick.html", quick=True).read_text("utf-8")
    assert "Pacing" in page and "Walls" in page and "The best plan" not in page


def test_the_report_and_the_panel_have_every_answer(tmp_path):
    economy = Game((HAND, STALL), RICH, 100).economy(player={"bot": "greedy"})
    page = balance.report(economy, tmp_path / "whole.html").read_text("utf-8")
    for title in ("careless player", "Walls: the longest", "The best plan for goal", "is worth"):
        assert title in page
    panel = balance.explore(economy, ["stall.cost.coin"])
    for view, text in (("walls", "coin"), ("players", "careless"), ("best_plan", "tick 40")):
        panel.show(view)
        panel.wait()
        assert text in bytes(panel.stage.image.value).decode()
    panel.close()


def test_plots_say_when_there_is_nothing_to_draw():
    economy = Game((HAND, STALL), RICH, 20).economy()
    for plot, data in (
        (plots.best_plan, economy.best_plan()),
        (plots.building_values, economy.building_values()),
    ):
        assert "No plan reaches" in plots.picture(plot, data, format="svg").decode()
    assert math.isnan(economy.building_values().at["stall", "delay"])
    assert "never" in plots.picture(plots.pacing, economy, format="svg").decode()


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda game: game.best_plan("gaol"), "no goal 'gaol'"),
        (lambda game: game.best_plan(without=["stal"]), "no building 'stal'"),
        (lambda game: game.best_plan(budget=0), "budget"),
        (lambda game: game.building_values(seed=-1), "seed"),
        (lambda game: game.walls("clever"), "no player 'clever'"),
        (lambda game: game.with_scenario({}).pacing(), "has no goal"),
    ],
)
def test_a_bad_question_gets_a_clear_error(ask, message):
    with pytest.raises(balance.DataError, match=message):
        ask(Game((HAND, STALL), RICH, 100).economy())


def test_tune_sets_the_pace_while_the_bot_plans_anew():
    kinds = HAND, replace(STALL, growth=1.5), Kind("academy", {"coin": 1500}, limit=1)
    economy = Game(kinds, {}, 600).economy(
        goal=[{"id": "academy", "built": {"academy": 1}}],
        player={"bot": "greedy"},
        targets={"reached_tick.academy": {"min": 110, "max": 130}},
    )
    tuning = balance.tune(economy, progress=False)
    before, after = economy.simulate(), tuning.model.simulate()
    assert before.goals.at["academy", "reached_tick"] > 200
    assert tuning.met and 110 <= after.goals.at["academy", "reached_tick"] <= 130
    assert {name.split(".")[1] for name in tuning.changes} <= {"cost", "cost_growth", "add"}
    assert list(after.purchases(0)["building"]) != list(before.purchases(0)["building"])
