"""The wide sheet: one row for each building or recipe, read by the mapping that its titles mean."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from balance import limits
from balance.economy.formats.assembly import Draft, Line, Part
from balance.economy.formats.mapped import KINDS, BuildingRule, building_rules
from balance.economy.formats.sheets.columns import Columns
from balance.economy.formats.sheets.titles import Title, read_title
from balance.errors import DataError, Faults
from balance.files.mapping import FileMapping
from balance.files.tables import Sheet, Table, table_of
from balance.files.tables.sheet import HEADER_ROWS, text
from balance.files.tree import Node, Tree
from balance.findings import Finding
from balance.formatting import listing

_BUILDINGS = {"building", "machine", "recipe"}
_NAMES = {*_BUILDINGS, "id", "name", "type"}


def is_wide(sheet: Sheet, *, surely: bool) -> bool:
    """Whether its titles name rows and effects; `surely`, if they do so as no price list would."""
    titles = _header(sheet)[1]
    roles, fields = {title.role for title in titles} - {""}, {title.field for title in titles}
    is_chain = {"sup", "add"} <= roles or ("sup" in roles and any(t.kind == "item" for t in titles))
    if not surely:
        return bool(roles and (fields & _NAMES or is_chain))
    # Our own result tables have a `building`, or a `key` with what was `produced`.
    is_result = any(
        title.text in ("produced", "consumed", "penurie_rate", "payback") for title in titles
    )
    has_flows = bool(roles & {"sup", "add"} and fields & _NAMES)
    return not is_result and (is_chain or has_flows or bool(roles and fields & _BUILDINGS))


def no_header(sheet: Sheet) -> DataError:
    row, titles = _header(sheet)
    if not titles:
        return DataError("is empty", file=sheet.file)
    seen = listing([repr(title.text[:40]) for title in titles], most=12)
    fix = (
        "Use titles such as Building, Input, Input qty, Output and Cost (wood); or building, "
        "operation, key and amount. For other titles, `balance init` drafts a mapping."
    )
    cause = f"has no columns for buildings and their effects (found {seen})"
    return DataError(cause, file=sheet.file, place=sheet.place(row), fix=fix)


def wide_drafts(sheet: Sheet) -> tuple[list[Draft], list[Finding]]:
    """A draft for each row, and a note for each title that has two readings."""
    table = table_of(sheet, header=_header(sheet)[0])
    if not table.root:
        return [], []
    limits.refuse_above(limits.RECORDS, len(table.root), "rows", file=sheet.file)
    columns = Columns(table)
    (rule,) = building_rules(FileMapping({"buildings": columns.rule()}, table, KINDS))
    drafts = list(_drafts(rule, table, columns))
    if "level" in columns.fields:
        _chain_levels(drafts, columns.fields["level"])
    return drafts, columns.notes


def _header(sheet: Sheet) -> tuple[int, list[Title]]:
    """The first row with the most titles that mean something."""
    rows = [
        [read_title(" ".join(text(cell).split())) for cell in sheet.shown(row) if text(cell)]
        for row in range(min(len(sheet.rows), HEADER_ROWS))
    ]

    def score(row: int) -> tuple[int, bool, int]:
        known = sum(bool(title.field or title.role or title.kind) for title in rows[row])
        has_numbers = any(title.text[:1].isdigit() for title in rows[row])
        return known * (not has_numbers), bool(rows[row]), -row

    best = max(range(len(rows)), key=score, default=0)
    return best, rows[best] if rows else []


def _drafts(rule: BuildingRule, table: Table, columns: Columns) -> Iterator[Draft]:
    """A row with no id goes on with the building above."""
    above: Draft | None = None
    is_one_recipe = not columns.fields.keys() & {"building", "machine", "recipe"} and (
        read_title(columns.fields["id"]).field == "recipe"
    )
    with Faults() as faults:
        for scope in rule.rule.mapping.records_in(rule.rule, table):
            with faults.caught():
                cell = scope.record.child(columns.fields["id"])
                draft = rule.draft(scope, cell.text())
                (part,) = draft.parts
                if not part.lines and (len(scope.record.value) == 1 or not draft.id):
                    continue  # a heading or a note
                if is_one_recipe:
                    part.recipe = ""
                if not draft.id or table.is_merged(cell.steps[:1], columns.fields["id"]):
                    if above is None:
                        raise cell.error("is missing")
                    draft.id = above.id
                    if _goes_on(part, above.parts[0], scope.record):
                        above.parts[0].lines += _new_lines(part, above.parts[0])
                        draft.parts, part = [above.parts[0]], above.parts[0]
                        yield Draft(draft.id, draft.record, draft.fields)
                        continue
                above = draft
                yield draft


def _goes_on(part: Part, above: Part, record: Node) -> bool:
    """Whether a row with no id lists more of the recipe above, or is another recipe."""
    if part.recipe:
        return part.recipe == above.recipe
    time = part.cycle_time
    if (
        time
        and time.present
        and not (above.cycle_time and time.address == above.cycle_time.address)
    ):
        return False
    roles = {line.operation for line in _new_lines(part, above)}
    is_timed = above.cycle_time is not None and above.cycle_time.present
    if {"sup", "add"} <= roles and not is_timed and not above.recipe:
        return False
    if "add" in roles and not is_timed and not above.recipe:
        cause = "has no building, and could be another recipe, or one more output of that above"
        raise record.error(cause, "Repeat the building, or put the output in the row above.")
    return True


def _new_lines(part: Part, above: Part) -> list[Line]:
    """Without those in merged cells, which the row above has too."""
    seen = {(line.key, line.amount.slot.node.address) for line in above.lines}
    return [line for line in part.lines if (line.key, line.amount.slot.node.address) not in seen]


def _chain_levels(drafts: Sequence[Draft], title: str) -> None:
    """The rows of one building with several levels become `farm_1`, which upgrades to `farm_2`."""
    by_id: dict[str, dict[float, list[Draft]]] = {}
    for draft in drafts:
        levels = by_id.setdefault(draft.id, {})
        cell = draft.record.child(title)
        level = cell.value if isinstance(cell.value, int | float) else next(reversed(levels), 1)
        levels.setdefault(level, []).append(draft)
    for building, levels in by_id.items():
        if len(levels) > 1:
            for level, rows in levels.items():
                for draft in rows:
                    draft.record.child(title).text()
                    draft.id = f"{building}_{level:g}"
            for lower, higher in pairwise(sorted(levels)):
                fields = levels[lower][0].fields
                if not ("upgrade_target" in fields and fields["upgrade_target"].present):
                    fields["upgrade_target"] = Tree(levels[higher][0].id, "").top
