"""What can never be built or never fires, grouped by the cause at its root."""

from collections import defaultdict
from collections.abc import Iterator

from balance import limits
from balance.cards.analysis.reachability.blocked import Roots
from balance.cards.analysis.reachability.closure import Closure, Reasons, closure
from balance.cards.audit.definitions import misspelling
from balance.cards.names import Thing, matter_name, name_of
from balance.cards.rules import Rules
from balance.cards.rules.damage import damage_points
from balance.cards.rules.supply import (
    attacks_alone,
    deck_supply,
    fits_in_hand,
    hand_needed,
    is_allowed,
)
from balance.cards.spec import CardSet, Matter
from balance.findings import Finding
from balance.formatting import counted, listing

_PLURAL = {"them": "them", "they_are": "they are"}


def blockages(reasons: Reasons) -> Iterator[Finding]:
    """The findings about what reachability leaves out."""
    cards = reasons.cards
    has_start = reasons.rules.start is not None
    if not cards.deck_size and not has_start:
        yield _empty_deck(cards, reasons.reached)
        return
    roots = Roots(reasons)
    yield from _missing_conditions(reasons, roots)
    yield from _too_few_copies(reasons, roots)
    yield from _sourceless_matters(reasons, roots)
    yield from _circles(cards, roots, has_start)
    if cards.deck_size:
        in_a_match = closure(cards, deck_supply(cards, reasons.rules))
        yield from _useless_cards(cards, in_a_match)
        yield from _no_damage(cards, reasons.rules, in_a_match)


def _empty_deck(cards: CardSet, reached: Closure) -> Finding:
    bare = not cards.cards and not any(each.composition for each in cards.matters.values())
    guessed = (
        f" From a guessed start, {len(reached.matters):,} of "
        f"{counted(len(cards.matters), 'matter')} can be reached."
    )
    return Finding(
        "warning",
        "no-cards",
        cards.name,
        "Every card has a count of 0." if cards.cards else "The game has no cards.",
        cards.source,
        reason="No match can be played"
        f"{', and we cannot check the elements of the reactions' if bare else ''}."
        f"{guessed if reached.matters else ''}",
        fix="Put cards in the deck, or name the matters to begin from, as start = [...] in "
        "rules.toml.",
    )


def _named(cards: CardSet, things: list[Thing]) -> str:
    return listing([*(name_of(cards, thing) for thing in things[:4]), *things[4:]], 4)


def _knock_on(cards: CardSet, roots: Roots, things: list[Thing]) -> str:
    """' That also blocks …', or nothing."""
    behind = [later for thing in things for later in roots.behind.get(thing, ())]
    return f" That also blocks {_named(cards, behind)}." if behind else ""


def _missing_conditions(reasons: Reasons, roots: Roots) -> Iterator[Finding]:
    cards = reasons.cards
    needing = defaultdict(list)
    for reaction in reasons.blocked_reactions:
        for condition in reasons.absent_conditions(reaction):
            needing[condition].append(reaction)
    for condition, reactions in needing.items():
        things = [("reaction", each.id) for each in reactions]
        nearest = misspelling(condition, reasons.supply.conditions)
        fix = "Add a card with that effect, or drop the condition."
        if nearest:
            fix = f"{nearest} Correct the spelling, or add a card with that effect."
        left_out = [card for card in cards.cards.values() if condition in card.effects]
        if not reasons.supply.conditions_on_cards:
            fix, left_out = "Add it to conditions in rules.toml, or drop the condition.", []
        yield Finding(
            "warning",
            "missing-condition",
            condition,
            reasons.unsupplied(condition),
            reactions[0].file,
            reason=f"{_named(cards, things)} can never fire.{_knock_on(cards, roots, things)}",
            fix=f"Give {left_out[0].name} a count above 0." if left_out else fix,
            changes={f"{left_out[0].id}.count": 1} if left_out else None,
        )


def _too_few_copies(reasons: Reasons, roots: Roots) -> Iterator[Finding]:
    cards = reasons.cards
    wanted: dict[str, dict[Thing, int]] = defaultdict(dict)
    for thing in roots.blocked:
        for id, count in reasons.copies_wanted(thing).items():
            wanted[id][thing] = count
    for id, counts in wanted.items():
        if card := cards.cards.get(id):
            things, most = list(counts), max(counts.values())
            yield Finding(
                "warning",
                "too-few-copies",
                id,
                f"The deck has too few {card.name}.",
                card.file,
                reason=f"It has {card.copies or 'none'}, and {_named(cards, things)} "
                f"{'takes' if len(things) == 1 else 'take up to'} {most}."
                f"{_knock_on(cards, roots, things)}",
                fix=f"Raise the count of {card.name} to at least {most}. That makes it "
                "possible, not likely: `game.odds()` tells how often a hand would hold enough.",
            )


