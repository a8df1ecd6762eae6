"""What can never be built or never fires, grouped by the cause at its root."""

from collections import defaultdict
from collections.abc import Iterator

from balance import limits
from balance.cards.analysis.reachability.causes import Item, Reasons, Roots, name_of
from balance.cards.audit.definitions import misspelling
from balance.cards.damage import damage_points
from balance.cards.firing import sound_reactions
from balance.cards.names import matter_name
from balance.cards.spec import CardSet
from balance.cards.supply import attacks_alone, fits_in_hand, hand_needed, is_allowed
from balance.findings import Finding
from balance.formatting import counted, listing


def blockages(reasons: Reasons) -> Iterator[Finding]:
    """The findings about what reachability leaves out."""
    cards = reasons.cards
    if not cards.deck_size:
        yield _empty_deck(cards)
        return
    roots = Roots(reasons)
    yield from _missing_conditions(reasons, roots)
    yield from _too_few_copies(reasons, roots)
    yield from _sourceless_matters(reasons, roots)
    yield from _circles(cards, roots)
    yield from _useless_cards(reasons)
    yield from _no_damage(reasons)


def _empty_deck(cards: CardSet) -> Finding:
    bare = not cards.cards and not any(each.composition for each in cards.matters.values())
    return Finding(
        "warning",
        "no-cards",
        cards.name,
        "Every card has a count of 0." if cards.cards else "The game has no cards.",
        cards.source,
        reason="No matter can be built and no reaction fires"
        f"{', and we cannot check the elements of the reactions' if bare else ''}.",
        fix="Put cards in the deck, or study the reactions alone with "
        "game.reachability(start=[...]).",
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
        yield Finding(
            "warning",
            "missing-condition",
            condition,
            f"No card in the deck supplies {condition}.",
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
                fix=f"Raise the count of {card.name} to {most}.",
                changes={f"{id}.count": most},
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
            None,
        ),
        "too-big-for-hand": (
            too_big,
            f"a hand of {counted(rules.hand_size, 'card')} is too small",
            f"Add a reaction, or raise hand_size to {hand}.",
            {"rules.hand_size": hand},
        ),
    }
    for code, (matters, cause, fix, changes) in causes.items():
        if items := [("matter", matter.id) for matter in matters]:
            them = "it" if len(items) == 1 else "them"
            if changes and hand > limits.HAND:
                fix, changes = f"Add a reaction that yields {them}.", None
            yield Finding(
                "warning",
                code,
                matters[0].id,
                f"{_named(cards, items)} can never be made.",
                matters[0].file,
                reason=f"No reaction yields {them}, and {cause} to build {them} from."
                f"{_knock_on(cards, roots, items)}",
                fix=fix,
                changes=changes,
            )


def _circles(cards: CardSet, roots: Roots) -> Iterator[Finding]:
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
            fix="Add a composition that fits in a hand, or a reaction from other matters.",
        )


def _useless_cards(reasons: Reasons) -> Iterator[Finding]:
    cards, reached = reasons.cards, reasons.reached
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


def _no_damage(reasons: Reasons) -> Iterator[Finding]:
    """For a deck that can be dealt. One that cannot is unplayable, which says more."""
    cards, rules, reached = reasons.cards, reasons.rules, reasons.reached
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
