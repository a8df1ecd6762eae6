"""Where to begin in a reaction network that has no cards to say so."""

from typing import NamedTuple

from balance.cards.analysis.closure import by_product, sound_reactions
from balance.cards.formula import read_formula
from balance.cards.spec import CardSet
from balance.errors import DataError


class Start(NamedTuple):
    """Matters and conditions to give to `reachability`, and what the matters are `chosen_as`."""

    matters: list[str]
    conditions: list[str]
    chosen_as: str


def likely_start(cards: CardSet) -> Start:
    """The single atoms if the matters are named by formulas, or else all that nothing yields."""
    reactions = sound_reactions(cards)
    conditions = list(dict.fromkeys(need for each in reactions for need in each.conditions))
    if atoms := _single_atoms(cards):
        return Start(atoms, conditions, "those that are a single atom")
    yielded = by_product(reactions)
    sources = [id for id in cards.matters if id not in yielded]
    return Start(sources, conditions, "those that no reaction yields")


def _single_atoms(cards: CardSet) -> list[str]:
    try:
        sizes = {id: read_formula(each.name)[0].total() for id, each in cards.matters.items()}
    except DataError:
        return []
    atoms = [id for id, size in sizes.items() if size == 1]
    # A network of A, B and C is not chemistry.
    return atoms if len(atoms) < len(sizes) else []
