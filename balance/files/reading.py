"""Bytes, text, JSON and TOML, within the limits and with errors that name the place."""

import codecs
import json
import re
import tomllib
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

from balance import limits
from balance.errors import DataError, Source
from balance.files.paths import user_path

Settings = Source | Mapping[str, Any]

_HOLDERS = (dict, list)
TOO_DEEP = f"is nested more than {limits.NESTING} levels deep"
_HEAD_BYTES = 2**16

Span = tuple[int, int]

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
)


def read_bytes(path: Path) -> bytes:
    """The content of an ordinary file."""
    try:
        size = path.stat().st_size
        if not path.is_file():
            raise DataError("is not a file", file=path)
        limits.refuse_above(limits.FILE_BYTES, size, "bytes", file=path)
        return path.read_bytes()
    except OSError as error:
        raise DataError(f"cannot be read ({error.strerror})", file=path) from None


def read_text(path: Path) -> str:
    """The text of a UTF-8 file, with or without a byte-order mark."""
    try:
        return read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise _not_unicode(error, path) from None


def head(path: Path) -> bytes:
    """The start of a file, which is enough to tell what kind it is."""
    try:
        if not path.is_file():
            return b""
        with path.open("rb") as stream:
            return stream.read(_HEAD_BYTES)
    except OSError as error:
        raise DataError(f"cannot be read ({error.strerror})", file=path) from None


def mentions(path: Path, words: Iterable[str]) -> bool:
    """Whether a file has one of these ASCII words, in any letter case and any Unicode encoding.

    That is far quicker than parsing it. Of a file past the size limit, the start has to do.
    """
    content = head(path)
    if len(content) == _HEAD_BYTES and path.stat().st_size <= limits.FILE_BYTES:
        content = read_bytes(path)
    content = content.replace(b"\0", b"").lower()
    return any(word.lower().encode() in content for word in words)


def read_json(path: Path) -> Any:
    """The value in a JSON file."""
    return parse_json(read_bytes(path), path)


def parse_json(content: bytes, file: Source) -> Any:
    """The value in `content`, which came from `file`. A key used twice is an error."""

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        members = dict(pairs)
        if len(members) < len(pairs):
            key = Counter(key for key, _ in pairs).most_common(1)[0][0]
            place = f"the object with id {members['id']!r}" if "id" in members else ""
            cause = f"the key {key!r} is used twice in one object"
            raise DataError(cause, file=file, place=place, fix="Keep one of them.")
        return members

    try:
        value = json.loads(content, object_pairs_hook=unique)
    except DataError:
        raise
    except json.JSONDecodeError as error:
        raise _bad_json(error, file) from None
    except UnicodeDecodeError as error:
        raise _not_unicode(error, file) from None
    except RecursionError:
        raise DataError(TOO_DEEP, file=file) from None
    except ValueError:
        raise DataError("holds a number with too many digits", file=file) from None
    refuse_deep_nesting(value, file)
    return value


def read_toml(path: Path) -> dict[str, Any]:
    """The tables in a TOML file."""
    text = read_text(path)
    try:
        tables = tomllib.loads(text)
    except RecursionError:
        raise DataError(TOO_DEEP, file=path) from None
    except ValueError as error:
        raise _bad_toml(error, text, path) from None
    refuse_deep_nesting(tables, path)
    return tables


def read_settings(settings: Settings, what: str) -> tuple[Mapping[str, Any], str]:
    """Settings given as a TOML file or as a dict, and what to call their source in messages."""
    if isinstance(settings, Mapping):
        return settings, what
    return read_toml(user_path(settings)), str(settings)


def merged(settings: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`settings` with `changes` laid over them, table by table."""
    result = dict(settings)
    for name, value in changes.items():
        both_tables = isinstance(value, Mapping) and isinstance(result.get(name), Mapping)
        result[name] = merged(result[name], value) if both_tables else value
    return result


def refuse_deep_nesting(value: Any, file: Source) -> None:
    """Raise a `DataError` if lists and dicts nest beyond the limit."""
    level = [value] if isinstance(value, _HOLDERS) else []
    for _ in range(limits.NESTING):
        inner = (holder.values() if isinstance(holder, dict) else holder for holder in level)
        level = [child for child in chain.from_iterable(inner) if isinstance(child, _HOLDERS)]
        if not any(level):
            return
    raise DataError(TOO_DEEP, file=file)


def _bad_json(error: json.JSONDecodeError, file: Source) -> DataError:
    if not error.doc.strip():
        return DataError("is empty", file=file)
    rest = error.doc[error.pos :].strip()
    cause = f"is not valid JSON ({error.msg})"
    fix = ""
    if not rest or error.msg.startswith("Unterminated"):
        cause = "the JSON is cut short"
    elif rest.startswith(("//", "/*")):
        fix = "JSON has no comments; remove this one."
    elif re.match(r",\s*[]}]", error.doc[error.doc.rfind(",", 0, error.pos + 1) :]):
        # Python points at the comma from 3.13 on, and before that at the bracket.
        fix = "Remove the comma after the last item."
    return DataError(cause, file=file, place=f"line {error.lineno}, column {error.colno}", fix=fix)


def _bad_toml(error: ValueError, text: str, file: Source) -> DataError:
    fix = ""
    if place := re.search(r"line (\d+), column (\d+)", str(error)):
        found = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1]
        if found.isalpha() and not found.isascii():
            fix = 'A name with accents or in Chinese needs quotes: "bière".'
        elif not found.isascii():
            fix = f"Retype the {unicodedata.name(found, 'character').lower()} there in plain text."
        elif found == "\r":
            fix = "Save it with LF or CRLF line ends."
    return DataError(f"is not valid TOML: {error}", file=file, fix=fix)


def _not_unicode(error: UnicodeDecodeError, file: Source) -> DataError:
    line = error.object.count(b"\n", 0, error.start) + 1
    return DataError("is not UTF-8 text", file=file, place=f"line {line}", fix="Save it as UTF-8.")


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
