"""Where the study of a network begins, when no deck says so."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import networkx as nx

from balance.cards.formula import read_formula
from balance.cards.rules.firing import by_product, by_reactant, sound_reactions
from balance.cards.spec import CardSet
from balance.errors import DataError
from balance.formatting import listing

# Circles that hold up no more than this share of the matters are taken for faults of the data.
_FAULTY_SHARE = 0.05
_SEEDS_RETRIED = 20


class Guess(NamedTuple):
    """The matters to begin from, and what they are `chosen_as`."""

    matters: list[str]
    chosen_as: str


def guess_start(cards: CardSet) -> Guess:
    """The single atoms of a chemistry, or else the raw materials.

    Raw is what no reaction yields, and what only comes back from its own products, as ore does
    from recycling, if much rests on it.
    """
    return cards.remembered("start", lambda: _guess_start(cards))


def _guess_start(cards: CardSet) -> Guess:
    network, atoms = _Spread(cards), _single_atoms(cards)
    if atoms and 2 * len(network.reached_from(atoms)) > len(cards.matters):
        return Guess(atoms, "those that are a single atom")
    sources = [id for id in cards.matters if id not in network.makers]
    seeds = network.seeds(sources)
    kinds = ["those that no reaction yields"] if sources or not seeds else []
    if seeds:
        kinds.append(f"{listing(cards.matters[id].name for id in seeds)}, on which much depends")
    return Guess(sources + seeds, ", and ".join(kinds))


def _single_atoms(cards: CardSet) -> list[str]:
    try:
        sizes = {id: read_formula(each.own_name)[0].total() for id, each in cards.matters.items()}
    except DataError:
        return []
    atoms = [id for id, size in sizes.items() if size == 1]
    # A network of A, B and C is not chemistry.
    return atoms if len(atoms) < len(sizes) else []


class _Spread:
    """Matters and reactions alone, with every condition given."""

    def __init__(self, cards: CardSet) -> None:
        self._matters, self._reactions = cards.matters, sound_reactions(cards)
        self.users, self.makers = by_reactant(self._reactions), by_product(self._reactions)

    def reached_from(self, start: Iterable[str]) -> set[str]:
        reached: set[str] = set()
        self._grow(reached, Counter(), list(start))
        return reached

    def _grow(self, reached: set[str], at_hand: Counter[str], pending: list[str]) -> None:
        """Add to `reached` all that follows. `at_hand` counts each reaction's reactants in it."""
        while pending:
            if (matter := pending.pop()) not in reached:
                reached.add(matter)
                for reaction in self.users.get(matter, ()):
                    at_hand[reaction.id] += 1
                    if at_hand[reaction.id] == len(set(reaction.reactants)):
                        pending += reaction.products

    def seeds(self, sources: list[str]) -> list[str]:
        """A few matters that, with the sources, reach nearly all of the network."""
        enough = len(self._matters) - max(_FAULTY_SHARE * len(self._matters), 2)
        seeds: list[str] = []
        reached: set[str] = set()
        at_hand: Counter[str] = Counter()
        self._grow(reached, at_hand, list(sources))
        for seed in self._upstream_first(reached) if len(reached) < enough else ():
            if seed not in reached and len(reached) < enough:
                seeds.append(seed)
                self._grow(reached, at_hand, [seed])
        for seed in seeds[::-1][:_SEEDS_RETRIED]:
            others = [each for each in seeds if each != seed]
            if len(self.reached_from(sources + others)) >= enough:
                seeds = others
        return seeds

    def _upstream_first(self, reached: set[str]) -> Iterator[str]:
        """The matters that are not reached, circle by circle, and in each the most used first."""
        circles = nx.condensation(
            nx.DiGraph(
                (reactant, product)
                for reaction in self._reactions
                for reactant in set(reaction.reactants) - reached
                for product in set(reaction.products) - reached
            )
        )
        ranked = {
            circle: sorted((len(self.makers[id]) - len(self.users[id]), id) for id in members)
            for circle, members in circles.nodes(data="members")
        }
        for circle in nx.lexicographical_topological_sort(circles, key=lambda c: ranked[c][0]):
            yield from (id for _, id in ranked[circle])
