"""The colony that the speed of ticks is measured on, at any size."""

import json
import random
from dataclasses import dataclass
from pathlib import Path

import tomlkit

import balance

BREAKDOWN = 0.01
REPAIR_TICKS = 5
SPREAD = 0.1
POPULATION = 100
START = 50


@dataclass(frozen=True)
class Design:
    """A building with a threshold of population, 0 to 2 inputs, an output and a `keep` of it."""

    name: str
    threshold: int
    inputs: dict[str, int]
    output: str
    amount: int
    keep: int


@dataclass(frozen=True)
class Layout:
    """A colony in plain values, which each engine under comparison builds its own model from."""

    designs: list[Design]
    pools: list[str]
    ticks: int

    @property
    def building_ticks(self) -> int:
        """The work of one run."""
        return len(self.designs) * self.ticks


def layout(buildings: int = 50, ticks: int = 500) -> Layout:
    """Two pools for every five buildings; about a third of the turns end in penurie."""
    draw = random.Random(0)
    pools = [f"pool{number}" for number in range(max(buildings * 2 // 5, 3))]
    designs = []
    for number in range(buildings):
        output = pools[number % len(pools)]
        inputs = draw.sample([pool for pool in pools if pool != output], number % 3)
        designs.append(
            Design(
                name=f"building{number}",
                threshold=draw.randint(10, POPULATION),
                inputs={pool: draw.randint(4, 12) for pool in inputs},
                output=output,
                amount=draw.randint(4, 12),
                keep=draw.randint(50, 150),
            )
        )
    return Layout(designs, pools, ticks)


def economy(colony: Layout):
    """The colony as a `balance` model."""
    return balance.load_economy(list(map(_effect_json, colony.designs)), _scenario(colony))


def save(colony: Layout, folder: Path, chance: bool = True) -> None:
    """The colony as a game's files. Its buildings are listed, or it would be a recipe book."""
    folder.mkdir()
    buildings = json.dumps(list(map(_effect_json, colony.designs)))
    (folder / "buildings.json").write_text(buildings, encoding="utf-8")
    scenario = _scenario(colony) | {"build": [{"id": design.name} for design in colony.designs]}
    if not chance:
        del scenario["chance"]
    (folder / "scenario.toml").write_text(tomlkit.dumps(scenario), encoding="utf-8")


def _scenario(colony: Layout) -> dict:
    return {
        "ticks": colony.ticks,
        "start": {"population": POPULATION, **dict.fromkeys(colony.pools, START)},
        "chance": {"breakdown": BREAKDOWN, "repair_ticks": REPAIR_TICKS, "output_spread": SPREAD},
    }


def _effect_json(design: Design) -> dict:
    effects = [
        ("population", "POP", "check", design.threshold),
        *((pool, "consomation", "sup", amount) for pool, amount in design.inputs.items()),
        (design.output, "production", "add", design.amount),
        (design.output, "stockage", "keep", design.keep),
    ]
    fields = ("cible", "type_objet", "operation", "valeur")
    effets = [dict(zip(fields, effect, strict=True)) for effect in effects]
    return {"id": design.name, "nom": design.name, "effets": effets}
