"""Small economies written in a line or two."""

from balance.economy.model import Economy
from balance.economy.scenario import read_scenario
from balance.economy.spec import OPERATIONS, Building, Catalogue, Effect

POOLS = {"beer", "water", "power"}


def building(name, **fields):
    """`building("PUMP", sup={"power": 2}, add={"water": 10})`. Keys in POOLS are pools."""
    effects = tuple(
        Effect(operation, key, amount, stock=key not in POOLS)
        for operation in OPERATIONS
        for key, amount in fields.pop(operation, {}).items()
    )
    return Building(name, name, effects, file=f"{name}.json", **fields)


def economy(*buildings, **scenario):
    """An entry of `build` may be just an id."""
    if "build" in scenario:
        scenario["build"] = [{"id": it} if isinstance(it, str) else it for it in scenario["build"]]
    catalogue = Catalogue("sketch", {each.id: each for each in buildings})
    return Economy(catalogue, read_scenario({"ticks": 100} | scenario)[0])
