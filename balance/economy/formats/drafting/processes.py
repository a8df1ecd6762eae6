"""What one kind of record is called, takes and makes, and how long that takes."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

from balance.economy.formats.drafting import words
from balance.economy.formats.drafting.amounts import (
    FLOWS,
    FoundAmounts,
    find_amounts,
    plain_numbers,
    signed_columns,
)
from balance.economy.formats.drafting.shapes import MOSTLY, Shape
from balance.economy.formats.quantities import MONEY
from balance.economy.spec import CONSUME, PRODUCE
from balance.files.tree import folded


@dataclass(eq=False)
class Process:
    """The part of a mapping that a building, a level and a recipe have in common."""

    shape: Shape
    amounts: list[FoundAmounts] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    used: set[Shape] = field(default_factory=set)
    doubts: list[str] = field(default_factory=list)  # worth a look
    guesses: list[str] = field(default_factory=list)  # which make the draft unsure
    identity: Shape | None = None
    only: str = ""  # a filter that leaves out the records of other kinds
    kept: int = 0  # how many pass that filter
    makes_itself: bool = False
    is_guessed: bool = False  # nothing in the data tells inputs from outputs

    def names(self, *operations: str) -> set[str]:
        chosen = (each for each in self.amounts if each.operation in operations or not operations)
        return {name for each in chosen for name in each.names}

    @property
    def ids(self) -> list[str]:
        if self.settings.get("id") == "~":
            return self.shape.keys
        return self.identity.names if self.identity else []

    @property
    def free_fields(self) -> list[Shape]:
        """The unused fields of the record, and of the structs in which its amounts were found."""
        structs = (each for found in self.amounts for each in found.holder.up_to(self.shape)[1:])
        fields = (each for struct in dict.fromkeys([self.shape, *structs]) for each in struct)
        return [each for each in fields if each not in self.used]

    def take(self, setting: str, shape: Shape, otherwise: float | None = None) -> None:
        path = shape.path_from(self.shape)
        self.settings[setting] = path if otherwise is None else [path, otherwise]
        self.used.add(shape)


def read_process(shape: Shape, context: str) -> Process:
    """`context` is what the files, the script and the fields around the records are called."""
    process, found = Process(shape), find_amounts(shape)
    _spell_alike(found)
    _take_first_of_rivals(process, [each for each in found if each.operation])
    _identify(process)
    _guess_directions(process, [each for each in found if not each.operation and each.numbers])
    if not process.names(*FLOWS):
        process.amounts += signed_columns(shape, [each.holder for each in process.amounts])
    _tell_costs_from_inputs(process, context)
    _make_itself(process)
    if process.makes_itself or not words.BUILDINGS(context):
        _leave_out_bare_records(process)
    for each in process.amounts:
        process.used.update([each.numbers] if each.numbers else [], each.also_used)
        process.doubts += each.doubts
        process.guesses += each.guesses
    if process.names(*FLOWS):
        _time(process)
        process.guesses += _other_readings(process, context)
    return process


def _spell_alike(found: list[FoundAmounts]) -> None:
    """The wood of `woodCost` is the `Wood` that a list names, and a bare price is in the gold."""
    spellings = {folded(name): name for each in found if each.has_own_names for name in each.names}
    names = {name for each in found for name in each.names} - {MONEY}
    monies = [name for name in names if words.MONEY.alone(name) and not name.isdecimal()]
    if len(monies) == 1:
        spellings[MONEY] = monies[0]
    for each in (each for each in found if each.operation and not each.has_own_names):
        if name := spellings.get(folded(each.names[0])):
            each.rule["key"], each.names = name, [name] * len(each.names)
            each.doubts = [
                text.replace(f"called {MONEY}", f"called {name}") for text in each.doubts
            ]


def _take_first_of_rivals(process: Process, found: list[FoundAmounts]) -> None:
    """Of `normal.ingredients` and `expensive.ingredients`, the first."""
    kept: dict[object, FoundAmounts] = {}
    for each in (each for each in found if not _is_something_else(each, found)):
        place = each.operation, each.holder.name, each.numbers and each.numbers.name
        if (rival := kept.setdefault(place, each)) is not each:
            first, second = (one.holder.path_from(process.shape) for one in (rival, each))
            process.guesses.append(f"{first} is taken, and {second} is left out.")
    process.amounts = list(kept.values())


def _is_something_else(amounts: FoundAmounts, found: list[FoundAmounts]) -> bool:
    """As are `requiredClass`, `fireRate`, and a bare `cost` beside a list of costs."""
    holder, operation = amounts.holder, amounts.operation
    alike = [each for each in found if each.operation == operation and each is not amounts]
    lists = [each for each in alike if each.has_own_names]
    if amounts.has_own_names:
        is_names = amounts.rule.get("amount") == 1 and holder.kind == "list"
        return is_names and any(each.numbers for each in lists)
    if lists and not holder.subject:
        return True
    others = (each for each in found if each.operation != operation)
    if holder.says(words.MONEY) or any(amounts.names[0] in each.names for each in others):
        return False
    is_a_condition = holder.says(words.NEED) and not all(e.holder.says(words.NEED) for e in alike)
    return words.is_a_bare_rate(holder.name) or operation == "keep" or is_a_condition or bool(lists)


def _identify(process: Process) -> None:
    shape, resources = process.shape, process.names()
    if shape.step == ".*":
        process.settings["id"] = "~"
        if not all(map(str.isdecimal, shape.keys)):
            return

    def may_be_id(field: Shape) -> bool:
        is_name = field.kind == "text" or (field.kind == "number" and field.says(words.IDENTITY))
        is_free = all(field is not each.holder for each in process.amounts)
        return is_name and is_free and len(field) == len(shape) and not field.says(words.TECHNICAL)

    def merit(field: Shape) -> tuple[object, ...]:
        names, is_told = set(field.names), field.says(words.IDENTITY, words.NAME, words.BUILDINGS)
        is_cited = is_told and len(names & resources) > len(names) / 4
        chiefly = len(names) / len(shape) > MOSTLY, is_told, is_cited, field.kind == "text"
        plainness = field.name == "m_Name", -len(words.split(field.name))
        return *chiefly, len(names), field.says(words.IDENTITY), *plainness

    if best := max(filter(may_be_id, shape), key=merit, default=None):
        is_unique, is_told, *_ = merit(best)
        if is_unique or best.says(words.BUILDINGS):
            process.identity = best
            process.take("id", best)
        elif is_told and len(set(best.names)) > 1 and "id" not in process.settings:
            guess = f"Records with the same {best.name} are taken as separate buildings."
            process.guesses.append(guess)


def _guess_directions(process: Process, unnamed: list[FoundAmounts]) -> None:
    """Lists that share their names are inputs and outputs, whatever the fields are called."""
    named = [each for each in process.amounts if each.operation in (CONSUME, PRODUCE)]
    if len({each.operation for each in named}) == 2 or process.names("flow"):
        return

    def shared(pair: tuple[FoundAmounts, FoundAmounts]) -> int:
        return sum(not name.isdecimal() for name in set(pair[0].names) & set(pair[1].names))

    def as_output(each: FoundAmounts) -> tuple[object, ...]:
        return len(set(each.names) & set(process.ids)), -len(each.names)

    pairs = [(a, b) for a in named for b in unnamed] or list(combinations(unnamed, 2))
    pair = max(pairs, key=shared, default=None)
    if pair is None or not shared(pair) or len(process.shape) < 2:
        return
    if told := pair[0].operation:
        directions = {pair[1]: PRODUCE if told == CONSUME else CONSUME}
    else:
        directions = dict(zip(sorted(pair, key=as_output), (CONSUME, PRODUCE), strict=True))
    process.is_guessed = True
    for each, operation in directions.items():
        each.operation, role = operation, "inputs" if operation == CONSUME else "outputs"
        process.amounts.append(each)
        process.guesses.append(f"{each.holder.name} is taken as the {role}: no name tells.")


def _tell_costs_from_inputs(process: Process, context: str) -> None:
    """A recipe's cost is its inputs. What a building requires, beside its inputs, is its price."""
    is_building = words.BUILDINGS(context) and not words.RECIPE(context)
    may_be_price = is_building or any(each.holder.says(words.INPUT) for each in process.amounts)
    is_item = len(set(process.ids) & process.names("cost")) > 1 and not process.names(PRODUCE)
    is_recipe = (words.RECIPE(context) or is_item) and not (is_building or process.names(CONSUME))
    for each in (each for each in process.amounts if each.has_own_names):
        holder = each.holder
        is_need = holder.says(words.NEED) and not holder.says(words.INPUT, words.PRODUCTION)
        if each.operation == CONSUME and is_need and each.numbers:
            if may_be_price and not process.names("cost"):
                each.operation = "cost"
                guess = f"{holder.name} is taken as the price of building, paid once."
                process.guesses.append(guess)
        elif each.operation == "cost" and is_recipe and not holder.says(words.BUILD):
            each.operation = CONSUME
            process.doubts.append(f"{holder.name} is taken as the inputs, paid in every cycle.")


