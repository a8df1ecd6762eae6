"""A mapping file, whatever the kind of game: its rules, their files, and its lookups."""

import codecs
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

from balance.errors import DataError, Faults, suggest
from balance.files.mapping.values import Scope, Value
from balance.files.opening import DATA_SUFFIXES, Opener, memory_tree
from balance.files.paths import (
    absolute,
    file_beside,
    files_under,
    natural_order,
    root_of,
    user_path,
)
from balance.files.reading import (
    Settings,
    read_bytes,
    read_settings,
    read_text,
    refuse_deep_nesting,
    splice,
)
from balance.files.tree import Node, Tree
from balance.formatting import listing

WHERE = ("files", "sheet", "each")
"""The fields with which a rule says where its records are."""

_BUILT_IN = ("file", "parent")

MAPPING_FILE = "mapping.toml"
DRAFT_FILE = "mapping.draft.toml"

OUR_FILES = (MAPPING_FILE, DRAFT_FILE, "scenario.toml", "rules.toml", "unity.toml")
_MOST_DESCENTS = 2
_SUFFIX = re.compile(r"(?<=\.)[a-zA-Z]+$")


class Rule:
    """One table of a mapping. Each of its `fields` is a `Value`, which is false if left out."""

    def __init__(self, mapping: "FileMapping", written: Any, place: str, fields: Iterable[str]):
        self.mapping, self.place = mapping, place
        if not isinstance(written, Mapping):
            raise self.error("should be a table of names and values")
        self.written = {str(name).strip().casefold(): value for name, value in written.items()}
        known = list(fields)
        for name in (name for name in self.written if name not in known):
            fix = suggest(name, known) or f"The fields are {listing(known, 30)}."
            raise self.error("is not a known field here", name, fix)
        self._values: dict[str, Value] = {}

    def __getitem__(self, name: str) -> Value:
        if name not in self._values:
            value = Value(self.written.get(name), self.mapping.name, self._place(name))
            self._values[name] = value
            self.mapping.values.append(value)
        return self._values[name]

    def rules(self, name: str, fields: Iterable[str]) -> list["Rule"]:
        """The tables `[[name]]` inside this one."""
        written = self.written.get(name, [])
        tables = written if isinstance(written, list | tuple) else [written]
        return [
            Rule(self.mapping, table, f"{self._place(name)} {number}", fields)
            for number, table in enumerate(tables, 1)
        ]

    def texts(self, name: str) -> list[str]:
        """A setting that is one text, or a list of them."""
        written = self.written.get(name, [])
        texts = list(written) if isinstance(written, list | tuple) else [written]
        if not all(isinstance(each, str) and each for each in texts):
            raise self.error("should be text in quotes", name)
        return texts

    def each(self, scope: Scope) -> list[Scope]:
        """The records that `each` finds from the current one; by default, that one."""
        if not self["each"]:
            return [scope]
        if len(self["each"].paths) != len(self.texts("each")):
            raise self.error("should be a path, which starts with $", "each")
        # In `{"ore": null}`, the name is there though its value is not.
        is_search = not self["each"].is_singular
        nodes = self["each"].nodes(scope)
        named = (
            node for node in nodes if node.present or (is_search and type(node.steps[-1]) is str)
        )
        return list(map(scope.at, named))

    def error(self, cause: str, name: str = "", fix: str = "") -> DataError:
        return DataError(cause, file=self.mapping.name, place=self._place(name), fix=fix)

    def _place(self, name: str) -> str:
        return ", ".join(filter(None, (self.place, name)))


