"""Tells by names alone what a source holds: those of its folders, keys, tables and columns.

Every game is asked whether it is of cards, so this is quick to import and to run.
"""

import json
import re
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from balance.errors import DataError
from balance.files.mapping import MAPPING_FILE, FileMapping
from balance.files.paths import YAML_SUFFIXES, file_beside
from balance.files.reading import Settings, read_bytes, read_settings
from balance.files.tables import OTHER_SHEETS, TABLE_SUFFIXES, WORKBOOKS, Sheet, read_sheets
from balance.files.tables.delimited import glimpse
from balance.files.tables.table import HEADER_ROWS, text
from balance.files.tables.workbook import sheet_names
from balance.files.tree import folded

KINDS = ("card", "matter", "reaction")
PLURALS = tuple(f"{kind}s" for kind in KINDS)
INDEX_NAMES = ("index.json", "description.json")
LIST_NAMES = ("list.json", "list")
JSON_AND_YAML = (".json", *YAML_SUFFIXES)
LIST_FIELDS = (
    "effects",
    "categories",
    "special",
    "conditions",
    "composition",
    "reactants",
    "products",
)

_TABLES = {
    "card": "cards card cartes carte 卡牌 卡片 牌",
    "matter": "matters matter substances substance matieres matiere 物质",
    "reaction": "reactions reaction 反应",
}
_ID, _NAME = "identifiant identifier key cle 编号 标识", "nom 名称 名字"
_ENGLISH = "english englishname nameenglish enname nomanglais anglais 英文 英文名 英文名称"
_TITLES = {
    "card": {
        "id": f"{_ID} cardid symbol symbole 卡牌id 符号 元素符号",
        "name": f"{_NAME} card carte cardname 卡牌 卡名 牌名 卡牌名称",
        "name_en": _ENGLISH,
        "type": "kind cardtype 类型",
        "category": "categorie 类别 分类",
        "count": "copies ofcopies numberofcopies numberindeck indeck quantity qty amount quantite "
        "qte nb nombre exemplaires 数量 张数",
        "effects": "effect effets effet 效果",
        "pic": "picture image 图片",
    },
    "matter": {
        "id": f"{_ID} matterid 物质id",
        "name": f"{_NAME} matter substance matiere 物质 物质名称",
        "name_en": _ENGLISH,
        "formula": "formule formulechimique chemicalformula 化学式 分子式",
        "composition": "cards cartes 组成 成分",
        "state": "etat 状态 物态",
        "solubility": "soluble solubilite 溶解性",
        "categories": "category categorie tags 类别 分类",
        "damage_type": "damage harm degats typededegats typededegat 伤害 伤害类型",
        "corrosion_strength": "strength corrosion forcedecorrosion 腐蚀强度",
        "is_illegal_attack": "illegal illegalattack attaqueillegale attaqueinterdite "
        "非法进攻 非法攻击",
        "is_harmless_gas": "harmlessgas gazinoffensif 无害气体",
        "is_generated_water": "generatedwater eauproduite eaugeneree 生成水",
        "special": "speciale 特殊 特殊效果",
    },
    "reaction": {
        "id": f"{_ID} reactionid 反应id",
        "equation": "reaction chemicalequation equationchimique 反应 方程式 化学方程式 反应式",
        "reactants": "reactant inputs input reactifs reactif 反应物",
        "products": "product outputs output produits produit 生成物 产物",
        "conditions": "condition 条件 反应条件",
        "priority": "priorite 优先级",
    },
}
FIELDS = {kind: tuple(titles) for kind, titles in _TITLES.items()}

_KIND_NAMED = {name: kind for kind, names in _TABLES.items() for name in names.split()}
FIELD_TITLED = {
    kind: {title: name for name, more in titles.items() for title in (folded(name), *more.split())}
    for kind, titles in _TITLES.items()
}
# A header with one field of each group is of that kind.
_SIGNS = {
    "reaction": ({"equation", "reactants"}, {"equation", "products"}),
    "matter": ({"formula", "composition"}, {"formula", "id", "name"}),
    "card": ({"count", "effects"}, {"id", "name"}),
}
_KIND_OF_KEY = {key: kind for kind in KINDS for key in (kind, f"{kind}s")}
_OPENS_A_LIST = re.compile(rb'"(card|matter|reaction)s?"\s*:\s*[\[{]', re.IGNORECASE)


def looks_like_cards(source: object, mapping: Settings | None = None) -> bool:
    """Whether a source on disk or in memory is of cards, sound or not, rather than an economy."""
    if isinstance(source, Path):
        source, mapping = with_mapping(source, mapping)
    tables = {str(name).casefold() for name in read_settings(mapping or {}, "the mapping")[0]}
    if tables & {"buildings", *PLURALS}:
        return "buildings" not in tables
    if not isinstance(source, Path):
        return isinstance(source, Mapping) and any(kind_named(str(key)) for key in source)
    try:
        return bool(listed_root(source) or game_files(source) or _are_tables(source))
    except (DataError, OSError):
        return False


