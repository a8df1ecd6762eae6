"""Why a draft may be wrong: it guessed at a number, or left out one that may count.

A number may be left out only if its name shows that it is about something else, such as an icon. A
draft is also unsure if it chose between two readings, if inputs and outputs are in different
records or no name tells them apart, if nothing is made or nothing is needed, or if the records seem
to be something else, such as quests.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from balance.economy.formats.drafting import words
from balance.economy.formats.drafting.amounts import FLOWS
from balance.economy.formats.drafting.candidates import UNTOLD, RuleCandidate
from balance.economy.formats.drafting.shapes import Shape
from balance.economy.spec import CONSUME, PRODUCE
from balance.files.tree import Unreadable, folded
from balance.formatting import listing

_NEEDS = (CONSUME, "flow", "cost", "upkeep")


def objections(
    chosen: Sequence[RuleCandidate],
    left_out: Mapping[RuleCandidate, str],
    unreadable: Iterable[Path],
) -> list[str]:
    resources = {folded(name) for each in chosen for name in each.names()}
    found = [objection for each in chosen for objection in _to_one(each, resources)]
    found += _to_the_whole(chosen)
    for each, reason in left_out.items():
        is_called_so = words.is_called_ours(each.context)
        if reason == UNTOLD or (is_called_so and {CONSUME, PRODUCE} <= each.operations):
            found.append(f"The records in {each.context.strip()} are left out, as {reason}.")
    ours = (path for path in unreadable if words.is_called_ours(f"{path.parent.name} {path.stem}"))
    return [*dict.fromkeys(found), *(f"{path.name} cannot be read." for path in ours)]


def unread(candidate: RuleCandidate) -> Iterator[Shape]:
    """The fields that no rule reads. Of one that is wholly unread, only the outermost."""
    used = {shape for process in candidate.processes for shape in process.used}
    read_inside = {around for each in used for around in each.up_to(None)[1:]}
    waiting, read = [candidate.own.shape], {each.name for each in read_inside | used}
    for each in waiting:
        if each in read_inside or each is candidate.own.shape:
            inner = [one for one in (each.items, each.entries) if one in read_inside | used]
            waiting += inner or each
        elif each.name not in read:
            yield each


def _to_one(candidate: RuleCandidate, resources: set[str]) -> Iterator[str]:
    own = candidate.own
    for process in candidate.processes:
        yield from process.guesses
        for field in process.free_fields:
            unreadable = (e.value for e in field.samples if isinstance(e.value, Unreadable))
            if (value := next(unreadable, None)) and field.operation:
                yield f"{field.name} is left out: it {value.cause}."
    if own.makes_itself and candidate.only and not (own.shape.parent or candidate.group.is_unity):
        yield "Files with no ingredients would be made from nothing: leave them out of `files`."
    holders = {each.holder for each in candidate.amounts}
    rows = {each.items for each in holders if each.kind == "list"}
    names = [
        each.name
        for each in unread(candidate)
        if each not in holders
        and (_qualifies_an_amount(each) if each.parent in rows else _may_matter(each, resources))
    ]
    if names:
        yield f"Left out, though it may change the game: {listing(dict.fromkeys(names), 8)}."


def _qualifies_an_amount(field: Shape) -> bool:
    """As `max`, `weight` and `consumed: false` do, beside a resource."""
    is_label = field.says(words.TECHNICAL, words.IDENTITY)
    return (field.has_numbers or field.kind == "flag") and not is_label


def _may_matter(field: Shape, resources: set[str]) -> bool:
    """Any number may, unless it is known to be about something else."""
    if field.says(words.SPEED) or (field.says(words.COST) and field.says(words.GROWTH)):
        return field.has_numbers and set(field.numbers) != {1}
    is_apart = field.says(words.TECHNICAL, words.ASIDE, words.IDENTITY, words.TRAIT)
    if (is_apart or words.is_a_flag(field.name)) and not field.operation:
        return False
    row = field.single
    named = [*row.fields, *(text for each in (row, row.items, row.entries) for text in each.names)]
    cites = any(folded(each) in resources for each in named if not each.isdecimal())
    if row.kind == "object" and not cites:
        return any(_may_matter(each, resources) for each in row)
    return field.has_numbers or (cites and field.operation in (CONSUME, PRODUCE, "cost"))


def _to_the_whole(chosen: Sequence[RuleCandidate]) -> Iterator[str]:
    if chosen[0].is_of_another_kind:
        yield "By their name, these records are neither buildings nor recipes."
    made = {name for each in chosen for name in each.names(PRODUCE, "flow")}
    needed = {name for each in chosen for name in each.names(*_NEEDS)}
    listed = {each.operation for each in chosen[0].amounts if each.has_own_names}
    if not made:
        yield "No output was found."
    elif not needed:
        yield "No input and no price was found."
    elif not made & needed and not {CONSUME, PRODUCE} <= listed:
        yield "Nothing that one record makes is needed by another."
    elif not any(each.names(PRODUCE, "flow") and each.names(*_NEEDS) for each in chosen):
        yield "Inputs and outputs are in different records, which may belong together."
    if any(each.operations == {CONSUME} for each in chosen if each.names(*FLOWS)) and made:
        yield "Some records have inputs and nothing else: their outputs may be elsewhere."