def _make_itself(process: Process) -> None:
    """An item that lists its ingredients, and no product, is its own product."""
    inputs, fields = process.names(CONSUME), process.free_fields
    if not inputs or process.names(PRODUCE, "flow"):
        return
    options = [(process.settings.get("id"), process.ids, process.shape)]
    for each in fields:
        if each.kind in ("text", "reference") or (
            each.kind == "number" and each.says(words.RESOURCE)
        ):
            options.append((each.path_from(process.shape), each.names, each))
    key, names, holder = max(options, key=lambda option: len(inputs & set(option[1])))
    if key and inputs & set(names):
        count = next(filter(_counts_the_product, fields), None)
        rule = {"key": key, "amount": [count.path_from(process.shape), 1] if count else 1}
        process.amounts.append(FoundAmounts(holder, rule, names, count, PRODUCE))
        process.makes_itself = True


def _counts_the_product(field: Shape) -> bool:
    if field.kind != "number" or min(field.numbers) < 0 or field.subject or field.says(words.ASIDE):
        return False
    is_other = {"value", "stack", "rate"} & {*words.split(field.name)} or field.operation
    return field.operation == PRODUCE or (field.says(words.AMOUNT) and not is_other)


def _leave_out_bare_records(process: Process) -> None:
    """Recipes may be listed among other things, such as raw materials."""
    shape = process.shape
    holders = {each.holder for each in process.amounts} - {shape, process.identity}
    holders = {each for each in holders if each.kind != "text" or each.operation}
    filled = {owner for each in holders for sample, owner in each.within(shape) if sample.value}
    if 0 < len(filled) < len(shape):
        tests = (
            f"@{each.path_from(shape)[1:]}{'.*' * (each.kind in ('list', 'object'))}"
            for each in holders
        )
        process.only, process.kept = " || ".join(sorted(tests)), len(filled)


