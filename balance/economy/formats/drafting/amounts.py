"""Finds the amounts of resources in a kind of record, in each layout that games use."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from balance.economy.formats.drafting import vocabulary
from balance.economy.formats.drafting.shapes import MOSTLY, Shape, name_of
from balance.economy.formats.quantities import MONEY
from balance.economy.spec import CONSUME, PRODUCE
from balance.errors import DataError
from balance.files.cell_lists import Item, cell_items
from balance.files.mapping import quoted
from balance.files.tree import Tree

_DEEPEST = 3


@dataclass(frozen=True)
class Amounts:
    """One `effects` rule: where a record keeps some amounts, and what was seen there."""

    holder: Shape  # the field that the rule is about
    rule: dict[str, Any]  # without its operation
    names: Sequence[str]
    numbers: Shape | None  # None if the data gives only names
    operation: str | None = None
    also_used: Sequence[Shape] = ()
    doubts: Sequence[str] = ()
    guesses: Sequence[str] = ()

    @property
    def has_own_names(self) -> bool:
        """Whether the data names the resources, rather than a field's name."""
        return str(self.rule.get("key", "$")).startswith(("$", "~"))

    @property
    def used(self) -> list[Shape]:
        return [*([self.numbers] if self.numbers else []), *self.also_used]

    @property
    def is_bare_money(self) -> bool:
        return not self.has_own_names and not vocabulary.subject(self.holder.name)

    def renamed(self, name: str) -> "Amounts":
        doubts = [each.replace(f"called {MONEY}", f"called {name}") for each in self.doubts]
        names = [name] * len(self.names)
        return replace(self, rule=self.rule | {"key": name}, names=names, doubts=doubts)

    def signed(self) -> "Amounts":
        """Signs outrank names: -2 among the inputs is an input, and among the outputs too."""
        numbers = self.numbers.numbers if self.numbers else []
        if min(numbers, default=0) >= 0:
            is_output = self.operation == "flow" and vocabulary.OUTPUT(self.holder.name)
            return replace(self, operation=PRODUCE) if is_output else self
        if self.operation in (CONSUME, "cost", "upkeep") and max(numbers) <= 0:
            return replace(self, rule=self.rule | {"scale": -1})
        if self.operation == CONSUME:
            return replace(self, operation="flow", rule=self.rule | {"scale": -1})
        return replace(self, operation="flow") if self.operation in (PRODUCE, None) else self


def find_amounts(record: Shape) -> list[Amounts]:
    """Those of the record itself and of the structs in it. Some may have no operation yet."""
    found = list(_in_struct(record, record, None, _DEEPEST))
    if not any(
        each.operation in (PRODUCE, CONSUME, "flow") and each.has_own_names for each in found
    ):
        found += _behind_references(record)
    return [each.signed() for each in found if each.names]


def signed_columns(record: Shape, taken: Sequence[Shape]) -> list[Amounts]:
    """A field for each resource, where the sign alone tells what is used from what is made."""
    columns = [each for each in plain_numbers(record) if each not in taken]
    sparse = [each for each in columns if sum(map(bool, each.numbers)) < len(record)]
    mixed = [each for each in columns if min(each.numbers) < 0 < max(each.numbers)]
    chosen = [each for each in columns if each in sparse or min(each.numbers) < 0]
    if not mixed or len(chosen) < 2:
        return []
    return [_one_resource(each, each.name, record, "flow") for each in chosen]


def plain_numbers(record: Shape) -> list[Shape]:
    """The number fields whose names say nothing that would rule out an amount."""
    others = (
        vocabulary.TECHNICAL,
        vocabulary.ASIDE,
        vocabulary.TIME,
        vocabulary.IDENTITY,
        vocabulary.WORKERS,
        vocabulary.CHANCE,
    )
    numbers = (each for each in record.fields.values() if each.kind == "number")
    return [each for each in numbers if not any(meaning(each.name) for meaning in others)]


