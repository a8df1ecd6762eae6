"""The wide sheet: one row for each building or recipe, read by the mapping that its titles mean."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, zip_longest

from balance import limits
from balance.economy.formats.assembly import Draft, EffectLine, Part
from balance.economy.formats.mapped import KINDS, BuildingRule, building_rules
from balance.economy.formats.sheets.header import Header
from balance.economy.formats.sheets.titles import Title, read_title
from balance.economy.spec import CONSUME, PRODUCE
from balance.errors import DataError, Faults
from balance.files.mapping import FileMapping
from balance.files.tables import Sheet, SheetTable, table_of
from balance.files.tables.table import HEADER_ROWS, is_number, text, titled_columns
from balance.files.tree import Node, Tree
from balance.findings import Finding
from balance.formatting import listing

_BUILDINGS = {"building", "machine", "recipe"}
_NAMES = {*_BUILDINGS, "id", "name", "type"}


def is_wide(sheet: Sheet, *, surely: bool) -> bool:
    """Whether its titles name rows and effects; `surely`, if they do so as no price list would."""
    titles = _header(sheet)[1]
    roles, fields = {title.role for title in titles} - {""}, {title.field for title in titles}
    is_chain = {CONSUME, PRODUCE} <= roles or (
        CONSUME in roles and any(t.kind == "item" for t in titles)
    )
    if not surely:
        return bool(roles and (fields & _NAMES or is_chain))
    # Our own result tables have a `building`, or a `key` with what was `produced`.
    is_result = any(
        title.text in ("produced", "consumed", "penurie_rate", "payback") for title in titles
    )
    has_flows = bool(roles & {CONSUME, PRODUCE} and fields & _NAMES)
    return not is_result and (is_chain or has_flows or bool(roles and fields & _BUILDINGS))


def names_buildings(sheet: Sheet) -> bool:
    """Whether it has a column of buildings, and is none of our own result tables."""
    return any(each.field in _BUILDINGS and not each.text.islower() for each in _header(sheet)[1])


def no_header(sheet: Sheet) -> DataError:
    row, titles = _header(sheet)
    if not (titles := [title for title in titles if title.text]):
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
    row, titles = _header(sheet)
    last = row + _is_translated(sheet, row, titles)
    table = table_of(sheet, header=last, columns=_columns(sheet, row, titles))
    if not table.root:
        return [], []
    limits.refuse_above(limits.RECORDS, len(table.root), "rows", file=sheet.file)
    table.takes_new_columns = True
    columns = Header(table)
    (rule,) = building_rules(FileMapping({"buildings": columns.rule()}, table, KINDS))
    drafts = list(_drafts(rule, table, columns))
    if "level" in columns.fields:
        _chain_levels(drafts, columns.fields["level"].title.text)
    return drafts, columns.notes


def _header(sheet: Sheet) -> tuple[int, list[Title]]:
    """The first row with the most titles that mean something, and a title for each column."""
    height = min(len(sheet.rows), HEADER_ROWS)
    rows = [[" ".join(text(cell).split()) for cell in sheet.shown(row)] for row in range(height)]
    choices = list(enumerate(rows))
    choices += [
        (row, both) for row in range(1, height) if (both := _grouped(*rows[row - 1 : row + 1]))
    ]

    def score(choice: tuple[int, list[str]]) -> tuple[int, int, bool, int]:
        row, texts = choice
        titles = [] if any(each[:1].isdigit() for each in texts) else list(map(read_title, texts))
        known = sum(bool(title.field or title.role or title.kind) for title in titles)
        return known, sum(bool(title.role) for title in titles), any(texts), -row

    row, texts = max(choices, key=score, default=(0, []))
    return row, list(map(read_title, texts))


def _is_translated(sheet: Sheet, row: int, titles: Sequence[Title]) -> bool:
    """Whether the row under the header says the same in another language."""
    below = map(read_title, map(text, sheet.rows[row + 1])) if row + 1 < len(sheet.rows) else ()
    pairs = [(a, b) for a, b in zip(titles, below, strict=False) if b.text and (a.field or a.role)]
    # A workshop may well use "Materials", so every title has to be repeated.
    return len(pairs) > 1 and all((a.field, a.role) == (b.field, b.role) for a, b in pairs)


def _grouped(above: list[str], below: list[str]) -> list[str]:
    """Two rows of titles as one, if the upper has groups: `Cost` over `Wood` and `Stone`."""
    titles, group, is_grouped = [], "", False
    for upper, lower in zip_longest(above, below, fillvalue=""):
        is_grouped |= bool(group and lower and not upper)
        group = (upper if read_title(upper).role else "") if upper else group
        if upper and lower and not group and lower != upper and not read_title(lower).field:
            return []  # the lower row is data
        titles.append(f"{group} {lower}" if group and lower not in ("", group) else lower or upper)
    return titles if is_grouped and not any(re.match(r"\d", each) for each in below) else []


def _columns(sheet: Sheet, row: int, titles: Sequence[Title]) -> dict[str, int]:
    """A title may stand over a column of names and, with none of its own, the next of amounts."""
    texts = [title.text for title in titles]
    texts += [""] * (not sheet.delimiter)  # a workbook does not keep a last empty cell
    for column, title in enumerate(titles):
        is_open = title.role and not title.resource and texts[column + 1 : column + 2] == [""]
        pairs = (cells[column : column + 2] for cells in sheet.rows[row + 1 :])
        if is_open and any([*map(is_number, pair)] == [False, True] for pair in pairs):
            texts[column + 1] = f"{title.text} qty"
    return dict(titled_columns(texts))


def _drafts(rule: BuildingRule, table: SheetTable, columns: Header) -> Iterator[Draft]:
    """A row with no id goes on with the building above."""
    above: Draft | None = None
    title = columns.fields["id"].title
    with Faults() as faults:
        for scope in rule.rule.mapping.records_in(rule.rule, table):
            with faults.caught():
                cell = scope.record.child(title.text)
                draft = rule.draft(scope, cell.text())
                (part,) = draft.parts
                if not part.lines and (len(scope.record.value) == 1 or not draft.id):
                    table.headings += [draft.id] if draft.id else []
                    continue
                if title.field == "recipe":
                    part.recipe = ""  # its rows are one recipe
                if not draft.id or table.is_merged(cell.steps[:1], title.text):
                    if above is None:
                        raise cell.error("is missing")
                    draft.id = above.id
                    if _goes_on(part, above.parts[0], scope.record):
                        above.parts[0].lines += _new_lines(part, above.parts[0])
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
    if {CONSUME, PRODUCE} <= roles and not is_timed and not above.recipe:
        return False
    if PRODUCE in roles and not is_timed and not above.recipe:
        cause = "has no building, and could be another recipe, or one more output of that above"
        raise record.error(cause, "Repeat the building, or put the output in the row above.")
    return True


def _new_lines(part: Part, above: Part) -> list[EffectLine]:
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
    if any(len(levels) > 1 for levels in by_id.values()):
        for draft in drafts:
            draft.record.child(title).text()  # so that it counts as used
    for building, levels in by_id.items():
        if len(levels) > 1:
            for level, rows in levels.items():
                for draft in rows:
                    draft.id = f"{building}_{level:g}"
            for lower, higher in pairwise(sorted(levels)):
                fields = levels[lower][0].fields
                if not ("upgrade_target" in fields and fields["upgrade_target"].present):
                    fields["upgrade_target"] = Tree(levels[higher][0].id, "").top
