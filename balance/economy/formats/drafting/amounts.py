"""Finds the amounts of resources in a kind of record, in each layout that games use."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from balance.economy.formats.drafting import words
from balance.economy.formats.drafting.shapes import MOSTLY, Shape, name_of
from balance.economy.formats.quantities import MONEY
from balance.economy.spec import CONSUME, PRODUCE
from balance.errors import DataError
from balance.files.cell_lists import cell_items
from balance.files.mapping import quoted
from balance.files.tree import Tree

FLOWS = (CONSUME, PRODUCE, "flow")

_DEEPEST = 3


@dataclass(eq=False)
class FoundAmounts:
    """One `effects` rule: where a record keeps some amounts, and what was seen there."""

    holder: Shape  # the field that the rule is about
    rule: dict[str, Any]  # without its operation
    names: Sequence[str]
    numbers: Shape | None  # None if the data gives only names
    operation: str | None = None
    also_used: Sequence[Shape] = ()
    doubts: list[str] = field(default_factory=list)  # worth a look
    guesses: list[str] = field(default_factory=list)  # which make the draft unsure

    @property
    def has_own_names(self) -> bool:
        """Whether the data names the resources, rather than a field's name."""
        return str(self.rule.get("key", "$")).startswith(("$", "~"))


def find_amounts(record: Shape) -> list[FoundAmounts]:
    """Those of the record itself and of the structs in it. Some may have no operation yet."""
    found = list(_in_struct(record, record, None, _DEEPEST))
    if not any(each.operation in FLOWS and each.has_own_names for each in found):
        found += _behind_references(record)
    return [_signed(each) for each in found if each.names]


def signed_columns(record: Shape, taken: Sequence[Shape]) -> list[FoundAmounts]:
    """A field for each resource, where the sign alone tells what is used from what is made."""
    columns = [each for each in plain_numbers(record) if each not in taken]
    chosen = [c for c in columns if min(c.numbers) < 0 or sum(map(bool, c.numbers)) < len(record)]
    if len(chosen) < 2 or not any(min(each.numbers) < 0 < max(each.numbers) for each in chosen):
        return []
    return [_one_resource(each, each.name, record, "flow") for each in chosen]


def plain_numbers(record: Shape) -> list[Shape]:
    """The number fields whose names say nothing that would rule out an amount."""
    others = words.TECHNICAL, words.ASIDE, words.TIME, words.IDENTITY, words.WORKERS, words.CHANCE
    return [each for each in record if each.kind == "number" and not each.says(*others)]


def _signed(found: FoundAmounts) -> FoundAmounts:
    """Signs outrank names: -2 among the inputs is an input, and among the outputs too."""
    numbers = found.numbers.numbers if found.numbers else []
    if min(numbers, default=0) >= 0:
        is_output = found.operation == "flow" and found.holder.says(words.OUTPUT)
        return replace(found, operation=PRODUCE) if is_output else found
    if found.operation in (CONSUME, "cost", "upkeep") and max(numbers) <= 0:
        return replace(found, rule=found.rule | {"scale": -1})
    if found.operation == CONSUME:
        return replace(found, operation="flow", rule=found.rule | {"scale": -1})
    return replace(found, operation="flow") if found.operation in (PRODUCE, None) else found


def _in_struct(
    struct: Shape, record: Shape, around: str | None, depth: int
) -> Iterator[FoundAmounts]:
    """`around` is the operation that the names of the fields around the struct tell."""
    paired = list(_paired_fields(struct, record, around))
    yield from paired
    taken = [shape for each in paired for shape in (each.holder, *each.also_used)]
    for shape in struct:
        is_aside = shape.says(words.ASIDE) and words.split(shape.name) != ("bonuses",)
        if shape in taken or is_aside or shape.says(words.TECHNICAL, words.TIME):
            continue
        operation = shape.operation or around
        is_price_list = shape.kind == "reference" and shape.operation == "cost"
        if shape.kind == "number":
            yield from _named_by_field(shape, record, operation)
        elif found := list(_in_field(shape, record, operation)):
            yield from found
        elif depth and (is_price_list or (shape.kind == "object" and not shape.repeated)):
            yield from _in_struct(shape, record, operation, depth - 1)