class FileMapping:
    """A mapping, applied to one source: a file, a folder, a tree, or values in memory.

    `kinds` are the tables that it may have, such as "buildings". It reads no file outside the
    source's folder. `top.rules(kind, fields)` gives its rules, and `records` what they find.
    """

    def __init__(self, settings: Settings, source: Any, kinds: Sequence[str]) -> None:
        written, self.name = read_settings(settings, "the mapping")
        refuse_deep_nesting(written, self.name)
        self.file = None if isinstance(settings, Mapping) else absolute(user_path(settings))
        self.source = source
        self.values: list[Value] = []
        self.opened: dict[Tree, None] = {}
        self.unmatched: dict[str, dict[str, None]] = {}  # by lookup, what it did not find
        self.top = Rule(self, written, "", ("encoding", "lookups", *kinds))
        self.opener = Opener(self._encoding(), source if isinstance(source, Path) else None)
        self.titles = _titles(written)
        self._lookups = self._read_lookups()
        self._indexes: dict[tuple[str, Tree | None], dict[str, Node]] = {}
        self._memory = source if isinstance(source, Tree) else None
        self._globs = Globs(source, self.file) if isinstance(source, Path) else None
        self._stand_in = self._pattern_of_source(kinds)

    def records(self, rule: Rule, files: Sequence[Path] | None = None) -> list[Scope]:
        """What a rule finds in its files, or in these."""
        return [scope for tree in self.trees(rule, files) for scope in self.records_in(rule, tree)]

    def trees(self, rule: Rule, files: Sequence[Path] | None = None) -> list[Tree]:
        if self._globs is None:
            self._memory = self._memory or memory_tree(self.source, "the data", self.titles)
            return [self._memory]
        trees = []
        with Faults() as faults:
            for path in self.files(rule) if files is None else files:
                for sheet in rule.texts("sheet") or [None]:  # type: ignore[list-item]
                    with faults.caught():
                        trees += self.opener.trees(path, sheet, self.titles)
        self.opened |= dict.fromkeys(trees)
        return trees

    def files(self, rule: Rule) -> list[Path]:
        """A rule's files, in natural order."""
        if self._globs is None:
            return []
        patterns = rule.texts("files")
        if patterns == [self._stand_in]:
            return [self.source]
        try:
            found = [path for pattern in patterns for path in self._globs.matches(pattern)]
            return sorted({*found} or self._globs.everything(), key=natural_order)
        except DataError as error:
            raise rule.error(error.faults[0].cause, "files", error.faults[0].fix) from None

    @property
    def is_for_other_files(self) -> bool:
        """Whether the source is a file that none of the rules names."""
        return self._stand_in is not None

    def require_matches(self) -> None:
        """Raise a `DataError` for each path that matched in no record: it is likely misspelt."""
        with Faults(self.name) as faults:
            for value in self.values:
                for path in (path for path in value.paths if path.tried and not path.matched):
                    unseen = [name for name in path.example.names if name not in path.seen]
                    fix = suggest(unseen[0], path.seen) if unseen else ""
                    if not fix and path.seen:
                        fix = f"The fields there are {listing(sorted(path.seen), 12)}."
                    faults.add(f"{path.text} matches in no record", place=value.place, fix=fix)

    @property
    def needed(self) -> set[Path]:
        """Every file that was read for it, but for its own."""
        return {path for tree in self.opened for path in (Path(tree.file), *tree.needed)}

    @property
    def exported_name(self) -> Path:
        """Where it goes in a copy of the source's folder, without taking another's place."""
        main = file_beside(self.source, MAPPING_FILE)
        if main is None or (self.file and main.samefile(self.file)):
            return Path(main.name if main else MAPPING_FILE)
        is_named = self.file and self.file.name.casefold() != MAPPING_FILE
        return Path(self.file.name if self.file and is_named else "other-mapping.toml")

    def exported(self, more: Mapping[str, Sequence[Mapping[str, Any]]]) -> bytes:
        """Its content for a copy of the source's folder, with `more` rules of each kind."""
        import tomlkit

        text = read_text(self.file) if self.file else tomlkit.dumps(_stated(self.top.written))
        document = tomlkit.parse(text)
        for kind, tables in document.items():
            if kind.casefold() == "lookups":
                for lookup in tables.values():
                    self._move(lookup, pin=False)
            elif isinstance(tables, list | dict):
                for rule in tables if isinstance(tables, list) else [tables]:
                    self._move(rule, pin=self.source.is_file() and len(self.needed) > 1)
        for kind, added in more.items():
            if added:
                if isinstance(document.get(kind), dict):
                    document[kind] = [document[kind].unwrap()]
                document.setdefault(kind, tomlkit.aot()).extend(added)
        original = read_bytes(self.file) if self.file else b""
        return splice(original, {(0, len(text)): tomlkit.dumps(document)})

    def _move(self, rule: dict[str, Any], *, pin: bool) -> None:
        """Make a rule find the same files in the copy, where the source is a whole folder."""
        assert self._globs
        name = next((name for name in rule if name.casefold() == "files"), "files")
        old = [rule[name]] if isinstance(rule.get(name), str) else list(rule.get(name, ()))
        moved = self._globs.from_root | {self._stand_in or "": self.source.name}
        new = [moved.get(pattern, pattern) for pattern in old] or [self.source.name] * pin
        if new != old:
            rule[name] = new[0] if len(new) == 1 else new

    def records_in(self, rule: Rule, tree: Tree) -> list[Scope]:
        top = Scope(tree.top, self._named)
        if rule["each"]:
            return rule.each(top)
        # A file that is a list can be no record, but its items can.
        nodes = tree.top.items() if isinstance(tree.root, list) else tree.records()
        return [top.at(node) for node in nodes if node.present]

    def _pattern_of_source(self, kinds: Sequence[str]) -> str | None:
        """A source file that no rule names stands for the file that they do name, as a new version.

        That is `None` if a rule names it, and empty if they name several others.
        """
        if self._globs is None or self.source.is_dir():
            return None
        tables = (self.top.written.get(kind, []) for kind in kinds)
        rules = [rule for each in tables for rule in (each if isinstance(each, list) else [each])]
        patterns: set[str] = set()
        for written in (rule for rule in rules if isinstance(rule, Mapping)):
            rule = Rule(self, written, "", map(str.casefold, map(str, written)))
            with suppress(DataError):
                if not rule.texts("files") or any(
                    self.source in self._globs.matches(each) for each in rule.texts("files")
                ):
                    return None
            patterns.update(rule.texts("files"))
        same_kind = {each for each in patterns if each.lower().endswith(self.source.suffix.lower())}
        is_one = len(patterns) == 1 and same_kind and ".." not in min(patterns)
        return None if not patterns else min(patterns) if is_one else ""

    def _encoding(self) -> str | None:
        for encoding in self.top.texts("encoding"):
            try:
                "".encode(encoding)
                name = codecs.lookup(encoding).name
            except (LookupError, ValueError):
                fix = "Excel saves 'cp1252' in Western Europe, and 'gbk' in China."
                raise self.top.error(f"{encoding!r} is not known", "encoding", fix) from None
            return None if name.startswith("utf") else name
        return None

    def _read_lookups(self) -> dict[str, Rule]:
        written = self.top.written.get("lookups", {})
        if not isinstance(written, Mapping):
            raise self.top.error("should be tables with names, as [lookups.machine]", "lookups")
        fields = (*WHERE, "key", "by")
        lookups = {name: Rule(self, written[name], f"lookups.{name}", fields) for name in written}
        for rule in lookups.values():
            for name in (name for name in ("key", "by") if not rule[name]):
                raise rule.error("is missing", name)
            for value in (rule["each"], rule["key"], rule["by"]):
                earlier = list(lookups)[: list(lookups.values()).index(rule)]
                if any(path.start not in ("", *_BUILT_IN, *earlier) for path in value.paths):
                    cause = "may use only the lookups above it"
                    raise DataError(cause, file=self.name, place=value.place)
        return lookups

    def _named(self, name: str, scope: Scope) -> Node | None:
        """What `$name` stands for."""
        if name in _BUILT_IN:
            scopes = list(scope.outwards())
            return scopes[-1 if name == "file" else min(1, len(scopes) - 1)].record
        if name not in self._lookups:
            fix = suggest(name, self._lookups) or f"A field of the record is $.{name}."
            raise DataError(f"there is no [lookups.{name}] for ${name}", file=self.name, fix=fix)
        rule = self._lookups[name]
        sought = next(filter(None, map(rule["by"].text, scope.outwards())), "")
        index = self._index(name, list(scope.outwards())[-1].record.tree)
        if sought and sought not in index:
            self.unmatched.setdefault(name, {})[sought] = None
        return index.get(sought)

    def _index(self, name: str, home: Tree) -> dict[str, Node]:
        """A lookup's records by key. With no `files`, they are in the file of the record."""
        rule = self._lookups[name]
        key = name, None if rule.texts("files") else home
        if key not in self._indexes:
            if rule.texts("files") or rule.texts("sheet"):
                scopes = self.records(rule, None if rule.texts("files") else [Path(home.file)])
            else:
                scopes = self.records_in(rule, home)
            index = self._indexes[key] = {}
            for scope in scopes:
                for node in (item for found in rule["key"].nodes(scope) for item in found.items()):
                    index.setdefault(node.text(), scope.record)
        return self._indexes[key]


