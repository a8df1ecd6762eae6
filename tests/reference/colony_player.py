"""A colony's players in plain Python. Each has `move(colony)`, which buys through the colony."""

import math
from collections import Counter

from tests.reference.streams import derive, label_key


class Follower:
    """Buys the next items of a plan while it can."""

    def __init__(self, plan):
        self.left = list(plan)

    def move(self, colony):
        while self.left and (colony.is_at_limit(self.left[0]) or colony.buy(self.left[0])):
            self.left.pop(0)


class Copyist:
    """Makes the purchases of a bot, as pairs of a tick and a building. Each must be possible."""

    def __init__(self, purchases):
        self.left = list(purchases)

    def move(self, colony):
        while self.left and self.left[0][0] == colony.tick:
            _, name = self.left.pop(0)
            assert name in colony.setup.may_buy
            assert colony.buy(name)


class Careless:
    """The random bot, for games in which nothing has inputs or takes time to build."""

    def __init__(self):
        self.wanted, self.draws = None, 0

    def move(self, colony):
        while True:
            self.wanted = self.wanted or self._draw(colony)
            if not (self.wanted and colony.buy(self.wanted)):
                return
            self.wanted = None

    def _draw(self, colony):
        options = [name for name in colony.setup.may_buy if self._could_afford(colony, name)]
        stream = derive(derive(colony.luck.stream, label_key("player")), self.draws)
        self.draws += bool(options)
        return max(options, key=lambda name: derive(stream, label_key(name)), default=None)

    def _could_afford(self, colony, name):
        income, room = Counter(), Counter()
        for key, limits in colony.setup.capacity.items():
            room[key] = colony.luck.amount(limits, "capacity", key)
        for instance in colony.instances:
            income.update(colony.amounts(instance.building.id, "add"))
            room.update(colony.amounts(instance.building.id, "keep"))
        left = colony.setup.ticks - colony.tick
        return (
            colony.is_unlocked(name)
            and not colony.is_at_limit(name)
            and all(
                price <= colony.level[key] + income[key] * left
                and price <= (room[key] if key in colony.setup.pools else math.inf)
                for key, price in colony.price(name).items()
            )
        )
