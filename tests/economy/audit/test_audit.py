"""Each finding, on a game where it fires and on near misses where it stays silent."""

import pytest

import balance
from tests.economy.analysis.sketch import building, economy

BREW = building("BREW", add={"beer": 10})
BAR = building("BAR", sup={"beer": 10})
VAT = building("VAT", keep={"beer": 50})
FARM = building("FARM", sup={"tool": 1}, add={"grain": 2})
SMITH = building("SMITH", sup={"grain": 2}, add={"tool": 1})
MINE = building("MINE", add={"ore": 10})
FORGE = building("FORGE", sup={"ore": 10}, add={"steel": 2})
WORSE = building("WORSE", sup={"ore": 14}, add={"steel": 2})
PIT = building("PIT", add={"ore": 10}, upgrade_target="DEEP")
UPGRADED = [{"id": "PIT", "upgrade_at": [1]}]
CATALYST = building("STILL", check={"yeast": 1}, sup={"ore": 1}, add={"yeast": 1})


def deep(cost=10, ore=20, **fields):
    return building("DEEP", add={"ore": ore}, cost={"ore": cost}, **fields)


def ordered(name):
    return {"id": name, "at": 1}


FIRES = [
    ("too-large", "error", "scenario", economy(deep(ore=10**11))),
    ("no-container", "error", "beer", economy(BREW, BAR)),
    ("no-container", "warning", "beer", economy(BREW, VAT, build=["BREW"])),
    ("need-above-capacity", "error", "beer", economy(BREW, BAR, capacity={"beer": 9})),
    ("similar-keys", "warning", "Bière ", economy(building("A", add={"biere": 1, "Bière ": 1}))),
    ("similar-ids", "warning", "Mine", economy(MINE, building("Mine"))),
    ("order-after-the-end", "info", "MINE", economy(MINE, build=[{"id": "MINE", "at": 101}])),
    ("never-produced", "info", "ore", economy(FORGE)),
    ("never-produced", "warning", "ore", economy(FORGE, start={"ore": 990})),
    ("never-produced", "warning", "ore", economy(FORGE, MINE, build=["FORGE"])),
    (
        "never-produced",
        "warning",
        "pop",
        economy(building("A", check={"pop": 5}), start={"pop": 4}),
    ),
    ("never-used", "info", "ore", economy(MINE)),
    ("stock-turned-pool", "info", "ore", economy(MINE, capacity={"ore": 5})),
    ("stock-turned-pool", "info", "ore", economy(MINE, building("SILO", keep={"ore": 5}))),
    ("loop-cannot-start", "warning", "FARM and SMITH", economy(FARM, SMITH, start={"grain": 1})),
    ("loop-cannot-start", "warning", "STILL", economy(CATALYST, start={"yeast": 0})),
    (
        "loop-cannot-start",
        "warning",
        "DEEP",
        economy(deep(), build=[ordered("DEEP")], start={"ore": 9}),
    ),
    (
        "something-from-nothing",
        "warning",
        "SMITH and RICH",
        economy(SMITH, building("RICH", sup={"tool": 1}, add={"grain": 2, "gold": 1})),
    ),
    ("dominated-building", "warning", "WORSE", economy(FORGE, WORSE)),
    ("upgrade-never-affordable", "warning", "DEEP", economy(PIT, deep(5000), build=UPGRADED)),
    ("upgrade-never-affordable", "warning", "DEEP", economy(PIT, deep(60), capacity={"ore": 50})),
    (
        "order-never-affordable",
        "warning",
        "DEEP",
        economy(deep(), build=[ordered("DEEP")], start={"ore": 9}),
    ),
    ("upgrade-never-pays", "warning", "DEEP", economy(PIT, deep(ore=10))),
    ("upgrade-pays-late", "info", "DEEP", economy(PIT, deep(200, ore=11))),
    ("long-build-time", "warning", "DEEP", economy(PIT, deep(build_time=26), build=UPGRADED)),
    ("order-dependent", "warning", "BAR", economy(VAT, BAR, BREW, ticks=10)),
    ("order-dependent", "info", "BAR", economy(VAT, BAR, BREW, ticks=1000)),
]

