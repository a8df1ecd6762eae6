"""Drafts the mapping for files that do not load as they are, from what their records hold.

1. `groups` sorts the files, and `shapes` takes together all the values at each path in them.
2. In each kind of record, `amounts` finds resources, by their layout and by the `words` in their
   fields' names. `processes` adds the id and the time.
3. `candidates` picks the buildings and recipes, and `objections` says why they may be wrong.
4. Here they become the text of a mapping, and the account of it that its user checks.
"""

import textwrap
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from balance.economy.formats.catalogue import read_catalogue
from balance.economy.formats.drafting.candidates import RuleCandidate, choose
from balance.economy.formats.drafting.groups import DataSurvey
from balance.economy.formats.drafting.objections import objections, unread
from balance.economy.formats.drafting.processes import Process
from balance.economy.formats.template import one_line, toml_value
from balance.economy.spec import CONSUME, PRODUCE, Building, Catalogue, Operation
from balance.errors import DataError
from balance.formatting import counted, exact, listing

_TAKEN_AS = {
    "cost": "the price of building",
    "upkeep": "upkeep",
    "keep": "storage",
    CONSUME: "inputs",
    PRODUCE: "outputs",
    "flow": "inputs if negative, and outputs if positive",
}
_SETTINGS = {
    "cycle_time": "the cycle time",
    "build_time": "the build time",
    "upgrade_target": "the next level",
    "operators": "the number of workers",
}
_HEADER = "Drafted by `balance init`. It says where the game keeps its numbers: edit it freely."
_IF_NOTHING = (
    "A record should hold amounts, such as inputs and outputs. You can also write a mapping."
)
_VERBS = {"cost": "costs", "upkeep": "upkeep", "keep": "stores", CONSUME: "takes", PRODUCE: "makes"}
_WIDTH = 98
_SHOWN = 4


@dataclass(frozen=True)
class MappingDraft:
    """`account` says what was taken for what. A draft with `objections` may be wrong as a whole."""

    text: str
    account: Sequence[str]
    preview: Sequence[str]
    objections: Sequence[str]


def draft_mapping(source: Path) -> MappingDraft:
    """A mapping for the files under `source`. If none holds an economy, a `DataError`."""
    survey = DataSurvey(source)
    chosen, left_out = choose(survey.groups)
    if not chosen:
        cause = "holds nothing that looks like buildings or recipes"
        nothing = DataError(cause, file=source, fix=_IF_NOTHING)
        nothing.faults += [each.faults[0] for each in survey.faults.values()]
        raise nothing
    lines, account = _comment(_HEADER), list[str]()
    for candidate in chosen:
        where = _where(candidate, survey)
        notes = list(_notes(candidate))
        lines += ["", *(line for note in notes for line in _comment(note))]
        lines += _rule(candidate, where)
        if lookup := candidate.lookup:
            values = {**_where(lookup.target, survey), "key": lookup.key, "by": lookup.by}
            lines += ["", f"[lookups.{lookup.name}]", *_fields(values)]
        account += [f"{_records(candidate, where)}:", *_taken(candidate)]
        account += [f"  {note}" for note in notes]
    remarks = [
        f"Left out: {_records(each, _where(each, survey))}, because {reason}."
        for each, reason in list(left_out.items())[:8]
    ]
    remarks += [f"Not read: {error.faults[0]}" for error in list(survey.faults.values())[:5]]
    lines += [line for remark in remarks for line in ["", *_comment(remark)]]
    account = [one_line(line) for line in (*account, *remarks)]
    text, unsure = "\n".join(lines) + "\n", objections(chosen, left_out, survey.faults)
    try:
        preview = list(_preview(read_catalogue(source, mapping=tomllib.loads(text))))
    except DataError as error:
        preview = []
        unsure += [f"It does not load: {fault}" for fault in error.faults[:_SHOWN]]
    warnings = [line for each in unsure for line in _comment(f"UNSURE: {each}")]
    return MappingDraft("\n".join([*warnings, text]), account, preview, unsure)


def _preview(catalogue: Catalogue) -> Iterator[str]:
    """The first buildings that do something, as they load."""
    buildings = sorted(catalogue.buildings.values(), key=lambda each: not each.recipes)
    yield f"It loads {counted(len(buildings), 'building')}. The first are:"
    for building in buildings[:_SHOWN]:
        lasting = [_clause(building, each, None) for each in ("cost", "upkeep", "keep")]
        yield one_line(f"  {building.id}: {'; '.join(filter(None, lasting))}").rstrip(": ")
        for recipe in building.recipes[:_SHOWN]:
            flows = filter(None, (_clause(building, each, recipe) for each in (CONSUME, PRODUCE)))
            time = building.cycle_times.get(recipe)
            cycle = f"in a cycle of {exact(time)}" if time else "in each tick"
            yield one_line(f"    {'; '.join(flows)}; {cycle}")


