"""The values that C# gives without running: enum members, constants and initialisers."""

import json
import operator
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from tree_sitter import Node

from balance.errors import DataError
from balance.files.unity.csharp import (
    WHOLE_TYPES,
    Declaration,
    Member,
    Scripts,
    Type,
    TypeLayout,
    attributes,
    children,
    dotted,
    name_of,
    read_type,
    text,
)
from balance.formatting import listing

_KNOWN = {
    "int.MaxValue": 2**31 - 1, "int.MinValue": -(2**31), "byte.MaxValue": 255,
    "string.Empty": "", "String.Empty": "", "true": 1, "false": 0,
}  # fmt: skip
_UNARY: Mapping[str, Callable[[Any], Any]] = {
    "-": operator.neg, "+": operator.pos, "~": operator.invert, "!": lambda value: int(not value),
}  # fmt: skip
_BINARY: Mapping[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda a, b: int(a / b) if isinstance(a, int) and isinstance(b, int) else a / b,
    "|": operator.or_,
    "&": operator.and_,
    "^": operator.xor,
    "<<": lambda value, bits: value << (bits & 63),
    ">>": lambda value, bits: value >> (bits & 63),
}
_LONGEST_ARRAY = 10_000
_Locals = Mapping[str, Any]


class Constants:
    """A value is a number, a string, a list, a dict by field, or None for the type's own zero.

    In a dict, a field whose value needs the game to run holds the `DataError` that says so.
    """

    def __init__(self, scripts: Scripts) -> None:
        self._scripts = scripts
        self._enums: dict[Declaration, dict[str, int]] = {}
        self._initial: dict[Member, Any] = {}
        self.enum, self.blank = cache(self._enum), cache(self._new)

    def _enum(self, written: Type) -> dict[int, str] | None:
        """The names by value, if the type is an enum. Of two names for a value, the first."""
        found = [each for each in self._scripts.find(written) if each.is_enum]
        if others := [each for each in found if self._members(each) != self._members(found[0])]:
            cause = f"declares enum {written.name} otherwise than {found[0].file}"
            raise DataError(cause, file=others[0].file, fix="Rename one, or remove it.")
        if not found:
            return None
        return {value: name for name, value in reversed(self._members(found[0]).items())}

    def enum_name(self, written: Type, number: int) -> str:
        """A member's name; of flags that are set together, all their names."""
        names = self.enum(written) or {}
        if number in names:
            return names[number]
        bits = [bit for bit in sorted(names) if bit > 0 and bit.bit_count() == 1 and number & bit]
        is_flags = any("Flags" in attributes(each.node) for each in self._scripts.find(written))
        if is_flags and number in (sum(bits), -1):
            return " | ".join(names[bit] for bit in bits)
        known = listing((f"{names[value]} = {value}" for value in sorted(names)), most=12)
        cause = f"no {written.name} has the number {number} (there are {known or 'none'})"
        raise DataError(cause, fix="Choose it again in Unity.")

    def _new(self, layout: TypeLayout, arguments: _Locals | None = None) -> dict[str, Any]:
        """The fields of a new object, after its initialisers and its constructor."""
        values = {each.name: self._initial_value(each) for each in layout.saved}
        for part in layout.parts:
            given = (arguments or {}) if part.scope == layout.parts[-1].scope else {}
            for constructor in _constructors(part, len(given))[:1]:
                parameters = map(name_of, children(constructor.child_by_field_name("parameters")))
                by_position = enumerate(parameters)
                known = {name: given.get(name, given.get(str(at))) for at, name in by_position}
                body = children(constructor.child_by_field_name("body"))
                steps = [children(step)[0] if _is_statement(step) else step for step in body]
                values |= self._assigned(steps, layout, part, known)
        return values

    def _initial_value(self, member: Member) -> Any:
        if member.initialiser and member not in self._initial:
            self._initial[member] = _unknown(member.initialiser, member.owner)  # if it needs itself
            self._initial[member] = self._attempt(member.initialiser, member.type, member.owner, {})
        return self._initial.get(member)

    def _assigned(
        self, steps: list[Node], layout: TypeLayout, within: Declaration, known: _Locals
    ) -> dict[str, Any]:
        types = {each.name: each.type for each in layout.saved}
        return {
            name: self._attempt(children(step)[-1], types[name], within, known)
            for step in steps
            if step.type == "assignment_expression"
            and (name := text(children(step)[0]).removeprefix("this.")) in types
        }

    def _members(self, enum: Declaration) -> dict[str, int]:
        if enum in self._enums:
            return self._enums[enum]
        members = self._enums[enum] = {}  # at once, since a member may name an earlier one
        try:
            _require_plain(enum)
            value = -1
            for node in (each for each in enum.body if each.type == "enum_member_declaration"):
                given = node.child_by_field_name("value")
                value = self._attempt(given, Type(("int",)), enum, members) if given else value + 1
                if not isinstance(value, int):
                    raise _unknown(node, enum)
                members[name_of(node)] = value
        except DataError:
            del self._enums[enum]
            raise
        return members

    def _attempt(self, node: Node, kind: Type, within: Declaration, known: _Locals) -> Any:
        try:
            return self._value(node, kind, within, known)
        except (ValueError, TypeError, LookupError, ArithmeticError, RecursionError):
            return _unknown(node, within)

    def _value(self, node: Node, kind: Type, within: Declaration, known: _Locals) -> Any:
        written, parts = text(node), children(node)

        def value(part: Node) -> Any:
            return self._value(part, kind, within, known)

        match node.type:
            case "integer_literal":
                bare = written.replace("_", "").lower().rstrip("ul")
                return int(bare, 10 if bare.isdecimal() else 0)
            case "real_literal":
                return float(written.rstrip("fFdDmM"))
            case "string_literal":
                return json.loads(written)
            case "verbatim_string_literal":
                return written[2:-1].replace('""', '"')
            case "null_literal" | "default_expression":
                return None
            case "prefix_unary_expression":
                return _UNARY[written[0]](value(parts[0]))
            case "binary_expression":
                sign = text(node.child_by_field_name("operator"))
                return _BINARY[sign](+value(parts[0]), +value(parts[-1]))
            case "cast_expression":
                return (int if text(parts[0]) in WHOLE_TYPES else operator.pos)(value(parts[-1]))
            case "parenthesized_expression" | "checked_expression" | "argument":
                return value(parts[-1])
            case "collection_element" | "expression_element":
                return value(parts[-1])
            case "identifier" | "member_access_expression" | "boolean_literal":
                return self._named(dotted(written), within, known)
        if kind.item:
            return self._list(node, kind.item, within, known)
        return self._object(node, kind, within, known)

    def _named(self, path: tuple[str, ...], within: Declaration, known: _Locals) -> Any:
        *owner, name = path
        if (plain := {**_KNOWN, **known}).get(".".join(path)) is not None:
            return plain[".".join(path)]
        outwards = [within.scope[:end] for end in range(len(within.scope), 0, -1)]
        for scope in [tuple(owner)] if owner else outwards:
            holder = Type(scope, within=within)
            for enum in (each for each in self._scripts.find(holder) if each.is_enum):
                if name in self._members(enum):
                    return self._members(enum)[name]
            layout = self._scripts.layout(holder)
            for member in layout.members if layout else ():
                if member.name == name and member.initialiser:
                    if isinstance(found := self._initial_value(member), DataError):
                        raise found
                    is_real = member.type.name in ("float", "double")
                    return float(found) if is_real else found
        raise LookupError(name)

    def _list(self, node: Node, item: Type, within: Declaration, known: _Locals) -> list[Any]:
        if node.type in ("initializer_expression", "collection_expression"):
            return [self._value(each, item, within, known) for each in children(node)]
        if not node.type.endswith("creation_expression"):
            raise ValueError(node.type)
        for items in children(node, "initializer_expression"):
            return self._list(items, item, within, known)
        for rank in children(node.child_by_field_name("type"), "array_rank_specifier"):
            length = self._value(children(rank)[0], Type(("int",)), within, known)
            return [None] * range(_LONGEST_ARRAY)[length]
        if any(each.type != "integer_literal" for given in _given(node) for each in given.children):
            raise ValueError("a copy of another list")
        return []

    def _object(self, node: Node, kind: Type, within: Declaration, known: _Locals) -> Any:
        if not node.type.endswith("object_creation_expression"):
            raise ValueError(node.type)
        named = node.child_by_field_name("type")
        layout = self._scripts.layout(read_type(named, within, {}) if named else kind)
        arguments = {
            name_of(each) or str(position): self._value(each, Type(("",)), within, known)
            for position, each in enumerate(_given(node))
        }
        if not layout or (arguments and len(_constructors(layout.parts[-1], len(arguments))) != 1):
            raise LookupError(kind.name)
        steps = [
            step for each in children(node, "initializer_expression") for step in children(each)
        ]
        return self._new(layout, arguments) | self._assigned(steps, layout, within, known)