def _time(process: Process) -> None:
    shape = process.shape
    numbers = [each for each in process.free_fields if each.kind == "number" and any(each.numbers)]
    # With no word for it, a time is the one number that every recipe has, and that is never 0.
    full = (each for each in plain_numbers(shape) if len(each) == len(shape) > 5)
    others = [each for each in full if each in numbers and min(each.numbers) > 0]
    is_recipe = process.names(CONSUME) & process.names(PRODUCE) and not process.names("cost")
    if timed := list(filter(_may_be_a_cycle, numbers)):
        chosen, *rivals = sorted(timed, key=_as_a_cycle, reverse=True)
        for rival in rivals[:1]:
            guess = f"{chosen.name} is taken as the cycle time, and not {rival.name}."
            process.guesses.append(guess)
            if process.names("cost") and words.split(rival.name) == ("time",):
                process.take("build_time", rival)
                process.guesses.append(f"{rival.name} is taken as the build time.")
    elif len(others) == 1 and is_recipe and not (chosen := others[0]).says(words.COST):
        # Whole numbers may as well be points or levels.
        remarks = process.guesses if chosen.is_whole else process.doubts
        remarks.append(f"{chosen.name} is taken as the cycle time: no other number fits.")
    else:
        return
    flows = {each.holder for each in process.amounts if each.operation in FLOWS} - {shape}
    lacking = {owner for each in flows for owner in each.owners(shape)} - chosen.owners(shape)
    process.take("cycle_time", chosen, 1 if lacking else None)
    if lacking:
        process.doubts.append(f"Where {chosen.name} is absent, a cycle is taken to last 1.")


