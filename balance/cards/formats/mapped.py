"""Definitions from records whose fields stand anywhere: by a mapping, or by a table's titles."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from balance.cards.formats import cells
from balance.cards.formats.contents import Cells, Contents, Definition, Shelf
from balance.cards.formats.titles import FIELDS, LISTS, columns
from balance.files.mapping import WHERE, FileMapping, Rule, Scope, numbered_scopes
from balance.files.tables import SheetTable
from balance.files.tree import (
    Document,
    Node,
    Reference,
    Steps,
    Tree,
    Typed,
    Unreadable,
    as_text,
    folded,
)
from balance.formatting import listing, whole_if_possible

_ITEM_FIELDS = ("each", "key", "amount")
_NEEDED = {
    "card": ("id", "name"),
    "matter": ("id", "name", "formula"),
    "reaction": ("equation", "reactants", "products"),
}
_NOTE_SIGNS = (":", "：", "。", "，")


def read_table(kind: str, tree: Tree, contents: Contents, *, has_notes: bool = False) -> None:
    """Take the rows of a table, or the items of a list, by the usual titles of their fields.

    A sheet `has_notes` between its rows, as data that a program made has not.
    """
    records = tree.top.items()
    if not isinstance(tree.root, list) or not all(isinstance(row.value, dict) for row in records):
        raise tree.top.error(f"should be a list of {kind}s", "For another layout, write a mapping.")
    seen = dict.fromkeys(title for record in records for title in record.value)
    titles = tree.titles if isinstance(tree, SheetTable) else list(seen)
    found = columns(kind, titles, tree.top)
    if titles and not found.keys() & _NEEDED[kind]:
        cause = f"has no column {' or '.join(map(repr, _NEEDED[kind]))}"
        raise tree.top.error(f"{cause} (found {listing(map(repr, titles), 12)})", "Add one.")
    rows = []
    for record in records:
        with contents.faults.caught():
            row = {name: [*map(record.child, found.get(name, [name]))] for name in FIELDS[kind]}
            filled = {name for name, nodes in row.items() if _any_present(nodes)}
            is_total = record is records[-1] and filled <= {"count", "priority"}
            is_alone = has_notes and len(titles) > 1 and list(record.value) == titles[:1]
            if is_alone and filled - {"equation"} and _is_note(record, "count" in found, contents):
                continue
            if filled and not is_total:
                rows.append((record, row))
    _take(kind, rows, "composition" in found, contents)
    layout = {name: (own[0],) for name, own in found.items()}
    unknown = {title: (title,) for title in titles if title not in FIELDS[kind]}
    contents.shelves[kind] = Shelf(tree.top, unknown | layout)


def rules_of(kind: str, mapping: FileMapping) -> list[Rule]:
    return mapping.top.rules(f"{kind}s", (*WHERE, *FIELDS[kind]))


def read_rule(kind: str, rule: Rule, contents: Contents) -> None:
    """Take what a rule finds. A field that it leaves out is read under its own name."""
    rows = []
    for scope in rule.mapping.records(rule):
        with contents.faults.caught():
            rows.append((scope.record, {name: _find(rule, name, scope) for name in FIELDS[kind]}))
    composed = "composition" in rule.written or any(
        row.get("composition", [record])[0].present or "composition" in _titles(record.tree)
        for record, row in rows
        if kind == "matter"
    )
    _take(kind, rows, composed, contents)
    if rows:
        contents.shelves[kind] = _shelf(rows, unstated=FIELDS[kind] - rule.written.keys())


def default_id(kind: str, raw: Mapping[str, Any]) -> str:
    """What a record with no id goes by. It does not depend on the record's position."""
    if kind != "reaction":
        name = raw.get("formula") or raw.get("name")
        return name if isinstance(name, str) else ""
    if not raw.get("reactants"):
        return ""
    equation = cells.equation_cell(raw["reactants"], raw.get("products", ()))
    return f"{equation} ({', '.join(raw['conditions'])})" if raw.get("conditions") else equation


def uses_equation(row: Cells) -> bool:
    """Whether a reaction's sides are those of its equation, having no cells of their own."""
    sides = (*row.get("reactants", ()), *row.get("products", ()))
    return _any_present(row.get("equation", ())) and not _any_present(sides)


def _take(
    kind: str, rows: Sequence[tuple[Node, Cells]], composed: bool, contents: Contents
) -> None:
    for record, row in rows:
        if isinstance(record.tree, SheetTable):
            record.tree.takes_new_columns = True
        with contents.faults.caught():
            raw = _read(row, record)
            if kind == "matter" and not composed and "formula" in raw:
                raw["composition"] = cells.atoms_of(row["formula"][0])
            stem = "" if record.steps else Path(record.tree.file).stem
            raw = (
                {"id": raw.get("id") or stem or default_id(kind, raw)}
                | raw
                | _unread(record, FIELDS[kind])
            )
            contents.definitions[kind].append(Definition(raw, record, record.place, cells=row))


