"""What a type of building does, by the role that each key has for it.

Amounts of 0 are left out.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import MAX_EMAX, MIN_EMIN, ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import NamedTuple

from balance import limits
from balance.economy.scenario import NEVER
from balance.economy.spec import MEANINGS, MILLION, PRODUCE, Building, Role, millionths

Amounts = Mapping[str, float]
ROLES = {meaning.role: operation for operation, meaning in MEANINGS.items()}

# A price that ends in exactly half a millionth has far fewer digits, so no half is ever lost.
_PRICES = Context(prec=80, Emin=MIN_EMIN, Emax=MAX_EMAX)


class Output(NamedTuple):
    """What a cycle makes of one key, if its draw succeeds."""

    key: str
    amount: float
    probability: float


@dataclass(frozen=True, eq=False)
class Recipe:
    """One kind of cycle. Its amounts are per cycle."""

    building: str
    name: str  # "" for the effects that name none
    work: int  # what a cycle takes, in millionths of the unit of `time_per_tick`
    thresholds: Amounts
    inputs: Amounts
    needs: Amounts  # the level that each key must have for a cycle to start
    draws: tuple[Output, ...]  # a key's sure outputs as one, and each chance output apart
    is_sure: bool  # it has no chance output

    @cached_property
    def outputs(self) -> Amounts:
        """What a cycle makes on average, at efficiency 1."""
        mean: dict[str, float] = {}
        for key, amount, probability in self.draws:
            mean[key] = mean.get(key, 0.0) + amount * probability
        return mean

    def parameter(self, role: Role, key: str) -> str:
        """The name of the parameter for one of its amounts, as `bakery.rye.sup.flour`."""
        return f"{self.label}.{ROLES[role]}.{key}"

    @property
    def label(self) -> str:
        """How the names of its parameters begin."""
        return f"{self.building}.{self.name}" if self.name else self.building


class Blueprint:
    """A type of building. `data` has its name, its file and all else that the user wrote."""

    def __init__(self, data: Building, time_per_tick: float) -> None:
        self.data, self.id, self.time_per_tick = data, data.id, time_per_tick
        self.operators = data.operators  # the residents that it needs, all or none
        self.recipes = tuple(map(self._recipe, data.recipes))  # in data order
        self.upkeep = self.amounts("upkeep")  # paid in every active tick, before any cycle
        self.stores = self.amounts("stores")  # the room that it adds while it is active
        self.boosts = self.amounts("boosts")  # its share on everyone's outputs, while it is active
        self.price = self.amounts("price")  # to build it or to upgrade to it, while none is owned
        self.missable = self.keys("thresholds", "inputs", "upkeep")
        self.bulk = sum([effect.amount for effect in data.effects])

    @classmethod
    def of(cls, data: Building, time_per_tick: float) -> "Blueprint":
        """The one that every variant of the game shares."""
        if (known := data.derived.get("blueprint")) is None or known.time_per_tick != time_per_tick:
            known = data.derived["blueprint"] = cls(data, time_per_tick)
        return known

    def amounts(self, role: Role, recipe: str | None = None) -> Amounts:
        """Of one recipe or, if none is given, of the whole building."""
        amounts = self.data.amounts(ROLES[role], recipe)
        if all(amounts.values()):
            return amounts
        return {key: amount for key, amount in amounts.items() if amount}

    def price_at(self, owned: int) -> Amounts:
        """The price once so many are owned. One beyond the largest amount is infinite."""
        exact = {key: self.exact_price(key, owned) for key in self.price}
        return {key: math.inf if each is None else each / MILLION for key, each in exact.items()}

    def exact_price(self, key: str, owned: int) -> int | None:
        """In millionths, halves up; None if it has grown beyond the largest amount."""
        cost, growth = millionths(self.price[key]), self.data.cost_growth
        if not owned or growth == 1:
            return cost
        grown = _PRICES.multiply(cost, _PRICES.power(Decimal(str(growth)), owned))
        price = grown.to_integral_value(ROUND_HALF_UP)
        return int(price) if price <= limits.AMOUNT * MILLION else None

    @cached_property
    def build_ticks(self) -> int:
        """From the payment to the first turn."""
        ticks = Fraction(str(self.data.build_time)) / Fraction(str(self.time_per_tick))
        return min(math.ceil(ticks), NEVER)

    def needs(self, recipe: Recipe | None = None) -> Amounts:
        """The levels that a turn must find to pay the upkeep and then start this recipe."""
        needs = recipe.needs if recipe else {}
        keys = (*needs, *self.upkeep)
        return {key: round(needs.get(key, 0) + self.upkeep.get(key, 0), 6) for key in keys}

    def keys(self, *roles: Role) -> tuple[str, ...]:
        """The keys that the data names in these roles, in any recipe and even with 0."""
        return tuple({key: None for role in roles for key in self.data.amounts(ROLES[role])})

    def parameter(self, role: Role, key: str) -> str:
        """The name of the parameter for an amount of its own, as `barn.keep.grain`."""
        return f"{self.id}.{ROLES[role]}.{key}"

    def _recipe(self, name: str) -> Recipe:
        cycle_time = self.data.cycle_times.get(name)
        work = work_in_tick(1, self.time_per_tick) if cycle_time is None else millionths(cycle_time)
        thresholds, inputs = self.amounts("thresholds", name), self.amounts("inputs", name)
        needs = {**thresholds, **{key: max(inputs[key], thresholds.get(key, 0)) for key in inputs}}
        draws = self._draws(name)
        is_sure = all(draw.probability == 1 for draw in draws)
        return Recipe(self.id, name, work, thresholds, inputs, needs, draws, is_sure)

    def _draws(self, recipe: str) -> tuple[Output, ...]:
        made = [e for e in self.data.effects if e.operation == PRODUCE and e.recipe == recipe]
        sure: dict[str, int] = {}
        by_chance = []
        for effect in made:
            amount = millionths(effect.amount)
            if effect.probability == 1:
                sure[effect.key] = sure.get(effect.key, 0) + amount
            elif amount and effect.probability:
                by_chance.append(Output(effect.key, amount / MILLION, effect.probability))
        return (
            *[Output(key, each / MILLION, 1.0) for key, each in sure.items() if each],
            *by_chance,
        )


@lru_cache
def work_in_tick(speed: float, time_per_tick: float) -> int:
    """`speed x time_per_tick` in millionths, halves up. Only a speed of 0 does no work."""
    exact = Decimal(str(speed)) * Decimal(str(time_per_tick)) * MILLION
    return max(int(exact.to_integral_value(ROUND_HALF_UP)), int(speed > 0))
