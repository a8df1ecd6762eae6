"""One small colony for each cause of a tavern's trouble, and the chain that explains it."""

from tests.economy.analysis.sketch import building, economy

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
