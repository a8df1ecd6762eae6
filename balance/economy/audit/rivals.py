"""Buildings and recipes that others beat in every respect."""

import math
from collections.abc import Container, Iterable, Iterator, Mapping
from itertools import islice
from typing import NamedTuple

import networkx as nx
import numpy as np

from balance.economy.audit.reach import Survey
from balance.economy.changes import as_changes, scaled_output
from balance.economy.names import in_words
from balance.economy.planning.costs import BUILDING_TICKS
from balance.economy.planning.plans import total
from balance.economy.planning.program import Program
from balance.economy.planning.ways import Way, Ways
from balance.economy.rules import Rules, Unit
from balance.economy.rules.recipes import Amounts
from balance.economy.rules.table import Relation
from balance.economy.rules.triggers import SetTech
from balance.economy.rules.units import highest
from balance.findings import Finding
from balance.formatting import listing, percent, rounded
from balance.problems import Changes

# Keeps the search linear when thousands of buildings make one key.
_RIVALS = 200
# How far the offered fix takes a dominated building past its rival.
_EDGE = 1.1
# Rates this close differ only by the rounding of amounts.
_SAME = 1e-6
# A gain below this share is the rounding of the data.
_NEGLIGIBLE = 1e-4
# Ways judged x ways in the data: a second or two. A larger book is judged from its top.
_MOST_PAIRS = 150_000


def dominated_buildings(survey: Survey) -> Iterable[Finding]:
    """Buildings that another matches in every respect and beats in one.

    Levels of an upgrade chain are no free choice: a building that leads to an upgrade is never
    dominated, and one that is reached by an upgrade is not compared. Nor is one that another
    building requires, or that a goal counts.
    """
    rules, names, for_sale = survey.rules, survey.names, survey.setup.for_sale
    data = survey.setup.catalogue.buildings.values()
    upgrades = {building.upgrade_target for building in data}
    units = {name: rules.unit(name) for name in rules.blueprints if name not in upgrades}
    traits = {name: _traits(unit) for name, unit in units.items()}
    rivals: dict[tuple[Relation, str], list[Unit]] = {}
    for name, unit in units.items():
        product = _main_product(unit)
        if not product or unit.blueprint.data.upgrade_target or name in rules.asked_for:
            continue
        if product not in rivals:
            makers = [each for each in rules.in_data(*product) if each.id in units]
            rivals[product] = sorted(makers, key=lambda each: -_size(each, *product))[:_RIVALS]
        for rival in rivals[product]:
            if name in for_sale and rival.id not in for_sale:
                continue  # A player cannot choose it.
            better = _advantages(traits[rival.id], traits[name])
            if better and _as_free(rival, unit) and _as_dependable(rules, rival.id, name):
                told = dict.fromkeys(phrase.format(in_words(gains)) for phrase, gains in better)
                respects = sum(len(gains) for _, gains in better)
                yield Finding(
                    "warning",
                    "dominated-building",
                    name,
                    f"{names.title(name)} is never the better choice.",
                    survey.file([unit]),
                    reason=f"{names.title(rival.id)} {listing(told)}, and is worse in nothing.",
                    fix=f"Give it an advantage, such as more {product[1]} or a lower cost.",
                    changes=_with_an_edge(unit, rival, respects, *product),
                )
                break


def recipes_never_best(survey: Survey) -> Iterable[Finding]:
    """Recipes that a chain or a mix of others beats, where no single building does."""
    rules, names = survey.rules, survey.names
    told = {finding.subject for finding in survey.found_by(dominated_buildings)}

    def title(way: Way) -> str:
        return names.recipe(way.mode[0]) if way.recipe else names.title(way.building)

    for way, rivals, savings in _outdone(rules):
        dependable = all(_as_dependable(rules, each.building, way.building) for each in rivals)
        if way.building in told or not dependable:
            continue
        saved = listing(
            ("no" if share > 1 - 1e-6 else f"{percent(round(share, 3))} less")
            + f" {'building time' if key == BUILDING_TICKS else key}"
            for key, share in savings.items()
        )
        yield Finding(
            "info",
            "never-best",
            way.label,
            f"The best way to make {listing(way.gives)} is never {title(way)}.",
            survey.file([way.unit]),
            reason=f"With {listing(map(title, rivals))}, the same takes {saved}, "
            "and no more of anything.",
            fix="Raise its output or lower its inputs, unless players get it earlier than those.",
        )


