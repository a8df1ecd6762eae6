"""Checks what a source holds, and turns the names that link its definitions into ids."""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from copy import deepcopy
from dataclasses import replace
from typing import Any

from balance import limits
from balance.cards.formats.cells import field_cell, read_equation
from balance.cards.formats.contents import MISSING_DEFINITION, MISSING_LIST, MOST, Contents, Written
from balance.cards.formats.fields import RECORDS, defined
from balance.cards.formats.layouts import KINDS
from balance.cards.formula import bare_formula
from balance.cards.spec import Card, CardSet, Definition, Matter, Reaction
from balance.errors import DataError
from balance.files.records import validate
from balance.findings import Finding
from balance.formatting import listing

Aliases = Mapping[str, tuple[str, ...]]
"""Other names of each id."""
AssetList = Mapping[str, Any] | None


def assemble(contents: Contents, base: CardSet | None = None) -> CardSet:
    """The set that `contents` defines, added to `base` if there is one."""
    if base is None:
        # What is kept of a mapping is what it takes to make the same again.
        mapping = contents.mapping and (
            contents.mapping.file or deepcopy(contents.mapping.top.written)
        )
        base = CardSet(
            contents.name, {}, {}, {}, contents.info, source=contents.source, mapping=mapping
        )
    aliases = {kind: dict(base.aliases.get(kind, {})) for kind in KINDS}
    with contents.faults as faults:
        found = {kind: _read(kind, contents, base.as_listed(kind), aliases[kind]) for kind in KINDS}
        cards, matters, reactions = found.values()
        by_card = card_names(cards, aliases["card"])
        composed = faults.map(lambda each: _composed(each, cards, by_card, base), matters.values())
        matters |= {each.id: each for each in composed}
        by_matter = matter_names(matters, aliases["matter"])
        by_name = (
            r for r in reactions.values() if not matters.keys() >= {*r.reactants, *r.products}
        )
        reactions |= {
            each.id: each for each in faults.map(lambda each: _linked(each, by_matter), by_name)
        }
        faults.map(lambda row: _require_one_reading(row, by_matter), contents.written["reaction"])
    whole = replace(
        base,
        cards=dict(sorted(cards.items())),
        matters=dict(sorted(matters.items())),
        reactions=dict(sorted(reactions.items())),
        listed={kind: tuple(found[kind]) for kind in KINDS},
        assets=_merged_assets(base.assets, contents.assets),
        aliases=aliases,
        findings=(*_still_true(base, found), *contents.findings),
    )
    limits.refuse_above(limits.DECK, whole.deck_size, "cards in the deck", file=contents.source)
    return whole


def _read(
    kind: str, contents: Contents, known: dict[str, Any], aliases: dict[str, tuple[str, ...]]
) -> dict[str, Any]:
    """The `known` definitions of a kind and the new ones, whose other names join the `aliases`."""
    total = len(known) + len(contents.written[kind])
    limits.refuse_above(MOST[kind], total, f"{kind}s", file=contents.source)
    aliases |= {key.strip(): (name,) for key, name in contents.file_names.get(kind, {}).items()}
    users = dict.fromkeys(known, "the game that this one extends")

    def read(written: Written) -> Definition:
        file, place = written.file, written.place
        record: Any = validate(RECORDS[kind], written.raw, file, place)
        id = written.id
        for each in (id,) if record.id in ("", id) else (id, record.id):
            if each in users:
                cause = f"the {kind} id {each!r} is used twice: here and in {users[each]}"
                raise DataError(cause, file=file, place=place, fix="Give one of them another id.")
            users[each] = place or file
        if record.id not in ("", id):
            aliases[id] = (*aliases.get(id, ()), record.id)
            problem = f"The {kind} listed as {id} calls itself {record.id}."
            why, fix = "It is known by the id in the list.", "Make the two the same."
            contents.note("id-mismatch", id, problem, file, why, fix)
        return defined(id, record, written.raw, file)

    return known | {each.id: each for each in contents.faults.map(read, contents.written[kind])}


