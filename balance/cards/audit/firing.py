"""Reactions that can be reached, but never fire or never stop."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from balance.cards.analysis.closure import Closure
from balance.cards.analysis.names import equation
from balance.cards.analysis.shadows import Side, shadows
from balance.cards.audit.definitions import signature
from balance.cards.rules import Rules
from balance.cards.spec import REACTION_ROUNDS, CardSet, Reaction
from balance.findings import Finding
from balance.formatting import listing


def firing(cards: CardSet, rules: Rules, reached: Closure) -> Iterator[Finding]:
    """The findings about the order in which reachable reactions fire."""
    if reached.reactions:
        shadowed = shadows(cards, rules)
        live = [each for each in cards.reactions.values() if each.id in reached.reactions]
        yield from _shadowed(cards, live, shadowed)
        yield from _rings(cards, [each for each in live if each.id not in shadowed])


def _shadowed(
    cards: CardSet, live: list[Reaction], shadowed: Mapping[str, str]
) -> Iterator[Finding]:
    losers = defaultdict(list)
    for reaction in live:
        winner = shadowed.get(reaction.id)
        if winner and signature(reaction) != signature(cards.reactions[winner]):
            losers[winner].append(reaction)
    for id, lost in losers.items():
        message = (
            f"{listing(f'{each.id} ({equation(cards, each)})' for each in lost)} can never "
            f"fire: {id} ({equation(cards, cards.reactions[id])}) always takes the reactants "
            f"first. Change a priority, or give {id} a condition of its own."
        )
        yield Finding("warning", "shadowed-reaction", lost[0].id, message, lost[0].file)


def _rings(cards: CardSet, unshadowed: list[Reaction]) -> Iterator[Finding]:
    """Rings in which each reaction's products are exactly the reactants of the next.

    A zone that holds just those reactants can fire nothing else, so no engine is needed to know.
    """
    fires: dict[Side, Reaction] = {
        tuple(sorted(each.reactants)): each for each in unshadowed if not each.conditions
    }
    while fires:
        zone, path = next(reversed(fires)), {}
        while zone in fires:
            path[zone] = fires.pop(zone)
            zone = tuple(sorted(path[zone].products))
        if zone in path:
            ring = sorted(list(path.values())[list(path).index(zone) :], key=lambda each: each.id)
            message = (
                f"{listing(f'{each.id} ({equation(cards, each)})' for each in ring)} will go round "
                f"until the cap of {REACTION_ROUNDS} rounds. Give one reaction a condition."
            )
            yield Finding("warning", "endless-loop", ring[0].id, message, ring[0].file)