def _behind_references(record: Shape) -> list[FoundAmounts]:
    """A building may keep its recipe in an asset of its own."""
    for shape in record:
        is_own_asset = shape.kind == "reference" and shape.name not in shape.fields
        if is_own_asset and not shape.says(words.ASIDE):
            found = list(_in_struct(shape, record, None, 1))
            if any(each.has_own_names for each in found):
                return found
    return []


def _in_field(holder: Shape, record: Shape, operation: str | None) -> Iterator[FoundAmounts]:
    """A field that holds both the resources and their amounts."""
    row = holder.single
    if row.kind == "object":
        yield from [*_objects(holder, record, operation)] or _table(holder, record, operation)
    elif row.kind == "list":
        yield from _pair(holder, row, record, operation)
    elif row.kind == "text" and operation and (names := _names_in_cells(row)):
        path = row.path_from(record)
        rule = {"items": path} if row is holder else {"each": path, "items": "$"}
        yield FoundAmounts(holder, rule, names, None, operation)
    elif holder.kind == "list" and (pair := list(_pair(holder, holder, record, operation))):
        yield from pair
    elif row.kind in ("text", "reference") and _names_a_resource(holder):
        yield _one_of_each(holder, row, record, operation)


def _rows(row: Shape, key: Shape | None, amount: Shape | None, record: Shape) -> dict[str, Any]:
    """The rule for rows with a key, or else their own name, and an amount, or else 1."""
    return {
        "each": row.path_from(record),
        "key": "~" if key is None else key.path_from(row),
        "amount": 1 if amount is None else amount.path_from(row),
    }


def _one_of_each(holder: Shape, key: Shape, record: Shape, operation: str | None) -> FoundAmounts:
    rule = _rows(holder.single, key, None, record)
    doubt = f"{holder.name} gives no amounts, so each counts as 1."
    return FoundAmounts(holder, rule, key.names, None, operation, [key], [doubt])


def _names_a_resource(shape: Shape) -> bool:
    is_a_list = shape.kind == "list" and not shape.says(words.NEED)
    is_flow = is_a_list or shape.says(words.INPUT, words.OUTPUT, words.GOODS)
    return is_flow and shape.operation in (PRODUCE, CONSUME) and not shape.subject


def _names_in_cells(cells: Shape) -> list[str]:
    """The resources in texts such as `2 ore + coal`; none if the texts are no such lists."""
    try:
        items = [item for text in cells.names for item in cell_items(Tree(text, "").top)]
    except DataError:
        return []
    counted = sum(isinstance(item.amount.value, str) for item in items)
    are_lists = counted >= len(items) / 3 or len(items) > 1.2 * len(cells)
    return [item.name for item in items] if are_lists else []


def _objects(holder: Shape, record: Shape, operation: str | None) -> Iterator[FoundAmounts]:
    """`{"item": "ore", "amount": 2}`, alone or in a list."""
    key = _key_field(row := holder.single)
    if not key or _is_a_record(row, key) or (len(holder) == 1 and not operation):
        return
    numbers = [each for each in plain_numbers(row) if each is not key]
    directed = [each for each in numbers if each.operation]
    counts = [each for each in numbers if each.says(words.AMOUNT)]
    counts.sort(key=lambda each: (-len(each), len(words.split(each.name))))  # the plainest first
    if operation or (counts and not directed):
        chosen = (counts or (numbers if len(numbers) == 1 else directed))[:1]
    else:
        chosen = directed or numbers[:1]
    if not chosen and operation in (PRODUCE, CONSUME) and row is not holder:
        yield _one_of_each(holder, key, record, operation)
    for number in chosen:
        rule = _rows(row, key, number, record)
        if len(number) < len(key):
            rule["amount"] = [rule["amount"], 1]
        zeros = {each.parent for each in number.samples if each.value == 0}
        named = (name_of(each.value) for each, owner in key.within(row) if owner not in zeros)
        names = list(filter(None, named))
        for test, does in _directions(row, key).items() or [("", operation or number.operation)]:
            own = {"each": rule["each"].removesuffix("[*]") + test} if test else {}
            found = FoundAmounts(holder, rule | own, names, number, does, [key])
            if sum(map(bool, number.numbers)) > len(key):
                found.guesses.append(f"In {holder.name}, some amounts have no {key.name}.")
            yield _with_chance(found, row) if does == PRODUCE else found


