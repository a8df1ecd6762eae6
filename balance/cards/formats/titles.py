"""What designers call the tables of a card game and their columns, in three languages."""

import re
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from functools import lru_cache

from balance.files.tables import Sheet
from balance.files.tables.table import HEADER_ROWS, text
from balance.files.tree import Node, folded
from balance.formatting import listing

LISTS = ("effects", "categories", "special", "conditions", "composition", "reactants", "products")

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
_FIELD_TITLED = {
    kind: {title: name for name, more in titles.items() for title in (folded(name), *more.split())}
    for kind, titles in _TITLES.items()
}
# A header with one field of each group is of that kind.
_SIGNS = {
    "reaction": ({"equation", "reactants"}, {"equation", "products"}),
    "matter": ({"formula", "composition"}, {"formula", "id", "name"}),
    "card": ({"count", "effects"}, {"id", "name"}),
}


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


def known_titles(kind: str, sheet: Sheet) -> list[str]:
    """The cells at the top of a sheet that could be titles, by which its header is found."""
    cells = (" ".join(text(cell).split()) for row in sheet.rows[:HEADER_ROWS] for cell in row)
    return [cell for cell in dict.fromkeys(cells) if field_titled(kind, cell)][::-1]


@lru_cache(maxsize=4096)
def field_titled(kind: str, title: str) -> str | None:
    """The field that a title stands for. A list may take numbered columns: `Reactant 2`."""
    known, bare = _FIELD_TITLED[kind], _bare(title)
    numbered = known.get(bare.rstrip("0123456789"))
    return known.get(bare) or (numbered if numbered in LISTS else None)


def columns(kind: str, titles: Sequence[str], header: Node) -> dict[str, list[str]]:
    """The titles that hold each field. Another title counts only where our own is absent."""
    found: dict[str, list[str]] = {}
    for title in titles:
        if name := field_titled(kind, title):
            found.setdefault(name, []).append(title)
    for name, rivals in found.items():
        whole = [title for title in rivals if not _bare(title)[-1].isdigit()]
        own = [title for title in whole if folded(title) == folded(name)]
        if len(own or whole) > 1:
            cause = f"the columns {listing(map(repr, own or whole))} could each be the {name}"
            raise header.error(cause, f"Call the one that you mean {name!r}.")
        found[name] = [title for title in rivals if title in (own or whole) or title not in whole]
    _refuse_slips(kind, [title for title in titles if not field_titled(kind, title)], found, header)
    return found


def _refuse_slips(
    kind: str, unknown: Iterable[str], found: Mapping[str, object], header: Node
) -> None:
    """Every field is optional, so a slip would load as a game that does less."""
    lacking = [title for title, name in _FIELD_TITLED[kind].items() if name not in found]
    lacking = [title for title in lacking if len(title) > len("name")]
    for title in unknown:
        for nearest in get_close_matches(_bare(title), lacking, n=1, cutoff=0.85):
            fix = f"Did you mean {_FIELD_TITLED[kind][nearest]!r}? If not, rename it."
            raise header.error(f"has a column {title!r}", fix)


def _bare(title: str) -> str:
    return folded(re.sub(r"[(（].*[)）]", "", title[:60]))
