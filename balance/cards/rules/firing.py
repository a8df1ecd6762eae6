"""Which reactions can fire, in what order, and which are shadowed by one that goes first."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import combinations

from balance.cards.rules.settings import Rules
from balance.cards.spec import CardSet, Reaction

Index = Mapping[str, list[Reaction]]
Side = tuple[str, ...]  # matter ids, sorted

# Up to this many reactants, listing their subsets is quicker than a look at every reaction.
_FEW_REACTANTS = 8


def sound_reactions(cards: CardSet) -> list[Reaction]:
    """The reactions whose definitions let them fire."""
    sound = cards.remembered("sound", lambda: [*filter(cards.is_sound, cards.reactions.values())])
    return list(sound)


def by_reactant(reactions: Iterable[Reaction]) -> Index:
    """The reactions that use each matter."""
    users = defaultdict(list)
    for reaction in reactions:
        for matter in dict.fromkeys(reaction.reactants):
            users[matter].append(reaction)
    return users


def by_product(reactions: Iterable[Reaction]) -> Index:
    """The reactions that yield each matter."""
    makers = defaultdict(list)
    for reaction in reactions:
        for matter in dict.fromkeys(reaction.products):
            makers[matter].append(reaction)
    return makers


def in_firing_order(reactions: Iterable[Reaction], rules: Rules) -> list[Reaction]:
    """The reactions in the order that the engine tries them."""
    sign = -1 if rules.priority == "highest" else 1
    return sorted(reactions, key=lambda reaction: (sign * reaction.priority, reaction.id))


def shadows(cards: CardSet, rules: Rules, *, by_cards: bool = True) -> dict[str, str]:
    """For each shadowed reaction, the one that fires in its place.

    `by_cards` allows for a card that brings several conditions, needed or not.
    """
    key = "shadows", rules.priority, by_cards
    return dict(cards.remembered(key, lambda: _shadows(cards, rules, by_cards)))


def _shadows(cards: CardSet, rules: Rules, by_cards: bool) -> dict[str, str]:
    comes_with = _companions(cards) if by_cards else {}
    unshadowed: dict[Side, list[tuple[int, Reaction]]] = defaultdict(list)
    shadowed = {}
    for rank, reaction in enumerate(in_firing_order(sound_reactions(cards), rules)):
        side = tuple(sorted(reaction.reactants))
        present = _present(reaction, comes_with)
        winners = [
            (earlier, rival.id)
            for part in _parts(side, unshadowed)
            for earlier, rival in unshadowed.get(part, ())
            if present.issuperset(rival.conditions)
        ]
        if winners:
            shadowed[reaction.id] = min(winners)[1]
        else:
            unshadowed[side].append((rank, reaction))
    return shadowed


def exclude_each_other(cards: CardSet, winner: Reaction, loser: Reaction) -> bool:
    """Whether `loser`, if it went first, would shadow `winner` in its turn."""
    same_reactants = sorted(winner.reactants) == sorted(loser.reactants)
    return same_reactants and _present(winner, _companions(cards)).issuperset(loser.conditions)


def _present(reaction: Reaction, comes_with: Mapping[str, frozenset[str]]) -> set[str]:
    """The conditions that are sure to be in a zone where it can fire."""
    needed = reaction.conditions
    return set(needed).union(*[comes_with.get(condition, ()) for condition in needed])


def _companions(cards: CardSet) -> dict[str, frozenset[str]]:
    """For each condition, the effects common to all the cards that supply it."""
    common: dict[str, frozenset[str]] = {}
    for card in cards.cards.values():
        effects = frozenset(card.effects if card.copies else ())
        for effect in effects:
            common[effect] = common.get(effect, effects) & effects
    return common


def _parts(side: Side, known: Collection[Side]) -> Iterator[Side]:
    if len(side) <= _FEW_REACTANTS:
        for size in range(1, len(side) + 1):
            yield from combinations(side, size)
    else:
        whole = Counter(side)
        yield from (part for part in known if part[0] in whole and Counter(part) <= whole)
