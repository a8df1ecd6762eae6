"""Each finding, on a game where it fires and on near misses where it stays silent."""

import pytest

import balance
from tests.economy.sketch import building, economy, worked_case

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


RYE = {"sup": {"flour": 2}, "add": {"bread": 1}}
CAKE = {"sup": {"flour": 2, "egg": 1}, "add": {"cake": 1}}
OVEN = building("OVEN", recipes={"rye": RYE, "cake": CAKE})
LARDER = {"flour": 1000, "egg": 1000}
DOUBLER = building("DOUBLER", sup={"gold": 2}, add={"gold": 3})
SLOW = building("SLOW", add={"ore": 10}, cycle_times={"": 101})
CREW = building("CREW", add={"ore": 1}, operators=3)


def forge(**entry):
    """It has ore for half of the run."""
    return economy(FORGE, start={"ore": 500}, build=[{"id": "FORGE"} | entry])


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
    ("nothing-happens", "warning", "scenario", economy(building("HUT", cost={"gold": 1}))),
    ("nothing-happens", "warning", "scenario", economy(MINE, build=[{"id": "MINE", "count": 0}])),
    ("nothing-happens", "warning", "scenario", economy(MINE, build=[{"id": "MINE", "speed": 0}])),
    ("nothing-happens", "warning", "scenario", economy(FARM, SMITH)),
    ("shut-out-recipe", "warning", "OVEN", economy(OVEN, start=LARDER)),
    (
        "shut-out-recipe",
        "warning",
        "OVEN",
        economy(OVEN, start={"flour": 1000}, build=[{"id": "OVEN", "recipes": ["cake", "rye"]}]),
    ),
    (
        "small-pool",
        "warning",
        "beer",
        economy(BREW, BAR, capacity={"beer": 15}).replace({"BREW.count": 2, "BAR.speed": 2}),
    ),
    ("long-cycle-time", "warning", "SLOW", economy(SLOW)),
    ("crew-too-large", "warning", "CREW", economy(CREW, residents=2)),
    ("no-container", "error", "power", economy(building("LAMP", upkeep={"power": 1}))),
    (
        "no-container",
        "warning",
        "beer",
        economy(building("PUB", recipes={"ale": {"sup": {"beer": 1}}, "rye": RYE})),
    ),
    (
        "need-above-capacity",
        "error",
        "beer",
        economy(BREW, building("PUB", sup={"beer": 6}, upkeep={"beer": 6}), capacity={"beer": 10}),
    ),
    ("never-produced", "warning", "water", worked_case("start-above-cap")),
    ("never-produced", "warning", "ore", forge(at=30)),
    ("never-produced", "warning", "ore", forge(at=70, speed=2)),
    ("never-produced", "info", "ore", forge(breakdown=0.5)),
    (
        "never-produced",
        "warning",
        "pay",
        economy(building("A", upkeep={"pay": 1}), start={"pay": 9}),
    ),
    ("upgrade-never-affordable", "warning", "s3", worked_case("storage-trap")),
    (
        "order-never-affordable",
        "warning",
        "BIG",
        economy(
            BREW,
            VAT,
            building("BIG", keep={"beer": 500}, cost={"beer": 51}),
            build=["BREW", "VAT", ordered("BIG")],
        ),
    ),
    (
        "loop-cannot-start",
        "warning",
        "MILL",
        economy(
            building(
                "MILL",
                parallel=True,
                recipes={
                    "dig": {"add": {"ore": 1}},
                    "sow": {"sup": {"seed": 1}, "add": {"seed": 1}},
                },
            )
        ),
    ),
    (
        "something-from-nothing",
        "warning",
        "EVEN",
        economy(building("EVEN", sup={"x": 2}, add={"x": 2}), building("UP", boost={"x": 0.5})),
    ),
    (
        "dominated-building",
        "warning",
        "LAZY",
        economy(MINE, building("LAZY", add={"ore": 30}, cycle_times={"": 4})),
    ),
    (
        "dominated-building",
        "warning",
        "LUCKY",
        economy(MINE, building("LUCKY", add={"ore": 30}, probability=0.2)),
    ),
]