def _clause(building: Building, operation: Operation, recipe: str | None) -> str:
    amounts = [
        f"{exact(each.amount)} {'of no. ' * each.key.isdecimal()}{each.key}"
        + (f" (chance {exact(each.probability)})" if each.probability < 1 else "")
        for each in building.effects
        if each.operation == operation and recipe in (None, each.recipe)
    ]
    return f"{_VERBS[operation]} {listing(amounts)}" if amounts else ""


def _where(candidate: RuleCandidate, survey: DataSurvey) -> dict[str, Any]:
    names = [outer.name for each in candidate.amounts for outer in each.holder.up_to(None)[-2:-1]]
    return survey.where(candidate.group, candidate.own.shape, names, candidate.only)


def _records(candidate: RuleCandidate, where: Mapping[str, Any]) -> str:
    files = [where["files"]] if isinstance(where["files"], str) else where["files"]
    inside = "".join(f", {where[name]}" for name in ("sheet", "each") if name in where)
    count = candidate.own.kept if candidate.only and "each" in where else len(candidate.own.shape)
    return f"{counted(count, 'record')} in {listing(files, 2)}{inside}"


def _rule(candidate: RuleCandidate, where: Mapping[str, Any]) -> Iterator[str]:
    yield from _tables("buildings", candidate.own, where)
    for kind, process in _parts(candidate):
        each = {"each": path} if (path := candidate.path_to(process)) != "$" else {}
        yield from ["", *_tables(f"buildings.{kind}", process, each)]


def _parts(candidate: RuleCandidate) -> list[tuple[str, Process]]:
    levels = (("levels", each) for each in candidate.levels)
    return [*(("recipes", each) for each in candidate.recipes), *levels]


def _tables(title: str, process: Process, where: Mapping[str, Any]) -> Iterator[str]:
    yield from [f"[[{title}]]", *_fields({**where, **process.settings})]
    for each in process.amounts:
        yield from ["", f"[[{title}.effects]]"]
        yield from _fields({"operation": each.operation, **each.rule})


def _fields(values: Mapping[str, Any]) -> list[str]:
    return [f"{name} = {toml_value(value)}" for name, value in values.items()]


def _comment(text: str) -> list[str]:
    return [f"# {line}" for line in textwrap.wrap(one_line(text), _WIDTH, break_on_hyphens=False)]


def _taken(candidate: RuleCandidate) -> Iterator[str]:
    """What was taken for what."""
    parts = _parts(candidate)[: len(candidate.recipes) + 1]
    for kind, process in [("", candidate.own), *parts]:
        indent = "    " if kind else "  "
        if kind and candidate.path_to(process) == "$":
            yield f"  lists with an item for each of {len(candidate.levels)} levels. For the first:"
        elif kind:
            yield f"  {_field(candidate.path_to(process))}: its {kind}"
        for setting, value in process.settings.items():
            path = value if isinstance(value, str) else value[0]
            is_machine = setting == "id" and "recipe" in process.settings
            meaning = "its building" if is_machine else _SETTINGS.get(setting, f"the {setting}")
            yield f"{indent}{_field(path)}: {meaning}"
        for each in process.amounts:
            taken_as = _TAKEN_AS[each.operation or ""]
            field = _field(each.holder.path_from(process.shape))
            if process.makes_itself and each.operation == PRODUCE:
                field = "the record itself"
            yield f"{indent}{field}: {taken_as} ({listing(dict.fromkeys(each.names), 3)})"


def _field(path: str) -> str:
    return "its name in the list" if path == "~" else path.removeprefix("$").removeprefix(".")


def _notes(candidate: RuleCandidate) -> Iterator[str]:
    doubts = dict.fromkeys(doubt for each in candidate.processes for doubt in each.doubts)
    yield from (f"Check: {doubt}" for doubt in doubts)
    if all(name.lstrip("-").isdecimal() for name in candidate.names()):
        why = "the C# of their enum is not here" if candidate.group.is_unity else "the data does"
        yield f"Check: the resources go by their numbers, as {why}."
    if unused := dict.fromkeys(each.name for each in unread(candidate) if each.has_numbers):
        yield f"Numbers left out: {listing(unused, 30)}."
