"""Turns the names by which definitions refer to each other into ids."""

import unicodedata
from collections.abc import Iterable, Mapping

from balance.cards.formula import bare_formula
from balance.cards.spec import Card, Matter
from balance.errors import DataError
from balance.formatting import listing

Aliases = Mapping[str, tuple[str, ...]]
"""Other names of each id."""


class NameIndex:
    """The ids that names stand for. Each tier of (name, id) pairs is tried before the next."""

    def __init__(self, kind: str, *tiers: Iterable[tuple[str, str]]) -> None:
        self._kind = kind
        self._tiers: list[dict[str, list[str]]] = []
        for pairs in tiers:
            tier: dict[str, list[str]] = {}
            for name, item_id in dict.fromkeys(pairs):
                tier.setdefault(name, []).append(item_id)
            self._tiers.append(tier)

    def candidates(self, name: str) -> list[str]:
        """The ids that `name` could mean: several if it is ambiguous, none if it is unknown."""
        for spelt in (name, _plain(name), bare_formula(name)):
            for tier in self._tiers:
                if ids := tier.get(spelt):
                    return [name] if len(ids) > 1 and name in ids else ids
        return []

    def resolve(self, names: Iterable[str], file: str, place: str) -> tuple[str, ...]:
        """The id for each name. An unknown name stays as it is; an ambiguous one is an error."""
        ids = []
        for name in names:
            found = self.candidates(name) or [name]
            if len(found) > 1:
                cause = f"{name!r} is ambiguous: it names the {self._kind}s {listing(found)}"
                fix = "Write the id of the one you mean, or give them different names."
                raise DataError(cause, file=file, place=place, fix=fix)
            ids.append(found[0])
        return tuple(ids)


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