def _in_struct(struct: Shape, record: Shape, around: str | None, depth: int) -> Iterator[Amounts]:
    paired = list(_paired_fields(struct, record, around))
    yield from paired
    taken = [shape for each in paired for shape in (each.holder, *each.also_used)]
    for shape in (each for each in struct.fields.values() if each not in taken):
        name = shape.name
        is_aside = vocabulary.ASIDE(name) and vocabulary.words(name) != ("bonuses",)
        if is_aside or vocabulary.TECHNICAL(name) or vocabulary.TIME(name):
            continue
        operation = vocabulary.operation(name)
        if shape.kind == "number":
            yield from _named_by_field(shape, record, operation, around)
        elif found := list(_in_field(shape, record, operation or around)):
            yield from found
        elif depth and _is_struct(shape, operation):
            yield from _in_struct(shape, record, operation or around, depth - 1)


def _is_struct(shape: Shape, operation: str | None) -> bool:
    is_price_list = shape.kind == "reference" and operation == "cost"
    return is_price_list or (shape.kind == "object" and not shape.repeated)


def _behind_references(record: Shape) -> Iterator[Amounts]:
    """A building may keep its recipe in an asset of its own."""
    for shape in record.fields.values():
        if shape.kind == "reference" and not shape.fields.keys() & {shape.name}:
            found = list(_in_struct(shape, record, None, 1))
            if not vocabulary.ASIDE(shape.name) and any(each.has_own_names for each in found):
                yield from found
                return


def _in_field(shape: Shape, record: Shape, operation: str | None) -> Iterator[Amounts]:
    """A field that holds both the resources and their amounts."""
    row = shape.items if shape.kind == "list" else shape
    if row.kind == "object" and (rows := list(_objects(shape, row, record, operation))):
        yield from rows
    elif row.kind == "object":
        yield from _table(shape, row, record, operation)
    elif row.kind == "list":
        yield from _pair(shape, row, record, operation)
    elif row.kind == "text" and operation and _are_cell_lists(row):
        names = [item.name for item in _cell_items(row)]
        each = {} if row is shape else {"each": row.path_from(record)}
        rule = each | {"items": "$" if each else shape.path_from(record)}
        yield Amounts(shape, rule, names, None, operation)
    elif shape.kind == "list" and (pair := list(_pair(shape, shape, record, operation))):
        yield from pair
    elif row.kind in ("text", "reference") and _names_a_resource(shape, operation):
        yield _one_of_each(shape, row, row, record, operation)


def _one_of_each(
    holder: Shape, row: Shape, key: Shape, record: Shape, operation: str | None
) -> Amounts:
    rule = {"each": row.path_from(record), "key": key.path_from(row), "amount": 1}
    doubt = f"{holder.name} gives no amounts, so each counts as 1."
    return Amounts(holder, rule, key.names, None, operation, [key], [doubt])


def _names_a_resource(shape: Shape, operation: str | None) -> bool:
    is_plain = vocabulary.operation(shape.name) and not vocabulary.subject(shape.name)
    is_flow = (
        vocabulary.INPUT(shape.name)
        or vocabulary.OUTPUT(shape.name)
        or vocabulary.GOODS(shape.name)
    )
    is_flow = is_flow or (shape.kind == "list" and not vocabulary.NEED(shape.name))
    return bool(is_plain and is_flow and operation in (PRODUCE, CONSUME))


def _are_cell_lists(cells: Shape) -> bool:
    items = _cell_items(cells)
    counted = sum(isinstance(item.amount.value, str) for item in items)
    return bool(items) and (counted >= len(items) / 3 or len(items) > 1.2 * len(cells))


def _cell_items(cells: Shape) -> list[Item]:
    try:
        return [item for text in cells.names for item in cell_items(Tree(text, "").top)]
    except DataError:
        return []


