"""Numbers as people type them: 1,5 and 1.5, 12 000 and 12,000.50."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np

MULTIPLES = {"k": 1e3, "K": 1e3, "M": 1e6, "B": 1e9, "万": 1e4, "亿": 1e8}

_MARKS = ".,"
_LONGEST = 100
_SPACED_GROUP = re.compile(r"(?<=\d)[ '’](?=\d{3}(?!\d))")
_FORMS = {
    mark: re.compile(
        rf"[-+]?(?=[{mark}]?\d)(\d*|[1-9]\d{{0,2}}([{group}]\d{{3}})+|[1-9]\d?([{group}]\d\d)+"
        rf"[{group}]\d{{3}})([{mark}]\d*)?([eE][-+]?\d+)?"
    )
    for mark, group in (".,", ",.")
}


class NumberStyle:
    """The decimal mark of one table, learnt from its numbers that have only one reading."""

    def __init__(self, cells: Iterable[Any], delimiter: str) -> None:
        marked = (cell for cell in cells if isinstance(cell, str) and ("." in cell or "," in cell))
        self._shown = {mark for each in map(readings, marked) if len(each) == 1 for mark in each}
        # Spreadsheets separate with semicolons where the comma is the decimal mark.
        self._usual = "," if delimiter == ";" else "."

    @property
    def decimal_mark(self) -> str:
        return next(iter(self._shown)) if len(self._shown) == 1 else self._usual

    def read(self, cell: Any) -> Any:
        """The number in a cell, or the cell if it holds none. `ValueError` if it could be two."""
        by_mark = readings(cell) if isinstance(cell, str) else {}
        values = sorted(set(by_mark.values()))
        if len(values) <= 1:
            return values[0] if values else cell
        if len(self._shown) == 1 or (not self._shown and self._usual in cell):
            return by_mark[self.decimal_mark]
        small, large = (write_number(value, self.decimal_mark) for value in values)
        raise ValueError(
            f"{cell.strip()!r} could have decimals or a thousands separator. "
            f"Write {small} or {large}"
        )


def digits(value: float) -> str:
    """The shortest text that reads back as `value`, with no exponent and no idle '.0'."""
    return np.format_float_positional(float(value), trim="-")


def write_number(value: float, decimal_mark: str, *, like: str = "") -> str:
    """`value` in a form that has one reading, and that shows the mark if `like` does."""
    written = digits(value)
    if "." not in written and decimal_mark in like:
        written += ".0"
    if len(set(readings(written).values())) > 1:
        written += "0"
    return written.replace(".", decimal_mark)


@lru_cache(maxsize=2**14)
def readings(cell: str) -> dict[str, float]:
    """The value under each decimal mark with which the text is a number."""
    if len(cell) > _LONGEST:
        return {}
    typed = unicodedata.normalize("NFKC", cell).strip().removeprefix("'").replace("−", "-")
    typed = _SPACED_GROUP.sub("", typed)
    return {
        mark: float(typed.replace(_MARKS.replace(mark, ""), "").replace(mark, "."))
        for mark, form in _FORMS.items()
        if form.fullmatch(typed)
    }
