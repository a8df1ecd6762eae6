"""The asset list, held against the pictures that cards name."""

from collections.abc import Iterator, Mapping
from typing import Any

from balance.cards.formats.definitions import written
from balance.cards.spec import Card, CardSet
from balance.errors import MOST_SUGGESTIONS, suggest
from balance.findings import Finding
from balance.formatting import listing

Assets = Mapping[str, Any] | None


def merged_assets(base: Assets, added: Assets) -> Assets:
    """The asset lists of a game and its expansion, as one."""
    if base is None or added is None:
        return added if base is None else base
    tables = {name: {**base[name], **added[name]} for name in ("pics", "sounds")}
    return {**base, **added, **tables}


def picture_findings(cards: CardSet) -> Iterator[Finding]:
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
    if unused := _unused(cards, listed):
        yield Finding(
            "info",
            "unused-picture",
            listing(unused, 3),
            f"No card shows {listing(unused)}.",
            reason="The asset list has them among its pictures.",
            fix="Remove them, unless the game shows them elsewhere.",
        )


def _unused(cards: CardSet, listed: Mapping[str, Any]) -> list[str]:
    # The public backend's cards have no `pic`: a picture goes by its card's id.
    used = {card.pic or card.id for card in cards.cards.values()}
    used.update(str(written(matter, "pic") or matter.id) for matter in cards.matters.values())
    return [pic for pic in listed if pic not in used]