def _objects(holder: Shape, row: Shape, record: Shape, operation: str | None) -> Iterator[Amounts]:
    """`{"item": "ore", "amount": 2}`, alone or in a list."""
    key = _key_field(row)
    if not key or _is_a_record(row, key) or (len(holder) == 1 and not operation):
        return
    numbers = [each for each in plain_numbers(row) if each is not key]
    directed = [each for each in numbers if vocabulary.operation(each.name)]
    counts = sorted((each for each in numbers if vocabulary.AMOUNT(each.name)), key=_plainest)
    if operation or (counts and not directed):
        lone = numbers if len(numbers) == 1 else directed
        chosen = [
            (each, operation or vocabulary.operation(each.name)) for each in (counts or lone)[:1]
        ]
    else:
        chosen = [(each, vocabulary.operation(each.name)) for each in directed or numbers[:1]]
    rule: dict[str, Any] = {"each": row.path_from(record), "key": key.path_from(row)}
    if not chosen and operation in (PRODUCE, CONSUME) and row is not holder:
        yield _one_of_each(holder, row, key, record, operation)
    for number, does in chosen:
        path = number.path_from(row)
        rule = rule | {"amount": path if len(number) >= len(key) else [path, 1]}
        found = Amounts(holder, rule, _counted_names(key, number, row), number, does, [key])
        if sum(map(bool, number.numbers)) > len(key):
            found = replace(found, guesses=[f"In {holder.name}, some amounts have no {key.name}."])
        for each in _by_direction(found, row) or [found]:
            yield _with_chance(each, row) if each.operation == PRODUCE else each


def _with_chance(output: Amounts, row: Shape) -> Amounts:
    chances = (
        each for each in row.fields.values() if vocabulary.CHANCE(each.name) and any(each.numbers)
    )
    if (chance := next(chances, None)) is None:
        return output
    rule = output.rule | {"probability": chance.path_from(row)}
    output = replace(output, rule=rule, also_used=[*output.also_used, chance])
    if max(chance.numbers) <= 1:
        return output
    doubt = f"{chance.name} is taken as a percentage."
    return replace(output, rule=rule | {"probability_scale": 0.01}, doubts=[doubt])


def _counted_names(key: Shape, number: Shape, row: Shape) -> list[str]:
    """Without those whose amount is 0."""
    zeros = {each.parent for each in number.samples if each.value == 0}
    rows = zip(key.samples, key.owners(row), strict=True)
    return [name for each, owner in rows if owner not in zeros and (name := name_of(each.value))]


def _by_direction(found: Amounts, row: Shape) -> list[Amounts]:
    """Rows that say themselves whether they are an input or an output."""
    for shape in row.fields.values():
        operations = {name: vocabulary.operation(name) for name in shape.names}
        is_told = shape.kind == "text" and shape not in found.also_used and row.step == "[*]"
        if is_told and all(operations.values()) and len(set(operations.values())) > 1:
            start = found.rule["each"].removesuffix("*]") + f"?@{shape.step} == "
            return [
                replace(
                    found, rule=found.rule | {"each": f"{start}{quoted(name)}]"}, operation=does
                )
                for name, does in operations.items()
            ]
    return []


def _key_field(row: Shape) -> Shape | None:
    """The field that names the resource. Of `type: "item"` and `name: "ore"`, the more varied."""

    def may_name(shape: Shape) -> bool:
        if vocabulary.TECHNICAL(shape.name) or len(shape) < MOSTLY * len(row):
            return False
        is_code = vocabulary.RESOURCE(shape.name) and not vocabulary.AMOUNT(shape.name)
        return shape.kind in ("text", "reference") or (shape.kind == "number" and is_code)

    inner = (each for each in row.fields.values() if each.kind == "object")
    nested = [
        name for each in inner if vocabulary.RESOURCE(each.name) for name in each.fields.values()
    ]
    options = [*filter(may_name, row.fields.values())] or [
        each for each in nested if may_name(each) and vocabulary.RESOURCE(each.name)
    ]

    def merit(shape: Shape) -> tuple[object, ...]:
        is_direction = all(map(vocabulary.operation, shape.names))
        varied = len(set(shape.names))
        return not is_direction, shape.kind == "reference", varied, shape.kind == "text"

    return max(options, key=merit, default=None)