def _directions(row: Shape, key: Shape) -> dict[str, str | None]:
    """For rows that say themselves whether they are inputs or outputs, each filter's operation."""
    for shape in row:
        if shape.kind == "text" and shape is not key and row.step == "[*]":
            told = {name: words.operation(name) for name in shape.names}
            if all(told.values()) and len(set(told.values())) > 1:
                return {f"[?@{shape.step} == {quoted(name)}]": told[name] for name in told}
    return {}


def _with_chance(output: FoundAmounts, row: Shape) -> FoundAmounts:
    if chance := next((e for e in row if e.says(words.CHANCE) and any(e.numbers)), None):
        output.rule["probability"] = chance.path_from(row)
        output.also_used = [*output.also_used, chance]
        if max(chance.numbers) > 1:
            output.rule["probability_scale"] = 0.01
            output.doubts.append(f"{chance.name} is taken as a percentage.")
    return output


def _key_field(row: Shape) -> Shape | None:
    """The field that names the resource. Of `type: "item"` and `name: "ore"`, the more varied."""

    def may_name(shape: Shape) -> bool:
        is_code = shape.kind == "number" and not shape.says(words.AMOUNT)
        is_name = shape.kind in ("text", "reference") or (is_code and shape.says(words.RESOURCE))
        return is_name and len(shape) >= MOSTLY * len(row) and not shape.says(words.TECHNICAL)

    def merit(shape: Shape) -> tuple[object, ...]:
        is_direction, varied = all(map(words.operation, shape.names)), len(set(shape.names))
        return not is_direction, shape.kind == "reference", varied, shape.kind == "text"

    structs = (each for each in row if each.kind == "object" and each.says(words.RESOURCE))
    nested = (each for struct in structs for each in struct if each.says(words.RESOURCE))
    return max([*filter(may_name, row)] or filter(may_name, nested), key=merit, default=None)


def _is_a_record(row: Shape, key: Shape) -> bool:
    """A recipe has a name and a number too, but it also holds amounts of its own."""
    holders = (e for e in row if e.kind in ("list", "object") and e not in key.up_to(row))
    directions = {each.operation for each in row if each.kind != "number"}
    is_timed = any(each.says(words.TIME) for each in row) and row.step == "[*]"
    is_recipe = PRODUCE in directions and (CONSUME in directions or is_timed)
    return is_recipe or any(each.operation for each in holders)


def _table(holder: Shape, record: Shape, operation: str | None) -> Iterator[FoundAmounts]:
    """`{"ore": 2}` or `{"ore": {"amount": 2}}`."""
    row, entries = holder.single, holder.single.entries
    settings = words.AMOUNT, words.TIME, words.CHANCE, words.WORKERS
    if any(each.is_only(*settings) and not each.name.isdecimal() for each in row):
        return
    # Under a cost, `building_materials` is a resource, though its words could name a field.
    names = [name for name in row.fields if not (operation and words.is_called_goods(name))]
    telling = [name for name in names if words.operation(name) or words.is_a_bare_rate(name)]
    if len(telling) > len(names) / 2 or all(map(words.TECHNICAL, row.fields)):
        return
    counts = (each for each in entries if each.is_only(words.AMOUNT))
    number = entries if entries.kind == "number" else next(counts, None)
    if number and number.kind == "number" and not _is_a_record(entries, number):
        rule = _rows(entries, None, number, record)
        yield FoundAmounts(holder, rule, entries.keys, number, operation, list(row))


def _pair(
    holder: Shape, row: Shape, record: Shape, operation: str | None
) -> Iterator[FoundAmounts]:
    """`["ore", 2]`, or `[2, "ore"]`."""
    first, second = row.column(0), row.column(1)
    key, number = (second, first) if second.kind == "text" else (first, second)
    is_named = key.kind == "text" or (key.kind == "number" and operation and row is not holder)
    if is_named and number.kind == "number" and len(row.items) <= 3 * len(row):
        rule = _rows(row, key, number, record)
        yield FoundAmounts(holder, rule, key.names, number, operation, [row.items])


