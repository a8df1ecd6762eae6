"""The types that a project's C# declares: which fields Unity saves, and under what names."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import tree_sitter_c_sharp
from tree_sitter import Language, Node, Parser

from balance.errors import DataError
from balance.files.reading import decode, read_bytes

WHOLE_TYPES = {
    "bool": "?", "byte": "B", "sbyte": "b", "short": "h", "ushort": "H", "char": "H",
    "int": "i", "uint": "I", "long": "q", "ulong": "Q",
}  # fmt: skip
"""The types that Unity packs in a list, each with its code in `struct`."""

_DECLARED = re.compile(r"\b(?:class|struct|enum|record|interface)(?=\s+@?(\w+))")
_FIELD = re.compile(r"\b(\w++)\s*+[;=,{]")
_BACKING_FIELD = re.compile(r"<(.+)>k__BackingField")
_TYPES = {f"{kind}_declaration" for kind in ("class", "struct", "enum", "record", "interface")}
_NAMESPACES = {"namespace_declaration", "file_scoped_namespace_declaration"}
_CONTAINERS = ("declaration_list", "preproc_", "ERROR")
_ENGINE_BASES = {"ScriptableObject", "MonoBehaviour"}
_INTERFACE = re.compile(r"I[A-Z]")
_KEYWORDS = {
    "Boolean": "bool", "Byte": "byte", "SByte": "sbyte", "Int16": "short", "UInt16": "ushort",
    "Int32": "int", "UInt32": "uint", "Int64": "long", "UInt64": "ulong", "Char": "char",
    "Single": "float", "Double": "double", "String": "string",
}  # fmt: skip


class Type(NamedTuple):
    """A type as it is written in `within`. An array is a `List`, as Unity saves both alike."""

    path: tuple[str, ...]
    arguments: tuple["Type", ...] = ()
    within: "Declaration | None" = None

    @property
    def name(self) -> str:
        return _KEYWORDS.get(self.path[-1], self.path[-1])

    @property
    def item(self) -> "Type | None":
        return self.arguments[0] if self.name == "List" and self.arguments else None


@dataclass(frozen=True, eq=False)
class Member:
    """A field, a constant or an auto-property."""

    name: str
    type: Type
    owner: "Declaration"
    initialiser: Node | None
    saved_as: str  # empty if Unity does not save it
    former_names: tuple[str, ...]
    by_reference: bool


@dataclass(eq=False)
class Declaration:
    """A class, a struct or an enum; or one part of a partial one."""

    node: Node
    file: Path
    scope: tuple[str, ...]  # its namespaces and outer types, and last its own name
    usings: list[tuple[str, ...]] = field(repr=False)

    @property
    def name(self) -> str:
        return self.scope[-1]

    @cached_property
    def is_enum(self) -> bool:
        return self.node.type == "enum_declaration"

    @cached_property
    def underlying_type(self) -> str:
        written = next((Type(dotted(text(base))).name for base in self.bases), "")
        return written if written in WHOLE_TYPES else "int"

    @property
    def bases(self) -> list[Node]:
        return [base for each in children(self.node, "base_list") for base in each.named_children]

    @property
    def base_names(self) -> list[str]:
        return [dotted(text(base).partition("<")[0])[-1] for base in self.bases]

    @cached_property
    def body(self) -> list[Node]:
        return list(_inside(self.node.child_by_field_name("body")))

    def members(self, generics: Mapping[str, Type]) -> Iterator[Member]:
        for node in self.body:
            if node.type == "field_declaration":
                for variables in children(node, "variable_declaration"):
                    for variable in children(variables, "variable_declarator"):
                        yield self._member(node, variables, variable, generics)
            elif node.type == "property_declaration":
                yield self._member(node, node, node, generics)

    def _member(self, node: Node, typed: Node, named: Node, generics: Mapping[str, Type]) -> Member:
        name, marks = name_of(named), attributes(node)
        modifiers = {text(each) for each in children(node, "modifier")}
        is_property = node.type == "property_declaration"
        asked = bool(marks.keys() & {"SerializeField", "SerializeReference"})
        saved = asked or ("public" in modifiers and not is_property)
        saved &= not modifiers & {"static", "const", "readonly"} and "NonSerialized" not in marks
        has_value = any(each.type == "=" for each in named.children)
        return Member(
            name,
            read_type(typed.child_by_field_name("type"), self, generics),
            self,
            children(named)[-1] if has_value else None,
            (f"<{name}>k__BackingField" if is_property else name) if saved else "",
            tuple(marks.get("FormerlySerializedAs", ())),
            "SerializeReference" in marks,
        )


@dataclass(frozen=True, eq=False)
class TypeLayout:
    """A class or a struct, with all that it inherits. The base class comes first."""

    parts: tuple[Declaration, ...]
    members: tuple[Member, ...]
    complete: bool  # no base class is missing, and all of the C# was understood

    @property
    def is_serialisable(self) -> bool:
        """Whether Unity writes it in place. A ScriptableObject is only referred to."""
        bases = {name for part in self.parts for name in part.base_names}
        own = (part for part in self.parts if part.scope == self.parts[-1].scope)
        is_marked = any("Serializable" in attributes(part.node) for part in own)
        return is_marked and not bases & _ENGINE_BASES

    @cached_property
    def saved(self) -> list[Member]:
        return [member for member in self.members if member.saved_as]


class Scripts:
    """Looks types up by name, and parses only the scripts that declare one that is asked for."""

    def __init__(
        self,
        files: Callable[[], Iterable[Path]],
        distance: Callable[[Path], int],
        keep: Callable[[Path], None],
    ) -> None:
        """Of two types with one name, C#'s scopes choose, and then the smaller `distance`."""
        self._files, self._distance, self._keep = files, distance, keep
        self._parsed: dict[Path, list[Declaration]] = {}
        self._layouts: dict[Type, TypeLayout | None] = {}
        self._found: dict[Type, list[Declaration]] = {}
        self._likely: dict[frozenset[str], dict[str, Type]] = {}

    def main_type(self, script: Path) -> Type | None:
        """The class for which a script stands: the one named as the file, or else the first."""
        classes = [each for each in self._declarations(script) if not each.is_enum]
        named = [each for each in classes if each.name == script.stem]
        main = next(iter(named or [each for each in classes if each.bases]), None)
        return Type(main.scope, within=main) if main else None

    def find(self, written: Type) -> list[Declaration]:
        """What a name may mean: the parts of one type, or rivals that nothing tells apart."""
        if written not in self._found:
            ranked = defaultdict(list)
            for path in self._index.get(written.path[-1], ()):
                for each in self._declarations(path):
                    if each.scope[-len(written.path) :] == written.path:
                        ranked[_nearness(written, each), -self._distance(path)].append(each)
            self._found[written] = ranked[max(ranked)] if ranked else []
            for each in self._found[written]:
                self._keep(each.file)
        return self._found[written]

    def whole_type(self, written: Type) -> str:
        """The C# keyword of a whole number, or of what an enum is stored as; else nothing."""
        if (name := written.name) in WHOLE_TYPES:
            return name
        return next((each.underlying_type for each in self.find(written) if each.is_enum), "")

    def layout(self, written: Type) -> TypeLayout | None:
        if written not in self._layouts:
            self._layouts[written] = None  # so that a class which inherits from itself ends
            self._layouts[written] = self._layout(written)
        return self._layouts[written]

    def likely_types(self, fields: frozenset[str]) -> dict[str, Type]:
        """For an object whose script has no `.meta`: the types in the one class with its fields."""
        if fields not in self._likely:
            names = set(map(plain_name, fields))
            rivals: dict[int, list[Declaration]] = defaultdict(list)
            for path in self.mentioning(names, least=len(names) / 2):
                for each in self._declarations(path):
                    rivals[len(names & _saved_types(each).keys())].append(each)
            most = max(rivals, default=0)
            is_clear = most > len(names) / 2 and len(rivals[most]) == 1
            self._likely[fields] = _saved_types(rivals[most][0]) if is_clear else {}
            if is_clear:
                self._keep(rivals[most][0].file)
        return self._likely[fields]

    def former_names(self, names: set[str]) -> set[str]:
        """What fields with these plain names were once called."""
        declarations = (
            each for path in self.mentioning(names) for each in self._declarations(path)
        )
        members = (member for each in declarations for member in each.members({}))
        return {
            old for each in members if plain_name(each.name) in names for old in each.former_names
        }

    def mentioning(self, names: set[str], least: float = 0) -> list[Path]:
        """The scripts that may declare more than `least` of these plain names."""
        return [path for path, (_, fields) in self._outlines.items() if len(names & fields) > least]

    def _layout(self, written: Type) -> TypeLayout | None:
        found = [each for each in self.find(written) if _arity(each) == len(written.arguments)]
        if written.within in found and "partial" not in map(text, written.within.node.children):
            found = [written.within]
        if not found or found[0].is_enum or found[0].node.type == "interface_declaration":
            return None
        if len({each.scope for each in found}) > 1:
            cause = f"declares {written.name}, as {found[0].file} does, and either may be meant"
            raise DataError(cause, file=found[-1].file, fix="Write its namespace before it.")
        parts, members, complete = list[Declaration](), list[Member](), True
        for part in found:
            names = (name_of(each) for each in _type_parameters(part))
            generics = dict(zip(names, written.arguments, strict=True))
            for base in (read_type(node, part, generics) for node in part.bases[:1]):
                if inherited := self.layout(base):
                    parts[:0], members[:0] = inherited.parts, inherited.members
                    complete &= inherited.complete
                else:
                    complete &= base.name in _ENGINE_BASES or bool(_INTERFACE.match(base.name))
            parts.append(part)
            members += part.members(generics)
            complete &= not part.node.has_error
        return TypeLayout(tuple(parts), tuple(members), complete)

    @cached_property
    def _index(self) -> dict[str, list[Path]]:
        index = defaultdict(list)
        for path, (types, _) in self._outlines.items():
            for name in types:
                index[name].append(path)
        return index

    @cached_property
    def _outlines(self) -> dict[Path, tuple[set[str], set[str]]]:
        """The words in each script that may name a type, and a field. Far quicker than parsing."""
        sources = ((path, _source(path)) for path in sorted(self._files()))
        return {
            path: (set(_DECLARED.findall(code)), set(map(plain_name, set(_FIELD.findall(code)))))
            for path, code in sources
        }

    def _declarations(self, path: Path) -> list[Declaration]:
        if path not in self._parsed:
            self._parsed[path] = _declarations(path)
        return self._parsed[path]