def _is_a_record(row: Shape, key: Shape) -> bool:
    """A recipe has a name and a number too, but it also holds amounts of its own."""
    inner = [each for each in row.fields.values() if each not in key.up_to(row)]
    holders = (each for each in inner if each.kind in ("list", "object"))
    directions = {
        vocabulary.operation(each.name) for each in row.fields.values() if each.kind != "number"
    }
    is_timed = any(vocabulary.TIME(name) for name in row.fields) and row.step == "[*]"
    is_recipe = {PRODUCE, CONSUME} <= directions or (is_timed and PRODUCE in directions)
    return is_recipe or any(vocabulary.operation(each.name) for each in holders)


def _plainest(shape: Shape) -> tuple[int, int]:
    return -len(shape), len(vocabulary.words(shape.name))


def _table(holder: Shape, row: Shape, record: Shape, operation: str | None) -> Iterator[Amounts]:
    """`{"ore": 2}` or `{"ore": {"amount": 2}}`."""
    entries = row.entries
    settings = (vocabulary.AMOUNT, vocabulary.TIME, vocabulary.CHANCE, vocabulary.WORKERS)
    if any(
        each.is_all_of(name) for name in row.fields if not name.isdecimal() for each in settings
    ):
        return
    # Under a cost, `building_materials` is a resource, though its words could name a field.
    names = [name for name in row.fields if not (operation and vocabulary.is_called_goods(name))]
    if all(map(vocabulary.TECHNICAL, row.fields)) or _mostly_operations(names):
        return
    counts = (each for each in entries.fields.values() if vocabulary.AMOUNT.is_all_of(each.name))
    number = entries if entries.kind == "number" else next(counts, None)
    if number and number.kind == "number" and not _is_a_record(entries, number):
        rule = {"each": entries.path_from(record), "key": "~", "amount": number.path_from(entries)}
        yield Amounts(holder, rule, entries.keys, number, operation, list(row.fields.values()))


def _mostly_operations(names: Sequence[str]) -> bool:
    telling = (vocabulary.operation(name) or vocabulary.is_a_bare_rate(name) for name in names)
    return sum(map(bool, telling)) > len(names) / 2


def _pair(holder: Shape, row: Shape, record: Shape, operation: str | None) -> Iterator[Amounts]:
    """`["ore", 2]`, or `[2, "ore"]`."""
    first, second = row.column(0), row.column(1)
    key, number = (second, first) if second.kind == "text" else (first, second)
    is_named = key.kind == "text" or (key.kind == "number" and operation and row is not holder)
    if is_named and number.kind == "number" and len(row.items) <= 3 * len(row):
        each = {"each": row.path_from(record), "key": key.path_from(row)}
        rule = each | {"amount": number.path_from(row)}
        yield Amounts(holder, rule, key.names, number, operation, [row.items])


def _paired_fields(struct: Shape, record: Shape, around: str | None) -> Iterator[Amounts]:
    """`input` beside `inputCount`: two plain fields, or two lists of equal length."""
    fields = [each for each in struct.fields.values() if not vocabulary.ASIDE(each.name)]
    counts = [each for each in fields if _inner(each).kind == "number" and _is_a_count(each)]
    keys = [each for each in fields if each not in counts and _may_be_keys(each)]
    for key in sorted(keys, key=lambda each: _inner(each).kind == "number"):
        operation = vocabulary.operation(key.name)
        matching = (each for each in counts if _go_together(key, each))
        if not (number := min(matching, key=lambda each: not _stem(each), default=None)):
            continue
        operation = operation or vocabulary.operation(number.name) or around
        if operation or key.kind == "list":
            counts.remove(number)
            path, inner = _inner(number).path_from(record), _inner(key)
            amount = path if len(number) >= len(key) or key.kind == "list" else [path, 1]
            rule = {"key": inner.path_from(record), "amount": amount}
            yield Amounts(key, rule, inner.names, _inner(number), operation, [number, inner])