def _paired_fields(struct: Shape, record: Shape, around: str | None) -> Iterator[FoundAmounts]:
    """`input` beside `inputCount`: two plain fields, or two lists of equal length."""
    fields = [each for each in struct if not each.says(words.ASIDE)]
    counts = [each for each in fields if _may_be_counts(each)]
    keys = [each for each in fields if each not in counts and _may_be_keys(each)]
    for key in sorted(keys, key=lambda each: each.single.kind == "number"):
        matching = (each for each in counts if _go_together(key, each))
        if not (number := min(matching, key=lambda each: not _stem(each), default=None)):
            continue
        if (operation := key.operation or number.operation or around) or key.kind == "list":
            counts.remove(number)
            path = number.single.path_from(record)
            amount = path if len(number) >= len(key) or key.kind == "list" else [path, 1]
            rule = {"key": key.single.path_from(record), "amount": amount}
            used = [number, key.single]
            yield FoundAmounts(key, rule, key.single.names, number.single, operation, used)


def _may_be_counts(shape: Shape) -> bool:
    is_a_rate = shape.kind == "number" and shape.operation == PRODUCE and not shape.subject
    return is_a_rate or (shape.single.kind == "number" and shape.says(words.AMOUNT))


def _may_be_keys(shape: Shape) -> bool:
    kind = shape.single.kind
    is_code = kind == "number" and (shape.says(words.RESOURCE) or shape.kind == "list")
    return (is_code or kind in ("text", "reference")) and not shape.says(words.TECHNICAL)


def _stem(shape: Shape) -> set[str]:
    """`takes` and `takeCounts` share `take`; `input1` and `input1num` share `input` and `1`."""
    own = words.without(shape.name, words.AMOUNT, words.RESOURCE, words.FILLER)
    return {words.operation(w) or words.operation(f"{w}s") or w.removesuffix("s") for w in own}


def _go_together(key: Shape, number: Shape) -> bool:
    def lengths(lists: Shape) -> dict[object, int]:
        filled = (each for each in lists.samples if isinstance(each.value, list) and each.value)
        return {each.parent: len(each.value) for each in filled}

    of_key, of_number = _stem(key), _stem(number)
    if number.kind == "list":
        return lengths(key) == lengths(number) != {} and of_number in (of_key, set())
    if key.kind == "list":
        return of_key == of_number == {PRODUCE}
    if key.is_only(words.IDENTITY, words.NAME) and not of_key:
        return False
    is_only_output = not of_number and of_key == {PRODUCE}
    is_only_resource = not of_key and of_number == {PRODUCE} and key.says(words.GOODS)
    return of_key == of_number or is_only_output or is_only_resource


def _named_by_field(shape: Shape, record: Shape, operation: str | None) -> Iterator[FoundAmounts]:
    """`woodCost: 30`, `coin: 10`, or a bare `price: 5`."""
    name = shape.name
    if shape.says(words.WORKERS, words.CHANCE) or words.is_a_flag(name) or not any(shape.numbers):
        return
    if operation and shape.subject:
        yield _one_resource(shape, shape.subject, record, operation)
    elif words.is_a_bare_rate(name) and not shape.says(words.ASIDE):
        guess = f"{name} is taken as an output."
        yield replace(_one_resource(shape, shape.subject, record, PRODUCE), guesses=[guess])
    elif shape.is_only(words.MONEY):
        doubt = f"{name} is taken as the price of building."
        yield replace(_one_resource(shape, name, record, "cost"), doubts=[doubt])
    elif shape.operation in ("cost", "upkeep") or "income" in words.split(name):
        doubt = f"{name} names no resource, so it is called {MONEY}."
        yield replace(_one_resource(shape, MONEY, record, shape.operation), doubts=[doubt])


def _one_resource(shape: Shape, name: str, record: Shape, operation: str | None) -> FoundAmounts:
    rule = {"key": name, "amount": shape.path_from(record)}
    return FoundAmounts(shape, rule, [name] * sum(map(bool, shape.numbers)), shape, operation)