def _sourceless_matters(reasons: Reasons, roots: Roots) -> Iterator[Finding]:
    cards, rules = reasons.cards, reasons.rules

    def never_made(code: str, matters: list[Matter], cause: str, fix: str) -> Iterator[Finding]:
        if things := [("matter", matter.id) for matter in matters]:
            words = {"them": "it", "they_are": "it is"} if len(things) == 1 else _PLURAL
            reason = f"No reaction yields {{them}}, and {cause}.".format_map(words)
            yield Finding(
                "warning",
                code,
                matters[0].id,
                f"{_named(cards, things)} can never be made.",
                matters[0].file,
                reason=reason + _knock_on(cards, roots, things),
                fix=fix.format_map(words),
            )

    # A matter whose only reaction is broken is that reaction's finding.
    products = {product for each in cards.reactions.values() for product in each.products}
    blocked = (id for kind, id in roots.blocked if kind == "matter")
    unmade = [cards.matters[id] for id in blocked if id not in products]
    if rules.start is not None:
        fix = "Add a reaction that yields {them}, or add {them} to start in rules.toml."
        yield from never_made("no-source", unmade, "{they_are} not in the start", fix)
        return
    bare = [matter for matter in unmade if not matter.composition]
    cause = "there is no composition to build {them} from"
    yield from never_made("no-source", bare, cause, "Add a composition or a reaction.")
    too_big = [matter for matter in unmade if not fits_in_hand(matter, rules)]
    cause = f"a hand of {counted(rules.hand_size, 'card')} is too small to build {{them}} from"
    fix = "Add a reaction that yields {them}."
    if (hand := max((hand_needed(each, rules) for each in too_big), default=0)) <= limits.HAND:
        fix += f" A hand_size of {hand} would make it possible, not likely."
    yield from never_made("too-big-for-hand", too_big, cause, fix)


def _circles(cards: CardSet, roots: Roots, has_start: bool) -> Iterator[Finding]:
    way_in = "one to start in rules.toml" if has_start else "a composition that fits in a hand"
    for (_, id), matters in roots.circles.items():
        yield Finding(
            "warning",
            "closed-circle",
            id,
            f"{listing(matter_name(cards, each) for each in matters)} can never be made.",
            cards.matters[id].file,
            reason="Every reaction that yields "
            f"{'them needs one of them' if len(matters) > 1 else 'it needs it'} first, so none "
            "can begin.",
            fix=f"Add {way_in}, or a reaction from other matters.",
        )


def _useless_cards(cards: CardSet, reached: Closure) -> Iterator[Finding]:
    building = {card for id in reached.supply.matters for card in cards.matters[id].composition}
    needed = {need for each in cards.reactions.values() for need in each.conditions}
    for id, card in cards.cards.items():
        if not card.copies or id in building or card.actions or needed.intersection(card.effects):
            continue
        cause, fix = "is in no matter that can be built", "Add a matter that uses it"
        if card.effects:
            cause = f"builds nothing, and no reaction needs {listing(card.effects)}"
            fix = "Add a reaction that does"
        yield Finding(
            "warning",
            "useless-card",
            id,
            f"{card.name} only fills a hand.",
            card.file,
            reason=f"{card.name} {cause}.",
            fix=f"{fix}, or set its count to 0.",
            changes={f"{id}.count": 0},
        )


def _no_damage(cards: CardSet, rules: Rules, reached: Closure) -> Iterator[Finding]:
    """For a deck that can be dealt. One that cannot is unplayable, which says more."""
    can_attack = any(is_allowed(action, rules) for action in ("attack", "complete"))
    played = [
        id
        for id in reached.supply.matters
        if can_attack and attacks_alone(cards.matters[id], rules)
    ]
    harms = any(damage_points(cards.matters[id], rules) for id in (*played, *reached.first_maker))
    if not harms and cards.deck_size >= sum(rules.deals):
        yield Finding(
            "warning",
            "nothing-happens",
            "rules",
            "No match can be won.",
            cards.source,
            reason="No matter that does damage can be played as an attack or made by a reaction.",
            fix="Add a damaging matter that a hand can build, and see that [actions] allows "
            "attacks and [damage] is above 0.",
        )
