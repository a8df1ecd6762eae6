"""As much of C# as it takes to name the numbers in an asset: enums, and the types of fields."""

import ast
import operator
import re
from collections.abc import Callable, Iterator, Mapping

from balance.errors import DataError, Source

_NOISE = re.compile(
    r"""//[^\n]*
    | /\*.*?(?:\*/|\Z)
    | \"{3}.*?(?:\"{3}|\Z)
    | (?:@\$?)"(?:[^"]|"")*+"?
    | "(?:[^"\\\n]|\\.)*+"?
    | '(?:[^'\\\n]|\\.[^'\n]{0,8})'
    | ^[ \t]*\#(?![ \t]*(?:if|else|elif)\b)[^\n]*""",
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)
_CONDITION = re.compile(r"^[ \t]*#(.*)", re.MULTILINE)
_ATTRIBUTE = re.compile(r"\[(?:[^\[\]]|\[[^\[\]]*\])*+\]")
_BODY = re.compile(rf"((?:[^\[}}]|{_ATTRIBUTE.pattern})*+)\}}")
_MEMBER = re.compile(r"@?([^\W\d]\w*)\s*(?:=(.*))?", re.DOTALL)
_CAST = re.compile(r"\(\s*(?:u?int|u?long|u?short|s?byte)\s*\)|\bunchecked\b")
_TERM = re.compile(r"@?\w+(?:\.@?\w+)*")
_CONSTANT = re.compile(r"\bconst\s+(?:u?int|u?long|u?short|s?byte)\s+(\w+)\s*=\s*(\w+)\s*;")
_NUMBER_TYPE = re.compile("u?int|u?long|u?short|s?byte|float|double", re.IGNORECASE)
_KNOWN = {"int.MaxValue": 2**31 - 1, "int.MinValue": -(2**31), "byte.MaxValue": 255}
_LONGEST_VALUE = 2_000
_OPERATORS: Mapping[type, Callable[..., int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.BitOr: operator.or_,
    ast.BitAnd: operator.and_,
    ast.BitXor: operator.xor,
    ast.LShift: lambda value, bits: value << (bits & 63),
    ast.RShift: lambda value, bits: value >> (bits & 63),
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Invert: operator.invert,
}


def read_enums(source: str, name: str, file: Source) -> list[dict[int, str]]:
    """Each `enum name` in the source, as names by value. Of two names for a value, the first."""
    code = _code(source)
    opening = re.compile(rf"\benum\s+@?{re.escape(name)}\s*(?::\s*[\w.]+\s*)?\{{")
    try:
        return [_members(code, found.end(), name, file) for found in opening.finditer(code)]
    except DataError as error:
        if "\N{REPLACEMENT CHARACTER}" not in source:
            raise
        cause = f"is not UTF-8 text, and enum {name} cannot be read"
        raise DataError(cause, file=file, fix="Save the script as UTF-8.") from error


def field_types(source: str, field: str, *, of: str = "") -> set[str]:
    """The types with which a field or property is declared; for a list, the type of its items.

    With `of`, only the class or struct of that name is looked at.
    """
    code = _code(source)
    if of:
        start = re.search(rf"\b(?:class|struct)\s+{re.escape(of)}\b", code)
        code = re.split(r"\b(?:class|struct)\s", code[start.end() :])[0] if start else ""
    kind = r"(?:[\w.]*List<\s*)?(?:\w+\.)*(\w+)(?:\s*>|\[\])?"
    declared = rf"(?:\b(?:public|private|protected|internal)\s|\])\s*{kind}\s+(?:m_|_)?"
    return set(re.findall(rf"(?i){declared}{re.escape(field)}\s*(?:[;{{]|=(?!>))", code))


def number_types(source: str, field: str) -> set[str]:
    """The numeric types with which the source declares a field or property of this name."""
    return {kind for kind in field_types(source, field) if _NUMBER_TYPE.fullmatch(kind)}


def _code(source: str) -> str:
    """Without comments, strings and regions, but with every line where it was."""
    return _NOISE.sub(
        lambda noise: " " + "\n" * noise[0].count("\n"), re.sub("\r\n?", "\n", source)
    )


def _members(code: str, start: int, name: str, file: Source) -> dict[int, str]:
    def fault(cause: str, position: int) -> DataError:
        place = f"enum {name}, line {code.count(chr(10), 0, position) + 1}"
        fix = "If the C# is right, list the names in unity.toml instead."
        return DataError(cause, file=file, place=place, fix=fix)

    body = _BODY.match(code, start)
    if not body:
        raise fault("is cut short", start)
    end = body.end(1)
    if condition := _CONDITION.search(code, start, end):
        raise fault("its members depend on #if, so their numbers are unknown", condition.start(1))
    known = _KNOWN | {
        constant: value
        for constant, written in _CONSTANT.findall(code)
        if (value := _literal(written)) is not None
    }
    names: dict[int, str] = {}
    value = -1
    for position, text in _split(code[start:end]):
        member = _MEMBER.fullmatch(text)
        try:
            if not member:
                raise ValueError(text)
            value = value + 1 if member[2] is None else _evaluate(member[2], known)
        except (ValueError, SyntaxError, RecursionError, MemoryError):
            raise fault(
                f"cannot work out {' '.join(text.split())!r:.80}", start + position
            ) from None
        known[member[1]] = value
        names.setdefault(value, member[1])
    return names


def _split(body: str) -> Iterator[tuple[int, str]]:
    bare = _ATTRIBUTE.sub(lambda attribute: " " * len(attribute[0]), body)
    return ((part.start(), part[0].strip()) for part in re.finditer(r"[^,\s][^,]*", bare))


def _evaluate(expression: str, known: Mapping[str, int]) -> int:
    """C# and Python give these operators the same precedence, so Python's parser serves."""

    def number(term: re.Match[str]) -> str:
        name = term[0].replace("@", "")
        value = known.get(name, known.get(name.rpartition(".")[2], _literal(name)))
        if value is None:
            raise ValueError(name)
        return f"({value})"

    if len(expression) > _LONGEST_VALUE:
        raise ValueError(expression)
    arithmetic = " ".join(_TERM.sub(number, _CAST.sub(" ", expression)).split())
    if not re.fullmatch(r"[-+*|&^~<>() 0-9]+", arithmetic):
        raise ValueError(expression)
    return _compute(ast.parse(arithmetic, mode="eval").body)


def _literal(text: str) -> int | None:
    bare = text.replace("_", "").lower().rstrip("ul")
    try:
        return int(bare, 10 if bare.isdecimal() else 0)
    except ValueError:
        return None


def _compute(node: ast.expr) -> int:
    if isinstance(node, ast.Constant) and isinstance(node.value, int):
        value = node.value
    elif isinstance(node, ast.UnaryOp) and type(node.op) in _OPERATORS:
        value = _OPERATORS[type(node.op)](_compute(node.operand))
    elif isinstance(node, ast.BinOp) and type(node.op) in _OPERATORS:
        value = _OPERATORS[type(node.op)](_compute(node.left), _compute(node.right))
    else:
        raise ValueError("not arithmetic")
    if abs(value) >= 2**64:
        raise ValueError("too large for an enum")
    return value
