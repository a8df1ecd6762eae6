"""A commented `scenario.toml` to start from, in the names of the game at hand."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from balance.economy.scenario import Scenario
from balance.economy.setup import DEFAULT_REPAIR_TICKS, Entry, Setup, resolve
from balance.economy.spec import CONSUME, PRODUCE, Catalogue
from balance.files.numbers import digits

_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")
_EXAMPLE_CAPACITY = 100


def scenario_template(setup: Setup) -> str:
    """The scenario that spells out this game's defaults, with every other setting as a comment."""
    defaults = resolve(setup.catalogue, Scenario())
    sections = (_general, _start, _capacity, _decay, _chance, _builds, _event, _player, _targets)
    return "\n\n".join("\n".join(section(defaults)) for section in sections) + "\n"


def _general(setup: Setup) -> Iterator[str]:
    buildings = setup.catalogue.buildings
    yield f"# The colony in which {one_line(setup.catalogue.name)} is played."
    yield "# As written, it gives the same results as having no scenario. To use a setting that is"
    yield "# commented out, remove its #. A value such as { min = 1, max = 3 } is drawn once a run."
    yield ""
    yield f"ticks = {setup.ticks}"
    yield f'order = "{setup.order}"  # who works first; also "fill_first" or "shuffled"'
    if any(building.requires_operator for building in buildings.values()):
        posts = sum(buildings[name].requires_operator for name in setup.buildings)
        yield f"# residents = {posts}  # one for each building that needs an operator"
    if any(building.build_time or building.cycle_times for building in buildings.values()):
        yield "time_per_tick = 1  # how much cycle time and build time passes in a tick"
    yield "# idle_when_full = true  # a building waits for room, and wastes none of its output"
    yield ""
    yield "# Stocks that never run out. By default: those that are used, and that nothing provides."
    supplied = [_quoted(key) for key in setup.catalogue.keys if key in setup.supplied]
    yield f"# supplied = [{', '.join(supplied)}]"


def _start(setup: Setup) -> Iterator[str]:
    yield "[start]  # the level of each resource before the first tick"
    for key in setup.catalogue.keys:
        if key in setup.start:
            yield f"{_key(key)} = {digits(setup.start[key].min)}  # its highest threshold"
        elif key in setup.supplied:
            yield f"# {_key(key)} = 0  # supplied for now; with a level here, it can run out"
        else:
            yield f"# {_key(key)} = 0"


def _capacity(setup: Setup) -> Iterator[str]:
    yield "[capacity]  # room beyond what buildings keep; a stock that is listed here gets a cap"
    pools = [key for key in setup.catalogue.keys if key in setup.pools]
    examples = [key for key in setup.catalogue.keys if key not in setup.supplied][:1]
    yield from (f"# {_key(key)} = {_EXAMPLE_CAPACITY}" for key in pools or examples)


def _decay(setup: Setup) -> Iterator[str]:
    yield "[decay]  # the share of a stock that spoils in each tick"
    stocks = [key for key in setup.catalogue.keys if key not in setup.supplied]
    yield from (f"# {_key(key)} = 0.01" for key in stocks[:1])


def _chance(setup: Setup) -> Iterator[str]:
    yield "[chance]  # with none, every run is alike; a [[build]] may have its own values"
    yield "# breakdown = 0.01  # for each building and tick"
    yield f'# repair_ticks = 5  # or "never"; {DEFAULT_REPAIR_TICKS} if left out'
    yield "# output_spread = 0.1  # each tick's output is within 10 % of its amount"
    if any(building.requires_operator for building in setup.catalogue.buildings.values()):
        yield "# skill = { min = 0.8, max = 1.2 }  # multiplies the output of a staffed building"


