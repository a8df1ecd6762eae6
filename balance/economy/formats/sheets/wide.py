"""The wide sheet: one row for each building or recipe, read by the mapping that its titles mean."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, zip_longest
from typing import Any

from balance import limits
from balance.economy.formats.assembly import BUILDING_FIELDS, EffectLine, Part, Statement
from balance.economy.formats.mapped import KINDS, BuildingRule, building_rules
from balance.economy.formats.sheets.columns import Column, ColumnGroup, effect_groups, effect_rules
from balance.economy.formats.sheets.titles import Title, read_title
from balance.economy.spec import CONSUME, PRODUCE, RECIPE_OPERATIONS
from balance.errors import DataError, Faults
from balance.files.mapping import FileMapping, path_to
from balance.files.tables import Sheet, SheetTable, table_of
from balance.files.tables.table import HEADER_ROWS, is_number, text, titled_columns
from balance.files.tree import Node, Tree, as_text
from balance.findings import Finding
from balance.formatting import listing

_OF_A_RULE = ("id", "recipe", "cycle_time", "speed", *BUILDING_FIELDS)
# The titles under which an export adds a number that the table lacks.
_NEW_COLUMNS = {
    "build_time": "Build time",
    "operators": "Workers",
    "cost_growth": "Cost growth",
    "limit": "Limit",
}
_MAY_REPEAT = ("name", "description", "type", "id", "machine")

_BUILDINGS = {"building", "machine", "recipe"}
_NAMES = {*_BUILDINGS, "id", "name", "type"}


class Header:
    """Reads a header in the light of its cells. `fields` has the column of each field."""

    def __init__(self, table: SheetTable) -> None:
        self._table = table
        self._columns = [Column(table, title) for title in table.titles]
        self.fields: dict[str, Column] = {}
        self._read_fields()
        self._groups = effect_groups(self._columns)
        self._settle_ids()
        self._settle_own_output()
        self._settle_time()
        self._effects = effect_rules(self._groups, has_cycles="cycle_time" in self.fields)

    @property
    def notes(self) -> list[Finding]:
        """One for each title with two readings."""
        return [note for column in self._columns for note in column.notes]

    def rule(self) -> dict[str, Any]:
        """A `[[buildings]]` of a mapping."""
        paths = {name: self.fields[name].path for name in _OF_A_RULE if name in self.fields}
        titled = {column.title.field for column in self._columns}
        absent = _NEW_COLUMNS.keys() - titled - paths.keys()
        paths |= {name: path_to(_NEW_COLUMNS[name]) for name in sorted(absent)}
        return {**paths, "effects": self._effects}

    def _read_fields(self) -> None:
        ids = [each for each in self._columns if each.title.field in ("id", "building")]
        has_numbers_for_ids = any(column.is_numeric for column in ids)
        for column in self._columns:
            field = column.title.field
            if field == "requires" and column.lists_amounts:
                column.note("inputs", "the buildings that must come first", "Input")
                column.title = replace(column.title, field="", operation=CONSUME)
            elif field in ("requires", "upgrade_target") and column.is_numeric:
                # Else they are levels or prices, which the finding on unused numbers names.
                self.fields |= {field: column} if has_numbers_for_ids else {}
            elif field == "operators" and column.cells and not column.numbers:
                continue  # they are professions
            elif field in self.fields and field not in _MAY_REPEAT:
                other = self.fields[field].title.text
                raise column.error(f"means the same as {other!r}", "Rename one of them.")
            elif field:
                self.fields.setdefault(field, column)
            elif column.title.may_be_input and column.cells:
                column.note("the price of the building", "paid in each cycle", "Build cost")
            elif not column.title.operation and column.cells and (meant := column.meant):
                raise column.error("is not known", f"Did you mean {meant!r}? If not, rename it.")
        self._check_growth_and_limit()

    def _check_growth_and_limit(self) -> None:
        if growth := self.fields.get("cost_growth"):
            for cell in (cell for cell in growth.numbers if 0 < cell < 1):
                cause = f"has {cell:g}, which could be a factor, or a share to add"
                raise growth.error(
                    cause, f"For a price that rises, write {1 + cell:g} or {cell:.0%}."
                )
        if (limit := self.fields.get("limit")) and 0 in limit.numbers:
            raise limit.error(
                "has a 0, which could mean no limit, or that it cannot be bought",
                "For no limit, leave the cell empty or write -1. To keep the 0, use a mapping.",
            )

    def _settle_ids(self) -> None:
        """Which column names the building, and which its recipe."""
        fields = self.fields
        if building := fields.get("building") or fields.get("machine"):
            for name in ("id", "name") if "level" not in fields else ():
                if name in fields and self._tells_rows_apart(fields[name], building):
                    fields.setdefault("recipe", fields.pop(name))
            is_a_name = "id" in fields and not fields.keys() & {"recipe", "name"}
            fields["name" if is_a_name else "id"] = building
        else:
            made = [
                group.names for group in self._groups if group.operation == PRODUCE and group.names
            ]
            choices = [fields[name] for name in ("id", "name", "recipe", "type") if name in fields]
            if not choices + made:
                cause = "has no column that names the buildings"
                raise self._table.top.error(cause, "Title it 'Building'.")
            fields["id"] = (choices + made)[0]
            if "recipe" in fields and fields.get("name", fields["recipe"]) is fields["recipe"]:
                fields["name"] = fields.pop("recipe")
        if fields.get("type", fields["id"]) is not fields["id"]:
            fields.setdefault("category", fields["type"])

    def _tells_rows_apart(self, column: Column, building: Column) -> bool:
        """Whether one building has rows with several values in this column."""
        titles = building.title.text, column.title.text
        rows = (row for row in self._table.root if row.keys() >= {*titles})
        pairs = {tuple(as_text(row[title]) for title in titles) for row in rows}
        return len(pairs) > len({each for each, _ in pairs})

    def _settle_own_output(self) -> None:
        """In a book of recipes, a row with no named output makes what it is called."""
        own = self.fields.get("recipe") or self.fields["id"]
        inputs = [
            group.names for group in self._groups if group.operation == CONSUME and group.names
        ]
        outputs = [group for group in self._groups if group.operation == PRODUCE]
        is_named = any(each.names or (each.quantity and each.quantity.label) for each in outputs)
        if is_named or not inputs or own.title.field in ("building", "machine"):
            return
        ingredients = "\n".join(as_text(cell) for column in inputs for cell in column.cells)
        feeds_others = any(as_text(cell) in ingredients for cell in own.cells[:200])
        if outputs or own.title.field == "recipe" or (feeds_others and not own.is_numeric):
            own.note("what each row makes", "only a name", "Output")
            if outputs:
                outputs[0].names = own
            else:
                self._groups.append(ColumnGroup(PRODUCE, names=own, is_one=True))

    def _settle_time(self) -> None:
        fields, operations = self.fields, {group.operation for group in self._groups}
        if (time := fields.get("time")) and "cycle_time" not in fields:
            if operations & {*RECIPE_OPERATIONS}:
                fields["cycle_time"] = time
                if "cost" in operations and "build_time" not in fields:
                    time.note("the time of a cycle", "the time to build", "Cycle time", "info")
            elif fields.setdefault("build_time", time) is time:
                time.note("the time to build", "the time of a cycle", "Build time", "info")
        flows = [group for group in self._groups if group.operation in RECIPE_OPERATIONS]
        if flows and "cycle_time" in fields and all(group.rate for group in flows):
            del fields["cycle_time"]  # the finding on unused numbers names it
        if "cycle_time" not in fields:
            fields.pop("speed", None)


def is_wide(sheet: Sheet, *, surely: bool) -> bool:
    """Whether its titles name rows and effects; `surely`, if they do so as no price list would."""
    titles = _header(sheet)[1]
    operations, fields = (
        {title.operation for title in titles} - {""},
        {title.field for title in titles},
    )
    is_chain = {CONSUME, PRODUCE} <= operations or (
        CONSUME in operations and any(t.kind == "item" for t in titles)
    )
    if not surely:
        return bool(operations and (fields & _NAMES or is_chain))
    # Our own result tables have a `building`, or a `key` with what was `produced`.
    is_result = any(
        title.text in ("produced", "consumed", "penurie_rate", "payback") for title in titles
    )
    has_flows = bool(operations & {CONSUME, PRODUCE} and fields & _NAMES)
    return not is_result and (is_chain or has_flows or bool(operations and fields & _BUILDINGS))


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


def wide_statements(sheet: Sheet) -> tuple[list[Statement], list[Finding]]:
    """A statement for each row, and a note for each title that has two readings."""
    row, titles = _header(sheet)
    last = row + _is_translated(sheet, row, titles)
    table = table_of(sheet, header=last, columns=_columns(sheet, row, titles))
    if not table.root:
        return [], []
    limits.refuse_above(limits.RECORDS, len(table.root), "rows", file=sheet.file)
    table.takes_new_columns = True
    columns = Header(table)
    (rule,) = building_rules(FileMapping({"buildings": columns.rule()}, table, KINDS))
    statements = list(_statements(rule, table, columns))
    if "level" in columns.fields:
        _chain_levels(statements, columns.fields["level"].title.text)
    return statements, columns.notes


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
        known = sum(bool(title.field or title.operation or title.kind) for title in titles)
        return known, sum(bool(title.operation) for title in titles), any(texts), -row

    row, texts = max(choices, key=score, default=(0, []))
    return row, list(map(read_title, texts))


def _is_translated(sheet: Sheet, row: int, titles: Sequence[Title]) -> bool:
    """Whether the row under the header says the same in another language."""
    below = map(read_title, map(text, sheet.rows[row + 1])) if row + 1 < len(sheet.rows) else ()
    pairs = [
        (a, b) for a, b in zip(titles, below, strict=False) if b.text and (a.field or a.operation)
    ]
    # A workshop may well use "Materials", so every title has to be repeated.
    return len(pairs) > 1 and all(
        (a.field, a.operation) == (b.field, b.operation) for a, b in pairs
    )


def _grouped(above: list[str], below: list[str]) -> list[str]:
    """Two rows of titles as one, if the upper has groups: `Cost` over `Wood` and `Stone`."""
    titles, group, is_grouped = [], "", False
    for upper, lower in zip_longest(above, below, fillvalue=""):
        is_grouped |= bool(group and lower and not upper)
        group = (upper if read_title(upper).operation else "") if upper else group
        if upper and lower and not group and lower != upper and not read_title(lower).field:
            return []  # the lower row is data
        titles.append(f"{group} {lower}" if group and lower not in ("", group) else lower or upper)
    return titles if is_grouped and not any(re.match(r"\d", each) for each in below) else []


def _columns(sheet: Sheet, row: int, titles: Sequence[Title]) -> dict[str, int]:
    """A title may stand over a column of names and, with none of its own, the next of amounts."""
    texts = [title.text for title in titles]
    texts += [""] * (not sheet.delimiter)  # a workbook does not keep a last empty cell
    for column, title in enumerate(titles):
        is_open = title.operation and not title.resource and texts[column + 1 : column + 2] == [""]
        pairs = (cells[column : column + 2] for cells in sheet.rows[row + 1 :])
        if is_open and any([*map(is_number, pair)] == [False, True] for pair in pairs):
            texts[column + 1] = f"{title.text} qty"
    return dict(titled_columns(texts))


def _statements(rule: BuildingRule, table: SheetTable, columns: Header) -> Iterator[Statement]:
    """A row with no id goes on with the building above."""
    above: Statement | None = None
    title = columns.fields["id"].title
    with Faults() as faults:
        for scope in rule.rule.mapping.records_in(rule.rule, table):
            with faults.caught():
                cell = scope.record.child(title.text)
                statement = rule.statement(scope, cell.text())
                (part,) = statement.parts
                if not part.lines and (len(scope.record.value) == 1 or not statement.id):
                    table.headings += [statement.id] if statement.id else []
                    continue
                if title.field == "recipe":
                    part.recipe = ""  # its rows are one recipe
                if not statement.id or table.is_merged(cell.steps[:1], title.text):
                    if above is None:
                        raise cell.error("is missing")
                    statement.id = above.id
                    if _goes_on(part, above.parts[0], scope.record):
                        above.parts[0].lines += _new_lines(part, above.parts[0])
                        yield Statement(statement.id, statement.record, statement.fields)
                        continue
                above = statement
                yield statement


def _goes_on(part: Part, above: Part, record: Node) -> bool:
    """Whether a row with no id lists more of the recipe above, or is another recipe."""
    if part.recipe:
        return part.recipe == above.recipe
    time, earlier = part.cycle_time, above.cycle_time
    if time and time.present and not (earlier and time.address == earlier.address):
        return False
    operations = {line.operation for line in _new_lines(part, above)}
    if PRODUCE in operations and not above.is_timed and not above.recipe:
        if CONSUME in operations:
            return False
        cause = "has no building, and could be another recipe, or one more output of that above"
        raise record.error(cause, "Repeat the building, or put the output in the row above.")
    return True


def _new_lines(part: Part, above: Part) -> list[EffectLine]:
    """Without those in merged cells, which the row above has too."""
    seen = {(line.key, line.amount.node.address) for line in above.lines}
    return [line for line in part.lines if (line.key, line.amount.node.address) not in seen]


def _chain_levels(statements: Sequence[Statement], title: str) -> None:
    """The rows of one building with several levels become `farm_1`, which upgrades to `farm_2`."""
    by_id: dict[str, dict[float, list[Statement]]] = {}
    for statement in statements:
        levels = by_id.setdefault(statement.id, {})
        cell = statement.record.child(title)
        level = cell.value if isinstance(cell.value, int | float) else next(reversed(levels), 1)
        levels.setdefault(level, []).append(statement)
    if any(len(levels) > 1 for levels in by_id.values()):
        for statement in statements:
            statement.record.child(title).text()  # so that it counts as used
    for building, levels in by_id.items():
        if len(levels) > 1:
            for level, rows in levels.items():
                for statement in rows:
                    statement.id = f"{building}_{level:g}"
            for lower, higher in pairwise(sorted(levels)):
                fields = levels[lower][0].fields
                if not ("upgrade_target" in fields and fields["upgrade_target"].present):
                    fields["upgrade_target"] = Tree(levels[higher][0].id, "").top