_Traits = dict[tuple[str, int], Amounts]
"""By the phrase for an advantage and by recipe: amounts, signed so that more is better."""


def _traits(unit: Unit) -> _Traits:
    def less(amounts: Amounts) -> Amounts:
        return {key: -amount for key, amount in amounts.items()}

    blueprint = unit.blueprint
    traits: _Traits = {}
    for place, recipe in enumerate(unit.recipes):
        made, used = unit.rates((recipe,))
        traits["makes {} more a tick", place] = made
        traits["uses {} less a tick", place] = less(used)
        traits["needs {} less", place] = less(recipe.thresholds)
    if not unit.recipes:
        traits["uses {} less a tick", 0] = less(blueprint.upkeep)
    return traits | {
        ("stores {} more", 0): blueprint.stores,
        ("boosts by {} more", 0): blueprint.boosts,
        ("costs {} less", 0): less(blueprint.price),
        ("is built sooner", 0): {"time": -blueprint.data.build_time},
        ("needs fewer operators", 0): {"operators": -blueprint.operators},
    }


def _advantages(rival: _Traits, own: _Traits) -> list[tuple[str, Amounts]]:
    """How the rival is better; nothing if it is worse in any way."""
    found: list[tuple[str, Amounts]] = []
    for trait in {**own, **rival}:
        theirs, ours = rival.get(trait, {}), own.get(trait, {})
        gains = {
            key: theirs.get(key, 0) - ours.get(key, 0)
            for key in {**theirs, **ours}
            if not math.isclose(theirs.get(key, 0), ours.get(key, 0), rel_tol=_SAME)
        }
        if any(gain < 0 for gain in gains.values()):
            return []
        found += [(trait[0], gains)] if gains else []
    return found


def _as_free(rival: Unit, unit: Unit) -> bool:
    """Whether the rival can be had and run wherever the unit can."""
    theirs, ours = rival.blueprint.data, unit.blueprint.data
    return (
        (len(unit.recipes) < 2 or len(rival.lines) == len(unit.lines))
        and all(need <= unit.needs.get(key, 0) for key, need in rival.needs.items())
        and theirs.cost_growth <= min(ours.cost_growth, 1)  # or its price would pass the other's
        and set(theirs.requires) <= set(ours.requires)
        and theirs.limit is None
    )


def _as_dependable(rules: Rules, rival: str, building: str) -> bool:
    """Whether the scenario does not hold the rival back, as the night does a solar panel."""
    ticks = rules.setup.ticks
    theirs, ours = (
        [unit.entry for unit in rules.units_of(name) or [rules.unit(name)]]
        for name in (rival, building)
    )
    changes = (when for name in (rival, building) for when, _ in rules.actions(SetTech, name))
    if any(when.depends_on_play for when in changes):
        return False
    return rules.tech(rival, ticks) >= rules.tech(building, ticks) and all(
        their.efficiency.middle >= our.efficiency.middle
        and their.speed >= our.speed
        and their.breakdown.middle <= our.breakdown.middle
        and (their.environment == our.environment or min(their.environment) >= max(our.environment))
        for their in theirs
        for our in ours
    )


def _main_product(unit: Unit) -> tuple[Relation, str] | None:
    if made := [key for recipe in unit.recipes[:1] for key in recipe.outputs]:
        return "makes", made[0]
    return next((("stores", key) for key in unit.blueprint.stores), None)


def _size(unit: Unit, relation: Relation, key: str) -> float:
    if relation == "stores":
        return unit.blueprint.stores[key]
    return unit.rates(unit.recipes[:1]).made.get(key, 0.0)


def _with_an_edge(
    unit: Unit, rival: Unit, respects: int, relation: Relation, key: str
) -> Changes | None:
    """More of its product than the rival has or, if that is all that it lacks, as much."""
    factor = _size(rival, relation, key) / _size(unit, relation, key)
    is_only_lack = respects == 1 and factor > 1
    factor *= 1 if is_only_lack else _EDGE
    if relation == "stores":
        name, amount = unit.blueprint.parameter("stores", key), factor * unit.blueprint.stores[key]
    else:
        name, amount = scaled_output(unit.recipes[0], key, factor)
    return as_changes({name: amount if is_only_lack else rounded(amount, 3)})