def _given(creation: Node) -> list[Node]:
    return [each for group in children(creation, "argument_list") for each in children(group)]


def _constructors(declaration: Declaration, parameters: int) -> list[Node]:
    found = (node for node in declaration.body if node.type == "constructor_declaration")
    return [
        node
        for node in found
        if len(children(node.child_by_field_name("parameters"))) == parameters
    ]


def _is_statement(node: Node) -> bool:
    return node.type == "expression_statement"


def _require_plain(enum: Declaration) -> None:
    if enum.node.has_error and "\N{REPLACEMENT CHARACTER}" in text(enum.node):
        cause = f"is not UTF-8 text, and enum {enum.name} cannot be read"
        raise DataError(cause, file=enum.file, fix="Save the script as UTF-8.")
    for node in enum.body:
        if node.type == "preproc_if":
            raise _fault("its members depend on #if, so their numbers are unknown", node, enum)
    if enum.node.has_error:
        raise _fault("is cut short, or is not valid C#", enum.node, enum)


def _unknown(node: Node, within: Declaration) -> DataError:
    return _fault(f"cannot work out {' '.join(text(node).split())!r:.80}", node, within)


def _fault(cause: str, node: Node, within: Declaration) -> DataError:
    return DataError(
        cause, file=within.file, place=f"{within.name}, line {node.start_point[0] + 1}"
    )
