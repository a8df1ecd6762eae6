"""The numbers of a building as designers type them: `$500`, `10%`, `×1.15`, `2 min`."""

import re
from functools import lru_cache
from typing import NamedTuple

from balance import limits
from balance.files.tree import Node, folded
from balance.formatting import exact, rounded

SECONDS = {
    word: seconds
    for seconds, words in {
        0.001: "ms millis milliseconds 毫秒",
        1: "s sec secs second seconds seconde secondes 秒",
        60: "m mn min mins minute minutes 分 分钟",
        3600: "h hr hrs hour hours heure heures 时 小时",
        86400: "d j day days jour jours 天 日",
        0: "t tick ticks turn turns tour tours 回合",  # as long as the scenario says
    }.items()
    for word in words.split()
}
MONEY = "money"
"""The resource of a cost, an upkeep or an income that names none."""

_MARKED = re.compile(r"(?:[$€£¥￥x×]\s*)?(?P<number>[-+]?\d[\d.,\s]*?[kKMB万亿]?)\s*[$€£¥￥x×]?")
_WITH_UNIT = re.compile(r"(?P<number>\d[\d.,\s]*?)\s*(?P<unit>[^\W\d]+)\.?")
_IN_SEVERAL_UNITS = re.compile(r"(\d+\s*[^\W\d]+\s*)+\d+\s*[^\W\d]*")
_NEXT_UNIT = {86400.0: 3600, 3600.0: 60, 60.0: 1}
_NO_LIMIT = {"∞", "inf", "none", "unlimited", "illimité", "aucune", "无", "无限", "-1"}


class Quantity(NamedTuple):
    """A number: what stands in `node`, times `factor` plus `offset`. `None` if nothing does yet."""

    value: float | None
    node: Node
    factor: float = 1.0
    offset: float = 0.0

    def written(self, number: float) -> float:
        """What has to stand in the file for another number."""
        return _tidy(
            (number - self.offset) / self.factor, abs(self.factor) == 1 and not self.offset
        )


def amount(node: Node, factor: float = 1.0, *, share: bool = False) -> Quantity:
    """What stands in `node`, times `factor`. A `share` may be a percentage."""
    if not node.present:
        return Quantity(None, node, factor)
    bare = node
    if isinstance(node.value, str):
        bare, factor = (node, 1.0) if share and _is_percentage(node) else (_bare(node), factor)
    written = bare.number(percent=share)
    value = _tidy(written * factor, abs(factor) == 1)
    if not 0 <= value <= limits.AMOUNT:
        bound = "0 or more" if value < 0 else f"less than or equal to {limits.AMOUNT:,}"
        scaled = f", times {exact(factor)}" if factor != 1 else ""
        raise node.error(f"should be {bound} (found {exact(written)}{scaled})")
    return Quantity(value, bare, factor)


def signed(node: Node) -> float:
    return _bare(node).number()


def chance(node: Node, factor: float = 1.0) -> Quantity:
    quantity = amount(node, factor, share=True)
    if (value := quantity.value or 0) > 1:
        fix = f"For a percentage, write {exact(value)}%." if value <= 100 else ""
        raise node.error(f"should be a chance from 0 to 1 (found {exact(value)})", fix)
    return quantity


def count(node: Node) -> Quantity:
    quantity = amount(node)
    if quantity.value is not None and not quantity.value.is_integer():
        raise node.error(f"should be a whole number (found {exact(quantity.value)})")
    return quantity


def flag(node: Node) -> Quantity:
    return Quantity(node.flag() if node.present else None, node)


def limit(node: Node) -> Quantity:
    is_none = not isinstance(node.value, dict | list) and node.text().casefold() in _NO_LIMIT
    return Quantity(None, node) if is_none else count(node)


def growth(node: Node) -> Quantity:
    """A factor. `15%` is what it adds, so 1.15."""
    quantity = amount(node, share=True)
    if (value := quantity.value) is None or not _is_percentage(node):
        return quantity._replace(value=value or None)
    if value >= 1:
        fix = f"Write the factor: {exact(value)} or {exact(1 + value)}."
        raise node.error(f"{node.text()} could be the next price, or what is added to it", fix)
    return Quantity(_tidy(value + 1), node, offset=1)


def cycle_time(node: Node, unit: float, speed: float) -> Quantity:
    """A time of 0 is none."""
    time = duration(node, unit, speed)
    return time._replace(value=None) if time.value == 0 else time


def duration(node: Node, unit: float, speed: float = 1.0) -> Quantity:
    """A time, counted in `unit` seconds if it names a unit of its own."""
    own = unit_of(node, titled=speed == 1)
    if isinstance(node.value, str):
        node = _in_one_unit(node)
        node = _bare(node, _WITH_UNIT) if _cell_unit(node) in SECONDS else node
    return amount(node, (own / unit if own and unit else 1) / speed)


def _in_one_unit(node: Node) -> Node:
    """`1 min 30`, `1分30秒` and `0:01:30` as `90 s`, which is how a change is written back."""
    if len(text := node.value.strip()) > 40:
        return node
    if re.fullmatch(r"\d+:\d\d", text):
        raise node.error(f"{text} could be in minutes or in hours", "Write it as 1 min 30.")
    text = re.sub(r"^(\d+):(\d\d):(\d\d)$", r"\1 h \2 min \3", text)
    if not _IN_SEVERAL_UNITS.fullmatch(text):
        return node
    seconds = size = 0.0
    for number, word in re.findall(r"(\d+)\s*([^\W\d]*)", text):
        size = SECONDS.get(folded(word), 0) if word else _NEXT_UNIT.get(size, 0)
        if not size:
            return node
        seconds += int(number) * size
    is_in_minutes = size >= 60
    return Node(
        node.tree, node.steps, f"{seconds / 60:.15g} min" if is_in_minutes else f"{seconds:.15g} s"
    )


def unit_of(node: Node, *, titled: bool = True) -> float:
    """The seconds in the unit that a time or the title of its column names; else 0."""
    if isinstance(node.value, str) and (word := _cell_unit(_in_one_unit(node))):
        return SECONDS.get(word, 0)
    return _title_unit(node.steps[-1]) if titled and node.tree.format == "table" else 0


@lru_cache(maxsize=256)
def _title_unit(title: str | int) -> float:
    words = re.findall(r"[A-Z]?[a-z]+|[^\W\d_]+", str(title))
    return SECONDS.get(words[-1].casefold(), 0) if words else 0


def _cell_unit(node: Node) -> str:
    match = isinstance(node.value, str) and _WITH_UNIT.fullmatch(node.value)
    return folded(match["unit"]) if match else ""


def _tidy(number: float, is_exact: bool = False) -> float:
    """Without the dust that arithmetic leaves: 0.3, not 0.30000000000000004, and never -0."""
    return (number if is_exact else rounded(number, 14)) + 0.0


def _is_percentage(node: Node) -> bool:
    return isinstance(node.value, str) and node.value.rstrip().endswith(("%", "％"))


def _bare(node: Node, form: re.Pattern[str] = _MARKED) -> Node:
    """The number alone, if there is more in its text."""
    text = node.value
    match = isinstance(text, str) and len(text) < 100 and form.fullmatch(text)
    return node.part(match.span("number")) if match and match["number"] != text.strip() else node
