"""What one kind of record takes and makes, and how long that takes."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

from balance.economy.formats.drafting import vocabulary
from balance.economy.formats.drafting.amounts import (
    MONEY,
    Amounts,
    find_amounts,
    plain_numbers,
    signed_columns,
)
from balance.economy.formats.drafting.shapes import MOSTLY, Shape
from balance.economy.spec import CONSUME, PRODUCE
from balance.files.tree import folded

FLOWS = (CONSUME, PRODUCE, "flow")


@dataclass
class Process:
    """The part of a mapping that a building, a level and a recipe have in common."""

    shape: Shape
    amounts: list[Amounts] = field(default_factory=list)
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

    def take(self, setting: str, shape: Shape, otherwise: float | None = None) -> None:
        path = shape.path_from(self.shape)
        self.settings[setting] = path if otherwise is None else [path, otherwise]
        self.used.add(shape)


def read_process(shape: Shape, context: str) -> Process:
    """`context` is what the files, the script and the fields around the records are called."""
    process = Process(shape)
    found = find_amounts(shape)
    process.amounts = _without_rivals(_spelled_alike(found), process)
    _identify(process)
    _guess_directions(process, [each for each in found if not each.operation and each.numbers])
    if not process.names(*FLOWS):
        process.amounts += signed_columns(shape, [each.holder for each in process.amounts])
    _tell_costs_from_inputs(process, context)
    process.makes_itself = _make_itself(process)
    if process.makes_itself or not vocabulary.BUILDINGS(context):
        _leave_out_bare_records(process)
    for each in process.amounts:
        process.used.update(each.used)
        process.doubts += each.doubts
        process.guesses += each.guesses
    if process.names(*FLOWS):
        _time(process)
        process.guesses += _other_readings(process, context)
    return process


def own_fields(process: Process) -> Iterator[Shape]:
    """The fields of the record, and of the structs in which its amounts were found."""
    structs = [
        each for amounts in process.amounts for each in amounts.holder.up_to(process.shape)[1:]
    ]
    for struct in dict.fromkeys([process.shape, *structs]):
        yield from (each for each in struct.fields.values() if each not in process.used)


def _spelled_alike(found: list[Amounts]) -> list[Amounts]:
    """The wood of `woodCost` is the `Wood` that a list names, and a bare price is in the gold."""
    names = [name for each in found if each.has_own_names for name in each.names]
    spellings = {folded(name): name for name in names}
    monies = {
        name for each in found for name in set(each.names) if vocabulary.MONEY.is_all_of(name)
    }
    if len(monies := {name for name in monies if not name.isdecimal()} - {MONEY}) == 1:
        spellings[MONEY] = monies.pop()
    amounts = [each for each in found if each.operation]
    for position, each in enumerate(amounts):
        if not each.has_own_names and (name := spellings.get(folded(each.names[0]))):
            amounts[position] = each.renamed(name)
    return amounts


def _without_rivals(found: list[Amounts], process: Process) -> list[Amounts]:
    """Of `normal.ingredients` and `expensive.ingredients`, the first."""
    kept: dict[object, Amounts] = {}
    for each in (each for each in found if not _is_something_else(each, found)):
        place = each.operation, each.holder.name, each.numbers and each.numbers.name
        rival = kept.setdefault(place, each)
        if rival is not each:
            paths = [one.holder.path_from(process.shape) for one in (rival, each)]
            process.guesses.append(f"{paths[0]} is taken, and {paths[1]} is left out.")
    return list(kept.values())


def _is_something_else(amounts: Amounts, found: list[Amounts]) -> bool:
    """As are `requiredClass`, `fireRate`, and a bare `cost` beside a list of costs."""
    name, operation = amounts.holder.name, amounts.operation
    alike = [each for each in found if each.operation == operation and each is not amounts]
    if amounts.has_own_names:
        is_names = amounts.rule.get("amount") == 1 and amounts.holder.kind == "list"
        return is_names and any(each.numbers and each.has_own_names for each in alike)
    others = (each for each in found if each.operation != operation)
    if amounts.is_bare_money and any(each.has_own_names for each in alike):
        return True
    if vocabulary.MONEY(name) or any(amounts.names[0] in each.names for each in others):
        return False
    if vocabulary.is_a_bare_rate(name):
        return True
    is_a_condition = vocabulary.NEED(name) and any(
        not vocabulary.NEED(each.holder.name) for each in alike
    )
    return operation == "keep" or is_a_condition or any(each.has_own_names for each in alike)


def _identify(process: Process) -> None:
    shape = process.shape
    if shape.step == ".*":
        process.settings["id"] = "~"
        if not all(map(str.isdecimal, shape.keys)):
            return
    holders = [each.holder for each in process.amounts]
    resources = process.names()

    def merit(field: Shape) -> tuple[object, ...]:
        names = set(field.names)
        is_id = vocabulary.IDENTITY(field.name)
        is_told = is_id or vocabulary.NAME(field.name) or vocabulary.BUILDINGS(field.name)
        is_cited = is_told and len(names & resources) > len(names) / 4
        chiefly = len(names) / len(shape) > MOSTLY, is_told, is_cited, field.kind == "text"
        return (
            *chiefly,
            len(names),
            is_id,
            field.name == "m_Name",
            -len(vocabulary.words(field.name)),
        )

    options = [
        each
        for each in shape.fields.values()
        if len(each) == len(shape)
        and each not in holders
        and not vocabulary.TECHNICAL(each.name)
        and (each.kind == "text" or (each.kind == "number" and vocabulary.IDENTITY(each.name)))
    ]
    best = max(options, key=merit, default=None)
    if best and (merit(best)[0] or vocabulary.BUILDINGS(best.name)):
        process.identity = best
        process.take("id", best)
    elif best and merit(best)[1] and len(set(best.names)) > 1 and "id" not in process.settings:
        process.guesses.append(
            f"Records with the same {best.name} are taken as separate buildings."
        )


def _guess_directions(process: Process, unnamed: list[Amounts]) -> None:
    """Lists that share their names are inputs and outputs, whatever the fields are called."""
    named = [each for each in process.amounts if each.operation in (CONSUME, PRODUCE)]
    if len({each.operation for each in named}) == 2 or process.names("flow"):
        return

    def shared(pair: tuple[Amounts, Amounts]) -> int:
        return sum(not name.isdecimal() for name in set(pair[0].names) & set(pair[1].names))

    def as_output(each: Amounts) -> tuple[object, ...]:
        return len(set(each.names) & set(process.ids)), -len(each.names)

    pairs = [(a, b) for a in named for b in unnamed] or list(combinations(unnamed, 2))
    pair = max(pairs, key=shared, default=None)
    if pair is None or not shared(pair) or len(process.shape) < 2:
        return
    if pair[0].operation:
        guesses = [replace(pair[1], operation=PRODUCE if pair[0].operation == CONSUME else CONSUME)]
    else:
        taken, made = sorted(pair, key=as_output)
        guesses = [replace(taken, operation=CONSUME), replace(made, operation=PRODUCE)]
    process.amounts += guesses
    process.is_guessed = True
    for each in guesses:
        role = "inputs" if each.operation == CONSUME else "outputs"
        process.guesses.append(f"{each.holder.name} is taken as the {role}: no name tells.")


def _tell_costs_from_inputs(process: Process, context: str) -> None:
    """A recipe's cost is its inputs. What a building requires, beside its inputs, is its price."""
    has_inputs = any(vocabulary.INPUT(each.holder.name) for each in process.amounts)
    is_building = vocabulary.BUILDINGS(context) and not vocabulary.RECIPE(context)
    is_item = len(set(process.ids) & process.names("cost")) > 1 and not process.names(PRODUCE)
    is_recipe = (
        (vocabulary.RECIPE(context) or is_item) and not is_building and not process.names(CONSUME)
    )
    for position, each in enumerate(process.amounts):
        name = each.holder.name
        is_need = (
            vocabulary.NEED(name) and not vocabulary.INPUT(name) and not vocabulary.PRODUCTION(name)
        )
        is_need = is_need and each.has_own_names and bool(each.numbers)
        if each.operation == CONSUME and is_need and not process.names("cost"):
            if has_inputs or is_building:
                process.amounts[position] = replace(each, operation="cost")
                process.guesses.append(f"{name} is taken as the price of building, paid once.")
        elif (
            each.operation == "cost"
            and is_recipe
            and each.has_own_names
            and not vocabulary.BUILD(name)
        ):
            process.amounts[position] = replace(each, operation=CONSUME)
            process.doubts.append(f"{name} is taken as the inputs, paid in every cycle.")


