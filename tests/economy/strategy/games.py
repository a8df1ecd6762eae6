"""Generated games for judging a player: small towns, and idle games.

Searches and bots are developed on `DEVELOPING`. `HELD_OUT` is only ever used to judge them.
"""

import random
from dataclasses import dataclass, field

import balance

DEVELOPING = range(200)
HELD_OUT = range(1000, 1050)
GOAL = "goal"

_OPERATIONS = {
    "cost": "cost",
    "inputs": "sup",
    "outputs": "add",
    "upkeep": "upkeep",
    "stores": "keep",
}


@dataclass(frozen=True)
class Kind:
    """A type of building, in whole numbers."""

    id: str
    cost: dict = field(default_factory=dict)
    inputs: dict = field(default_factory=dict)
    outputs: dict = field(default_factory=dict)
    upkeep: dict = field(default_factory=dict)
    stores: dict = field(default_factory=dict)
    growth: float = 1
    requires: str = ""
    limit: int | None = None
    build_time: int = 0

    def rows(self):
        own = {"building": self.id, "cost_growth": self.growth, "build_time": self.build_time}
        own |= {"requires": self.requires} if self.requires else {}
        own |= {"limit": self.limit} if self.limit else {}
        return [
            {**own, "operation": operation, "key": key, "amount": amount}
            for role, operation in _OPERATIONS.items()
            for key, amount in getattr(self, role).items()
        ]


@dataclass(frozen=True)
class Game:
    """One of the first kind stands at the start, and the others are for sale."""

    kinds: tuple
    goal: dict
    ticks: int
    start: dict = field(default_factory=dict)
    capacity: dict = field(default_factory=dict)

    def economy(self, **settings):
        scenario = {
            "ticks": self.ticks,
            "start": self.start,
            "capacity": self.capacity,
            "build": [{"id": self.kinds[0].id}],
            "goal": [{"id": GOAL, **self.goal}],
        }
        rows = [row for kind in self.kinds for row in kind.rows()]
        return balance.load_economy(rows, scenario | settings)


def small_game(seed):
    """Three resources, with inputs, upkeep, storage and prerequisites. A rare one has no way."""
    luck = random.Random(seed)
    roll, pick = luck.randint, luck.choice

    def for_sale(name, cost, limit, **effects):
        growth, time = pick([1, 1.25, 1.5, 2]), pick([0, 0, 1, 2, 4])
        return Kind(name, cost, growth=growth, limit=limit, build_time=time, **effects)

    def price(least, most):
        keys = pick([["coin"], ["wood"], ["coin", "wood"], ["coin", "wood"]])
        return {key: roll(least, most) for key in keys}

    capped, room = pick(["coin", "wood"]), roll(30, 50)
    gated = pick(["market", "mill", "camp"])
    gate = {name: "school" * (name == gated) for name in ("market", "mill", "camp")}
    market = {"inputs": {pick(["wood", "plank"]): roll(1, 2)}, "outputs": {"coin": roll(4, 10)}}
    mill = {"inputs": {"wood": roll(1, 3)}, "outputs": {"plank": roll(1, 2)}}
    camp = {"outputs": {"wood": roll(2, 4)}, "upkeep": {"coin": 1}}
    for_all = [
        for_sale("stall", price(8, 24), roll(1, 3), outputs={"coin": roll(1, 3)}),
        for_sale("camp", price(6, 20), roll(1, 2), requires=gate["camp"], **camp),
        for_sale("mill", price(10, 28), roll(1, 2), requires=gate["mill"], **mill),
        for_sale("market", price(12, 30), roll(1, 2), requires=gate["market"], **market),
        for_sale("depot", price(8, 25), 1, stores={capped: roll(120, 200)}),
        for_sale("school", price(8, 28), 1),
    ]
    luck.shuffle(for_all)
    home = Kind("home", outputs={"coin": roll(2, 3), "wood": roll(1, 2)})
    wanted = {"coin": roll(40, 140), "wood": roll(20, 90), "plank": roll(10, 40)}
    wanted = {key: wanted[key] for key in pick([wanted, ["coin", "wood"], ["coin", "plank"]])}
    goal = {"at_least": wanted}
    if luck.random() < 0.5:
        for_all.append(for_sale("tower", wanted, 1, requires=pick(["", "school", "mill"])))
        goal = {"built": {"tower": 1}}
    start = {"coin": roll(0, 15), "wood": roll(0, 10)}
    return Game((home, *for_all), goal, 400, start, {capped: room})


def idle_game(items, cookies, ticks):
    """A hand that bakes one cookie a tick, and `(price, gain)` items that get 15 % dearer."""
    kinds = [
        Kind(f"item{place}", {"cookie": price}, outputs={"cookie": gain}, growth=1.15)
        for place, (price, gain) in enumerate(items)
    ]
    hand = Kind("hand", outputs={"cookie": 1})
    return Game((hand, *kinds), {"at_least": {"cookie": cookies}}, ticks)
