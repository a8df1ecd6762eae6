"""Formulas against compositions, and the elements on the two sides of a reaction."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from balance.cards.formula import read_formula, write_formula
from balance.cards.names import card_name, equation, equations
from balance.cards.spec import Card, CardSet, Matter
from balance.errors import DataError
from balance.findings import Finding
from balance.formatting import capitalised, counted, listing

Atoms = Mapping[str, Counter[str]]  # by matter
Symbols = Mapping[str, list[str]]  # the atoms of each card that is named for them


def chemistry(cards: CardSet) -> Iterator[Finding]:
    """Reactions carry no coefficients, so they are checked by element and never by count."""
    symbols = {id: read for id, card in cards.cards.items() if (read := _card_atoms(card))}
    atoms = {
        id: _composed(cards, matter, symbols)
        for id, matter in cards.matters.items()
        if matter.composition and (not cards.cards or cards.cards.keys() >= {*matter.composition})
    }
    yield from _formulas(cards, atoms, symbols)
    yield from _changed_elements(cards, atoms)
    if cards.cards:
        yield from _unchecked_reactions(cards)


def _card_atoms(card: Card) -> list[str] | None:
    """What a card stands for, if its name is a symbol or a group such as OH."""
    try:
        return list(read_formula(card.own_name)[0].elements())
    except DataError:
        return None


def _composed(cards: CardSet, matter: Matter, symbols: Symbols) -> Counter[str]:
    def atoms(card: str) -> Iterable[str]:
        return symbols.get(card) or [card_name(cards, card)]

    return Counter([atom for card in matter.composition for atom in atoms(card)])


def _formulas(cards: CardSet, atoms: Atoms, symbols: Symbols) -> Iterator[Finding]:
    unchecked = []
    for id, matter in cards.matters.items():
        try:
            readings = read_formula(matter.formula) if matter.formula else []
        except DataError as error:
            yield Finding(
                "warning",
                "unreadable-formula",
                id,
                f"The formula {matter.formula[:60]!r} of {id} cannot be read.",
                matter.file,
                reason=capitalised(str(error)),
                fix="Write it like Ca(OH)2, CuSO4·5H2O or SO4^2-.",
            )
            continue
        if not readings or id not in atoms or dict(atoms[id]) in readings:
            continue
        if matter.needs.keys() <= symbols.keys():
            yield _mismatch(matter, readings[0], atoms[id])
        elif cards.cards:
            unchecked.append(matter)
    if unchecked:
        yield Finding(
            "info",
            "unchecked-formula",
            unchecked[0].id,
            f"We cannot check the formula of {listing(each.name for each in unchecked)}.",
            unchecked[0].file,
            reason="The names of their cards are not chemical symbols.",
            fix="Name the cards H, O, Na and so on.",
        )


def _mismatch(matter: Matter, written: Counter[str], composed: Counter[str]) -> Finding:
    differences = [
        f"{composed[element]} {element} in place of {written[element]}"
        for element in written | composed
        if written[element] != composed[element]
    ]
    return Finding(
        "warning",
        "formula-mismatch",
        matter.id,
        f"The formula and the composition of {matter.id} differ.",
        matter.file,
        reason=f"The formula is {matter.formula}, but the composition makes "
        f"{write_formula(composed)}: {listing(differences)}.",
        fix="Correct the one that is wrong.",
    )


def _changed_elements(cards: CardSet, atoms: Atoms) -> Iterator[Finding]:
    for id, reaction in cards.reactions.items():
        sides = reaction.reactants, reaction.products
        if not all(sides) or not all(
            map(atoms.__contains__, reaction.reactants + reaction.products)
        ):
            continue
        before, after = [set[str]().union(*map(atoms.__getitem__, side)) for side in sides]
        changes = [f"{element} vanishes" for element in sorted(before - after)]
        changes += [f"{element} appears" for element in sorted(after - before)]
        if changes:
            yield Finding(
                "error",
                "element-mismatch",
                id,
                f"In {equation(cards, reaction)}, {listing(changes)}.",
                reaction.file,
                reason="A reaction has the same elements on both sides.",
                fix=f"Add the missing reactant or product to {id}, or correct a composition.",
            )


def _unchecked_reactions(cards: CardSet) -> Iterator[Finding]:
    bare = {id for id, matter in cards.matters.items() if not matter.composition}
    reactions = [
        each
        for each in cards.reactions.values()
        if not bare.isdisjoint(each.reactants + each.products)
    ]
    if reactions:
        named = (matter for each in reactions for matter in each.reactants + each.products)
        matters = [cards.matters[id] for id in dict.fromkeys(named) if id in bare]
        yield Finding(
            "info",
            "unchecked-elements",
            matters[0].id,
            f"We cannot check the elements of {counted(len(reactions), 'reaction')}.",
            matters[0].file,
            reason=f"A matter has no composition in {equations(cards, reactions, 3)}.",
            fix=f"Give {listing(each.name for each in matters)} a composition.",
        )
