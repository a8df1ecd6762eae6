"""A building that lists its levels, as one building for each level, each upgrading to the next."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from balance.economy.formats.assembly import Draft, Part
from balance.files.tree import Node, Tree

_OF_THE_FIRST = ("requires", "limit", "upgrade_target")


def as_levels(building: Draft, levels: Sequence[Draft]) -> list[Draft]:
    """A building with outputs of its own is itself the first level."""
    is_first = any(line.operation == "add" for part in building.parts for line in part.lines)
    chain = [building] if is_first else []
    for level in levels:
        chain.append(_completed(level, building, len(chain) + 1))
    for lower, higher in pairwise(chain):
        lower.fields["upgrade_target"] = _constant(higher.id, building)
    return chain


def _completed(level: Draft, building: Draft, number: int) -> Draft:
    """A level takes from the building what it does not give itself. Only the first pays for it."""
    given = {line.operation for part in level.parts for line in part.lines}
    given |= {"cost"} if number > 1 else set()
    shared, *recipes = (
        replace(part, lines=[line for line in part.lines if line.operation not in given])
        for part in building.parts
    )
    own, *own_recipes = level.parts
    timed = own if own.cycle_time and own.cycle_time.present else shared
    joined = Part(own.recipe, [*shared.lines, *own.lines], timed.cycle_time, timed.speed)
    fields = dict(building.fields)
    if number > 1:
        fields = {name: node for name, node in fields.items() if name not in _OF_THE_FIRST}
        if "name" in fields and fields["name"].present:
            fields["name"] = _constant(f"{fields['name'].text()} {number}", building)
    fields |= {name: node for name, node in level.fields.items() if node.present}
    default = building.id if number == 1 else f"{building.id}_{number}"
    parts = [joined, *(own_recipes or recipes)]
    return Draft(level.id or default, building.record, fields, parts)


def _constant(text: str, building: Draft) -> Node:
    return Tree(text, building.record.tree.file).top