def _make_itself(process: Process) -> bool:
    """An item that lists its ingredients, and no product, is its own product."""
    inputs = process.names(CONSUME)
    if not inputs or process.names(PRODUCE, "flow"):
        return False
    fields = [each for each in own_fields(process) if each.kind in ("text", "number", "reference")]
    labels = [each for each in fields if each.kind != "number" or vocabulary.RESOURCE(each.name)]
    options = [(process.settings.get("id"), process.ids, process.shape)]
    options += [(each.path_from(process.shape), each.names, each) for each in labels]
    key, names, holder = max(options, key=lambda option: len(inputs & set(option[1])))
    if not key or not inputs & set(names):
        return False
    numbers = [each for each in fields if each.kind == "number" and min(each.numbers) >= 0]
    plain = (
        each
        for each in numbers
        if not vocabulary.subject(each.name) and not vocabulary.ASIDE(each.name)
    )
    counts = [each for each in plain if _counts_the_product(each.name)]
    rule = {"key": key, "amount": [counts[0].path_from(process.shape), 1] if counts else 1}
    process.amounts.append(Amounts(holder, rule, names, next(iter(counts), None), PRODUCE))
    return True


def _leave_out_bare_records(process: Process) -> None:
    """Recipes may be listed among other things, such as raw materials."""
    holders = {each.holder for each in process.amounts} - {process.shape, process.identity}
    holders = {each for each in holders if each.kind != "text" or vocabulary.operation(each.name)}
    filled = {
        owner
        for holder in holders
        for sample, owner in zip(holder.samples, holder.owners(process.shape), strict=True)
        if sample.value
    }
    if 0 < len(filled) < len(process.shape):
        tests = (
            f"@{each.path_from(process.shape)[1:]}{'.*' * (each.kind in ('list', 'object'))}"
            for each in holders
        )
        process.only = " || ".join(sorted(tests))
        process.kept = len(filled)


