"""What goes wrong within a turn: a reaction never fires or never stops, or one hand wins."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

import pandas as pd

from balance.cards.analysis.combos import EFFORT, combos
from balance.cards.analysis.reachability.closure import Closure
from balance.cards.audit.definitions import signature
from balance.cards.names import card_name, equation, equations
from balance.cards.rules import Rules
from balance.cards.rules.deals import chance_of_any
from balance.cards.rules.firing import Side, exclude_each_other, shadows
from balance.cards.rules.supply import deck_copies
from balance.cards.spec import REACTION_ROUNDS, CardSet, Reaction
from balance.findings import Finding, Severity
from balance.formatting import counted, listing, number, one_in

# A kill is a warning when this share of dealt hands holds it, or a player could well collect it.
_OFTEN = 0.01
_COLLECTABLE = 0.5  # of a hand
_EFFORT = EFFORT // 4  # the audit runs unasked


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


def kills(cards: CardSet, rules: Rules) -> Iterator[Finding]:
    """A finding for each chain of reactions that wins, and one for the piles of attacks that do."""
    if cards.deck_size < sum(rules.deals):
        return
    found = combos(cards, rules, _EFFORT, only_wins=True)
    wins = found.sort_values("probability", ascending=False, kind="stable")
    sizes = wins["cards"].map(len)
    is_grave = (sizes <= _COLLECTABLE * rules.hand_size) | (wins["probability"] >= _OFTEN)
    is_grave |= wins["damage"] >= 2 * rules.health
    for at in wins.index[wins["chain"]]:
        yield _chain(cards, rules, wins.loc[at], "warning" if is_grave[at] else "info")
    if not wins["chain"].all():
        yield _piles(cards, rules, wins)
    if found.attrs["cut_short"]:
        yield Finding(
            "info",
            "unchecked-combos",
            cards.name,
            "The search for winning combinations was cut short.",
            cards.source,
            reason="The game has too many chains of reactions. Of the long ones, only the cheapest "
            "ways to each reaction were tried.",
            fix="Call game.combos(), which looks further, and raise its effort if need be.",
        )


def _chain(cards: CardSet, rules: Rules, combo: pd.Series, severity: Severity) -> Finding:
    names = " + ".join(card_name(cards, card) for card in combo["cards"])
    return Finding(
        severity,
        "one-turn-kill",
        " + ".join(combo["cards"]),
        f"Playing {combo['name']} wins in one turn.",
        cards.cards[combo["cards"][0]].file,
        reason=f"Unless it is answered, it takes {combo['damage']} health at once, and a player "
        f"starts with {min(rules.healths)}. The odds of being dealt {names} are "
        f"{one_in(combo['probability'])}.",
        fix="Give its reaction fewer or weaker products, or make it take more cards than a hand "
        "holds.",
    )


def _piles(cards: CardSet, rules: Rules, wins: pd.DataFrame) -> Finding:
    """Its odds are those of all the winning hands together."""
    piles = wins[~wins["chain"]]
    hands = [Counter(hand) for hand in wins["cards"]]
    chance = chance_of_any(hands, deck_copies(cards), rules.hand_size)[0]
    fewest = int(wins["plays"].map(len).min())
    # Without chains each play is an attack, so one fewer than the shortest kill stops them all.
    limit = 0 if wins["chain"].any() else fewest - 1
    return Finding(
        "warning" if chance >= _OFTEN else "info",
        "one-turn-kill",
        "attacks",  # not the likeliest hand, or a comparison would call it new when that changes
        "One hand can win in one turn.",
        cards.source,
        reason=f"Unless they are answered, the plays of {counted(len(wins), 'set')} of cards take "
        f"all {min(rules.healths)} health at once, such as "
        f"{listing([' + '.join(plays) for plays in piles['plays'][:3]])}. "
        f"The odds of being dealt one are at least {one_in(chance)}.",
        fix="Raise health, or limit the attacks in a turn with max_attacks.",
        changes={"rules.max_attacks": limit} if limit else None,
    )
