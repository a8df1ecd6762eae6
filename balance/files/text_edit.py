"""Replaces stretches of a text file and leaves every other byte as it is."""

import codecs
import json
from collections.abc import Mapping

import numpy as np

Span = tuple[int, int]

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
)


def decode(content: bytes, errors: str = "strict", encoding: str | None = None) -> str:
    """Text without its byte-order mark. Spans count the characters of this text."""
    mark, encoding = _marked(content, encoding)
    return content.removeprefix(mark).decode(encoding, errors)


def splice(original: bytes, replacements: Mapping[Span, str], encoding: str | None = None) -> bytes:
    """`original` with each span, from its start up to its end, replaced."""
    mark, encoding = _marked(original, encoding)
    text = replaced(decode(original, "surrogatepass", encoding), replacements)
    return mark + text.encode(encoding, "surrogatepass")


def replaced(text: str, replacements: Mapping[Span, str]) -> str:
    pieces, position = [], 0
    for (start, end), replacement in sorted(replacements.items()):
        pieces += [text[position:start], replacement]
        position = end
    return "".join([*pieces, text[position:]])


def _marked(content: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The byte-order mark, and the encoding: the mark's, or else the given one, or Unicode."""
    unmarked = (b"", encoding or json.detect_encoding(content))
    return next((each for each in _MARKS if content.startswith(each[0])), unmarked)


def digits(value: float) -> str:
    """The shortest text that reads back as `value`, with no exponent and no idle '.0'."""
    return np.format_float_positional(float(value), trim="-")
