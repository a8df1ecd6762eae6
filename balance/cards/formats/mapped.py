"""Definitions where a mapping says that they are."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial

from balance.cards.formats.cells import any_present, repeated, take_row
from balance.cards.formats.contents import Cells, Contents, Shelf
from balance.cards.formats.layouts import FIELDS, KINDS, LIST_FIELDS
from balance.files.mapping import WHERE, FileMapping, Rule, Scope, numbered_scopes
from balance.files.tables import SheetTable
from balance.files.tree import Node, Steps, Tree

_ITEM_FIELDS = ("each", "key", "amount")


def read_mapped(mapping: FileMapping, contents: Contents) -> list[str]:
    """Take what the rules find. Returns the kinds for which there is no rule."""
    rules = {kind: mapping.top.rules(f"{kind}s", (*WHERE, *FIELDS[kind])) for kind in KINDS}
    for kind in KINDS:
        contents.faults.map(partial(_read_rule, kind, contents), rules[kind])
    mapping.require_matches()
    return [kind for kind in KINDS if not rules[kind]]


def _read_rule(kind: str, contents: Contents, rule: Rule) -> None:
    """A field that the rule leaves out is read under its own name."""
    rows = contents.faults.map(
        lambda scope: (scope.record, {name: _find(rule, name, scope) for name in FIELDS[kind]}),
        rule.mapping.records(rule),
    )
    composed = kind == "matter" and (
        "composition" in rule.written or any(_has_composition(record) for record, _ in rows)
    )
    for record, row in rows:
        take_row(kind, record, row, contents, composed=composed)
    if rows:
        contents.shelves[kind] = _shelf(rows, unstated=FIELDS[kind] - rule.written.keys())


def _has_composition(record: Node) -> bool:
    """In a table, even an empty column says so."""
    titles = record.tree.titles if isinstance(record.tree, SheetTable) else ()
    return record.field("composition").present or "composition" in map(str.casefold, titles)


def _find(rule: Rule, name: str, scope: Scope) -> list[Node]:
    """The places of one field of a record."""
    written = rule.written.get(name)
    if written is None:
        return [scope.record.field(name)]
    first = written[0] if isinstance(written, list | tuple) and written else written
    if name in LIST_FIELDS and isinstance(first, Mapping):
        names = repeated(_items(rule.rules(name, _ITEM_FIELDS), scope))
        return [_gathered(scope.record, names)]
    value = rule[name]
    if name not in LIST_FIELDS:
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
            if name in unstated and not any_present(nodes):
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