def _read(row: Cells, record: Node) -> dict[str, Any]:
    raw = {}
    for name, nodes in row.items():
        if present := [node for node in nodes if node.present]:
            raw[name] = cells.read_field(name, present)
        elif name == "damage_type" and any(_is_null(node, record) for node in nodes):
            raw[name] = None
    if uses_equation(row):
        del raw["equation"]
        equation = cells.read_equation(row["equation"][0])
        if "conditions" in equation:
            equation["conditions"] += raw.get("conditions", [])
        raw |= equation
    return raw


def _is_null(node: Node, record: Node) -> bool:
    """Whether a document says null there, as opposed to nothing."""
    is_field = isinstance(node.tree, Document) and node.steps[:-1] == record.steps
    return is_field and node.value is None and node.steps[-1] in record.value


def _unread(record: Node, ours: Sequence[str] = ()) -> dict[str, Any]:
    """The rest of a record, which is kept and shown like the unknown fields of the JSON format."""
    rest = {}
    for field in record.children() if isinstance(record.value, dict) else ():
        name = str(field.steps[-1])
        is_read = field.steps in field.tree.used
        value = (_unread(field) or None) if is_read else _plain(field.value)
        if value is not None:
            rest[f"{name} (not read)" if name.strip().casefold() in ours else name] = value
    return rest


def _plain(value: Any) -> Any:
    if isinstance(value, Reference | Unreadable):
        return getattr(value, "name", None)
    if isinstance(value, dict):
        return {name: _plain(each) for name, each in value.items()}
    if isinstance(value, list):
        return [*map(_plain, value)]
    if isinstance(value, Typed):
        return whole_if_possible(float(value))
    return value if isinstance(value, str | int | float | None) else as_text(value)


def _is_note(record: Node, has_counts: bool, contents: Contents) -> bool:
    """Whether the one cell of a row is a note, and not a definition with all its defaults."""
    (text,) = map(as_text, record.value.values())
    if len(text.split()) > 2 or not folded(text) or any(sign in text for sign in _NOTE_SIGNS):
        place = f"{Path(record.tree.file).name}, {record.place}"
        reason, fix = f"It reads as a note: {text!r:.60}.", "Start a note with #, or fill the row."
        contents.note_passed_over(place, record.tree.file, reason, fix)
        return True
    if has_counts and len(_titles(record.tree)) > 2:
        cause = f"{text!r} stands alone in its row, and could be a card or a heading"
        raise record.error(cause, "Give it a count, or start it with # if it is a heading.")
    return False


def _find(rule: Rule, name: str, scope: Scope) -> list[Node]:
    """The places of one field of a record."""
    written = rule.written.get(name)
    if written is None:
        return [scope.record.field(name)]
    first = written[0] if isinstance(written, list | tuple) and written else written
    if name in LISTS and isinstance(first, Mapping):
        names = cells.repeated(_items(rule.rules(name, _ITEM_FIELDS), scope))
        return [_gathered(scope.record, names)]
    value = rule[name]
    if name not in LISTS:
        return [node] if (node := value.node(scope)) else []
    if value.is_singular:
        nodes = [node for each in numbered_scopes([value], scope) for node in value.nodes(each)]
        return [node for node in nodes if node.present] or nodes[-1:]
    items = value.nodes(scope)
    names = [item.text() for item in items if item.present]
    holder = _holder(items[0]) if items and items[0].steps else None
    if holder and [item.steps for item in items] == [item.steps for item in holder.items()]:
        return [holder]
    return [_gathered(scope.record, names)]


def _items(rules: Iterable[Rule], record: Scope) -> Iterator[tuple[str, Node]]:
    for rule in rules:
        for item in rule.each(record):
            for scope in numbered_scopes([rule["key"], rule["amount"]], item):
                if name := rule["key"].text(scope):
                    amount = rule["amount"].node(scope) if rule["amount"] else None
                    yield name, amount or Node(item.record.tree, item.record.steps, 1)


def _gathered(record: Node, names: list[str]) -> Node:
    """A list that stands in no one place, so that it can be read but not written."""
    return Node(Tree(None, record.tree.file), record.steps, names)


def _shelf(rows: Sequence[tuple[Node, Cells]], unstated: Iterable[str]) -> Shelf:
    """New records go after the last one, with their fields where the others have them."""
    layout: dict[str, Steps | None] = {}
    for record, row in rows:
        for name, nodes in row.items():
            depth = len(record.steps)
            if name in unstated and not _any_present(nodes):
                continue
            if nodes and nodes[0].tree is record.tree and nodes[0].steps[:depth] == record.steps:
                layout[name] = nodes[0].steps[depth:]
            layout.setdefault(name, None)
    last = rows[-1][0]
    return Shelf(_holder(last), layout) if last.steps else Shelf(last, layout, is_file=True)


def _holder(node: Node) -> Node:
    holder = node.tree.top
    for step in node.steps[:-1]:
        holder = holder.child(step)
    return holder


def _titles(tree: Tree) -> list[str]:
    return [title.casefold() for title in tree.titles] if isinstance(tree, SheetTable) else []


def _any_present(nodes: Iterable[Node]) -> bool:
    return any(node.present for node in nodes)
