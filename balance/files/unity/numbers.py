"""Numbers as Unity writes them, alone or packed in a list, and the way back into the file."""

import re
import struct
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from balance.files.numbers import digits
from balance.files.reading import Span, decode, replaced, splice
from balance.files.unity.assets import Insertion
from balance.files.unity.csharp import WHOLE_TYPES
from balance.files.yaml_tree import Passage, Scalar

DECIMAL = re.compile(r"-?(0|[1-9][0-9]{0,24})(\.[0-9]+)?([eE][-+][0-9]{1,3})?")
"""As Unity writes a number. `05000000` and `1e000000` are not: they are packed lists."""

_HEXADECIMAL = re.compile(r"[0-9a-fA-F]*")
_SMALL_INTS = re.compile(r"(?:[0-9a-f]{6}(?:00|ff))+")
_LARGEST_FLOAT = 3.4e38


class NumberSpot(NamedTuple):
    """Where a number is written, and its C# type: empty if the project does not tell."""

    passage: Passage
    span: Span
    kind: str = ""
    packed: bool = False

    def refusal(self, value: float) -> str:
        """Why `value` cannot be written here, as the end of 'because…'; else nothing."""
        if isinstance(self.passage, Insertion) and self.passage.at is None:
            return "the asset lacks this field until it is set in Unity"
        if self.kind in ("float", "double"):
            is_too_large = self.kind == "float" and abs(value) > _LARGEST_FLOAT
            return "it is too large for a float" if is_too_large else ""
        code = WHOLE_TYPES[self.kind or "int"]
        count = 2 if self.kind == "bool" else 256 ** struct.calcsize(f"<{code}")
        least = -count // 2 if code.islower() else 0
        if value.is_integer() and least <= value < least + count:
            return ""
        if not self.kind:
            return "no script declares this field, and the assets hold it as an int"
        article = "an" if self.kind in ("int", "sbyte") else "a"
        whole = f"a whole number from {least:,} to {least + count - 1:,}"
        return f"the C# holds this number as {article} {self.kind}: {whole}"

    def text(self, value: float) -> str:
        return pack([int(value)], self.kind) if self.packed else digits(value)


def looks_packed(text: str) -> bool:
    """Whether it reads as a list of ints of an everyday size, which a guid or a hash does not."""
    return bool(_SMALL_INTS.fullmatch(text))


def pack(values: list[int], kind: str) -> str:
    try:
        return struct.pack(f"<{len(values)}{WHOLE_TYPES[kind]}", *values).hex()
    except struct.error as error:
        raise ValueError(error) from None


def unpack(scalar: Scalar, kind: str) -> list[tuple[int, NumberSpot]] | None:
    """The items of a list of whole numbers, which is little-endian hexadecimal."""
    code = f"<{WHOLE_TYPES[kind]}"
    width = 2 * struct.calcsize(code)
    if len(scalar) % width or not _HEXADECIMAL.fullmatch(scalar):
        return None
    start = (sum(scalar.span) - len(scalar)) // 2  # past a quote, if it has them
    return [
        (
            int(value),
            NumberSpot(scalar.passage, (start + at * width, start + (at + 1) * width), kind, True),
        )
        for at, (value,) in enumerate(struct.iter_unpack(code, bytes.fromhex(scalar)))
    ]


def edit_asset(original: bytes, numbers: Mapping[NumberSpot, float]) -> bytes:
    """`original` with a new number in each spot. A field that was absent is added."""
    replacements: dict[Span, str] = {}
    added: dict[Insertion, dict[Span, str]] = defaultdict(dict)
    for spot, value in numbers.items():
        edits = added[spot.passage] if isinstance(spot.passage, Insertion) else replacements
        edits[spot.span] = spot.text(value)
    line_break = next(iter(re.findall(r"\r\n?|\n", decode(original))), "\n")
    # Where a struct ends with its parent, the struct's own new field has to come first.
    for insertion in sorted(added, key=lambda each: len(each.text.lstrip()) - len(each.text)):
        lines = replaced(insertion.text, added[insertion]).replace("\n", line_break)
        place = (insertion.at or 0,) * 2
        replacements[place] = replacements.get(place, "") + lines
    return splice(original, replacements)
