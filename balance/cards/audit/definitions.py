"""Faults within the definitions: references, unused fields, duplicates and kinds of damage."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from difflib import get_close_matches
from typing import TypeVar
from unicodedata import normalize

from balance.cards.formats.contents import MISSING_DEFINITION
from balance.cards.formats.fields import field_of, unknown_fields
from balance.cards.formats.layouts import KINDS
from balance.cards.names import equation, equations
from balance.cards.rules import Rules
from balance.cards.rules.damage import category_table, damage_by_categories, damage_type
from balance.cards.spec import Card, CardSet, Matter, Reaction
from balance.errors import MOST_SUGGESTIONS, suggest
from balance.files.tree import Tree
from balance.files.unused import unused_numbers
from balance.findings import Finding, unused_numbers_finding
from balance.formatting import listing

User = TypeVar("User", Card, Matter, Reaction)


def definitions(cards: CardSet, rules: Rules) -> Iterator[Finding]:
    """The findings that need no reachability."""
    yield from _pictures(cards)
    yield from _unused_numbers(cards)
    yield from _unknown_cards(cards)
    yield from _unknown_matters(cards)
    yield from _empty_sides(cards)
    yield from _duplicates(cards)
    yield from _unknown_categories(cards, rules)
    yield from _contradicted_damage(cards, rules)
    yield from _idle_settings(rules)


def signature(reaction: Reaction) -> tuple[tuple[str, ...], ...]:
    """What two duplicate reactions have in common."""
    sides = reaction.reactants, reaction.products, reaction.conditions
    return tuple([tuple(sorted(side)) for side in sides])


def misspelling(name: str, known: Iterable[str]) -> str:
    """'Did you mean …?' for a near miss only, since the name may just as well be a new one."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    typed = normalize("NFKC", name[:200])  # a Chinese keyboard may give full-width letters
    near = get_close_matches(typed.casefold(), by_folded, n=1, cutoff=0.8)
    return suggest(typed, [by_folded[match] for match in near])


def _by_name(
    uses: Iterable[tuple[str, User]],
    known: Collection[str],
    hint: Callable[[str, Iterable[str]], str] = misspelling,
) -> Iterator[tuple[str, list[User], str]]:
    """Each unknown name, the definitions that use it, and a hint to put before the fix."""
    users: dict[str, dict[str, User]] = defaultdict(dict)
    for name, user in uses:
        users[name][user.id] = user
    for position, (name, found) in enumerate(users.items()):
        nearest = hint(name, known) if position < MOST_SUGGESTIONS else ""
        yield name, list(found.values()), f"{nearest} ".lstrip()


def _pictures(cards: CardSet) -> Iterator[Finding]:
    """Those that are named but not listed, and the reverse. Nothing without an asset list."""
    if cards.assets is None:
        return
    listed = cards.assets["pics"]
    uses = (
        (card.pic, card) for card in cards.cards.values() if card.pic and card.pic not in listed
    )
    for pic, users, nearest in _by_name(uses, listed, suggest):
        names = listing(card.name for card in users)
        problem = f"The picture {pic} of {names} is not in the asset list."
        fix = f"{nearest}Add it there, or correct the name."
        yield Finding("warning", "unknown-picture", pic, problem, users[0].file, fix=fix)
    # The public backend's cards have no `pic`: a picture goes by its card's id.
    used = {card.pic or id for id, card in cards.cards.items()}
    used |= {str(field_of(matter.fields, "pic") or id) for id, matter in cards.matters.items()}
    if unused := [pic for pic in listed if pic not in used]:
        yield Finding(
            "info",
            "unused-picture",
            listing(unused, 3),
            f"No card shows {listing(unused)}.",
            reason="The asset list has them among its pictures.",
            fix="Remove them, unless the game shows them elsewhere.",
        )


def _unused_numbers(cards: CardSet) -> Iterator[Finding]:
    records = (
        unknown_fields(kind, each.fields)
        for kind in KINDS
        for each in cards.as_listed(kind).values()
    )
    unused = unused_numbers(Tree(list(filter(None, records)), cards.source).top.items())
    reason = "The only numbers that a match uses are each card's count and the priorities."
    fix = "If one of them is a count or a priority, give it that name, or write a mapping."
    is_mapped = cards.mapping is not None
    for finding in unused_numbers_finding(dict(sorted(unused.items())), is_mapped=is_mapped):
        yield replace(finding, reason=reason, fix=fix)


def _absent(cards: CardSet) -> set[str]:
    """The listed ids whose files are absent. Each has its finding already."""
    return {found.subject for found in cards.findings if found.code == MISSING_DEFINITION}


