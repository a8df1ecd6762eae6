"""The mapping that the titles of a wide sheet stand for."""

from dataclasses import replace
from typing import Any

from balance.economy.formats.assembly import BUILDING_FIELDS
from balance.economy.formats.sheets.column import Column
from balance.economy.formats.sheets.effects import ColumnGroup, effect_groups, effect_rules
from balance.economy.spec import CONSUME, PRODUCE, RECIPE_OPERATIONS
from balance.files.mapping import path_to
from balance.files.tables import SheetTable
from balance.files.tree import as_text
from balance.findings import Finding

_OF_A_RULE = ("id", "recipe", "cycle_time", "speed", *BUILDING_FIELDS)
# The titles under which an export adds a number that the table lacks.
_NEW_COLUMNS = {
    "build_time": "Build time",
    "operators": "Workers",
    "cost_growth": "Cost growth",
    "limit": "Limit",
}
_MAY_REPEAT = ("name", "description", "type", "id", "machine")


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
                column.title = replace(column.title, field="", role=CONSUME)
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
            elif not column.title.role and column.cells and (meant := column.meant):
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
            made = [group.names for group in self._groups if group.role == PRODUCE and group.names]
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
        inputs = [group.names for group in self._groups if group.role == CONSUME and group.names]
        outputs = [group for group in self._groups if group.role == PRODUCE]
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
        fields, roles = self.fields, {group.role for group in self._groups}
        if (time := fields.get("time")) and "cycle_time" not in fields:
            if roles & {*RECIPE_OPERATIONS}:
                fields["cycle_time"] = time
                if "cost" in roles and "build_time" not in fields:
                    time.note("the time of a cycle", "the time to build", "Cycle time", "info")
            elif fields.setdefault("build_time", time) is time:
                time.note("the time to build", "the time of a cycle", "Build time", "info")
        flows = [group for group in self._groups if group.role in RECIPE_OPERATIONS]
        if flows and "cycle_time" in fields and all(group.rate for group in flows):
            del fields["cycle_time"]  # the finding on unused numbers names it
        if "cycle_time" not in fields:
            fields.pop("speed", None)