def _counts_the_product(name: str) -> bool:
    is_count = vocabulary.AMOUNT(name) and not {"value", "stack", "rate"} & {
        *vocabulary.words(name)
    }
    return vocabulary.operation(name) == PRODUCE or (is_count and not vocabulary.operation(name))


def _time(process: Process) -> None:
    numbers = [each for each in own_fields(process) if each.kind == "number" and any(each.numbers)]
    timed = [
        each for each in numbers if vocabulary.TIME(each.name) and not _is_another_time(each.name)
    ]
    # With no such word, a time is the one number that every recipe has, and that is never 0.
    others = [
        each
        for each in plain_numbers(process.shape)
        if each in numbers and len(each) == len(process.shape) > 5 and min(each.numbers) > 0
    ]
    is_recipe = process.names(CONSUME) & process.names(PRODUCE) and not process.names("cost")
    if timed:
        chosen, *rivals = sorted(timed, key=_as_a_cycle, reverse=True)
        if rivals:
            doubt = f"{chosen.name} is taken as the cycle time, and not {rivals[0].name}."
            process.guesses.append(doubt)
        if rivals and process.names("cost") and vocabulary.words(rivals[0].name) == ("time",):
            process.take("build_time", rivals[0])
            process.guesses.append(f"{rivals[0].name} is taken as the build time.")
    elif len(others) == 1 and is_recipe and not vocabulary.COST(others[0].name):
        chosen = others[0]
        # Whole numbers may as well be points or levels.
        is_whole = all(number.is_integer() for number in chosen.numbers)
        remarks = process.guesses if is_whole else process.doubts
        remarks.append(f"{chosen.name} is taken as the cycle time: no other number fits.")
    else:
        return
    flows = (each.holder for each in process.amounts if each.operation in FLOWS)
    flowing = {
        owner for each in flows if each is not process.shape for owner in each.owners(process.shape)
    }
    lacking = flowing - set(chosen.owners(process.shape))
    process.take("cycle_time", chosen, 1 if lacking else None)
    if lacking:
        process.doubts.append(f"Where {chosen.name} is absent, a cycle is taken to last 1.")


def _other_readings(process: Process, context: str) -> Iterator[str]:
    time = str(process.settings.get("cycle_time", ""))
    is_recipe = vocabulary.RECIPE(context) and not vocabulary.BUILDINGS(context)
    # With a bare time and no inputs, a cost is as likely paid for each cycle.
    may_be_recipe = time and not vocabulary.CYCLE(time) and not vocabulary.PRODUCTION(time)
    for each in process.amounts:
        name = each.holder.name
        is_in_doubt = may_be_recipe and each.has_own_names and not process.names(CONSUME, "flow")
        if each.operation == "cost" and not vocabulary.BUILD(name) and (is_recipe or is_in_doubt):
            yield f"{name} is taken as the price of building, and not as paid in every cycle."
        is_a_rate = vocabulary.RECURRING in vocabulary.words(
            name
        ) and not vocabulary.PER_CYCLE.search(name)
        if time and each.operation in FLOWS and is_a_rate:
            yield f"{name} seems to be a rate, but is taken as the amounts of one cycle."


def _as_a_cycle(time: Shape) -> tuple[object, ...]:
    is_told = vocabulary.CYCLE(time.name) or vocabulary.PRODUCTION(time.name)
    return is_told, not vocabulary.subject(vocabulary.TIME.without(time.name)), len(time)


def _is_another_time(name: str) -> bool:
    is_build_time = vocabulary.BUILD(name)
    return (
        is_build_time
        or vocabulary.ASIDE(name)
        or vocabulary.TECHNICAL(name)
        or "life" in name.casefold()
    )