class _Outdone(NamedTuple):
    """A way, the ways that make all that it makes for less, and the share that they save."""

    way: Way
    by: list[Way]
    savings: Mapping[str, float]  # by key, or `BUILDING_TICKS`


def _outdone(rules: Rules) -> Iterator[_Outdone]:
    """The ways whose output others make with no more of any material or of building time.

    That holds whatever each material is worth. Levels of an upgrade chain are no free choice,
    and a building that stores or boosts has other uses, so neither is judged.
    """
    ways = Ways.in_data(rules)
    only_makers = _only_makers(ways, rules.setup.supplied)
    targets = {each.data.upgrade_target for each in rules.blueprints.values()}

    def is_judged(way: Way) -> bool:
        blueprint = way.unit.blueprint
        has_uses = blueprint.stores or blueprint.boosts or blueprint.data.upgrade_target
        contested = way.gives and all(len(ways.makers[key]) > 1 for key in way.gives)
        return bool(contested and not has_uses and way.building not in targets)

    for way in islice(filter(is_judged, ways.all), _MOST_PAIRS // max(len(ways.all), 1)):
        materials, time, suppliers = _traced(way, only_makers)
        if not materials.keys().isdisjoint(way.gives):
            continue  # It unpacks what another has packed.
        rivals = Ways(
            each
            for each in ways.leading_to(way.gives, materials).all
            if each in suppliers or (each.building not in targets and _can_stand_in(each, way))
        )
        if rivals.from_scratch(materials).issuperset(way.gives):
            yield from _cheaper(way, rivals.all, {**materials, BUILDING_TICKS: time})


def _only_makers(ways: Ways, supplied: Container[str]) -> dict[str, Way]:
    """For each key that comes from one plain recipe, outside any loop: that recipe."""
    looped = {
        key
        for loop in nx.strongly_connected_components(ways.graph)
        if len(loop) > 1
        for key in loop
    }
    return {
        key: maker
        for key, (maker, *others) in ways.makers.items()
        if not (
            others or maker.extracts or len(maker.gives) > 1 or key in looped or key in supplied
        )
    }


def _traced(way: Way, only_makers: Mapping[str, Way]) -> tuple[dict[str, float], float, set[Way]]:
    """What a tick of it takes, traced back as far as there is only one way to make a thing."""
    materials, time, passed = dict(way.takes), 1.0, set[Way]()
    while makers := {key: only_makers[key] for key in materials if key in only_makers}:
        counts = {maker: materials.pop(key) / maker.gives[key] for key, maker in makers.items()}
        materials = total([(materials, 1), *((maker.takes, n) for maker, n in counts.items())])
        time += sum(counts.values())
        passed.update(counts)
    return materials, time, passed


def _can_stand_in(rival: Way, way: Way) -> bool:
    """Whether it is no harder to build, to staff or to unlock, and brings in no other material."""
    if rival is way or (rival.extracts and not rival.gives.keys() <= way.gives.keys()):
        return False

    def demands(each: Way) -> dict[object, float]:
        blueprint = each.unit.blueprint
        thresholds = highest(recipe.thresholds for recipe in each.mode)
        return {
            **{("price", key): amount for key, amount in blueprint.price.items()},
            **{("threshold", key): amount for key, amount in thresholds.items()},
            **dict.fromkeys(blueprint.data.requires, 1),
            ("operators",): blueprint.operators,
            ("build ticks",): blueprint.build_ticks,
        }

    own = demands(way)
    is_capped = rival.unit.blueprint.data.limit is not None
    return not is_capped and all(most <= own.get(name, 0) for name, most in demands(rival).items())


def _cheaper(way: Way, rivals: list[Way], budget: Amounts) -> Iterator[_Outdone]:
    columns = [{**rival.rates.net, BUILDING_TICKS: -1.0} for rival in rivals]
    shares = np.array(
        [[-column.get(key, 0) / most for key, most in budget.items()] for column in columns]
    )
    program = Program(columns, total([(way.gives, 1), (budget, -1)]))
    found = program.cheapest([np.maximum(shares, 0).sum(axis=1)], np.ones(len(rivals), dtype=bool))
    if found is not None:
        saved = dict(zip(budget, np.minimum(1 - found @ shares, 1), strict=True))
        if savings := {key: share for key, share in saved.items() if share > _NEGLIGIBLE}:
            yield _Outdone(
                way, [rival for rival, n in zip(rivals, found, strict=True) if n], savings
            )
