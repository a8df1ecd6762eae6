"""What the runs of one result show of each building and resource."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import networkx as nx

from balance.economy.diagnosis.what_if import Reruns, full_staff, making
from balance.economy.names import Names, ids
from balance.economy.rules import Recipe, Unit, bounds
from balance.economy.rules.table import Flow
from balance.economy.rules.triggers import Switch
from balance.economy.setup import Entry
from balance.montecarlo.estimate import Estimate


class Want(NamedTuple):
    """A key that a building's turns miss, or that its orders wait for."""

    building: str
    key: str
    level: float  # what must be there at once
    room: float  # the most that the key can hold at that time
    is_price: bool = False

    @property
    def metric(self) -> str:
        return f"{'wait_ticks' if self.is_price else 'shortage_rate'}.{self.building}.{self.key}"


class Evidence:
    """The measures of a played colony by name, and the `reruns` that one question may play."""

    def __init__(self, estimate: Estimate) -> None:
        self.estimate, self.reruns = estimate, Reruns(estimate)
        self.rules = self.reruns.rules
        self.setup, self.names = self.rules.setup, Names(self.rules)
        # A large colony asks these again for every building that shares a supplier.
        self._missing: dict[tuple[str, str], list[str]] = {}
        self._outputs: dict[tuple[str, str], float] = {}

    def value(self, *name: str) -> float:
        """The mean of the metric with these parts, and 0 where it has none."""
        value = self.estimate.mean(".".join(name))
        return 0.0 if math.isnan(value) else value

    def text(self, *name: str) -> str:
        """The same in words, with its interval."""
        return self.estimate.describe(".".join(name))

    def turns(self, building: str) -> float:
        """The ticks that its lines worked or starved."""
        return self.value("ok_turns", building) + self.value("penurie_turns", building)

    def copies(self, entry: Entry) -> float:
        """In a mean run, with those that were bought."""
        bought = self.value("bought", entry.levels[0]) if entry.most_bought else 0.0
        return entry.count.middle + bought

    def supply(self, key: str) -> float:
        """What is made in a mean tick."""
        return self.value("produced", key) / self.setup.ticks

    def demand(self, key: str) -> float:
        """What the turns ask for in a mean tick, met or not."""
        users = dict.fromkeys(unit.id for unit in self.rules.standing("takes", key))
        return sum(self._asked(name, key) for name in users) / self.setup.ticks

    def taken(self, building: str, key: str) -> float:
        """About what the turns of one of the key's users take of it in a mean tick."""
        served = 1 - self.value("penurie_rate", building)
        return self._asked(building, key) * served / self.setup.ticks

    def makers(self, key: str) -> list[str]:
        return [
            name for name in ids(self.rules.standing("makes", key)) if name not in self.unbought
        ]

    @cached_property
    def unbought(self) -> set[str]:
        """The buildings that only a purchase could bring, and that no run bought."""
        return {
            name
            for name in self.setup.for_sale
            if not self.value("bought", name)
            and not any(
                u.stands or (u.order and u.entry.count.max) for u in self.rules.units_of(name)
            )
        }

    @cached_property
    def posts(self) -> int:
        """The residents that it takes to staff the listed copies and those of a mean run."""
        extra = {e.label: math.ceil(self.copies(e) - e.count.middle) for e in self.rules.entries}
        return self.rules.posts_for(lambda entry: entry.count.max + extra[entry.label])

    def capacity(self, key: str) -> float:
        """The room on paper or, where storage is bought, its mean over the run."""
        is_bought = any(unit.is_for_sale for unit in self.rules.standing("stores", key))
        return self.value("capacity", key) if is_bought else self.rules.capacity(key)

    def on_paper(self, key: str) -> Flow:
        """With every copy at full work, and with the tech that the run ends with.

        Where copies are bought, each counts for the time that it was active.
        """
        if not self.setup.for_sale:
            return self.rules.flow(key, tick=self.setup.ticks)
        supply = 0.0
        for name in self.makers(key):
            unit = next(each for each in self.rules.units_of(name) if key in each.makes)
            supply += self.turns(name) / len(unit.lines) * self.output(unit, key)
        return Flow(max(supply / self.setup.ticks, self.supply(key)), self.demand(key))

    def full_output(self, building: str, key: str) -> float:
        """What all its copies would make of the key in a tick, if they did nothing else."""
        if (building, key) not in self._outputs:
            units = self.rules.units_of(building)
            made = (self.copies(unit.entry) * self.output(unit, key) for unit in units)
            self._outputs[building, key] = sum(made)
        return self._outputs[building, key]

    def output(self, unit: Unit, key: str) -> float:
        """What one copy makes of the key in a tick, in the first way of running that makes any."""
        rates = (self.rules.rates(unit, mode, tick=self.setup.ticks) for mode in unit.modes)
        return next((each.made[key] for each in rates if key in each.made), 0.0)

    def missing(self, building: str, to_make: str = "") -> list[str]:
        """The keys that its turns went without, most often first.

        With `to_make`, only those that it needs to make that key.
        """
        if (building, to_make) not in self._missing:
            self._missing[building, to_make] = self._find_missing(building, to_make)
        return self._missing[building, to_make]

    def easiest(self, building: str, key: str) -> Recipe | None:
        """Of its recipes that need the key, the one that needs least; None if only upkeep does."""
        recipes = (recipe for unit in self.rules.units_of(building) for recipe in unit.recipes)
        needing = (recipe for recipe in recipes if key in recipe.needs)
        return min(needing, key=lambda recipe: recipe.needs[key], default=None)

    def need(self, building: str, key: str) -> Want:
        """The least level of the key that lets a turn use it."""
        level = self.rules.blueprints[building].needs(self.easiest(building, key))[key]
        return Want(building, key, level, bounds.most_capacity(self.rules, key, self.unbought))

    def price(self, building: str, key: str) -> Want:
        """Its own storage, and that of its upgrades, comes too late to hold its price."""
        unbuilt = [name for name in self.setup.catalogue.chain(building) if not self.turns(name)]
        room = bounds.most_capacity(self.rules, key, without={*unbuilt, *self.unbought})
        price = bounds.least_price(self.rules, self.rules.unit(building))[key]
        return Want(building, key, price, room, is_price=True)

    def is_threshold(self, building: str, key: str) -> bool:
        """Whether the building asks for more of the key than it takes."""
        recipe = self.easiest(building, key)
        return recipe is not None and recipe.needs[key] > recipe.inputs.get(key, 0)

    def blocking(self, building: str, to_make: str = "") -> str:
        """The fullest pool that its held output waits for, if it was ever idle.

        With `to_make`, only among the outputs of the recipes that make that key.
        """
        if not self.value("idle_rate", building):
            return ""
        outputs = (
            key
            for unit in self.rules.units_of(building)
            for recipe in (making(unit, to_make) if to_make else unit.recipes)
            for key in recipe.outputs
            if key in self.setup.pools
        )
        fullness = {
            key: (self.value("saturation_rate", key), self.value("fill", key))
            if self.value("capacity", key)
            else (math.inf, math.inf)
            for key in outputs
        }
        full = (key for key in fullness if fullness[key][0])
        return max(full, key=fullness.__getitem__, default="")

    def ordered(self, building: str) -> Sequence[Unit]:
        """Its units that the scenario orders."""
        units = self.rules.units_of(building)
        return [unit for unit in units if unit.order and unit.entry.count.max]

    def locked_by(self, building: str) -> str:
        """Of the prerequisites that its orders waited for, the one built least often, or last."""

        def lateness(name: str) -> tuple[float, float]:
            return -self.value("built_rate", name), self.value("ready_tick", name)

        late = (
            name
            for name in self.rules.blueprints[building].data.requires
            if not any(unit.stands for unit in self.rules.units_of(name))
            and (lateness(name)[0] > -1 or lateness(name)[1] > self.due(building))
        )
        return max(late, key=lateness, default="")

    def due(self, building: str) -> float:
        """The tick from which its first copies are ordered; 0 if none is."""
        orders = (unit.order for unit in self.rules.units_of(building))
        return min((order.when.first.middle for order in orders if order), default=0)

    def awaited(self, building: str) -> str:
        """The key that the building's orders waited for longest, if any."""
        price = self.rules.blueprints[building].price
        waits = {key: self.value("wait_ticks", building, key) for key in price}
        return max((key for key in waits if waits[key]), key=waits.__getitem__, default="")

    def wait(self, building: str) -> float:
        """Ticks for which an order waited for that key, per copy ordered."""
        waited = self.value("wait_ticks", building, self.awaited(building))
        return waited / (copies(self.ordered(building)) or 1)

    def lacks_operators(self, building: str) -> bool:
        """Whether it is the want of residents, more than any event, that pauses the building."""
        rules = self.rules
        if not rules.blueprints[building].operators or not rules.is_understaffed:
            return False
        levels = {level for unit in rules.units_of(building) for level in unit.entry.levels}
        if not any(s.kind == "pause" for name in levels for _, s in rules.actions(Switch, name)):
            return True
        return self.reruns.relief(full_staff, "", f"paused_rate.{building}") >= 0.5

    @cached_property
    def breaks_alike(self) -> bool:
        """Whether all entries share one risk and one time to repair, as `[chance]` gives them."""
        risks = {(entry.breakdown, entry.repair_ticks) for entry in self.rules.entries}
        return len(risks) == 1

    @cached_property
    def places(self) -> dict[str, int]:
        """By label, where each entry is listed."""
        return {entry.label: at for at, entry in enumerate(self.rules.entries)}

    @cached_property
    def loops(self) -> dict[str, str]:
        """For each key that was missed, one key that stands for all those starving with it."""
        wants = nx.DiGraph(
            (made, key)
            for unit in self.rules.units
            if self.value("penurie_turns", unit.id)
            for made in unit.makes
            for key in self.missing(unit.id, made)
        )
        # The order of a set differs between processes, and this order decides the fix.
        loops = map(sorted, nx.strongly_connected_components(wants))
        return {key: keys[0] for keys in loops for key in keys}

    def _asked(self, building: str, key: str) -> float:
        units, turns = self.rules.units_of(building), self.turns(building)
        if not (copies := sum(self.copies(unit.entry) for unit in units)):
            return 0.0
        rate = sum(self.copies(unit.entry) * _use(unit, key) for unit in units) / copies
        if any(key in unit.rates().used for unit in units):
            return turns * rate
        # A later recipe asks only while the earlier ones cannot start.
        missed = turns * self.value("shortage_rate", building, key)
        return min(turns * rate, self.value("consumed", key) + missed * rate)

    def _find_missing(self, building: str, to_make: str) -> list[str]:
        units = self.rules.units_of(building)
        needed = (
            key
            for unit in units
            for recipe in (making(unit, to_make) if to_make else unit.recipes) or (None,)
            for key in unit.blueprint.needs(recipe)
        )
        rates = {key: self.value("shortage_rate", building, key) for key in needed}
        # A starved line misses the keys of all its recipes, even of those that were never meant
        # to run in this scenario.
        has_choice = any(len(unit.modes) > 1 for unit in units)
        return sorted(
            (key for key in rates if rates[key]),
            key=lambda key: (has_choice and not self._is_provided(key), -rates[key]),
        )

    def _is_provided(self, key: str) -> bool:
        return bool(self.rules.standing("makes", key) or self.supply(key) or self.rules.start(key))


def copies(units: Sequence[Unit]) -> float:
    """On average."""
    return sum(unit.entry.count.middle for unit in units)


def _use(unit: Unit, key: str) -> float:
    """For each tick of one line's time, in the first way of running that takes the key."""
    uses = (unit.rates(mode).used.get(key, 0.0) for mode in unit.modes)
    return next(filter(None, uses), 0.0) / len(unit.lines)