def _in_any_case(letters: re.Match[str]) -> str:
    return "".join(f"[{each.lower()}{each.upper()}]" for each in letters[0])


def _titles(written: Any) -> list[str]:
    """The names that a mapping's paths mention, among which are the titles of its tables."""
    if isinstance(written, Mapping | list | tuple):
        inner = written.values() if isinstance(written, Mapping) else written
        return [title for each in inner for title in _titles(each)]
    if not (isinstance(written, str) and written.startswith("$")):
        return []
    try:
        numbers = range(1, 10) if "{n}" in written else [1]
        values = [Value(written.replace("{n}", str(n)), "", "") for n in numbers]
        return [name for value in values for name in value.paths[0].example.names]
    except DataError:
        return []  # The rule that has this path reports it.


def _stated(written: Any) -> Any:
    """A mapping from memory as TOML can hold it."""
    if isinstance(written, Mapping):
        return {name: _stated(value) for name, value in written.items() if value is not None}
    return list(map(_stated, written)) if isinstance(written, list | tuple) else written


class Globs:
    """A glob starts from the mapping's folder or, if that finds nothing, from the source's."""

    def __init__(self, source: Path, mapping_file: Path | None) -> None:
        self._source, self._root, self._mapping_file = source, root_of(source), mapping_file
        self.from_root: dict[str, str] = {}  # each glob, as a copy of the folder would need it

    def everything(self) -> list[Path]:
        """The source, or the data files under it."""
        if not self._source.is_dir():
            return [self._source]
        suffixes = {*DATA_SUFFIXES} - {".txt"}
        paths = (path for path in files_under(self._source) if path.suffix.lower() in suffixes)
        return [self._inside(path) for path in paths if not self._is_ours(path)]

    def matches(self, pattern: str) -> list[Path]:
        """One file at least, or a `DataError`."""
        parts = PurePosixPath(pattern.replace("\\", "/")).parts
        if not parts or ".." in parts or PureWindowsPath(pattern).anchor or parts[0] == "~":
            fix = "Give a path inside the game's folder, with no '..'."
            raise DataError(f"{pattern!r} leads out of the project", fix=fix)
        if parts.count("**") > _MOST_DESCENTS:
            raise DataError(f"{pattern!r} has ** more than {_MOST_DESCENTS} times")
        for way in self._ways(parts):
            glob = "/".join(way) + ("/*" if way[-1] == "**" else "")
            try:
                found = list(self._glob(glob))
            except (ValueError, OSError, NotImplementedError) as error:
                raise DataError(f"{pattern!r} is not a valid pattern ({error!s:.80})") from None
            if found:
                self.from_root[pattern] = pattern if way == parts else glob
                return list(map(self._inside, found))
        fix = suggest(parts[-1], (path.name for path in self._root.iterdir()))
        raise DataError(f"no file in {self._root} matches {pattern!r}", fix=fix)

    def _ways(self, parts: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
        """The glob, as seen from the source's folder."""
        root = self._root.resolve()
        home = self._mapping_file.parent if self._mapping_file else root
        if home.is_relative_to(root):
            yield (*home.relative_to(root).parts, *parts)
        elif root.is_relative_to(home):
            down = root.relative_to(home).parts
            if parts[: len(down)] == down and len(parts) > len(down):
                yield parts[len(down) :]
        yield parts

    def _glob(self, glob: str) -> Iterator[Path]:
        """Without hidden files and Office's lock files. A name may hold [ and ] for themselves.

        The suffix may be in any letter case, as it may on Windows.
        """
        literal, pattern = self._root / glob, _SUFFIX.sub(_in_any_case, glob)
        for path in [literal] if os.path.isfile(literal) else self._root.glob(pattern):  # noqa: PTH113
            parts = path.relative_to(self._root).parts
            is_hidden = any(part.startswith((".", "~$")) for part in parts)
            if path.is_file() and not is_hidden and not self._is_ours(path):
                yield path

    def _is_ours(self, path: Path) -> bool:
        is_toml = path.suffix.lower() == ".toml"
        return is_toml and (path.name.lower() in OUR_FILES or path.resolve() == self._mapping_file)

    def _inside(self, path: Path) -> Path:
        if path != self._source and not path.resolve().is_relative_to(self._root.resolve()):
            raise DataError(f"{path.name} is a link that leads out of the project")
        return path
