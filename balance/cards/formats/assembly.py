"""Checks what a source holds and links it up into a `CardSet`."""

from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from dataclasses import replace
from typing import Any, TypeVar

from balance import limits
from balance.cards.formats.cells import field_cell, read_equation
from balance.cards.formats.contents import (
    KINDS,
    MISSING_DEFINITION,
    MISSING_LIST,
    MOST,
    Contents,
    Definition,
)
from balance.cards.formats.definitions import read_card, read_matter, read_reaction, written
from balance.cards.formats.records import RECORDS, without_nan
from balance.cards.formats.references import NameIndex, card_names, matter_names
from balance.cards.spec import Card, CardSet, Matter, Reaction
from balance.errors import MOST_SUGGESTIONS, DataError, Faults, suggest
from balance.files.mapping import FileMapping
from balance.files.reading import Settings
from balance.files.tree import Tree
from balance.files.unused import unused_numbers
from balance.findings import Finding, unused_numbers_finding
from balance.formatting import listing

ItemT = TypeVar("ItemT", Card, Matter, Reaction)

Assets = Mapping[str, Any] | None


def assemble(contents: Contents, base: CardSet | None = None) -> CardSet:
    """The set that `contents` defines, added to `base` if there is one."""
    start = base or CardSet(
        contents.name,
        {},
        {},
        {},
        contents.info,
        source=contents.source,
        mapping=_settings(contents.mapping),
    )
    with contents.faults as faults:
        reader = _Reader(contents, start, faults)
        cards = reader.read("card", read_card, start.as_listed("card"))
        matters = reader.read("matter", read_matter, start.as_listed("matter"))
        reactions = reader.read("reaction", read_reaction, start.as_listed("reaction"))
        by_card = card_names(cards, reader.aliases["card"])
        for matter in matters.values():
            with faults.caught():
                matters[matter.id] = _composed(matter, cards, by_card, start)
        by_matter = matter_names(matters, reader.aliases["matter"])
        for reaction in reactions.values():
            with faults.caught():
                reactions[reaction.id] = _linked(reaction, by_matter)
        for definition in contents.definitions["reaction"]:
            with faults.caught():
                _require_one_reading(definition, by_matter)
    whole = replace(
        start,
        cards=dict(sorted(cards.items())),
        matters=dict(sorted(matters.items())),
        reactions=dict(sorted(reactions.items())),
        listed={"card": tuple(cards), "matter": tuple(matters), "reaction": tuple(reactions)},
        assets=_merged_assets(start.assets, contents.assets),
        aliases=reader.aliases,
    )
    limits.refuse_above(limits.DECK, whole.deck_size, "cards in the deck", file=contents.source)
    findings = (*_still_true(start, whole), *reader.findings, *_of_the_whole(whole))
    return replace(whole, findings=findings)


def _settings(mapping: FileMapping | None) -> Settings | None:
    """What is needed to make the same mapping again."""
    return None if mapping is None else mapping.file or deepcopy(mapping.top.written)


class _Reader:
    """Reads the definitions of each kind, and minds their ids."""

    def __init__(self, contents: Contents, base: CardSet, faults: Faults) -> None:
        self._contents = contents
        self._faults = faults
        self.findings = list(contents.findings)
        self.aliases = {kind: dict(base.aliases.get(kind, {})) for kind in KINDS}
        for kind, names in contents.file_names.items():
            self.aliases[kind].update({key.strip(): (name,) for key, name in names.items()})

    def read(
        self,
        kind: str,
        read_one: Callable[[Definition], tuple[ItemT, str]],
        known: Mapping[str, ItemT],
    ) -> dict[str, ItemT]:
        definitions = self._contents.definitions[kind]
        total = len(known) + len(definitions)
        limits.refuse_above(MOST[kind], total, f"{kind}s", file=self._contents.source)
        items = dict(known)
        users = dict.fromkeys(known, "the game that this one extends")
        for definition in definitions:
            with self._faults.caught():
                item, own_id = read_one(definition._replace(raw=without_nan(definition.raw)))
                for item_id in dict.fromkeys((item.id, own_id or item.id)):
                    _claim(users, kind, item_id, definition)
                if own_id not in ("", item.id):
                    self._note_second_id(kind, item.id, own_id, item.file)
                items[item.id] = item
        return items

    def _note_second_id(self, kind: str, listed_id: str, own_id: str, file: str) -> None:
        self.aliases[kind][listed_id] = (*self.aliases[kind].get(listed_id, ()), own_id)
        problem = f"The {kind} listed as {listed_id} calls itself {own_id}."
        reason, fix = "It is known by the id in the list.", "Make the two the same."
        finding = Finding(
            "warning", "id-mismatch", listed_id, problem, file, reason=reason, fix=fix
        )
        self.findings.append(finding)


def _claim(users: dict[str, str], kind: str, item_id: str, definition: Definition) -> None:
    if item_id in users:
        raise DataError(
            f"the {kind} id {item_id!r} is used twice: here and in {users[item_id]}",
            file=definition.file,
            place=definition.place,
            fix="Give one of them another id.",
        )
    users[item_id] = definition.place or definition.file