SILENT = [
    ("nothing-happens", economy(MINE)),
    ("nothing-happens", economy(building("LAMP", upkeep={"oil": 1}))),
    (
        "shut-out-recipe",
        economy(OVEN, start=LARDER, build=[{"id": "OVEN", "recipes": ["cake", "rye"]}]),
    ),
    ("shut-out-recipe", economy(OVEN, build=["OVEN", {"id": "OVEN", "recipes": ["cake"]}])),
    ("shut-out-recipe", economy(building("HOME", recipes={"a": RYE, "b": CAKE}, parallel=True))),
    ("small-pool", economy(BREW, BAR, capacity={"beer": 10}).replace({"BREW.count": 9})),
    ("long-cycle-time", economy(SLOW, time_per_tick=2)),
    ("crew-too-large", economy(CREW, residents=2, event=[{"tick": 9, "residents": 3}])),
    ("never-produced", worked_case("late-consumer")),
    ("never-produced", forge(speed=0.5)),
    ("never-produced", forge(count={"min": 0, "max": 1})),
    (
        "never-produced",
        economy(
            building("A", sup={"ore": 1}, upgrade_target="B"),
            building("B"),
            start={"ore": 50},
            build=[{"id": "A", "upgrade_at": [51]}],
        ),
    ),
    (
        "never-produced",
        economy(
            building("A", recipes={"rye": RYE, "rest": {"add": {"joy": 1}}}), start={"flour": 9}
        ),
    ),
    ("never-used", economy(MINE, building("A", upkeep={"ore": 1}))),
    ("upgrade-never-affordable", worked_case("storage-trap").replace({"s3.cost.honey": 169})),
    (
        "upgrade-never-affordable",
        economy(PIT, deep(1500), building("UP", boost={"ore": 1}), build=[*UPGRADED, "UP"]),
    ),
    ("something-from-nothing", worked_case("weak-loop")),
    ("something-from-nothing", economy(DOUBLER, event=[{"tick": 1, "tech": {"DOUBLER": 0.5}}])),
    ("something-from-nothing", economy(DOUBLER, decay={"gold": 0.5})),
    ("something-from-nothing", economy(building("A", sup={"x": 2}, add={"x": 3}, probability=0.5))),
    ("something-from-nothing", economy(building("A", sup={"x": 2}, add={"x": 3}, upkeep={"x": 1}))),
    ("something-from-nothing", economy(building("MINT", add={"gold": 3}, upkeep={"gold": 1}))),
    ("dominated-building", economy(MINE, building("A", add={"ore": 5}, boost={"steel": 0.1}))),
    ("dominated-building", economy(MINE, building("A", add={"ore": 20}, upkeep={"pay": 1}))),
    ("dominated-building", economy(MINE, building("A", add={"ore": 20}, cycle_times={"": 2}))),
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
    (
        "dominated-building",
        economy(MINE, building("A", add={"ore": 5}, cost={"ore": 9}), player={"bot": "greedy"}),
    ),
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


@pytest.mark.parametrize(("code", "severity", "subject", "game"), FIRES)
def test_its_changes_remove_it(code, severity, subject, game):
    found = game.findings.query("code == @code").iloc[0]
    assert found["reason"]
    assert found["fix"]
    if found["changes"]:
        assert code not in set(game.replace(found["changes"]).findings["code"])


def test_a_start_above_the_capacity_lasts_as_long_as_what_is_left_of_it():
    game = worked_case("start-above-cap")
    found = game.findings.set_index("code").loc["never-produced"]
    assert "The 10 given lasts 10 of 100 ticks" in found["reason"]
    assert game.simulate().buildings.loc["user", "first_penurie"] == 11
    assert game.replace(found["changes"]).simulate().buildings.loc["user", "penurie_rate"] == 0


def test_a_store_that_is_too_small_for_its_own_upgrade_is_named():
    game = worked_case("storage-trap")
    found = game.findings.set_index("code").loc["upgrade-never-affordable"]
    assert "173 honey, and the storage that can be had before it holds 169" in found["reason"]
    assert game.replace(found["changes"]).simulate().buildings.loc["s3", "built_rate"] == 1


def test_the_start_that_is_offered_for_a_loop_covers_all_that_a_first_turn_lacks():
    farm = building("FARM", sup={"tool": 1, "dung": 2}, add={"grain": 2})
    smith = building("SMITH", sup={"grain": 2, "dung": 1}, add={"tool": 1})
    game = economy(farm, smith, supplied=[])
    changes = game.findings.set_index("code").loc["loop-cannot-start", "changes"]
    assert game.replace(changes).simulate().buildings.loc["FARM", "ok_turns"] > 0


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
