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


def decode(content: bytes, errors: str = "strict") -> str:
    """Unicode text without its byte-order mark. Spans count the characters of this text."""
    return content.decode(json.detect_encoding(content), errors)


def splice(original: bytes, replacements: Mapping[Span, str]) -> bytes:
    """`original` with each span, from its start up to its end, replaced."""
    text = decode(original, "surrogatepass")
    pieces, position = [], 0
    for (start, end), replacement in sorted(replacements.items()):
        pieces += [text[position:start], replacement]
        position = end
    unmarked = (b"", json.detect_encoding(original))
    mark, encoding = next((each for each in _MARKS if original.startswith(each[0])), unmarked)
    return mark + "".join([*pieces, text[position:]]).encode(encoding, "surrogatepass")


def digits(value: float) -> str:
    """The shortest text that reads back as `value`, with no exponent and no idle '.0'."""
    return np.format_float_positional(float(value), trim="-")