def _composed(matter: Matter, cards: Mapping[str, Card], names: NameIndex, base: CardSet) -> Matter:
    if not matter.composition:
        return replace(matter, composition=(matter.id,)) if matter.id in cards else matter
    # What the base has resolved stays so, even if an expansion reuses a name.
    settled = base.cards if matter.id in base.matters else {}
    place = f"the composition of {matter.id}"
    composition = (
        name if name in settled else names.resolve([name], matter.file, place)[0]
        for name in matter.composition
    )
    return replace(matter, composition=tuple(composition))


def _linked(reaction: Reaction, names: NameIndex) -> Reaction:
    place = f"the reaction {reaction.id}"
    reactants = names.resolve(reaction.reactants, reaction.file, place)
    products = names.resolve(reaction.products, reaction.file, place)
    if (reactants, products) == (reaction.reactants, reaction.products):
        return reaction
    return replace(reaction, reactants=reactants, products=products)


def _require_one_reading(definition: Definition, names: NameIndex) -> None:
    """A row may give a reaction twice: as an equation, and as its reactants and products."""
    if not definition.cells or "equation" not in definition.raw:
        return
    cell = definition.cells["equation"][0]
    try:
        sides = read_equation(cell)
    except DataError:
        return  # It describes the reaction in words.

    def meant(side: list[str]) -> list[list[str]]:
        return sorted(names.candidates(name) or [name] for name in side)

    for side, in_equation in sides.items():
        if meant(own := definition.raw.get(side, [])) != meant(in_equation):
            one, other = (field_cell(side, each) or "nothing" for each in (in_equation, own))
            cause = f"the equation has the {side} {one}, but the column of {side} has {other}"
            raise cell.error(
                cause, "Make them agree, or call the column that is not meant 'notes'."
            )


def _of_the_whole(cards: CardSet) -> Iterator[Finding]:
    yield from _picture_findings(cards)
    unread = (
        {name: value for name, value in item.fields.items() if name.strip().casefold() not in ours}
        for kind in KINDS
        for ours in [RECORDS[kind].model_fields.keys()]
        for item in cards.as_listed(kind).values()
    )
    unused = unused_numbers(Tree(list(filter(None, unread)), cards.source).top.items())
    for finding in unused_numbers_finding(
        dict(sorted(unused.items())), is_mapped=cards.mapping is not None
    ):
        reason = "A match uses no numbers of the data but each card's count and the priorities."
        fix = "If one of them is a count or a priority, give it that name, or write a mapping."
        yield replace(finding, reason=reason, fix=fix)


def _still_true(base: CardSet, whole: CardSet) -> list[Finding]:
    """The base's findings, less those that an expansion has fixed or that are made afresh."""
    before, after = _by_kind(base), _by_kind(whole)
    fixed = {(MISSING_LIST, f"{kind}s") for kind in KINDS if after[kind]}
    for kind in KINDS:
        fixed.update((MISSING_DEFINITION, new) for new in after[kind].keys() - before[kind].keys())
    remade = set(_of_the_whole(base))
    return [
        finding
        for finding in base.findings
        if finding not in remade and (finding.code, finding.subject) not in fixed
    ]


def _by_kind(cards: CardSet) -> dict[str, Mapping[str, object]]:
    return {"card": cards.cards, "matter": cards.matters, "reaction": cards.reactions}


def _merged_assets(base: Assets, added: Assets) -> Assets:
    """The asset lists of a game and its expansion, as one."""
    if base is None or added is None:
        return added if base is None else base
    tables = {name: {**base[name], **added[name]} for name in ("pics", "sounds")}
    return {**base, **added, **tables}


def _picture_findings(cards: CardSet) -> Iterator[Finding]:
    """Pictures that are named but not listed, and the reverse. Nothing without an asset list."""
    if cards.assets is None:
        return
    listed = cards.assets["pics"]
    users: dict[str, list[Card]] = {}
    for card in cards.cards.values():
        if card.pic and card.pic not in listed:
            users.setdefault(card.pic, []).append(card)
    for rank, (pic, group) in enumerate(users.items()):
        nearest = suggest(pic, listed) if rank < MOST_SUGGESTIONS else ""
        names = listing(card.name for card in group)
        problem = f"The picture {pic} of {names} is not in the asset list."
        fix = f"{nearest} Add it there, or correct the name.".lstrip()
        yield Finding("warning", "unknown-picture", pic, problem, group[0].file, fix=fix)
    if unused := _unused_pictures(cards, listed):
        yield Finding(
            "info",
            "unused-picture",
            listing(unused, 3),
            f"No card shows {listing(unused)}.",
            reason="The asset list has them among its pictures.",
            fix="Remove them, unless the game shows them elsewhere.",
        )


def _unused_pictures(cards: CardSet, listed: Mapping[str, Any]) -> list[str]:
    # The public backend's cards have no `pic`: a picture goes by its card's id.
    used = {card.pic or card.id for card in cards.cards.values()}
    used.update(str(written(matter, "pic") or matter.id) for matter in cards.matters.values())
    return [pic for pic in listed if pic not in used]
