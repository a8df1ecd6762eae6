"""Reactions that can be reached, but never fire or never stop."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from balance.cards.analysis.reachability.closure import Closure
from balance.cards.audit.definitions import signature
from balance.cards.names import equation, equations
from balance.cards.rules import Rules
from balance.cards.rules.firing import Side, exclude_each_other, shadows
from balance.cards.spec import REACTION_ROUNDS, CardSet, Reaction
from balance.findings import Finding
from balance.formatting import listing, number


def firing(cards: CardSet, rules: Rules, reached: Closure) -> Iterator[Finding]:
    """The findings about the order in which reachable reactions fire."""
    if reached.reactions:
        shadowed = shadows(cards, rules)
        live = [each for each in cards.reactions.values() if each.id in reached.reactions]
        yield from _shadowed(cards, rules, live, shadowed)
        yield from _rings(cards, [each for each in live if each.id not in shadowed])


def _shadowed(
    cards: CardSet, rules: Rules, live: list[Reaction], shadowed: Mapping[str, str]
) -> Iterator[Finding]:
    losers = defaultdict(list)
    for reaction in live:
        winner = cards.reactions.get(shadowed.get(reaction.id, ""))
        if winner and signature(reaction) != signature(winner):
            losers[winner.id, exclude_each_other(cards, winner, reaction)].append(reaction)
    for (id, exclusive), lost in losers.items():
        winner, ids = cards.reactions[id], listing(each.id for each in lost)
        beyond, step = ("above", 1) if rules.priority == "highest" else ("below", -1)
        changes = {f"{each.id}.priority": winner.priority + step for each in lost}
        fix = f"Give {ids} a priority {beyond} {number(winner.priority)}."
        if exclusive:
            fix = (
                "They need the same things, so priorities only choose which is lost. "
                f"Give {id} a reactant or a condition of its own, or remove {ids}."
            )
        yield Finding(
            "warning",
            "shadowed-reaction",
            lost[0].id,
            f"{equations(cards, lost)} can never fire.",
            lost[0].file,
            reason=f"{equation(cards, winner)} always takes the reactants first.",
            fix=fix,
            changes=None if exclusive else changes,
        )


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
            yield Finding(
                "warning",
                "endless-loop",
                ring[0].id,
                f"{equations(cards, ring)} will go round for ever.",
                ring[0].file,
                reason="Each yields the reactants of the next, until the cap of "
                f"{REACTION_ROUNDS} rounds.",
                fix="Give one reaction a condition.",
            )
