"""Lists in one cell: `2 Wood + 3 Stone`, `Wood x2, Stone x3`, `Wood:2; Stone:3`, `木材×2`."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from balance import limits
from balance.files.reading import Span
from balance.files.tree import Node, Tree, composed

NOTHING = frozenset({
    "", "-", "–", "—", "/", "0", "none", "n/a", "free", "aucun", "aucune", "rien", "gratuit", "无",
    "免费",
})  # fmt: skip

_LONGEST_ITEM = 300
_HAN = r"[\u3400-\u9fff]"
_NUMBER = (
    r"[-−+]?(?:\d{1,3}(?:[ \xa0\u202f'’]\d{3})+(?!\d)|\d+)(?:[.,]\d+)*"
    r"(?:\s?[%％]|(?-i:[kKMB])(?=\s+[^\W\d]|\s*[)）]?$)|[万亿](?!能))?|\.\d+"
)
_TIMES = r"[x×*✕＊]"
_AND = r"(?:\s+(?i:and|et)\s+|\s*[和与及]\s*)"
# A plus that ends a name, as in "Na+ + Cl-", is part of it.
_SEPARATOR = re.compile(r"[;；，、|\r\n,＋]|(?<=\s)[+&](?=\s)|\+(?=\s*[^\s+,;])")
# What names may hold too, and so separates only beside an amount.
_BETWEEN_AMOUNTS = re.compile(
    rf"(?<=\S)(?P<after_name>{_AND}(?=\d)|(?<={_HAN})\s+(?=[\d.]+(?!x)\s*{_HAN}))"
    rf"|(?:[×*✕＊:：=]|(?<![a-z])x)\s*[\d.]+(?P<after_amount>{_AND}|\s+)"
    rf"(?=[^\W\d][^×*✕＊:：=]*(?:[×*✕＊:：=]|(?<![a-z])x)\s*\d)"
    rf"|(?<={_HAN})[\d.]+(?P<after_digits>\s+)(?={_HAN}+\d)"
)
_COARSE_SEPARATOR = re.compile(rf"[;；，、|\n+]|, |(?<=\d)\s+(?={_HAN})")
_CHANCE = re.compile(r"\s*[(（\[@]\s*(\d+(?:[.,]\d+)?\s?[%％])\s*[])）]?$")
_FORMS = (
    r"(?P<name>.+?)\s*[:：=]\s*N",
    r"(?P<name>.*?\D)(?:\s+x|(?<![a-z])x|\s*[×*✕＊])\s*N",
    rf"(?P<name>\d+)\s*(?:{_TIMES}|[#_])\s*N",
    r"N(?:\s*[×*✕＊个份]\s*|\s*x\s+|x(?![a-z])|(?-i:x(?=[A-Z])))(?P<name>.+)",
    r"(?P<name>.+?)(?:\s+x|\s*[×*✕＊])\s*N",
    rf"(?P<name>.+?)\s*[(（]\s*{_TIMES}?\s*N\s*[)）]",
    r"N\s+(?:(?-i:de|of)\s+|(?-i:d)['’])?(?P<name>\S.*)",
    r"N(?![a-z]{1,2}\s+\w)(?P<name>[^\W\d_].*)",  # but not `3D printer` or `9mm round`
)
_NAME_AND_NUMBER = re.compile(
    rf"(?P<name>.*[^\d\s#])(?:\s+|#|(?<={_HAN}))(?P<amount>\d+(?:[.,]\d+)?[万亿]?)"
)
_RANK = re.compile(r"\b(tier|level|lvl?|mk|mark|type|grade|niveau|rang)\.? \d+", re.IGNORECASE)
_MORE_AMOUNTS = re.compile(rf"\s\d[\d.,]*\s+[^\W\d]|{_HAN}\s*[/或]|\s(/|or|ou)\s|\([^)]*\s\d")
_NO_PLAIN_NAME = re.compile(r"[~≈<>]?\d.*|[一二两三四五六七八九十]+[个份].*|(?i:tb[ad]|todo|待定)")
_RATE = re.compile(
    r"\s*(?:/|\b(?:per|par|every|each|toutes les|tous les)\s|每)\s*"
    r"(?P<period>(?P<count>\d[\d.]*)?\s*"
    r"(?:(?:s|sec(?:onde?)?|min(?:ute)?|h|hour|heure|day|jour|tick|turn|tour)s?"
    r"|秒|分钟?|小时|天|回合))$",
    re.IGNORECASE,
)


class Item(NamedTuple):
    """Without an amount, its `amount` is 1 and stands after its name, where one can be added."""

    name: str
    amount: Node
    probability: Node | None = None  # from "Gem x1 (10%)"
    period: Node | None = None  # from "2 Ore per 5 s"


def cell_items(cell: Node) -> list[Item]:
    """The items of a cell, or of a list of such texts. No number means 1."""
    if isinstance(cell.value, list):
        return [item for part in cell.children() for item in cell_items(part)]
    text = cell.text()
    if text.strip().casefold() in NOTHING:
        return []
    if not isinstance(cell.value, str):
        cell = Node(cell.tree, cell.steps, text)
    items = (_item(cell, span) for span in _pieces(cell))
    return [item._replace(name=composed(item.name)) for item in items]


def cell_rate(cell: Node) -> tuple[Node, Node | None]:
    """`1 per 5 s` as an amount and its period. Any other value has no period."""
    is_short_text = isinstance(cell.value, str) and len(cell.value) < _LONGEST_ITEM
    if is_short_text and (rate := _RATE.search(cell.value)) and rate.start():
        return cell.part((0, rate.start())), _period(cell, rate)
    return cell, None


def cell_names(cell: Node) -> list[str]:
    """The names in a list, or in a cell such as `school, library`."""
    if isinstance(cell.value, list):
        return [name for part in cell.children() if (name := part.text())]
    text = cell.text()
    names = [text] if isinstance(cell.value, dict) else map(str.strip, _SEPARATOR.split(text))
    return [name for name in names if name.casefold() not in NOTHING]


def _pieces(cell: Node) -> Iterator[Span]:
    text = cell.value
    cuts = [cut.span() for cut in _SEPARATOR.finditer(text) if not _is_in_number(text, cut)]
    limits.refuse_above(limits.DEFINITION_ITEMS, len(cuts), "items", file=cell.tree.file)
    for start, end in _between(cuts, text, 0, len(text)):
        if end - start > _LONGEST_ITEM:
            raise cell.error(f"{text[start:end]!r:.60}… is too long for an item of a list")
        inner = [
            cut.span(cut.lastindex or 0) for cut in _BETWEEN_AMOUNTS.finditer(text, start, end)
        ]
        yield from _between(inner, text, start, end)


def _between(cuts: list[Span], text: str, start: int, end: int) -> Iterator[Span]:
    """The stretches that the cuts leave, without the spaces around them."""
    for stop, resume in (*cuts, (end, end)):
        if piece := text[start:stop].strip():
            start = text.index(piece, start)
            yield start, start + len(piece)
        start = resume


def _is_in_number(text: str, cut: re.Match[str]) -> bool:
    """The commas of `1,5 Wood` and `Wood x1,200`, but not that of `2 H2,1 O2`."""
    if cut[0] != "," or not text[cut.end() :][:1].isdigit():
        return False
    before, after = text[max(0, cut.start() - 30) : cut.start()], text[cut.end() :][:30]
    is_id = re.match(rf"\d+\s*(?:[:：=]|{_TIMES}\s*\d)", after)
    return not is_id and bool(re.search(r"(?:^|[\s,;+|:：=(x×*])[-−]?\d+$", before))


def _item(cell: Node, span: Span) -> Item:
    text, (start, end) = cell.value, span
    probability = period = None
    if (chance := _CHANCE.search(text, start, end)) and chance.start() > start:
        probability, end = cell.part(chance.span(1)), chance.start()
    if (rate := _RATE.search(text, start, end)) and rate.start() > start:
        period, end = _period(cell, rate), rate.start()
    return Item(*_name_and_amount(cell, start, end), probability, period)


def _name_and_amount(cell: Node, start: int, end: int) -> tuple[str, Node]:
    """What is not understood is an error, or it would become the name of a resource."""
    text, whole = cell.value, cell.value[start:end]
    for form in map(_compiled, _FORMS):
        if match := form.fullmatch(text, start, end):
            is_amount_first = match.start("amount") == start
            if is_amount_first and _MORE_AMOUNTS.search(_RANK.sub("", f" {match['name']}")):
                fix = "Put + between two items. For a name with a number, write 'Gear 2 kit x3'."
                raise cell.error(f"{whole!r} could be one item, or several", fix)
            return match["name"].strip(), cell.part(match.span("amount"))
    if (match := _NAME_AND_NUMBER.fullmatch(text, start, end)) and _is_the_habit(cell, text):
        return match["name"], cell.part(match.span("amount"))
    if match or _NO_PLAIN_NAME.fullmatch(whole) or not any(map(str.isalpha, whole)):
        fix = "Write one number and a name, as '2 Wood' or 'Wood x2'; or add 'x1' after a name."
        raise cell.error(f"{whole!r} could be an amount or a name", fix)
    return whole, Node(cell.tree, cell.steps, 1, (text, (end, end)))


@cache  # They take long to compile, and most games have no list in a cell.
def _compiled(form: str) -> re.Pattern[str]:
    return re.compile(form.replace("N", f"(?P<amount>{_NUMBER})"), re.IGNORECASE)


def _period(cell: Node, rate: re.Match[str]) -> Node:
    """The 1 of `per minute` is not written, so it cannot be changed."""
    if rate["count"]:
        return cell.part(rate.span("period"))
    return Tree(f"1 {rate['period']}", cell.tree.file).top


def _is_the_habit(cell: Node, text: str) -> bool:
    """`Wood 2` is an amount, and no name like `Uranium 235`, where every item is written so."""
    if cell.tree.format == "table":
        return _column_ends_in_numbers(cell.tree, str(cell.steps[-1]))
    return _end_in_numbers([text])


@lru_cache(maxsize=8)
def _column_ends_in_numbers(table: Tree, title: str) -> bool:
    return _end_in_numbers([row[title] for row in table.root if type(row.get(title)) is str])


def _end_in_numbers(texts: list[str]) -> bool:
    items = [piece.strip() for text in texts for piece in _COARSE_SEPARATOR.split(text)]
    items = [item for item in items if item.casefold() not in NOTHING]
    return len(items) > 1 and all(map(_NAME_AND_NUMBER.fullmatch, items))