def _builds(setup: Setup) -> Iterator[str]:
    yield "# The buildings, in run order."
    for position, entry in enumerate(setup.entries):
        yield ""
        yield from _build(entry, setup.catalogue, setup.ticks)
        if position == 0:
            yield "# at = 10  # scheduled: paid for from this tick on, not standing at the start"
            yield "# efficiency = 1.5  # multiplies its output"
            yield "# environment = [1, 1, 0.5, 0]  # a factor for each tick, repeating"
            yield "# speed = 2  # how fast its cycles go"
            yield "# idle_when_full = true  # for this building alone"


def _build(entry: Entry, catalogue: Catalogue, ticks: int) -> Iterator[str]:
    building, *upgrades = catalogue.chain(entry.levels[0])
    name = catalogue.buildings[building].name
    yield "[[build]]"
    yield f"id = {_quoted(building)}" + (f"  # {one_line(name)}" if name != building else "")
    yield "count = 1"
    recipes = dict.fromkeys(each.recipe for each in catalogue.buildings[building].effects)
    if len(recipes) > 1:
        named = toml_value([recipe for recipe in recipes if recipe])
        yield f"# recipes = {named}  # it runs only these, in this order"
    if upgrades:
        times = [ticks * level // (len(upgrades) + 1) for level in range(1, len(upgrades) + 1)]
        yield f"# upgrade_at = {times}  # to {one_line(', then '.join(upgrades))}"


def _event(setup: Setup) -> Iterable[str]:
    building = setup.buildings[0]
    return [
        "# Something that happens in the course of a run.",
        "# [[event]]",
        "# tick = 100",
        "# every = 30  # to repeat it",
        "# probability = 0.2",
        *(f"# add = {{ {_key(key)} = 50 }}  # may be negative" for key in setup.catalogue.keys[:1]),
        f"# tech = {{ {_key(building)} = 1.2 }}  # multiplies a building's or category's output",
        f"# damage = [{_quoted(building)}]  # likewise pause and resume",
        *(
            f"# below = {{ {_key(key)} = 20 }}  # only while this holds"
            for key in setup.catalogue.keys[:1]
        ),
        "# once = true",
    ]


def _player(setup: Setup) -> Iterator[str]:
    buildings = setup.catalogue.buildings
    priced = [name for name, building in buildings.items() if building.amounts("cost")]
    yield "# Something to reach. Like an event, it may ask for at_least, below, built and short."
    yield "# [[goal]]"
    yield '# id = "goal"'
    yield f"# built = {{ {_key((priced or list(buildings))[-1])} = 2 }}"
    if priced:
        yield ""
        yield "# Someone who buys buildings. Set count = 0 above for those that must be bought."
        yield "# [player]"
        yield f'# bot = "greedy"  # or "random"; or in its place, plan = {toml_value(priced[:2])}'
        yield "# every = 1  # the ticks between two moves"


def _targets(setup: Setup) -> Iterator[str]:
    yield "[targets]  # what `balance check` holds the game to, and `balance tune` aims for"
    buildings = setup.catalogue.buildings
    consumers = [name for name in setup.buildings if buildings[name].amounts(CONSUME)]
    for name in (consumers or setup.buildings)[:3]:
        yield f"# {_quoted(f'penurie_rate.{name}')} = {{ max = 0.05 }}"
    filled = (key for name in setup.buildings for key in buildings[name].amounts(PRODUCE))
    for key in [key for key in filled if key in setup.pools][:1]:
        yield f"# {_quoted(f'saturation_rate.{key}')} = {{ max = 0.5 }}"


def toml_value(value: str | float | list[Any]) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(toml_value, value))}]"
    return _quoted(value) if isinstance(value, str) else digits(value)


def _key(name: str) -> str:
    return name if _BARE_KEY.fullmatch(name) else _quoted(name)


def _quoted(text: str) -> str:
    escaped = (
        character if character.isprintable() else f"\\U{ord(character):08X}"
        for character in text.replace("\\", "\\\\").replace('"', '\\"')
    )
    return f'"{"".join(escaped)}"'


def one_line(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)
