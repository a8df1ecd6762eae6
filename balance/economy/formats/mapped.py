"""The buildings that a mapping finds: `[[buildings]]`, with their recipes, levels and effects."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise, zip_longest
from pathlib import Path

from balance import limits
from balance.economy.formats import quantities
from balance.economy.formats.assembly import (
    BUILDING_FIELDS,
    EffectLine,
    Part,
    Reading,
    Statement,
    assemble,
    dropped_fields,
    read_operation,
)
from balance.economy.spec import CONSUME, PRODUCE, RECIPE_OPERATIONS, SHARE_OPERATIONS
from balance.errors import Faults
from balance.files.cell_lists import NOTHING, Item, cell_items, cell_rate
from balance.files.mapping import WHERE, FileMapping, Rule, Scope, Value, numbered_scopes
from balance.files.tables import SheetTable
from balance.files.tree import Node, Tree
from balance.findings import Finding
from balance.formatting import listing

KINDS = ("buildings",)

_OF_A_RECIPE = ("cycle_time", "speed", "effects")
_LEVEL = ("each", "id", *BUILDING_FIELDS, "recipe", *_OF_A_RECIPE, "recipes")
_BUILDING = (*WHERE, *_LEVEL[1:], "levels")
_RECIPE = ("each", "id", *_OF_A_RECIPE)
_OF_A_LINE = ("operation", "key", "amount", "items", "scale", "probability", "probability_scale")

_OF_THE_FIRST = ("requires", "limit", "upgrade_target")


def building_rules(mapping: FileMapping) -> list["BuildingRule"]:
    rules = [BuildingRule(rule) for rule in mapping.top.rules("buildings", _BUILDING)]
    if not rules:
        raise mapping.top.error("has no [[buildings]]", fix="`balance init` drafts a mapping.")
    return rules


def read_mapped(mapping: FileMapping, *, strict: bool = True) -> tuple[Reading, list[Path]]:
    """What a mapping's rules find, and the files of the rules that do no more than name some.

    Those load as they would with no mapping. Unless `strict`, a path need not match anywhere.
    """
    rules = building_rules(mapping)
    is_on_disk = isinstance(mapping.source, Path)
    naming = [each for each in rules if is_on_disk and each.rule.written.keys() <= {"files"}]
    usual = [path for each in naming for path in mapping.files(each.rule)]
    with Faults() as faults:
        others = (each for each in rules if each not in naming)
        statements = faults.map(lambda each: each.statements(but={*usual}), others)
        if strict:
            with faults.caught():
                mapping.require_matches()
    reading = assemble(list(chain.from_iterable(statements)))
    for path in (path for value in mapping.values for path in value.paths):
        for name in path.example.compared:
            reading.unused.pop(name, None)
    reading.needed = mapping.needed
    reading.findings += _not_looked_up(mapping)
    if mapping.opener.assets:
        reading.findings += dropped_fields(mapping.opener.assets.dropped)
    return reading, usual


class BuildingRule:
    """One `[[buildings]]`."""

    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self._fields = {name: rule[name] for name in BUILDING_FIELDS if rule[name]}
        self._own = _RecipeRule(rule, rule["recipe"])
        self._recipes = [_RecipeRule(each, each["id"]) for each in rule.rules("recipes", _RECIPE)]
        self._levels = [BuildingRule(each) for each in rule.rules("levels", _LEVEL)]

    def statements(self, but: set[Path]) -> list[Statement]:
        """Those of the records in all its files, `but` for these."""
        mapping, statements = self.rule.mapping, list[Statement]()
        files = [path for path in mapping.files(self.rule) if path not in but]
        with Faults() as faults:
            for tree in mapping.trees(self.rule, files):
                scopes = mapping.records_in(self.rule, tree)
                limits.refuse_above(limits.RECORDS, len(scopes), "records", file=tree.file)
                name = Path(tree.file).stem + (f"_{tree.part}" if tree.part else "")
                for number, scope in enumerate(scopes, 1):
                    with faults.caught():
                        default = name if len(scopes) == 1 else f"{name}_{number}"
                        statements += self._statement(scope, default)
        return statements

    def statement(self, scope: Scope, building: str) -> Statement:
        """What a record says of the building with this id."""
        statement = Statement(building, scope.record)
        for name, value in self._fields.items():
            if node := _gathered(value, scope) if name == "requires" else _one(name, value, scope):
                statement.fields[name] = node
        statement.parts.append(self._own.part(scope))
        for recipe in self._recipes:
            statement.parts += (recipe.part(each, self._own) for each in recipe.rule.each(scope))
        return statement

    def _statement(self, scope: Scope, default: str) -> Iterator[Statement]:
        record = scope.record
        statement = self.statement(
            scope, self.rule["id"].text(scope) if self.rule["id"] else default
        )
        has_effects = any(part.lines for part in statement.parts)
        if isinstance(record.tree, SheetTable) and len(record.value) == 1 and not has_effects:
            record.tree.headings += [statement.id] if statement.id and self.rule["id"] else []
            return
        if not statement.id:
            fix = "Give it one, or leave the record out with a filter in `each`."
            raise record.error(f"has no id: {self.rule.written['id']} finds nothing here", fix)
        levels = [
            rule.statement(each, rule.rule["id"].text(each))
            for rule in self._levels
            for each in rule.rule.each(scope)
        ]
        levels = [level for level in levels if any(part.lines for part in level.parts)]
        yield from _as_levels(statement, levels) if levels else [statement]


class _RecipeRule:
    """The effects and the time that a `[[buildings]]` or a `[[buildings.recipes]]` gives."""

    def __init__(self, rule: Rule, name: Value) -> None:
        self.rule, self._name = rule, name
        self._effects = [_EffectRule(each) for each in rule.rules("effects", ("each", *_OF_A_LINE))]

    def part(self, scope: Scope, building: "_RecipeRule | None" = None) -> Part:
        part = Part(self._name.text(scope) or None, cycle_time=self.rule["cycle_time"].node(scope))
        part.speed = _factor(self.rule["speed"], scope)
        if building and scope.outer and not self.rule["speed"]:
            part.speed = _factor(building.rule["speed"], scope.outer)
        if building and scope.outer and not part.is_timed:
            time = building.rule["cycle_time"].node(scope.outer)
            part.cycle_time = time if time and time.present else part.cycle_time
        for effect in self._effects:
            part.lines += effect.lines(scope)
        if any(line.period for line in part.lines):
            part.cycle_time = _period(part, scope.record)
        if (
            self.rule["speed"]
            and not self.rule["cycle_time"]
            and not self.rule.written.get("recipes")
        ):
            raise self.rule.error("divides the cycle_time, and there is none", "speed")
        return part


def _period(part: Part, record: Node) -> Node | None:
    """Amounts such as `2 per 5 s` give their recipe its cycle time."""
    flows = [line for line in part.lines if line.period or line.operation in RECIPE_OPERATIONS]
    periods = {line.period and "".join(line.period.text().split()) for line in flows}
    if (
        part.is_timed
        or len(periods) > 1
        or any(e.operation not in RECIPE_OPERATIONS for e in flows)
    ):
        cause = "has a rate, but not all of its amounts are inputs or outputs over that time"
        raise record.error(cause, "Give the amounts of one cycle, and its time on its own.")
    first = flows[0].period
    # A time that each amount repeats cannot be changed in one place.
    return Tree(first.text(), record.tree.file).top if first and len(flows) > 1 else first


class _EffectRule:
    def __init__(self, rule: Rule) -> None:
        self._rule = rule
        self._values = [rule[name] for name in ("each", *_OF_A_LINE)]
        if rule["items"] and (rule["key"] or rule["amount"]):
            raise rule.error("stands in place of key and amount, not beside them", "items")
        for name in ("operation",) if rule["items"] else ("operation", "key", "amount"):
            if not rule[name]:
                raise rule.error("is missing", name)

    def lines(self, scope: Scope) -> Iterator[EffectLine]:
        for numbered in numbered_scopes(self._values, scope):
            for each in self._rule.each(numbered):
                found = self._items(each) if self._rule["items"] else self._pairs(each)
                yield from filter(None, (self._line(each, item) for item in found))

    def _items(self, scope: Scope) -> Iterator[Item]:
        items = [item for cell in self._rule["items"].nodes(scope) for item in cell_items(cell)]
        chances = self._chances(len(items), scope)
        for item, chance in zip(items, chances, strict=True):
            yield item._replace(probability=item.probability or chance)

    def _pairs(self, scope: Scope) -> Iterator[Item]:
        rule = self._rule
        keys, amounts = rule["key"].nodes(scope), rule["amount"].nodes(scope)
        if rule["key"].is_singular and len(amounts) > 1:
            keys = keys * len(amounts)
        if rule["amount"].is_singular:
            amounts = amounts * len(keys)
        if len(keys) != len(amounts) and not (rule["key"].is_singular and not amounts):
            cause = f"has {len(keys)} of {rule.written['key']}, but {len(amounts)} of "
            raise scope.record.error(f"{cause}{rule.written['amount']}", "Give each an amount.")
        chances = self._chances(len(keys), scope)
        for key, amount, chance in zip_longest(keys, amounts, chances):
            name = key.text()
            if amount and amount.present:
                number, period = cell_rate(amount)
                yield Item(name, number, chance, period)
            elif not rule["key"].is_constant and name.casefold() not in NOTHING:
                raise (amount or key).error(f"{name!r} has no amount", "Give it one, if only 1.")

    def _chances(self, count: int, scope: Scope) -> Sequence[Node | None]:
        """A probability for each of `count` effects: one for all, or a list beside theirs."""
        value = self._rule["probability"]
        nodes = value.nodes(scope) if value and count else []
        if value.is_singular or not nodes:
            return [nodes[0] if nodes else None] * count
        if len(nodes) != count:
            raise scope.record.error(f"has {count} amounts, but {len(nodes)} of {value.place}")
        return nodes

    def _line(self, scope: Scope, item: Item) -> EffectLine | None:
        rule, (key, amount, chance, period) = self._rule, item
        if not key:
            if amount.tree.format == "table" and quantities.signed(amount):
                raise amount.error("is an amount of nothing", "Name its resource, or delete it.")
            return None
        operation = read_operation(rule["operation"].node(scope) or scope.record, "flow")
        factor = _factor(rule["scale"], scope, signed=True)
        if operation == "flow":
            is_made = quantities.signed(amount) * factor > 0
            operation, factor = (PRODUCE, factor) if is_made else (CONSUME, -factor)
        quantity = quantities.amount(amount, factor or 1, share=operation in SHARE_OPERATIONS)
        odds = (
            quantities.chance(chance, _factor(rule["probability_scale"], scope)) if chance else None
        )
        return (
            EffectLine(operation, key, quantity, odds, period=period)
            if quantity.value and factor
            else None
        )


def _factor(value: Value, scope: Scope, *, signed: bool = False) -> float:
    node = value.node(scope) if value else None
    if node is None or not node.present:
        return 1.0
    if (factor := quantities.signed(node)) < 1e-12 and not signed:
        raise node.error("should be more than 0")
    return factor


def _one(name: str, value: Value, scope: Scope) -> Node | None:
    """Of a name or a text in several languages or for several levels, the first."""
    if name not in ("name", "description", "category"):
        return value.node(scope)
    node = next((node for node in value.nodes(scope) if node.present), None)
    while node and type(node.value) in (dict, list):
        node = next(node.children(), None)
    return node


def _gathered(value: Value, scope: Scope) -> Node:
    """All the names that a value gives, as one list."""
    scopes = numbered_scopes([value], scope)
    nodes = [node for each in scopes for node in value.nodes(each) if node.present]
    if len(nodes) == 1:
        return nodes[0]
    return Node(Tree(None, scope.record.tree.file), (), [node.text() for node in nodes] or None)


def _not_looked_up(mapping: FileMapping) -> Iterator[Finding]:
    for name, sought in mapping.unmatched.items():
        yield Finding(
            "warning",
            "not-looked-up",
            name,
            f"The lookup {name} has no record for {listing(sought)}.",
            mapping.name,
            reason=f"Where the mapping reads ${name}, these have no value, and take the default.",
            fix=f"Widen `each` in [lookups.{name}], or add the records to the data.",
        )


def _as_levels(building: Statement, levels: Sequence[Statement]) -> list[Statement]:
    """A building for each level. One with outputs of its own is itself the first."""
    is_first = any(line.operation == PRODUCE for part in building.parts for line in part.lines)
    ladder = [building] if is_first else []
    for level in levels:
        ladder.append(_completed(level, building, len(ladder) + 1))
    for lower, higher in pairwise(ladder):
        lower.fields["upgrade_target"] = _constant(higher.id, building)
    return ladder


def _completed(level: Statement, building: Statement, number: int) -> Statement:
    """A level takes from the building what it does not give itself. Only the first pays for it."""
    given = {line.operation for part in level.parts for line in part.lines}
    given |= {"cost"} if number > 1 else set()
    shared, *recipes = (
        replace(part, lines=[line for line in part.lines if line.operation not in given])
        for part in building.parts
    )
    own, *own_recipes = level.parts
    timed = own if own.is_timed else shared
    joined = Part(own.recipe, [*shared.lines, *own.lines], timed.cycle_time, timed.speed)
    fields = dict(building.fields)
    if number > 1:
        fields = {name: node for name, node in fields.items() if name not in _OF_THE_FIRST}
        if "name" in fields and fields["name"].present:
            fields["name"] = _constant(f"{fields['name'].text()} {number}", building)
    fields |= {name: node for name, node in level.fields.items() if node.present}
    default = building.id if number == 1 else f"{building.id}_{number}"
    parts = [joined, *(own_recipes or recipes)]
    return Statement(level.id or default, building.record, fields, parts)


def _constant(text: str, building: Statement) -> Node:
    return Tree(text, building.record.tree.file).top
