"""From ids to the words of a sentence, and from what a user types back to ids."""

from collections.abc import Iterable, Mapping, Sequence

from balance.cards.spec import CardSet, Reaction
from balance.errors import Faults, suggest
from balance.formatting import listing


def card_name(cards: CardSet, card: str) -> str:
    """A card's name, or the reference as written if there is no such card."""
    return cards.cards[card].name if card in cards.cards else card


def matter_name(cards: CardSet, matter: str) -> str:
    """A matter's name, or the reference as written if there is no such matter."""
    return cards.matters[matter].name if matter in cards.matters else matter


def equation(cards: CardSet, reaction: Reaction) -> str:
    """'Mg + O2 → MgO [IGNITE]'."""
    left, right = (
        " + ".join([matter_name(cards, matter) for matter in side]) or "nothing"
        for side in (reaction.reactants, reaction.products)
    )
    conditions = f" [{', '.join(reaction.conditions)}]" if reaction.conditions else ""
    return f"{left} → {right}{conditions}"


def equations(cards: CardSet, reactions: Sequence[Reaction], most: int = 4) -> str:
    """'A → B, B → C and 7 more'."""
    told = [equation(cards, reaction) for reaction in reactions[:most]]
    return listing([*told, *reactions[most:]], most)


def find_matters(cards: CardSet, typed: str | Iterable[str]) -> list[str]:
    """The ids of matters given by id or by name."""
    return _find(typed, {id: matter.name for id, matter in cards.matters.items()}, "matter")


def find_conditions(cards: CardSet, typed: str | Iterable[str]) -> list[str]:
    """Conditions as the data spells them, given in any letter case."""
    known = [effect for card in cards.cards.values() for effect in card.effects]
    known += [need for reaction in cards.reactions.values() for need in reaction.conditions]
    words = [typed] if isinstance(typed, str) else typed
    spelt = [word if word in known else str(word).upper() for word in words]
    return _find(spelt, {condition: condition.upper() for condition in known}, "condition")


def _find(typed: str | Iterable[str], names: Mapping[str, str], kind: str) -> list[str]:
    by_name: dict[str, list[str]] = {}
    for id, name in names.items():
        by_name.setdefault(name, []).append(id)
    found = []
    with Faults() as faults:
        for word in [typed] if isinstance(typed, str) else typed:
            matches = [word] if word in names else by_name.get(word, [])
            if not matches:
                faults.add(f"there is no {kind} {word!r}", fix=suggest(word, [*names, *by_name]))
            elif len(matches) > 1:
                choice = " or ".join(map(repr, matches))
                faults.add(f"more than one {kind} is called {word!r}", fix=f"Write {choice}.")
            found += matches
    return list(dict.fromkeys(found))
