"""What can never be built or never fires, grouped by the cause at its root."""

from collections import defaultdict
from collections.abc import Iterator

from balance import limits
from balance.cards.analysis.reachability.causes import Item, Reasons, Roots, name_of
from balance.cards.analysis.reachability.closure import Closure, closure
from balance.cards.audit.definitions import misspelling
from balance.cards.names import matter_name
from balance.cards.rules import Rules
from balance.cards.rules.damage import damage_points
from balance.cards.rules.firing import sound_reactions
from balance.cards.rules.supply import (
    attacks_alone,
    deck_supply,
    fits_in_hand,
    hand_needed,
    is_allowed,
)
from balance.cards.spec import CardSet
from balance.findings import Finding
from balance.formatting import counted, listing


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
    yield from (_not_started if has_start else _sourceless_matters)(reasons, roots)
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


def _named(cards: CardSet, items: list[Item]) -> str:
    return listing([name_of(cards, item) for item in items], 4)


def _knock_on(cards: CardSet, roots: Roots, items: list[Item]) -> str:
    """' That also blocks …', or nothing."""
    behind = [later for item in items for later in roots.behind.get(item, ())]
    return f" That also blocks {_named(cards, behind)}." if behind else ""


def _missing_conditions(reasons: Reasons, roots: Roots) -> Iterator[Finding]:
    cards = reasons.cards
    needing = defaultdict(list)
    for reaction in sound_reactions(cards):
        for condition in reasons.absent_conditions(reaction):
            needing[condition].append(reaction)
    for condition, reactions in needing.items():
        items = [("reaction", each.id) for each in reactions]
        nearest = misspelling(condition, reasons.reached.supply.conditions)
        fix = "Add a card with that effect, or drop the condition."
        if nearest:
            fix = f"{nearest} Correct the spelling, or add a card with that effect."
        left_out = [card for card in cards.cards.values() if condition in card.effects]
        if not reasons.reached.supply.conditions_on_cards:
            fix, left_out = "Add it to conditions in rules.toml, or drop the condition.", []
        yield Finding(
            "warning",
            "missing-condition",
            condition,
            reasons.unsupplied(condition),
            reactions[0].file,
            reason=f"{_named(cards, items)} can never fire.{_knock_on(cards, roots, items)}",
            fix=f"Give {left_out[0].name} a count above 0." if left_out else fix,
            changes={f"{left_out[0].id}.count": 1} if left_out else None,
        )


def _too_few_copies(reasons: Reasons, roots: Roots) -> Iterator[Finding]:
    cards = reasons.cards
    wanted: dict[str, dict[Item, int]] = defaultdict(dict)
    for item in roots.blocked:
        for id, count in _copies_lacking(reasons, item).items():
            wanted[id][item] = count
    for id, counts in wanted.items():
        if card := cards.cards.get(id):
            items, most = list(counts), max(counts.values())
            yield Finding(
                "warning",
                "too-few-copies",
                id,
                f"The deck has too few {card.name}.",
                card.file,
                reason=f"It has {card.copies or 'none'}, and {_named(cards, items)} "
                f"{'takes' if len(items) == 1 else 'take up to'} {most}."
                f"{_knock_on(cards, roots, items)}",
                fix=f"Raise the count of {card.name} to {most} at the very least. That makes it "
                "possible, not likely: `game.odds()` tells how often a hand would hold enough.",
            )


def _copies_lacking(reasons: Reasons, item: Item) -> dict[str, int]:
    (kind, id), cards = item, reasons.cards
    if kind == "matter":
        return reasons.copies_to_build(cards.matters[id])
    reaction = cards.reactions[id]
    at_hand = cards.is_sound(reaction) and not reasons.absent_reactants(reaction)
    return reasons.copies_lacking(reaction) if at_hand else {}


def _sourceless_matters(reasons: Reasons, roots: Roots) -> Iterator[Finding]:
    cards, rules = reasons.cards, reasons.rules
    # A matter whose only reaction is broken is that reaction's finding.
    products = {product for each in cards.reactions.values() for product in each.products}
    unmade = [cards.matters[id] for kind, id in roots.blocked if kind == "matter"]
    unmade = [matter for matter in unmade if matter.id not in products]
    too_big = [matter for matter in unmade if not fits_in_hand(matter, rules)]
    hand = max((hand_needed(matter, rules) for matter in too_big), default=0)
    causes = {
        "no-source": (
            [matter for matter in unmade if not matter.composition],
            "there is no composition",
            "Add a composition or a reaction.",
        ),
        "too-big-for-hand": (
            too_big,
            f"a hand of {counted(rules.hand_size, 'card')} is too small",
            f"Add a reaction that yields {'it' if len(too_big) == 1 else 'them'}."
            + f" A hand_size of {hand} would make it possible, not likely." * (hand <= limits.HAND),
        ),
    }
    for code, (matters, cause, fix) in causes.items():
        if items := [("matter", matter.id) for matter in matters]:
            them = "it" if len(items) == 1 else "them"
            yield Finding(
                "warning",
                code,
                matters[0].id,
                f"{_named(cards, items)} can never be made.",
                matters[0].file,
                reason=f"No reaction yields {them}, and {cause} to build {them} from."
                f"{_knock_on(cards, roots, items)}",
                fix=fix,
            )


def _not_started(reasons: Reasons, roots: Roots) -> Iterator[Finding]:
    cards = reasons.cards
    products = {product for each in cards.reactions.values() for product in each.products}
    if items := [
        (kind, id) for kind, id in roots.blocked if kind == "matter" and id not in products
    ]:
        them, are = ("it", "it is") if len(items) == 1 else ("them", "they are")
        yield Finding(
            "warning",
            "no-source",
            items[0][1],
            f"{_named(cards, items)} can never be made.",
            cards.matters[items[0][1]].file,
            reason=f"No reaction yields {them}, and {are} not in the start."
            f"{_knock_on(cards, roots, items)}",
            fix=f"Add a reaction that yields {them}, or add {them} to start in rules.toml.",
        )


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