def _is_a_count(shape: Shape) -> bool:
    is_a_rate = vocabulary.operation(shape.name) == PRODUCE and not vocabulary.subject(shape.name)
    return vocabulary.AMOUNT(shape.name) or (is_a_rate and shape.kind == "number")


def _inner(shape: Shape) -> Shape:
    return shape.items if shape.kind == "list" else shape


def _may_be_keys(shape: Shape) -> bool:
    kind = _inner(shape).kind
    is_code = kind == "number" and (vocabulary.RESOURCE(shape.name) or shape.kind == "list")
    return (is_code or kind in ("text", "reference")) and not vocabulary.TECHNICAL(shape.name)


def _stem(shape: Shape) -> set[str]:
    """`takes` and `takeCounts` share `take`; `input1` and `input1num` share `input` and `1`."""
    generic = (vocabulary.AMOUNT.has, vocabulary.RESOURCE.has, vocabulary.FILLER.has)
    own = (word for word in vocabulary.words(shape.name) if not any(has(word) for has in generic))
    return {
        vocabulary.operation(word) or vocabulary.operation(f"{word}s") or word.removesuffix("s")
        for word in own
    }


def _go_together(key: Shape, number: Shape) -> bool:
    if key.kind == "list" and number.kind != "list":
        return _stem(key) == _stem(number) == {PRODUCE}
    if number.kind == "list":
        return _lengths(key) == _lengths(number) != {} and (
            _stem(key) == _stem(number) or not _stem(number)
        )
    is_label = vocabulary.IDENTITY.is_all_of(key.name) or vocabulary.NAME.is_all_of(key.name)
    if is_label and not _stem(key):
        return False
    is_only_output = not _stem(number) and _stem(key) == {PRODUCE}
    is_only_resource = not _stem(key) and _stem(number) == {PRODUCE} and vocabulary.GOODS(key.name)
    return _stem(key) == _stem(number) or is_only_output or is_only_resource


def _lengths(lists: Shape) -> dict[object, int]:
    filled = (each for each in lists.samples if isinstance(each.value, list) and each.value)
    return {each.parent: len(each.value) for each in filled}


def _named_by_field(
    shape: Shape, record: Shape, operation: str | None, around: str | None
) -> Iterator[Amounts]:
    """`woodCost: 30`, `coin: 10`, or a bare `price: 5`."""
    name = vocabulary.subject(shape.name)
    is_other = (
        vocabulary.WORKERS(shape.name)
        or vocabulary.CHANCE(shape.name)
        or vocabulary.is_a_flag(shape.name)
    )
    if is_other or not any(shape.numbers):
        return
    if (operation or around) and name:
        yield _one_resource(shape, name, record, operation or around)
    elif vocabulary.is_a_bare_rate(shape.name) and not vocabulary.ASIDE(shape.name):
        doubt = f"{shape.name} is taken as an output."
        yield replace(_one_resource(shape, name, record, PRODUCE), guesses=[doubt])
    elif vocabulary.MONEY.is_all_of(shape.name):
        doubt = f"{shape.name} is taken as the price of building."
        yield replace(_one_resource(shape, shape.name, record, "cost"), doubts=[doubt])
    elif operation in ("cost", "upkeep") or "income" in vocabulary.words(shape.name):
        doubt = f"{shape.name} names no resource, so it is called {MONEY}."
        yield replace(_one_resource(shape, MONEY, record, operation), doubts=[doubt])


def _one_resource(shape: Shape, name: str, record: Shape, operation: str | None) -> Amounts:
    rule = {"key": name, "amount": shape.path_from(record)}
    return Amounts(shape, rule, [name] * sum(map(bool, shape.numbers)), shape, operation)
