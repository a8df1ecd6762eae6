"""From ids to the words of a sentence, and from what a user types back to ids."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

from balance.cards.spec import CardSet, Named, Reaction
from balance.errors import Faults, suggest
from balance.formatting import listing

Key = TypeVar("Key")
Thing = tuple[str, str]
"""A kind ("card", "matter" or "reaction") and an id."""


def with_english(name: str, english: str) -> str:
    """'点燃 (Ignite)', for a name that a reader of Latin letters could not read."""
    is_foreign = any(
        letter.isalpha() and "LATIN" not in unicodedata.name(letter, "") for letter in name
    )
    return f"{name} ({english})" if is_foreign and english and english not in name else name


def card_name(cards: CardSet, card: str) -> str:
    """A card's name, or the reference as written if there is no such card."""
    return cards.cards[card].name if card in cards.cards else card


def matter_name(cards: CardSet, matter: str) -> str:
    """A matter's name, or the reference as written if there is no such matter."""
    return cards.matters[matter].name if matter in cards.matters else matter


def equation(cards: CardSet, reaction: Reaction) -> str:
    """'Mg + O2 → MgO [IGNITE]', for one of the set's reactions."""
    written: dict[str, str] = cards.remembered("equations", dict)
    if reaction.id not in written:
        left = " + ".join([matter_name(cards, each) for each in reaction.reactants]) or "nothing"
        right = " + ".join([matter_name(cards, each) for each in reaction.products]) or "nothing"
        conditions = f" [{', '.join(reaction.conditions)}]" if reaction.conditions else ""
        written[reaction.id] = f"{left} → {right}{conditions}"
    return written[reaction.id]


def name_of(cards: CardSet, thing: Thing) -> str:
    """A matter's name, or a reaction's equation."""
    kind, id = thing
    return matter_name(cards, id) if kind == "matter" else equation(cards, cards.reactions[id])


def equations(cards: CardSet, reactions: Sequence[Reaction], most: int = 4) -> str:
    """'A → B, B → C and 7 more'."""
    told = [equation(cards, reaction) for reaction in reactions[:most]]
    return listing([*told, *reactions[most:]], most)


def condition_names(cards: CardSet) -> list[str]:
    """Every condition that a reaction needs or a card supplies."""
    needed = (name for reaction in cards.every_reaction.values() for name in reaction.conditions)
    supplied = (name for card in cards.cards.values() for name in card.effects)
    return list(dict.fromkeys((*needed, *supplied)))


def find_matters(cards: CardSet, typed: str | Iterable[str]) -> list[str]:
    """The ids of matters given by id or by any name."""
    return _find(typed, {id: _names(each) for id, each in cards.matters.items()}, "matter")


def find_conditions(cards: CardSet, typed: str | Iterable[str]) -> list[str]:
    """Conditions as the data spells them, given in any letter case."""
    known = {name: [name.upper()] for name in condition_names(cards)}
    words = [typed] if isinstance(typed, str) else typed
    spelt = [word if word in known else str(word).upper() for word in words]
    return _find(spelt, known, "condition")


def find_things(cards: CardSet, typed: Iterable[str | Thing]) -> list[Thing]:
    """Cards, matters and reactions given by id, by any name, or as `(kind, id)`."""
    names: dict[Thing, Sequence[str]] = {
        **{("card", id): (id, *_names(card)) for id, card in cards.cards.items()},
        **{("matter", id): (id, *_names(matter)) for id, matter in cards.matters.items()},
        **{("reaction", id): (id, equation(cards, r)) for id, r in cards.every_reaction.items()},
    }
    return _find(typed, names, "card, matter or reaction")


def _names(named: Named) -> tuple[str, ...]:
    return named.own_name, named.name, *named.names


def _find(typed: Any, names: Mapping[Key, Sequence[str]], kind: str) -> list[Key]:
    """What each word stands for. A thing's first name goes before the other names of any."""
    by_first: dict[str, list[Key]] = {}
    by_any: dict[str, list[Key]] = {}
    for key, own in names.items():
        by_first.setdefault(own[0], []).append(key)
        for name in dict.fromkeys(own):
            by_any.setdefault(name, []).append(key)
    found: list[Key] = []
    with Faults() as faults:
        for word in [typed] if isinstance(typed, str) else typed:
            matches: list[Any] = (
                [word] if word in names else by_first.get(word) or by_any.get(word, [])
            )
            if not matches:
                known = [name for name in (*names, *by_any) if isinstance(name, str)]
                faults.add(f"there is no {kind} {word!r}", fix=suggest(str(word), known))
            elif len(matches) > 1:
                choice = " or ".join(map(repr, matches))
                faults.add(f"more than one {kind} is called {word!r}", fix=f"Write {choice}.")
            found += matches
    return list(dict.fromkeys(found))
