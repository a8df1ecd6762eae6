"""Opens any kind of data file as trees."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from balance.errors import DataError, suggest
from balance.files.documents import JsonTree, TomlTree
from balance.files.paths import UNITY_SUFFIXES, YAML_SUFFIXES
from balance.files.reading import refuse_deep_nesting
from balance.files.tables import TABLE_SUFFIXES, Sheet, frame_sheet, read_sheets, table_of
from balance.files.tree import Tree, plain
from balance.formatting import listing

if TYPE_CHECKING:
    from balance.files.unity import Assets

DOCUMENT_SUFFIXES = (".json", *YAML_SUFFIXES, ".toml")
DATA_SUFFIXES = (*DOCUMENT_SUFFIXES, *TABLE_SUFFIXES, *UNITY_SUFFIXES)


class Opener:
    """Opens the files of one source, each of them once. `encoding` is that of text tables."""

    def __init__(self, encoding: str | None = None, source: Path | None = None) -> None:
        self.encoding, self._source = encoding, source
        self.assets: Assets | None = None
        self._sheets: dict[Path, list[Sheet]] = {}
        self._trees: dict[Path | Sheet, Tree] = {}

    def trees(self, path: Path, sheet: str | None = None, titles: Iterable[str] = ()) -> list[Tree]:
        """A file's tree; of a workbook, that of the `sheet`, or else of each visible one.

        The `titles` that will be looked for help to find the header of a table.
        """
        if path.suffix.lower() not in TABLE_SUFFIXES:
            if path not in self._trees:
                self._trees[path] = self._document(path)
            return [self._trees[path]]
        if path not in self._sheets:
            self._sheets[path] = read_sheets(path, self.encoding)
        chosen, titles = _chosen(self._sheets[path], sheet), list(titles)
        for each in chosen:
            if each not in self._trees:
                self._trees[each] = table_of(each, titles)
                self._trees[each].part = each.name if len(self._sheets[path]) > 1 else ""
        return [self._trees[each] for each in chosen]

    def _document(self, path: Path) -> Tree:
        """The parsers of YAML and C# are slow to import, and most games need neither."""
        suffix = path.suffix.lower()
        if suffix in UNITY_SUFFIXES:
            from balance.files.unity import Assets

            self.assets = self.assets or Assets(self._source or path)
            return self.assets.tree(path)
        if suffix in YAML_SUFFIXES:
            from balance.files.yaml_tree import YamlTree

            return YamlTree(path)
        return TomlTree(path) if suffix == ".toml" else JsonTree(path)


def memory_tree(values: Any, name: str, titles: Iterable[str] = ()) -> Tree:
    """A DataFrame, or lists and dicts, as a tree that messages call `name`."""
    if isinstance(values, pd.DataFrame):
        return table_of(frame_sheet(values, name), titles, header=0)
    refuse_deep_nesting(values, name)
    tree = Tree(plain(values), name)
    tree.is_list_of_records = isinstance(tree.root, list)
    return tree


def _chosen(sheets: Sequence[Sheet], name: str | None) -> list[Sheet]:
    if name is None or not sheets[0].name:
        return [sheet for sheet in sheets if not sheet.hidden]
    if named := [each for each in sheets if each.name.strip().casefold() == name.casefold()]:
        return named
    names = [sheet.name for sheet in sheets]
    fix = suggest(name, names) or f"It has {listing(map(repr, names))}."
    raise DataError(f"has no sheet {name!r}", file=sheets[0].file, fix=fix)