def _may_be_a_cycle(field: Shape) -> bool:
    is_other = (
        field.says(words.BUILD, words.ASIDE, words.TECHNICAL) or "life" in field.name.casefold()
    )
    return field.says(words.TIME) and not is_other


def _as_a_cycle(time: Shape) -> tuple[object, ...]:
    is_bare = not words.subject(time.name, words.TIME)
    return time.says(words.CYCLE, words.PRODUCTION), is_bare, len(time)


def _other_readings(process: Process, context: str) -> Iterator[str]:
    time = str(process.settings.get("cycle_time", ""))
    is_recipe = words.RECIPE(context) and not words.BUILDINGS(context)
    # With a bare time and no inputs, a cost is as likely paid for each cycle.
    is_bare_time = time and not words.CYCLE(time) and not words.PRODUCTION(time)
    for each in process.amounts:
        name = each.holder.name
        is_in_doubt = is_bare_time and each.has_own_names and not process.names(CONSUME, "flow")
        if each.operation == "cost" and not words.BUILD(name) and (is_recipe or is_in_doubt):
            yield f"{name} is taken as the price of building, and not as paid in every cycle."
        is_a_rate = words.RECURRING in words.split(name) and not words.PER_CYCLE.search(name)
        if time and each.operation in FLOWS and is_a_rate:
            yield f"{name} seems to be a rate, but is taken as the amounts of one cycle."


def take_building_fields(process: Process) -> None:
    """Take the fields that a building and its levels have, and a recipe has not."""
    for shape in process.free_fields:
        setting, value = _building_field(shape, process) or ("", shape)
        if setting and setting not in process.settings:
            process.take(setting, value)


def _building_field(shape: Shape, process: Process) -> tuple[str, Shape] | None:
    is_text = all(isinstance(each.value, str) for each in shape.samples)
    is_next = shape.says(words.NEXT) and "from" not in words.split(shape.name)
    if shape.kind == "number" and any(shape.numbers) and min(shape.numbers) >= 0:
        if shape.says(words.BUILD) and shape.says(words.TIME) and not shape.says(words.ASIDE):
            return "build_time", shape
        is_workers = shape.says(words.WORKERS) and not words.subject(shape.name, words.WORKERS)
        return ("operators", shape) if is_workers and shape.is_whole else None
    if shape.parent is not process.shape or shape.name == "m_Name" or shape.says(words.TECHNICAL):
        return None
    if shape.says(words.NAME) and shape.kind == "object" and "en" in shape.fields:
        return "name", shape.fields["en"]
    if shape.says(words.NAME) and is_text and len(set(shape.names)) > len(shape) / 2:
        return "name", shape
    if shape.says(words.CATEGORY) and (is_text or shape.kind == "reference"):
        return "category", shape
    if shape.says(words.NEED):
        is_flag = shape.says(words.WORKERS) and shape.kind == "flag"
        return ("requires_operator", shape) if is_flag else None
    # An upgrade names another of the records, in all but the last levels.
    if shape.kind == "reference" and process.identity:
        shape = shape.fields.get(process.identity.name, shape)
    is_a_chain = 0 < len(shape.names) < len(process.shape) and set(shape.names) <= set(process.ids)
    return ("upgrade_target", shape) if is_next and is_a_chain else None
