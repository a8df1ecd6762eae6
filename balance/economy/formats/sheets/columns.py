"""The mapping that the titles of a wide sheet stand for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from balance.economy.formats.assembly import BUILDING_FIELDS
from balance.economy.formats.quantities import SECONDS
from balance.economy.formats.sheets.titles import Title, nearly, plain_title, read_title
from balance.economy.spec import RECIPE_OPERATIONS
from balance.errors import DataError
from balance.files.cell_lists import NOTHING
from balance.files.jsonpath import path_to
from balance.files.tables import Table
from balance.files.tables.table import is_number
from balance.files.tree import as_text, folded
from balance.findings import Finding

MONEY = "money"
"""The resource of a cost, an upkeep or an income that names none."""

_INCOMES = ("income", "revenue", "revenu", "revenus", "收入")
_POWER = ("power", "energy", "electricity", "energie", "electricite", "电力", "能量", "电")
_LISTED_AMOUNT = re.compile(r"(^|[,;+]\s*)\d+\s+\w|[x×*:]\s*\d")
_SIGNS = "$€£¥￥x× "


@dataclass
class _Group:
    """The columns of one effect."""

    role: str
    number: str = ""
    names: Title | None = None
    quantity: Title | None = None
    chance: Title | None = None


class Columns:
    """Reads a header in the light of its cells. `notes` tell of titles with two readings."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._titles = [read_title(title) for title in table.titles]
        self.notes: list[Finding] = []
        self.fields: dict[str, str] = {}  # the title of each
        self._read_fields()
        self._groups = self._read_groups()
        self._settle_ids()
        self._settle_time()

    def rule(self) -> dict[str, Any]:
        """A `[[buildings]]` of a mapping."""
        names = ("id", "recipe", "cycle_time", "speed", *BUILDING_FIELDS)
        fields = {name: path_to(self.fields[name]) for name in names if name in self.fields}
        effects = [effect for group in self._groups for effect in self._effect(group)]
        self._refuse_mixed_periods()
        return {**fields, "effects": effects}

    def _read_fields(self) -> None:
        for position, title in enumerate(self._titles):
            cells = self._cells(title)
            if title.field == "requires" and any(_LISTED_AMOUNT.search(as_text(c)) for c in cells):
                self._note(title, "inputs", "the buildings that must come first", "Input")
                self._titles[position] = Title(title.text, role="sup")
            elif title.field in ("requires", "upgrade_target") and self._are_levels(title):
                continue
            elif title.field in self.fields and title.field not in ("name", "description", "type"):
                raise self._error(
                    f"the columns {self.fields[title.field]!r} and {title.text!r} mean the same",
                    "Rename one of them.",
                )
            elif title.field:
                self.fields.setdefault(title.field, title.text)
            elif not title.role and cells and (meant := nearly(title.text)):
                raise self._error(f"has a column {title.text!r}", f"Did you mean {meant!r}?")
        crews = self._cells(read_title(self.fields.get("operators", "")))
        if crews and not any(map(is_number, crews)):
            del self.fields["operators"]  # they are professions

    def _are_levels(self, title: Title) -> bool:
        """Numbers under `Requires` are ids only where the buildings have numbers for ids."""
        ids = (each for each in self._titles if each.field in ("id", "building"))
        return self._is_numeric(title) and not any(map(self._is_numeric, ids))

    def _read_groups(self) -> list[_Group]:
        """A bare `Qty` or `Chance` goes with the column of names before it, or else after it."""
        groups: list[_Group] = []
        early: Title | None = None
        for title in self._titles:
            if title.role and title.resource:
                is_chance = title.kind == "chance"
                if not is_chance and self._holds_numbers(title):
                    groups.append(_Group(title.role, quantity=title))
                elif not is_chance and self._cells(title):
                    self._note(title, "nothing", f"a list of {title.role!r} effects", "Input 2")
            elif title.kind in ("quantity", "chance"):
                group = self._group_for(title, groups)
                if group:
                    setattr(group, title.kind, title)
                elif title.role:
                    groups.append(_Group(title.role, title.number, **{title.kind: title}))
                elif title.kind == "quantity":
                    early = title
            elif title.role or (title.kind == "item" and title.number):
                self._add_names(title, groups, early)
                early = None
        self._add_item_column(groups, early)
        return groups

    def _add_names(self, title: Title, groups: list[_Group], early: Title | None) -> None:
        role = title.role or "sup"
        same = (g for g in groups if (g.role, g.number, g.names) == (role, title.number, None))
        group = next((g for g in same if not (g.quantity and g.quantity.resource)), None)
        if group and group.quantity and not (self._is_numeric(title) and not title.kind):
            group.names = title
        else:
            groups.append(
                _Group(
                    role,
                    title.number,
                    title,
                    early if len(groups) == 0 or groups[-1].quantity else None,
                )
            )

    def _group_for(self, title: Title, groups: list[_Group]) -> _Group | None:
        free = [group for group in groups if group.names and not getattr(group, title.kind)]
        free = [group for group in free if title.role in ("", group.role)]
        if title.kind == "chance":
            free = [group for group in free if group.role == "add"]
        numbered = [group for group in free if (group.number or "1") == (title.number or "1")]
        if title.role or title.number:
            return numbered[-1] if numbered else None
        return free[-1] if free and free[-1] is groups[-1] else None

    def _add_item_column(self, groups: list[_Group], early: Title | None) -> None:
        """A column such as `Item` or `Resource` names what a bare `Output` counts."""
        for group in groups:
            title = None if group.quantity else group.names
            if title and not title.kind and self._is_numeric(title):
                group.names, group.quantity = None, group.names
        items = (t for t in self._titles if t.kind == "item" and not t.role and not t.number)
        item = next(items, None)
        outputs = [group for group in groups if group.role == "add"]
        bare = (g for g in outputs if not g.names and g.quantity and not g.quantity.resource)
        if item and (group := next(bare, None)):
            group.names = item
        elif item and not outputs and any(group.role == "sup" for group in groups):
            self._note(item, "what is made", "something else", "Output")
            groups.append(
                _Group("add", names=item, quantity=self._quantity_after(item, groups, early))
            )

    def _quantity_after(
        self, item: Title, groups: list[_Group], early: Title | None
    ) -> Title | None:
        following = self._titles[self._titles.index(item) + 1 :][:1]
        if not following or following[0].kind != "quantity" or following[0].role:
            return early
        for group in (group for group in groups if group.quantity == following[0]):
            group.quantity = None
        return following[0]

    def _settle_ids(self) -> None:
        """Which column names the building, and which its recipe."""
        fields = self.fields
        if building := fields.get("building") or fields.get("machine"):
            rows = [row for row in self._table.root if len(row) > 1]
            for name in ("id", "name"):
                pairs = {(row.get(building), row.get(fields.get(name))) for row in rows}
                tells_rows_apart = len({*pairs}) > len({each for each, _ in pairs})
                if name in fields and tells_rows_apart and "level" not in fields:
                    named = {pair for pair in pairs if None not in pair}
                    if len(named) > len({each for each, _ in named}):
                        fields.setdefault("recipe", fields.pop(name))
            if "id" in fields and "recipe" not in fields and "name" not in fields:
                fields["name"] = building
            else:
                fields["id"] = building
            return
        made = (g.names.text for g in self._groups if g.role == "add" and g.names)
        choices = [fields.get(name) for name in ("id", "name", "recipe", "type")]
        chosen = next(filter(None, choices), None) or next(made, None)
        if chosen is None:
            raise self._error("has no column that names the buildings", "Title it 'Building'.")
        if fields.get("recipe") == chosen or ("name" not in fields and "recipe" in fields):
            fields["name"] = fields.pop("recipe")
        fields["id"] = chosen

    def _settle_time(self) -> None:
        fields = self.fields
        if "type" in fields and fields["type"] != fields["id"]:
            fields.setdefault("category", fields["type"])
        if "time" in fields:
            roles = {group.role for group in self._groups}
            title = read_title(fields["time"])
            if roles & {*RECIPE_OPERATIONS} and "cycle_time" not in fields:
                fields["cycle_time"] = title.text
                if "cost" in roles and "build_time" not in fields:
                    self._note(
                        title, "the time of a cycle", "the time to build", "Cycle time", "info"
                    )
            elif "build_time" not in fields and "cycle_time" not in fields:
                fields["build_time"] = title.text
                self._note(title, "the time to build", "the time of a cycle", "Build time", "info")
        if "cycle_time" not in fields:
            fields.pop("speed", None)
        growths = self._cells(read_title(fields["cost_growth"])) if "cost_growth" in fields else []
        for cell in (cell for cell in growths if isinstance(cell, float) and 0 < cell < 1):
            raise self._error(
                f"{cell:g} under {fields['cost_growth']!r} could be a factor, or a share to add",
                f"For a price that rises, write {1 + cell:g} or {cell:.0%}.",
            )

    def _effect(self, group: _Group) -> Iterator[dict[str, Any]]:
        effect: dict[str, Any] = {"operation": group.role}
        if group.chance:
            effect["probability"] = path_to(group.chance.text)
            if "%" in group.chance.text and max(self._numbers(group.chance), default=0) > 0:
                effect["probability_scale"] = 0.01
        if group.names and not group.quantity:
            yield {**effect, "items": path_to(group.names.text)}
        elif title := group.quantity:
            effect["amount"] = path_to(title.text)
            if group.role == "boost" and "%" in title.text:
                effect["scale"] = 0.01
            if min(self._numbers(title), default=0) < 0:
                effect |= self._signs(group, title)
            if group.role == "sup" and folded(title.resource) in _POWER and self._has_cycles:
                self._note(
                    title, "an upkeep, paid in each tick", "used in each cycle", "Upkeep (power)"
                )
                effect["operation"] = group.role = "upkeep"
            key = path_to(group.names.text) if group.names else self._resource(group, title)
            if key:
                yield {**effect, "key": key}

    def _signs(self, group: _Group, title: Title) -> dict[str, Any]:
        """What is used may be written with a minus sign."""
        if group.role == "add":
            return {"operation": "flow"}
        return {"scale": -1} if max(self._numbers(title)) <= 0 else {}

    def _resource(self, group: _Group, title: Title) -> str:
        """The resource of a column of bare numbers."""
        if title.resource:
            return self._as_in_cells(title.resource)
        if not self._cells(title) or group.role in ("keep", "boost"):
            return ""  # the finding on unused numbers names it
        if group.role in ("cost", "upkeep") or plain_title(title.text) in _INCOMES:
            self._note(
                title, f"an amount of {MONEY!r}", "another resource", f"{title.text} (gold)", "info"
            )
            return MONEY
        is_recipe = self.fields["id"] not in (
            self.fields.get("building"),
            self.fields.get("machine"),
        )
        if (
            group.role == "add"
            and is_recipe
            and any(g.role == "sup" and g.names for g in self._groups)
        ):
            self._note(
                title, "an amount of what its row is named", "another resource", "Output qty"
            )
            return path_to(self.fields["id"])
        fix = f"Add a column for the resource, or name it in the title, as '{title.text} (wood)'."
        raise self._error(f"the column {title.text!r} holds amounts, but of what?", fix)

    def _as_in_cells(self, resource: str) -> str:
        """`Wood cost` and `cost_wood` both mean the `wood` that the cells name."""
        pattern = re.compile(rf"(?<![^\W\d]){re.escape(resource)}(?![^\W\d])", re.IGNORECASE)
        names = (group.names for group in self._groups if group.names)
        texts = "\n".join({as_text(cell): None for title in names for cell in self._cells(title)})
        spellings = pattern.findall(texts)
        titled = (t.resource for t in self._titles if folded(t.resource) == folded(resource))
        return resource if resource in spellings else next(iter(spellings), None) or next(titled)

    def _refuse_mixed_periods(self) -> None:
        flows = (g for g in self._groups if g.role in RECIPE_OPERATIONS)
        titles = [title for g in flows for title in (g.names, g.quantity) if title and title.period]
        if titles and self._has_cycles:
            cause = f"{titles[0].text!r} is a rate, but with a cycle time amounts are for one cycle"
            raise self._error(cause, "Give the amounts of one cycle, or rename the time's column.")
        if len({SECONDS.get(title.period, title.period) for title in titles}) > 1:
            cause = f"{titles[0].text!r} and {titles[-1].text!r} count in different units of time"
            raise self._error(cause, "Use one unit.")

    @property
    def _has_cycles(self) -> bool:
        return "cycle_time" in self.fields

    def _cells(self, title: Title) -> list[Any]:
        cells = (row.get(title.text) for row in self._table.root if len(row) > 1)
        return [
            c for c in cells if c is not None and not (type(c) is str and c.casefold() in NOTHING)
        ]

    def _numbers(self, title: Title) -> list[float]:
        return [cell for cell in self._cells(title) if isinstance(cell, int | float)]

    def _is_numeric(self, title: Title) -> bool:
        cells = self._cells(title)
        return bool(cells) and 2 * sum(map(_is_amount, cells)) > len(cells)

    def _holds_numbers(self, title: Title) -> bool:
        return any(
            re.search(r"\d", as_text(cell)) or not isinstance(cell, str)
            for cell in self._cells(title)
        )

    def _error(self, cause: str, fix: str) -> DataError:
        return self._table.top.error(cause, fix)

    def _note(
        self, title: Title, taken: str, other: str, clear: str, severity: Any = "warning"
    ) -> None:
        note = Finding(
            severity,
            "two-readings",
            title.text,
            f"The column {title.text!r} is read as {taken}.",
            self._table.file,
            reason=f"It could also be {other}.",
            fix=f"A title such as {clear!r} leaves no doubt, and so does a mapping.",
        )
        self.notes.append(replace(note))


def _is_amount(cell: Any) -> bool:
    return is_number(cell.strip(_SIGNS) if isinstance(cell, str) else cell)
