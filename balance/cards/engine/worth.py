"""What the bots know before a match: the worth of each card, and what reacts with what."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import permutations
from typing import NamedTuple

from balance.cards.rules import Rules
from balance.cards.rules.damage import harms
from balance.cards.rules.firing import by_product, shadows, sound_reactions
from balance.cards.rules.supply import Supply, attacks_alone, cards_of, condition_cards, shortfall
from balance.cards.spec import CardSet, Reaction

BEST_WORTH = 20
_CONDITION_WORTH = 3
# Chances are whole numbers of this unit, so that they are the same on every machine.
_CERTAIN = 10**9
# Products that fall apart by themselves are followed this far.
_DECAYS = 3
# What turns into a reactant is followed back this far, shared among all the reactions. Without a
# bound, nearly every matter of a dense network is a partner of every other.
_STEPS_BACK = 100_000


class Prospect(NamedTuple):
    """Cards that do harm together: an attack, or a combination of one or two plays."""

    needs: Mapping[str, int]
    harm: int  # of a combination, what it adds to that of its matters as attacks
    is_combination: bool


class Worth(NamedTuple):
    price: int  # from 0 to `BEST_WORTH`: the harm that it can expect to be part of
    is_part: bool  # whether combinations make up most of that


class Partner(NamedTuple):
    """A matter to play second, and a condition without which that is no use; or none."""

    matter: str
    condition: str


def prospects(cards: CardSet, rules: Rules, supply: Supply) -> list[Prospect]:
    """What a hand can hope to collect."""
    harm = {id: each.points * each.lasts for id, each in harms(cards, rules).items()}
    alone = {
        id: harm[id] and harm[id] * attacks_alone(cards.matters[id], rules) for id in supply.matters
    }
    attacks = [Prospect(cards.matters[id].needs, alone[id], False) for id in alone if alone[id]]
    return [*attacks, *_combinations(cards, rules, supply, harm, alone)]


def _combinations(
    cards: CardSet, rules: Rules, supply: Supply, harm: Mapping[str, int], alone: Mapping[str, int]
) -> Iterator[Prospect]:
    key = "short plays", rules.priority, rules.hand_size, supply.matters
    decays, plays = cards.remembered(key, lambda: _short_plays(cards, rules, supply))

    @cache
    def final_harm(matter: str, depth: int) -> int:
        if depth and matter in decays:
            return sum(final_harm(product, depth - 1) for product in decays[matter])
        return harm[matter]

    for reaction, needs in plays:
        gain = sum(final_harm(product, _DECAYS) for product in reaction.products)
        gain -= sum(alone[each] for each in reaction.reactants)
        if gain > 0:
            yield Prospect(needs, gain, True)


def _short_plays(
    cards: CardSet, rules: Rules, supply: Supply
) -> tuple[dict[str, tuple[str, ...]], list[tuple[Reaction, Counter[str]]]]:
    """What falls apart by itself, and each hand that fires a reaction in one or two plays."""
    shadowed, decays, plays = shadows(cards, rules), {}, []
    covers = cache(lambda conditions: condition_cards(cards, conditions))
    for reaction in (each for each in sound_reactions(cards) if each.id not in shadowed):
        if len(reaction.reactants) == 1 and not reaction.conditions:
            decays[reaction.reactants[0]] = reaction.products
        if len(reaction.reactants) <= 2 and supply.at_hand.issuperset(reaction.reactants):
            for cover in covers(reaction.conditions):
                needs = cards_of(cards, reaction.reactants) + Counter(cover)
                if needs.total() <= rules.hand_size and not shortfall(needs, supply.copies or {}):
                    plays.append((reaction, needs))
    return decays, plays


def card_worths(cards: CardSet, rules: Rules, wanted: list[Prospect]) -> dict[str, Worth]:
    """Each card's promise, against that of the best."""
    promise, as_part = dict.fromkeys(cards.cards, 0), dict.fromkeys(cards.cards, 0)
    deck = cards.deck_size
    for prospect in wanted:
        for held in prospect.needs:
            expected = prospect.harm * _chance_of_the_rest(cards, deck, rules, prospect.needs, held)
            promise[held] += expected
            as_part[held] += expected * prospect.is_combination
    best, worths = max(*promise.values(), 1), {}
    for id, card in cards.cards.items():
        least = BEST_WORTH if card.actions else _CONDITION_WORTH if card.effects else 0
        price = max(BEST_WORTH * promise[id] // best, least)
        worths[id] = Worth(price, 2 * as_part[id] > promise[id])
    return worths


def _chance_of_the_rest(
    cards: CardSet, deck: int, rules: Rules, needs: Mapping[str, int], held: str
) -> int:
    """Roughly, that half a hand brings the other cards."""
    chance = _CERTAIN
    for card, needed in needs.items():
        seen = min(cards.cards[card].copies * rules.hand_size, 2 * deck)
        for copy in range(1, needed + 1 - (card == held)):
            chance = chance * seen // (2 * deck * copy)
    return chance


def partners(cards: CardSet, supply: Supply) -> dict[str, set[Partner]]:
    """For each matter, the buildable ones that react with it, or turn into something that does."""
    reactions, buildable = sound_reactions(cards), set(supply.matters)
    makers = by_product(each for each in reactions if len(each.reactants) == 1)
    most = 1 + _STEPS_BACK // max(len(reactions), 1)

    @cache
    def sources(last: Partner) -> set[Partner]:
        found = [last]
        for matter, condition in found:  # which grows, the nearest first
            for maker in makers.get(matter, [])[: most - len(found)]:
                earlier = Partner(maker.reactants[0], min(maker.conditions, default=condition))
                if earlier not in found:
                    found.append(earlier)
        return {each for each in found if each.matter in buildable}

    found: dict[str, set[Partner]] = defaultdict(set)
    for reaction in reactions:
        condition = min(reaction.conditions, default="")
        for matter, other in permutations(reaction.reactants, 2):
            found[matter] |= sources(Partner(other, condition))
    return found
