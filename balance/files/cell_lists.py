"""Lists in one cell: `2 Wood + 3 Stone`, `Wood x2, Stone x3`, `Wood:2; Stone:3`, `木材×2`."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from balance import limits
from balance.files.text_edit import Span
from balance.files.tree import Node, Tree, composed

NOTHING = frozenset({"", "-", "–", "—", "/", "none", "n/a", "aucun", "aucune", "rien", "无", "0"})

_LONGEST_ITEM = 300
_NUMBER = r"[-−+]?(?:\d{1,3}(?:[ \xa0\u202f'’]\d{3})+(?!\d)|\d+)(?:[.,]\d+)*(?:\s?[%％])?|\.\d+"
_TIMES = r"[x×*✕＊]"
# A plus that ends a name, as in "Na+ + Cl-", is part of it.
_SEPARATOR = re.compile(r"[;；，、|\r\n,＋]|(?<=\s)[+&](?=\s)|\+(?=\s*[^\s+,;])")
_CHANCE = re.compile(r"\s*(?:[(（]|@)\s*(\d+(?:[.,]\d+)?\s?[%％])\s*[)）]?$")
_FORMS = [
    re.compile(form.replace("N", f"(?P<amount>{_NUMBER})"), re.IGNORECASE)
    for form in (
        r"(?P<name>.+?)\s*[:：=]\s*N",
        r"(?P<name>.*?\D)(?:\s+x|(?<![a-z])x|\s*[×*✕＊])\s*N",
        rf"(?P<name>\d+)\s*{_TIMES}\s*N",
        r"N(?:\s*[×*✕＊个份]\s*|\s*x\s+|x(?![a-z])|(?-i:x(?=[A-Z])))(?P<name>.+)",
        r"(?P<name>.+?)(?:\s+x|\s*[×*✕＊])\s*N",
        rf"(?P<name>.+?)\s*[(（]\s*{_TIMES}?\s*N\s*[)）]",
        r"N\s+(?P<name>\S.*)",
        r"N(?P<name>[^\W\d_].*)",
    )
]
_NAME_AND_NUMBER = re.compile(
    r"(?P<name>.*[^\d\s])(?:\s+|(?<=[\u3400-\u9fff]))(?P<amount>\d+(?:[.,]\d+)?)"
)
_RATE = re.compile(
    r"(/\s*|\s(per|par|every|each|a)\s+|每)[\d.]*\s*"
    r"(s|sec(onde?)?|min(ute)?|h|hour|heure|day|jour|tick|turn|tour|秒|分钟?|天|回合)s?$",
    re.IGNORECASE,
)


class Item(NamedTuple):
    """Without an amount, its `amount` is 1 and stands after its name, where one can be added."""

    name: str
    amount: Node
    probability: Node | None = None  # from "Gem x1 (10%)"


def cell_items(cell: Node) -> list[Item]:
    """The items of a cell, or of a list of such texts. No number means 1."""
    if isinstance(cell.value, list):
        return [item for part in cell.children() for item in cell_items(part)]
    text = cell.text()
    if text.strip().casefold() in NOTHING:
        return []
    text = cell.value if isinstance(cell.value, str) else text  # to write back letter for letter
    items = (_item(cell, text, span) for span in _pieces(cell, text))
    return [item._replace(name=composed(item.name)) for item in items]


def cell_names(cell: Node) -> list[str]:
    """The names in a list, or in a cell such as `school, library`."""
    if isinstance(cell.value, list):
        return [name for part in cell.children() if (name := part.text())]
    text = cell.text()
    names = [text] if isinstance(cell.value, dict) else map(str.strip, _SEPARATOR.split(text))
    return [name for name in names if name.casefold() not in NOTHING]


def _pieces(cell: Node, text: str) -> Iterator[Span]:
    cuts = [cut.span() for cut in _SEPARATOR.finditer(text) if not _is_in_number(text, cut)]
    limits.refuse_above(limits.DEFINITION_ITEMS, len(cuts), "items", file=cell.tree.file)
    starts, ends = [0, *(end for _, end in cuts)], [*(start for start, _ in cuts), len(text)]
    for start, end in zip(starts, ends, strict=True):
        if piece := text[start:end].strip():
            start = text.index(piece, start)
            yield start, start + len(piece)


def _is_in_number(text: str, cut: re.Match[str]) -> bool:
    """The commas of `1,5 Wood` and `Wood x1,200`, but not that of `2 H2,1 O2`."""
    if cut[0] != "," or not text[cut.end() :][:1].isdigit():
        return False
    before, after = text[max(0, cut.start() - 30) : cut.start()], text[cut.end() :][:30]
    is_id = re.match(rf"\d+\s*(?:[:：=]|{_TIMES}\s*\d)", after)
    return not is_id and bool(re.search(r"(?:^|[\s,;+|:：=(x×*])[-−]?\d+$", before))


def _item(cell: Node, text: str, span: Span) -> Item:
    def part(match: re.Match[str], group: str | int) -> Node:
        return Node(cell.tree, cell.steps, match[group], (text, match.span(group)))

    start, end = span
    if end - start > _LONGEST_ITEM:
        raise cell.error(f"{text[start:end]!r:.60}… is too long for an item of a list")
    probability = None
    if (chance := _CHANCE.search(text, start, end)) and chance.start() > start:
        probability, end = part(chance, 1), chance.start()
    for form in _FORMS:
        if match := form.fullmatch(text, start, end):
            if _RATE.search(match["name"]):
                fix = "Give the amount of one cycle, and the time in a column of its own."
                raise cell.error(f"{match[0]!r} is a rate", fix)
            return Item(match["name"].strip(), part(match, "amount"), probability)
    name = text[start:end]
    if (match := _NAME_AND_NUMBER.fullmatch(text, start, end)) and _is_the_habit(cell, text):
        return Item(match["name"], part(match, "amount"), probability)
    if _NAME_AND_NUMBER.fullmatch(name) or not any(map(str.isalpha, name)):
        fix = "Write an amount and a name, as '2 Wood' or 'Wood x2'; or add 'x1' after the name."
        raise cell.error(f"in {name!r}, a number could be an amount or a name", fix)
    return Item(name, Node(cell.tree, cell.steps, 1, (text, (end, end))), probability)


def _is_the_habit(cell: Node, text: str) -> bool:
    """`Wood 2` is an amount, and no name like `Uranium 235`, where every item is written so."""
    if cell.tree.format == "table":
        return _column_ends_in_numbers(cell.tree, str(cell.steps[-1]))
    return _end_in_numbers([text])


@lru_cache(maxsize=8)
def _column_ends_in_numbers(table: Tree, title: str) -> bool:
    return _end_in_numbers([row[title] for row in table.root if type(row.get(title)) is str])


def _end_in_numbers(texts: list[str]) -> bool:
    items = [piece.strip() for text in texts for piece in re.split(r"[;；，、|\n+]|, ", text)]
    items = [item for item in items if item.casefold() not in NOTHING]
    return len(items) > 1 and all(map(_NAME_AND_NUMBER.fullmatch, items))