def declared_name(saved_as: str) -> str:
    backing = _BACKING_FIELD.fullmatch(saved_as)
    return backing[1] if backing else saved_as


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    """A field's name without the prefix and letter case of a coding style."""
    return declared_name(name).removeprefix("m_").lstrip("_").casefold()


def text(node: Node | None) -> str:
    return node.text.decode() if node and node.text else ""


def name_of(node: Node) -> str:
    return text(node.child_by_field_name("name")).removeprefix("@")


def children(node: Node | None, kind: str = "") -> list[Node]:
    """The children that mean something, or only those of one `kind`."""
    named = node.named_children if node else []
    return [each for each in named if (each.type == kind if kind else not each.is_extra)]


def attributes(node: Node) -> dict[str, list[str]]:
    """The attributes of a declaration by their short names, each with the strings given to it."""
    found: dict[str, list[str]] = {}
    for group in children(node, "attribute_list"):
        for each in children(group, "attribute"):
            name = name_of(each).rpartition(".")[2].removesuffix("Attribute")
            strings = re.findall(r'"([^"]*)"|nameof\((\w+)\)', text(each))
            found.setdefault(name, []).extend(map("".join, strings))
    return found


def read_type(node: Node | None, within: Declaration, generics: Mapping[str, Type]) -> Type:
    if node and node.type == "array_type":
        return Type(("List",), (read_type(node.child_by_field_name("type"), within, generics),))
    last = node.child_by_field_name("name") if node and node.type == "qualified_name" else node
    listed = [each for group in children(last, "type_argument_list") for each in children(group)]
    written = text(node).partition("<")[0].removeprefix("global::")
    arguments = tuple(read_type(each, within, generics) for each in listed)
    return generics.get(written) or Type(dotted(written), arguments, within)


