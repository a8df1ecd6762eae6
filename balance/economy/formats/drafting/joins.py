"""Joins recipes to the buildings that run them, where a game keeps the two in lists apart."""

from collections.abc import Sequence

from balance.economy.formats.drafting import words
from balance.economy.formats.drafting.candidates import Candidate, Lookup, describe
from balance.economy.formats.drafting.processes import FLOWS, Process, own_fields
from balance.economy.formats.drafting.shapes import MOSTLY, Shape

_MACHINE = "machine"


def join(chosen: list[Candidate], left_out: dict[Candidate, str]) -> None:
    """Two kinds of record are joined if a field of one holds the ids of the other."""
    flat = [each for each in (*chosen, *left_out) if each.own.ids and len(each.processes) == 1]
    books = [each for each in flat if each in chosen and each.names(*FLOWS)]
    priced = [each for each in flat if each.names("cost", "upkeep") and not each.names("add")]
    for book in books:
        for machines in (each for each in priced if not each.is_of_another_kind):
            name = _MACHINE + "s" * sum(each.lookup is not None for each in books)
            if machines is not book and _joined(book, machines, name):
                if left_out.pop(machines, None):
                    chosen.append(machines)
                    describe(machines)
                break


def _joined(book: Candidate, machines: Candidate, name: str) -> bool:
    recipe, machine = book.own, machines.own
    own_id, machine_id = recipe.settings["id"], machine.settings["id"]
    if set(recipe.ids) & set(machine.ids):
        return False  # Buildings are then what the recipes make, and one id would mean both.
    if link := _citing(recipe, machine.ids):
        recipe.used.add(link)
        by = link.path_from(recipe.shape).replace("[*]", "[0]")
        is_shared = len(link) > len({*link.owners(recipe.shape)})
        building, lookup = by, Lookup(name, machines, machine_id, by)
    elif (link := _citing(machine, recipe.ids)) and machine_id != "~":
        machine.used.add(link)
        is_shared = len(link.names) > len(set(link.names))
        building = f"${name}{machine_id[1:]}"
        lookup = book.lookup = Lookup(name, machines, link.path_from(machine.shape), own_id)
    else:
        return False
    for setting in ("name", "category"):  # which would be the building's
        recipe.settings.pop(setting, None)
    recipe.settings |= {"id": [building, own_id], "recipe": own_id}
    if is_shared:
        recipe.guesses.append("A recipe that several buildings can run is given to the first only.")
    speeds = (each for each in own_fields(machine) if words.SPEED(each.name) and each.numbers)
    if (speed := next(speeds, None)) and "cycle_time" in recipe.settings:
        machine.used.add(speed)
        book.lookup = lookup
        recipe.settings["speed"] = f"${name}{speed.path_from(machine.shape)[1:]}"
    return True


def _citing(process: Process, ids: Sequence[str]) -> Shape | None:
    """The field, or the items of the list, whose values are among these ids."""
    known = set(ids)
    for field in own_fields(process):
        cited = field.items if field.kind == "list" else field
        is_code = cited.kind == "number" and (
            words.BUILDINGS(field.name) or words.RECIPE(field.name)
        )
        is_link = (is_code or cited.kind in ("text", "reference")) and not words.ASIDE(field.name)
        if is_link and sum(name in known for name in cited.names) >= MOSTLY * len(cited) > 0:
            return cited
    return None