class NameIndex:
    """The ids that names stand for. Each tier of (name, id) pairs is tried before the next."""

    def __init__(self, kind: str, *tiers: Iterable[tuple[str, str]]) -> None:
        self._kind, self._unread = kind, list(tiers)
        self._tiers: list[dict[str, list[str]]] = []
        self._found: dict[str, list[str]] = {}

    def candidates(self, name: str) -> list[str]:
        """The ids that `name` could mean: several if it is ambiguous, itself if it is unknown."""
        if name not in self._found:
            spellings = (spelt(name) for spelt in (str, _plain, bare_formula))
            found = (tier[each] for each in spellings for tier in self._in_turn() if each in tier)
            ids = next(found, [name])
            self._found[name] = [name] if name in ids else ids
        return self._found[name]

    def resolve(self, name: str, file: str, place: str) -> str:
        """The id for a name. An unknown name stays as it is; an ambiguous one is an error."""
        if len(found := self.candidates(name)) > 1:
            cause = f"{name!r} is ambiguous: it names the {self._kind}s {listing(found)}"
            fix = "Write the id of the one you mean, or give them different names."
            raise DataError(cause, file=file, place=place, fix=fix)
        return found[0]

    def _in_turn(self) -> Iterator[dict[str, list[str]]]:
        """A tier is made when it is first needed. Most games never need the later ones."""
        yield from self._tiers
        while self._unread:
            tier: dict[str, list[str]] = {}
            for name, id in dict.fromkeys(self._unread.pop(0)):
                tier.setdefault(name, []).append(id)
            self._tiers.append(tier)
            yield tier


def card_names(cards: Mapping[str, Card], aliases: Aliases) -> NameIndex:
    """Cards by name, then by id, then by a name in another language or a file name."""
    others = ((_plain(name), card.id) for card in cards.values() for name in (card.id, *card.names))
    return NameIndex(
        "card",
        ((card.own_name, card.id) for card in cards.values()),
        ((card_id, card_id) for card_id in cards),
        others,
        _by_alias(aliases),
    )


def matter_names(matters: Mapping[str, Matter], aliases: Aliases) -> NameIndex:
    """Matters by id, then by file name, then by formula, then by name."""
    ids = [*matters, *aliases]  # a listed matter keeps its id even if its file is absent
    return NameIndex(
        "matter",
        ((matter_id, matter_id) for matter_id in ids),
        ((_plain(matter_id), matter_id) for matter_id in ids),
        _by_alias(aliases),
        ((_plain(matter.own_name), matter.id) for matter in matters.values()),
        (
            (bare_formula(matter.formula), matter.id)
            for matter in matters.values()
            if matter.formula
        ),
        ((_plain(name), matter.id) for matter in matters.values() for name in matter.names),
    )


def _by_alias(aliases: Aliases) -> Iterable[tuple[str, str]]:
    return ((_plain(name), item_id) for item_id, names in aliases.items() for name in names)


def _plain(name: str) -> str:
    """Letter case is kept: CO is not Co."""
    return unicodedata.normalize("NFC", name).strip().replace("\\", "/").removesuffix(".json")


def _composed(matter: Matter, cards: Mapping[str, Card], names: NameIndex, base: CardSet) -> Matter:
    if not matter.composition:
        return replace(matter, composition=(matter.id,)) if matter.id in cards else matter
    # What the base has resolved stays so, even if an expansion reuses a name.
    settled = base.cards if matter.id in base.matters else {}
    where = matter.file, f"the composition of {matter.id}"
    ids = tuple([n if n in settled else names.resolve(n, *where) for n in matter.composition])
    return matter if ids == matter.composition else replace(matter, composition=ids)


def _linked(reaction: Reaction, names: NameIndex) -> Reaction:
    reactants, products = (
        tuple([names.resolve(name, reaction.file, f"the reaction {reaction.id}") for name in side])
        for side in (reaction.reactants, reaction.products)
    )
    return replace(reaction, reactants=reactants, products=products)


def _require_one_reading(row: Written, names: NameIndex) -> None:
    """A row may give a reaction twice: as an equation, and as its reactants and products."""
    if not row.cells or "equation" not in row.raw:
        return
    cell = row.cells["equation"][0]
    try:
        sides = read_equation(cell)
    except DataError:
        return  # It describes the reaction in words.

    def meant(side: list[str]) -> list[list[str]]:
        return sorted(map(names.candidates, side))

    for side, in_equation in sides.items():
        if meant(own := row.raw.get(side, [])) != meant(in_equation):
            one, other = (field_cell(side, each) or "nothing" for each in (in_equation, own))
            cause = f"the equation has the {side} {one}, but the column of {side} has {other}"
            raise cell.error(
                cause, "Make them agree, or call the column that is not meant 'notes'."
            )


def _still_true(base: CardSet, found: Mapping[str, Mapping[str, object]]) -> list[Finding]:
    """The base's findings, less those that an expansion has fixed."""
    fixed = {(MISSING_LIST, f"{kind}s") for kind in KINDS if found[kind]}
    for kind in KINDS if base.findings else ():
        fixed |= {(MISSING_DEFINITION, new) for new in found[kind].keys() - base.as_listed(kind)}
    return [each for each in base.findings if (each.code, each.subject) not in fixed]


def _merged_assets(base: AssetList, added: AssetList) -> AssetList:
    """The asset lists of a game and its expansion, as one."""
    if base is None or added is None:
        return added if base is None else base
    tables = {name: {**base[name], **added[name]} for name in ("pics", "sounds")}
    return {**base, **added, **tables}
