"""Small economies written in a line or two."""

from pathlib import Path

import balance
from balance.economy.model import Economy
from balance.economy.scenario import read_scenario
from balance.economy.spec import OPERATIONS, Building, Catalogue, Effect

POOLS = {"beer", "water", "power"}


def building(name, recipes=None, **fields):
    """`building("PUMP", sup={"power": 2}, add={"water": 10})`. Keys in POOLS are pools.

    `recipes` holds more such effects, by recipe. With `probability`, every output has that chance.
    """
    chance = fields.pop("probability", 1)
    own = {operation: fields.pop(operation, {}) for operation in OPERATIONS}
    effects = tuple(
        Effect(
            operation,
            key,
            amount,
            key not in POOLS,
            "",
            recipe,
            chance if operation == "add" else 1,
        )
        for recipe, operations in {"": own, **(recipes or {})}.items()
        for operation, amounts in operations.items()
        for key, amount in amounts.items()
    )
    return Building(name, name, effects, file=f"{name}.json", **fields)


def economy(*buildings, **scenario):
    """An entry of `build` may be just an id."""
    if "build" in scenario:
        scenario["build"] = [{"id": it} if isinstance(it, str) else it for it in scenario["build"]]
    catalogue = Catalogue("sketch", {each.id: each for each in buildings})
    return Economy(catalogue, read_scenario({"ticks": 100} | scenario)[0])


def worked_case(name):
    return balance.load(Path(__file__).parents[1] / "cases" / "faults" / name)