def with_mapping(path: Path, given: Settings | None) -> tuple[Path, Settings | None]:
    """A mapping stands for its folder. One that lies beside a file must be about that file."""
    if path.name.casefold() == MAPPING_FILE and path.is_file():
        return path.parent, given or path
    if given is not None or not path.exists() or not (beside := file_beside(path, MAPPING_FILE)):
        return path, given
    if path.is_dir():
        return path, beside
    is_apart = FileMapping(beside, path, ("buildings", *PLURALS)).is_for_other_files
    return path, None if is_apart and (game_files(path) or _are_tables(path)) else beside


def listed_root(path: Path) -> Path | None:
    """The top folder of listed files that `path` is, holds as `resources`, or is an index of."""
    if path.is_dir():
        candidates = [path, path / "resources"]
    elif path.name.lower() in INDEX_NAMES and path.is_file():
        candidates = [path.parent]
    elif path.name.lower() == "list.json" and path.is_file():
        candidates = [path.absolute().parent.parent]
    else:
        return None
    return next((root for root in candidates if root.is_dir() and _has_a_list(root)), None)


def _has_a_list(root: Path) -> bool:
    return any(
        path.name.lower() in LIST_NAMES
        for folder in root.iterdir()
        if folder.name.lower() in _KIND_OF_KEY and folder.is_dir()
        for path in folder.iterdir()
    )


def game_files(source: Path) -> list[Path]:
    """The one-file games, sound or broken, that `source` is or that lie directly in it."""
    paths = [source]
    if source.is_dir():
        paths = [path for path in data_files(source) if path.suffix.lower() == ".json"]
    return [path for path in paths if path.is_file() and _is_game_file(path)]


def _is_game_file(path: Path) -> bool:
    try:
        content = read_bytes(path)
        # Dropping the zeros lets the pattern see into UTF-16 too.
        may_be = _OPENS_A_LIST.search(content.replace(b"\0", b""))
        return bool(may_be) and is_game(json.loads(content))
    except DataError:
        return False
    except (ValueError, RecursionError):
        return True


def is_game(raw: Any) -> bool:
    """Whether a JSON value has the shape of a one-file game."""
    return isinstance(raw, dict) and any(
        kind_of_key(key) and isinstance(value, list | dict) for key, value in raw.items()
    )


def kind_of_key(key: str) -> str | None:
    """The kind of definition that a top-level key holds, if any."""
    return _KIND_OF_KEY.get(key.strip().casefold())


def _are_tables(source: Path) -> bool:
    """Whether a file or a folder holds a card game's tables, rather than an economy's."""
    paths = data_files(source)
    names = [name for path in paths for name in table_names(path)]
    kinds = set(filter(None, map(kind_named, names)))
    if len(kinds) != 1 or len(names) > 1:
        return len(kinds) > 1
    suffix = paths[0].suffix.lower()
    if suffix not in TABLE_SUFFIXES:
        return False
    sheet = read_sheets(paths[0])[0] if suffix in WORKBOOKS else glimpse(paths[0])
    return kind_of_header(sheet) in kinds


def data_files(source: Path) -> list[Path]:
    """The files that may hold tables: the source, or those directly in it."""
    suffixes = (*TABLE_SUFFIXES, *OTHER_SHEETS, *JSON_AND_YAML)
    return [
        path
        for path in (sorted(source.iterdir()) if source.is_dir() else [source])
        if path.suffix.lower() in suffixes and not path.name.startswith((".", "~$"))
        if path.is_file() and (path.suffix.lower() != ".txt" or kind_named(path.stem))
    ]


def table_names(path: Path) -> list[str]:
    """Those of a file's tables."""
    names = sheet_names(path) if path.suffix.lower() in WORKBOOKS else []
    return names if any(map(kind_named, names)) else [path.stem]


def kind_named(name: str) -> str | None:
    """The kind that a file or a sheet is named after. Google Sheets saves `Deck - cards.csv`."""
    return _KIND_NAMED.get(folded(name.rpartition(" - ")[2]).removesuffix("表"))


def kind_of_header(sheet: Sheet) -> str | None:
    """The kind that a sheet's titles point to."""
    for cells in sheet.rows[:HEADER_ROWS]:
        for kind, groups in _SIGNS.items():
            fields = {field_titled(kind, text(cell)) for cell in cells}
            if all(fields & group for group in groups) and len(fields - {None}) > (kind == "card"):
                return kind
    return None


@lru_cache(maxsize=4096)
def field_titled(kind: str, title: str) -> str | None:
    """The field that a title stands for. A list may take numbered columns: `Reactant 2`."""
    known, bare = FIELD_TITLED[kind], bare_title(title)
    numbered = known.get(bare.rstrip("0123456789"))
    return known.get(bare) or (numbered if numbered in LIST_FIELDS else None)


def bare_title(title: str) -> str:
    """Folded, and without a remark in brackets."""
    return folded(re.sub(r"[(（].*[)）]", "", title[:60]))
