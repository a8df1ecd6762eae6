"""One small colony for each cause of a tavern's trouble, and the chain that explains it."""

from tests.economy.sketch import building, economy

PUMP = building("PUMP", add={"water": 10}, operators=1, cost={"gold": 50}, build_time=2)
BREW = building("BREW", sup={"water": 10}, add={"beer": 10})
BAR = building("BAR", sup={"beer": 10})
ROOM = {"water": 20, "beer": 20}


def town(pump=None, brew=None, bar=None, **scenario):
    """A healthy chain of three, unless the arguments spoil it."""
    entries = {"PUMP": pump, "BREW": brew, "BAR": bar}
    build = [{"id": name} | (changes or {}) for name, changes in entries.items()]
    return economy(PUMP, BREW, BAR, **{"build": build, "capacity": ROOM} | scenario)


def stopped(cause, key="water"):
    return [
        ("BAR", "beer", "upstream shortage"),
        ("BREW", "water", "supplier stopped"),
        ("PUMP", key, cause),
    ]


def dry(cause):
    return [("BAR", "beer", "upstream shortage"), ("BREW", "water", cause)]


def thirsty(cause):
    return [("BAR", "beer", cause)]


CIDER = {"sup": {"apple": 1}, "add": {"cider": 1}}
ALE = {"sup": {"malt": 1}, "add": {"beer": 10}}
NIGHTS = {"efficiency": 2, "environment": [1] * 10 + [0] * 10}

CASES = {
    "few brewers": (town(bar={"count": 2}), thirsty("too little production")),
    "few pumps": (town(pump={"efficiency": 0.6}), dry("too little production")),
    "small tank": (town(pump=NIGHTS), dry("too little storage")),
    "tiny vat": (town(capacity=ROOM | {"beer": 5}), thirsty("too little storage")),
    "no tank": (town(capacity={"beer": 20}), dry("no container")),
    "bar first": (town(build=["PUMP", "BAR", "BREW"], ticks=10), thirsty("run order")),
    "shuffled": (
        economy(building("TAP", add={"beer": 10}), BAR, capacity={"beer": 10}, order="shuffled"),
        thirsty("run order"),
    ),
    "breakdowns": (town(pump={"breakdown": 0.05, "repair_ticks": 5}), stopped("breakdown")),
    "sabotage": (
        town(chance={"repair_ticks": 30}, event=[{"tick": 5, "damage": ["PUMP"]}]),
        stopped("breakdown"),
    ),
    "nobody": (town(residents=0), stopped("unstaffed")),
    "exodus": (town(event=[{"tick": 80, "residents": 0}]), stopped("unstaffed")),
    "strike": (town(residents=1, event=[{"tick": 70, "pause": ["PUMP"]}]), stopped("paused")),
    "late pump": (town(pump={"at": 30}), stopped("not yet built")),
    "dear pump": (town(pump={"at": 1}, start={"gold": 10}), stopped("cannot afford", "gold")),
    "no pump": (town(pump={"count": 0}), dry("no producer")),
    "last water": (town(pump={"count": 0}, start={"water": 20}), dry("starting stock ran out")),
    "night first": (
        town(
            pump={"efficiency": 2, "environment": [0] * 10 + [1] * 10},
            capacity=ROOM | {"water": 200},
        ),
        dry("too little at the start"),
    ),
    "few people": (
        economy(building("BAR", check={"people": 50}), start={"people": 49}),
        [("BAR", "people", "threshold not met")],
    ),
    "loop": (
        economy(
            building("BAR", sup={"grain": 1}),
            building("FARM", sup={"tool": 1}, add={"grain": 4}),
            building("SMITH", sup={"grain": 1}, add={"tool": 1}),
        ),
        [
            ("BAR", "grain", "upstream shortage"),
            ("FARM", "tool", "upstream shortage"),
            ("SMITH", "grain", "loop"),
        ],
    ),
    "catalyst": (
        economy(building("BAR", sup={"yeast": 1}, add={"yeast": 2})),
        [("BAR", "yeast", "loop")],
    ),
    "slow cycle": (town(pump={"speed": 0.5}), dry("too little production")),
    "first batch": (
        economy(
            building("TAP", add={"ale": 200}, cycle_times={"": 20}),
            building("BAR", sup={"ale": 10}),
        ),
        [("BAR", "ale", "too little at the start")],
    ),
    "big batch": (
        economy(building("TAP", add={"beer": 50}, cycle_times={"": 5}), BAR, capacity={"beer": 20}),
        thirsty("too little storage"),
    ),
    "rare find": (
        economy(
            building("TAP", add={"ale": 10}, probability=0.3), building("BAR", sup={"ale": 10})
        ),
        [("BAR", "ale", "too little production")],
    ),
    "unpaid wages": (
        economy(
            building("TAP", add={"beer": 10}, upkeep={"gold": 1}),
            BAR,
            start={"gold": 20},
            capacity={"beer": 20},
        ),
        [("BAR", "beer", "upstream shortage"), ("TAP", "gold", "starting stock ran out")],
    ),
    "sour beer": (
        economy(
            building("TAP", add={"ale": 100}, cycle_times={"": 10}),
            building("BAR", sup={"ale": 10}),
            start={"ale": 100},
            decay={"ale": 0.2},
        ),
        [("BAR", "ale", "decay")],
    ),
    "full of mash": (
        economy(
            building("TAP", add={"beer": 10, "mash": 1}),
            BAR,
            capacity={"beer": 20, "mash": 10},
            idle_when_full=True,
        ),
        [("BAR", "beer", "supplier stopped"), ("TAP", "mash", "no room for its output")],
    ),
    "held beer": (
        economy(
            building("TAP", add={"beer": 20}),
            BAR,
            build=["TAP", "BAR"],
            capacity={"beer": 20},
            idle_when_full=True,
            event=[{"tick": 10, "every": 20, "pause": ["TAP"]}, {"every": 20, "resume": ["TAP"]}],
        ),
        [("BAR", "beer", "supplier stopped"), ("TAP", "beer", "paused")],
    ),
    "cider first": (
        economy(
            building("TAP", recipes={"cider": CIDER, "ale": {"add": {"beer": 10}}}),
            BAR,
            start={"apple": 80},
            capacity={"beer": 20},
        ),
        [("BAR", "beer", "supplier stopped"), ("TAP", "beer", "runs another recipe")],
    ),
    "one line dry": (
        economy(
            building("TAP", recipes={"cider": CIDER, "ale": ALE}, parallel=True),
            BAR,
            start={"apple": 0, "malt": 50},
            capacity={"beer": 20},
        ),
        [("BAR", "beer", "upstream shortage"), ("TAP", "malt", "starting stock ran out")],
    ),
    "booster idle": (
        economy(
            building("TAP", add={"beer": 5}),
            building("YEAST", boost={"beer": 1}, operators=3),
            BAR,
            residents=2,
            capacity={"beer": 20},
        ),
        [("BAR", "beer", "supplier stopped"), ("YEAST", "beer", "unstaffed")],
    ),
    "tank unbuilt": (
        economy(
            PUMP,
            building("TANK", keep={"water": 50}),
            building("BAR", sup={"water": 10}),
            build=["PUMP", {"id": "TANK", "at": 40}, "BAR"],
        ),
        [("BAR", "water", "supplier stopped"), ("TANK", "water", "not yet built")],
    ),
}


def played(game):
    return game.simulate(64, progress=False)
