"""What a type of building does, by the role that each key has for it.

This is where the operations of the data get their meaning. Amounts of 0 are left out.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import MAX_EMAX, MIN_EMIN, ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

from balance import limits
from balance.economy.scenario import NEVER
from balance.economy.spec import CONSUME, MILLION, PRODUCE, Building, Operation, millionths

Amounts = Mapping[str, float]
Role = Literal["thresholds", "inputs", "outputs", "stores", "price", "upkeep", "boosts"]

ROLES: dict[Role, Operation] = {
    "thresholds": "check",
    "inputs": CONSUME,
    "outputs": PRODUCE,
    "stores": "keep",
    "price": "cost",
    "upkeep": "upkeep",
    "boosts": "boost",
}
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
    draws: tuple[Output, ...]  # a key's sure outputs as one, and each chance output apart

    @cached_property
    def needs(self) -> Amounts:
        """The level that each key must have for a cycle to start."""
        thresholds, inputs = self.thresholds, self.inputs
        keys = (*thresholds, *inputs)
        return {key: max(thresholds.get(key, 0), inputs.get(key, 0)) for key in keys}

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


@dataclass(frozen=True, eq=False)
class Blueprint:
    """A type of building. `data` has its name, its file and all else that the user wrote."""

    data: Building
    time_per_tick: float

    @classmethod
    def of(cls, data: Building, time_per_tick: float) -> "Blueprint":
        """The one that every variant of the game shares."""
        if (known := data.derived.get("blueprint")) is None or known.time_per_tick != time_per_tick:
            known = data.derived["blueprint"] = cls(data, time_per_tick)
        return known

    @property
    def id(self) -> str:
        return self.data.id

    @property
    def operators(self) -> int:
        """The residents that it needs, all or none."""
        return self.data.operators

    @cached_property
    def recipes(self) -> tuple[Recipe, ...]:
        """In data order."""
        return tuple(map(self._recipe, self.data.recipes))

    @cached_property
    def upkeep(self) -> Amounts:
        """Paid in every active tick, before any cycle."""
        return self._amounts("upkeep")

    @cached_property
    def stores(self) -> Amounts:
        """The room that it adds while it is active."""
        return self._amounts("stores")

    @cached_property
    def boosts(self) -> Amounts:
        """The share by which it raises everyone's outputs of a key while it is active."""
        return self._amounts("boosts")

    @cached_property
    def price(self) -> Amounts:
        """Paid once, to build it or to upgrade to it, while none is owned."""
        return self._amounts("price")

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
        named = (key for role in roles for key in self.data.amounts(ROLES[role]))
        return tuple(dict.fromkeys(named))

    def parameter(self, role: Role, key: str) -> str:
        """The name of the parameter for an amount of its own, as `barn.keep.grain`."""
        return f"{self.id}.{ROLES[role]}.{key}"

    def _amounts(self, role: Role, recipe: str | None = None) -> Amounts:
        amounts = self.data.amounts(ROLES[role], recipe)
        return {key: amount for key, amount in amounts.items() if amount}

    def _recipe(self, name: str) -> Recipe:
        cycle_time = self.data.cycle_times.get(name)
        work = work_in_tick(1, self.time_per_tick) if cycle_time is None else millionths(cycle_time)
        thresholds, inputs = self._amounts("thresholds", name), self._amounts("inputs", name)
        return Recipe(self.id, name, work, thresholds, inputs, self._draws(name))

    def _draws(self, recipe: str) -> tuple[Output, ...]:
        sure: dict[str, int] = {}
        by_chance = []
        for effect in self.data.effects:
            if (effect.operation, effect.recipe) != (ROLES["outputs"], recipe):
                continue
            amount = millionths(effect.amount)
            if effect.probability == 1:
                sure[effect.key] = sure.get(effect.key, 0) + amount
            else:
                by_chance.append(Output(effect.key, amount / MILLION, effect.probability))
        draws = (*(Output(key, amount / MILLION, 1.0) for key, amount in sure.items()), *by_chance)
        return tuple(draw for draw in draws if draw.amount and draw.probability)


@lru_cache
def work_in_tick(speed: float, time_per_tick: float) -> int:
    """`speed x time_per_tick` in millionths, halves up. Only a speed of 0 does no work."""
    exact = Decimal(str(speed)) * Decimal(str(time_per_tick)) * MILLION
    return max(int(exact.to_integral_value(ROUND_HALF_UP)), int(speed > 0))