def dotted(name: str) -> tuple[str, ...]:
    return tuple(part.strip().strip("@?") for part in name.split("."))


def _source(path: Path) -> str:
    # Comments are often in a local code page, and they do not matter here.
    return re.sub("\r\n?", "\n", decode(read_bytes(path), "replace"))


@cache
def _language() -> Language:
    return Language(tree_sitter_c_sharp.language())


def _declarations(path: Path) -> list[Declaration]:
    root = Parser(_language()).parse(f"{_source(path)}\n".encode(errors="replace")).root_node
    found, usings = [], list[tuple[str, ...]]()
    waiting: list[tuple[Node, tuple[str, ...]]] = [(root, ())]
    for parent, scope in waiting:
        for node in _inside(parent):
            if node.type == "using_directive":
                usings.append(dotted(text(children(node)[-1])))
            elif node.type in _TYPES | _NAMESPACES:
                inner = (*scope, *dotted(name_of(node)))
                waiting.append((node, inner))
                found += [Declaration(node, path, inner, usings)] if node.type in _TYPES else []
                if node.type == "file_scoped_namespace_declaration":
                    scope = inner
    return found


def _inside(parent: Node | None) -> Iterator[Node]:
    """The declarations in a node, with those under an `#if`."""
    waiting = parent.named_children[::-1] if parent else []
    while waiting:
        node = waiting.pop()
        yield node
        if node.type.startswith(_CONTAINERS):
            waiting += node.named_children[::-1]


def _saved_types(declaration: Declaration) -> dict[str, Type]:
    members = declaration.members({})
    return {plain_name(each.name): each.type for each in members if each.saved_as}


def _type_parameters(declaration: Declaration) -> list[Node]:
    groups = children(declaration.node, "type_parameter_list")
    return [each for group in groups for each in children(group)]


def _arity(declaration: Declaration) -> int:
    return len(_type_parameters(declaration))


def _nearness(written: Type, candidate: Declaration) -> int:
    """Higher for an inner scope around the name, then for a `using`, then for a base class."""
    if not written.within:
        return 0
    around = candidate.scope[: -len(written.path)]
    if written.within.scope[: len(around)] == around:
        return 2 + 2 * len(around)
    if around[-1] in written.within.base_names:
        return 1 + 2 * len(written.within.scope)
    return int(around in written.within.usings)