SILENT = [
    ("too-large", economy(deep(ore=10**10))),
    ("no-container", economy(BREW, BAR, VAT)),
    ("no-container", economy(BREW, BAR, MINE, build=["MINE"])),
    ("need-above-capacity", economy(BREW, BAR, capacity={"beer": 10})),
    ("similar-keys", economy(building("A", add={"R001": 1, "R002": 1, "かき": 1, "かぎ": 1}))),
    ("similar-ids", economy(MINE, building("MINE2"))),
    ("order-after-the-end", economy(MINE, build=[{"id": "MINE", "at": 100}])),
    ("never-produced", economy(MINE, FORGE)),
    ("never-produced", economy(FORGE, start={"ore": 1000})),
    ("never-produced", economy(FORGE, event=[{"every": 10, "add": {"ore": 100}}])),
    ("never-used", economy(MINE, building("A", cost={"ore": 1}))),
    ("stock-turned-pool", economy(MINE, building("SILO", keep={"ore": 5}), build=["MINE"])),
    ("stock-turned-pool", economy(BREW, VAT)),
    ("loop-cannot-start", economy(FARM, SMITH, start={"grain": 2})),
    ("loop-cannot-start", economy(FARM, SMITH, building("GLEAN", add={"grain": 0.1}))),
    ("loop-cannot-start", economy(FARM, SMITH, event=[{"tick": 9, "add": {"tool": 1}}])),
    ("loop-cannot-start", economy(CATALYST, start={"yeast": 1, "ore": 0})),
    ("something-from-nothing", economy(FARM, SMITH, MINE, FORGE)),
    (
        "something-from-nothing",
        economy(SMITH, MINE, building("FED", sup={"tool": 1, "ore": 1}, add={"grain": 9})),
    ),
    (
        "something-from-nothing",
        economy(
            building("A", sup={"x": 1}, add={"y": 0.666667}),
            building("B", sup={"y": 2}, add={"x": 3}),
        ),
    ),
    ("dominated-building", economy(WORSE, building("A", sup={"ore": 9, "x": 1}, add={"steel": 2}))),
    ("dominated-building", economy(MINE, building("TWIN", add={"ore": 10}))),
    ("dominated-building", economy(MINE, deep())),
    ("dominated-building", economy(PIT, deep(0))),
    (
        "dominated-building",
        economy(MINE, deep(0), build=["MINE", {"id": "DEEP", "environment": [1, 0]}]),
    ),
    ("upgrade-never-affordable", economy(PIT, deep(500), build=UPGRADED)),
    ("upgrade-never-affordable", economy(PIT, building("DEEP", cost={"gems": 5}))),
    ("order-never-affordable", economy(deep(), build=[ordered("DEEP")], start={"ore": 10})),
    ("upgrade-never-pays", economy(PIT, deep(ore=11))),
    ("upgrade-never-pays", economy(PIT, deep(ore=10, keep={"beer": 5}))),
    ("upgrade-pays-late", economy(PIT, deep(100, ore=11))),
    ("long-build-time", economy(PIT, deep(build_time=25), build=UPGRADED)),
    ("long-build-time", economy(PIT, deep(build_time=600), time_per_tick=60, build=UPGRADED)),
    ("order-dependent", economy(VAT, BREW, BAR)),
    ("order-dependent", economy(VAT, BAR, BREW, start={"beer": 20})),
]


@pytest.mark.parametrize(("code", "severity", "subject", "game"), FIRES)
def test_it_fires(code, severity, subject, game):
    found = game.findings.query("code == @code")
    assert found[["severity", "subject"]].to_numpy().tolist() == [[severity, subject]]


@pytest.mark.parametrize(("code", "game"), SILENT)
def test_it_stays_silent(code, game):
    assert code not in set(game.findings["code"])


def test_every_code_is_tested_both_ways():
    assert {case[0] for case in FIRES} == {case[0] for case in SILENT}


def test_a_finding_names_the_file_and_the_figures():
    found = economy(FORGE, WORSE).findings.set_index("code").loc["dominated-building"]
    assert found["file"] == "WORSE.json"
    assert "FORGE uses 4 ore less" in found["message"]


def serious(game):
    found = game.findings.query("severity != 'info'")
    return set(zip(found["code"], found["subject"], strict=True))


def test_the_bundled_games_show_their_planted_problems():
    colony, outpost = (balance.load_economy(balance.example(n)) for n in ("colony", "outpost"))
    assert ("dominated-building", "B_FONDERIE") in serious(colony)
    assert ("upgrade-never-pays", "ice_drill_2") in serious(outpost)
    assert len(serious(colony) | serious(outpost)) <= 4


def test_factorio_raises_no_false_alarm(outside):
    game = balance.load_economy(outside / "factorio" / "buildings.json")
    assert serious(game) == set()
    assert len(game.findings) <= 3


def test_grain_and_sickles_wait_for_each_other(outside):
    found = balance.load_economy(outside / "unity" / "drenayo").findings
    message = " ".join(found.query("code == 'loop-cannot-start'")["message"])
    assert "粮食" in message
    assert "镰刀" in message


def test_a_late_payback_is_the_figure_of_the_upgrades_table():
    game = economy(PIT, deep(200, ore=11, build_time=4))
    assert game.upgrades().loc["PIT", "payback"] == 240
    message = game.findings.set_index("code").loc["upgrade-pays-late", "message"]
    assert "4 ticks to build and 240 more to pay back" in message