def _unknown_cards(cards: CardSet) -> Iterator[Finding]:
    if not cards.cards:
        return
    absent = _absent(cards)
    uses = (
        (card, matter)
        for matter in cards.matters.values()
        for card in matter.composition
        if card not in cards.cards and card not in absent
    )
    for name, matters, nearest in _by_name(uses, [card.name for card in cards.cards.values()]):
        yield Finding(
            "error",
            "unknown-card",
            name,
            f"No card is called {name!r}.",
            matters[0].file,
            reason=f"{listing(each.name for each in matters)} cannot be built.",
            fix=f"{nearest}Add the card, or correct the composition.",
        )


def _unknown_matters(cards: CardSet) -> Iterator[Finding]:
    absent = _absent(cards)
    uses = (
        (matter, reaction)
        for reaction in cards.reactions.values()
        for matter in reaction.reactants + reaction.products
        if matter not in cards.matters and matter not in absent
    )
    for name, reactions, nearest in _by_name(uses, cards.matters):
        yield Finding(
            "error",
            "unknown-matter",
            name,
            f"No matter is called {name!r}.",
            reactions[0].file,
            reason=f"{equations(cards, reactions)} can never fire.",
            fix=f"{nearest}Add the matter, or correct the name in "
            f"{listing((each.id for each in reactions), 4)}.",
        )


def _empty_sides(cards: CardSet) -> Iterator[Finding]:
    for id, reaction in cards.reactions.items():
        sides = {"reactants": reaction.reactants, "products": reaction.products}
        if empty := [name for name, side in sides.items() if not side]:
            yield Finding(
                "error",
                "empty-side",
                id,
                f"{id} has no {' and no '.join(empty)}.",
                reaction.file,
                reason="Such a reaction never fires.",
                fix="List them, or remove the reaction.",
            )


def _duplicates(cards: CardSet) -> Iterator[Finding]:
    alike = defaultdict(list)
    for reaction in cards.reactions.values():
        if reaction.reactants and reaction.products:
            alike[signature(reaction)].append(reaction)
    for first, *others in alike.values():
        if others:
            yield Finding(
                "warning",
                "duplicate-reaction",
                others[0].id,
                f"{listing(each.id for each in (first, *others))} are the same reaction.",
                others[0].file,
                reason=f"Each is {equation(cards, first)}, and only one of them can fire.",
                fix="Remove all but one.",
            )


def _unknown_categories(cards: CardSet, rules: Rules) -> Iterator[Finding]:
    known = category_table(rules)
    uses = (
        (category.casefold(), matter)
        for matter in cards.matters.values()
        for category in matter.categories
        if category.casefold() not in known
    )
    for name, matters, nearest in _by_name(uses, known):
        yield Finding(
            "warning",
            "unknown-category",
            name,
            f"The category {name!r} is unknown.",
            matters[0].file,
            reason=f"It counts as harmless, for {listing(each.name for each in matters)}.",
            fix=f'{nearest}Give it a damage type, or "harmless", under [categories] in rules.toml.',
        )


def _idle_settings(rules: Rules) -> Iterator[Finding]:
    if (rules.first_seat_deal or 0) > rules.hand_size:
        yield Finding(
            "warning",
            "idle-setting",
            "first_seat_deal",
            f"first_seat_deal = {rules.first_seat_deal} deals only {rules.hand_size} cards.",
            reason="A deal stops at the hand limit.",
            fix="Lower it, or raise hand_size.",
            changes={"rules.first_seat_deal": rules.hand_size},
        )
    seats = {f"seat{seat}" for seat in range(1, rules.players + 1)}
    absent = {"seat3", "seat4"} - seats
    tables = [f"actions.{seat}" for seat in absent & rules.actions.model_fields_set]
    for table in sorted([*tables, *absent & rules.model_fields_set]):
        yield Finding(
            "warning",
            "idle-setting",
            table,
            f"[{table}] changes nothing.",
            reason=f"A match has {rules.players} players.",
            fix="Remove it, or raise players.",
        )


def _contradicted_damage(cards: CardSet, rules: Rules) -> Iterator[Finding]:
    known = category_table(rules)
    for id, matter in cards.matters.items():
        if not matter.categories:
            continue
        used, implied = damage_type(matter, rules), damage_by_categories(matter, rules)
        all_known = all(category.casefold() in known for category in matter.categories)
        if used != implied and (implied or all_known):
            yield Finding(
                "warning",
                "damage-contradiction",
                id,
                f"The damage_type of {matter.name} goes against its categories.",
                matter.file,
                reason=f"It is {used or 'null'}, which wins, but its categories "
                f"({listing(matter.categories)}) make it {implied or 'harmless'}.",
                fix="Remove the damage_type, or correct the categories.",
            )
