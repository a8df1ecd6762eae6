"""What the usual titles of columns mean, in English, French and Chinese."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache

from balance.economy.formats.quantities import SECONDS
from balance.economy.spec import CONSUME, PRODUCE
from balance.files.tree import folded


def _meanings(words: Mapping[str, str]) -> dict[str, str]:
    return {word: meaning for meaning, each in words.items() for word in each.split()}


# Whole titles, without letter case, accents, spaces and units.
FIELD_TITLES = _meanings(
    {
        "building": """building buildings buildingid facility facilityid batiment batiments
            建筑 建筑id 设施 设施id 建筑物 建筑编号""",
        "machine": """machine factory workshop station workstation structure producer generator
            madein producedin craftedin craftedat usine atelier 机器 设备 工厂""",
        "id": "id key code identifier identifiant 编号 标识",
        "name": "name displayname buildingname title nom nomdubatiment 名称 名字 建筑名 建筑名称",
        "recipe": "recipe recipeid recipename recette nomdelarecette 配方 配方id 配方名 配方名称",
        "type": "type kind class buildingtype 类型 建筑类型",
        "category": "category categorie 类别 分类",
        "description": "description desc 描述",
        "level": "level lvl lv niveau niv 等级 级别",
        "time": "time duration seconds secs ticks interval temps duree delai 时间 耗时 时长 用时",
        "cycle_time": """cycletime cycle cycleduration cyclelength productiontime prodtime
            crafttime craftingtime processtime processingtime recipetime worktime
            productioninterval period tempsdecycle dureeducycle dureedecycle tempsdeproduction
            dureedeproduction tempsdefabrication dureedefabrication 周期 生产周期 生产时间
            制作时间 加工时间 制造时间 合成时间 生产耗时 周期时间""",
        "speed": "speed craftingspeed craftspeed vitesse 速度 制作速度",
        "build_time": """buildtime buildingtime buildturns buildduration turnstobuild
            timetobuild constructiontime tempsdeconstruction dureedeconstruction 建造时间
            建设时间 建造耗时 工期""",
        "upgrade_target": """upgradetarget upgradeto upgradesto upgradesinto upgrade nextlevel
            amelioration ameliorationvers niveausuivant 升级目标 升级 升级为 升级到 下一级""",
        "requires_operator": "requiresoperator needsoperator operateurrequis 需要操作员",
        "operators": """operators workers worker workersneeded
            maxworkers workersrequired requiredworkers
            staff crew workforce employees jobs operateurs ouvriers travailleurs employes
            maindœuvre maindoeuvre personnel 工人 工人数 工人数量 所需工人 人手 劳动力 员工
            操作员""",
        "parallel": "parallel parallele enparallele 并行",
        "cost_growth": """costgrowth growth growthrate pricegrowth costmultiplier costmult
            costfactor costscaling pricemultiplier costincrease croissance croissanceducout
            croissanceduprix multiplicateurdecout 成本增长 价格增长 造价增长 成本系数 成本倍率
            增长率""",
        "requires": """requires prerequisite prerequisites prereq prereqs requirements
            requirement unlockedby requiredbuilding prerequis requiert necessite 前置 前置建筑
            前置条件 前提""",
        "limit": """limit max maxcount buildlimit maximum limite nombremax 上限 数量上限
            建造上限 限制""",
    }
)
# The words for each operation. A title with those of two means the one that is listed first.
_OPERATIONS: dict[str, str] = {
    "upkeep": """upkeep maintenance wages wage running operating entretien salaire salaires
        维护 维护费 维护费用 维护成本 维护消耗 维持费 运营成本 工资""",
    "boost": "boost boosts 加成",
    "keep": "storage stores store capacity stockage capacite 存储 储存 仓储 容量 库存上限",
    "cost": "cost costs price cout couts prix 造价 成本 花费 费用 价格 建造消耗 建造材料",
    PRODUCE: """output outputs out produces produce produced production prod product products
        makes result results yield yields byproduct income revenue
        gives generates sortie sorties produit
        produits produite produites resultat revenu revenus
        输出 产出 产物 产品 生产 副产物 副产品 收入""",
    CONSUME: """input inputs in ingredient ingredients material materials consumes consume
        consumed consumption uses use usage used needs takes entree entrees intrant
        intrants consomme consommation
        consommee consommees matiere matieres 输入 原料 原材料 材料 消耗 投入 需求""",
}
# The words of a title such as `Input 2 qty` or `Coût en bois`.
_WORDS = _meanings(
    {
        **_OPERATIONS,
        "quantity": """qty quantity quantities amount amounts amt num number count n nb qte
            quantite nombre montant rate batch 数量 个数 数 量""",
        "item": """item items resource resources res good goods id name type ressource nom 物品
            资源 名称""",
        "chance": "chance probability prob odds probabilite proba 概率 几率",
        "build": "build building construction construct 建造 建设",
        "filler": "of de du des d en s base basic 基础",
        "per": "per par each every 每",
        "cycle": "cycle craft 周期 次",
        # What is computed from the rules, or is a rule of another kind.
        "other": """total value sell selling sale sum net ratio avg average max min level lvl
            bonus upgrade multiplier mult factor time slots slot icon desc description note
            notes efficiency unit unlock repair refund profit valeur vente moyen
            niveau temps 总 价值 售价 出售 升级 等级 时间 效率""",
    }
)
_PAIRS = {"产量": (PRODUCE, "quantity")}
_CHINESE = "|".join(
    sorted((w for w in (*_WORDS, *_PAIRS) if not w.isascii()), key=len, reverse=True)
)
_TOKEN = re.compile(rf"{_CHINESE}|%|/|[0-9]+|(?:(?!{_CHINESE})[^\W\d_])+")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_UNITS = "|".join(sorted(SECONDS, key=len, reverse=True))
_PERIOD = re.compile(rf"(?:/|(?<![a-z])p[ea]r[ _]*|每)\s*({_UNITS})(?![a-z])|(daily|hourly)", re.I)
_PER_CYCLE = re.compile(r"(?:/|(?<![a-z])p[ea]r[ _]*|每)\s*(cycle|craft|batch|周期|次)", re.I)
_BRACKETS = re.compile(r"[(（\[](.*?)[])）]")


@dataclass(frozen=True)
class Title:
    """A column's title, taken apart."""

    text: str
    field: str = ""  # of the building
    operation: str = ""
    kind: str = ""  # "quantity", "item" or "chance"
    number: str = ""  # as in `Input 2`
    resource: str = ""
    period: str = ""  # as in `Output per min`
    may_be_input: bool = False  # as `Production cost` may


@lru_cache(maxsize=4096)
def plain_title(title: str) -> str:
    """A title without its letter case, accents, spaces and unit."""
    return folded(_BRACKETS.sub("", title[:60]))


@lru_cache(maxsize=4096)
def read_title(text: str) -> Title:
    """What a title says. One that is not understood has no field, operation or kind."""
    title = re.sub(r" #\d+$|\.\d+$", "", text[:80])  # how a repeated title is told apart
    if field := _field(title):
        return Title(text, field)
    title = _CAMEL.sub(" ", title)
    period = next((folded(match[1] or match[2]) for match in _PERIOD.finditer(title)), "")
    title = _PER_CYCLE.sub(" ", _PERIOD.sub(" ", title))
    meanings, number, resource = _parts(_BRACKETS.sub(" ", title))
    for inside in _BRACKETS.findall(title) if not resource else ():
        more, _, name = _parts(inside)
        meanings += [each for each in more if each in ("quantity", "chance")]
        is_resource = name or {*more} & {*_OPERATIONS, "other"} or folded(inside) == "goods"
        resource = resource or (inside.strip() if is_resource else "")
    if "other" in meanings or "per" in meanings:
        return Title(text)
    operation = next((operation for operation in _OPERATIONS if operation in meanings), "")
    if "build" in meanings and operation in (CONSUME, "cost"):
        operation = "cost"
    elif operation == "cost" and period:
        operation = "upkeep"
    kind = next((kind for kind in ("chance", "quantity", "item") if kind in meanings), "")
    if resource and not operation:
        return Title(text)
    is_running_cost = (
        operation == "cost" and bool({PRODUCE, CONSUME} & {*meanings}) and "build" not in meanings
    )
    return Title(text, "", operation, kind, number, resource, period, is_running_cost)


def nearly(title: str, *, is_numeric: bool) -> str:
    """The usual title of which this one seems a misspelling, if any. `Stone` is no `Store`."""
    word = re.sub(r"\d", "", plain_title(title))
    known = [each for each, meaning in _WORDS.items() if meaning in _OPERATIONS and len(each) > 4]
    near = get_close_matches(
        word, ["cycletime", "buildtime"] if is_numeric else known, n=1, cutoff=0.8
    )
    return near[0] if near and abs(len(word) - len(near[0])) <= 1 and word != near[0] else ""


def _field(title: str) -> str:
    plain = plain_title(title)
    without_unit = re.sub(rf"(in|en)?({_UNITS})$", "", plain)
    timed = FIELD_TITLES.get(without_unit, "")
    return FIELD_TITLES.get(plain) or (timed if timed.endswith("time") else "")


def _parts(title: str) -> tuple[list[str], str, str]:
    """The meanings of its known words, its number, and the rest as it was typed."""
    meanings: list[str] = []
    numbers, rest = [], []
    for token in _TOKEN.finditer(title):
        if token[0].isdigit():
            numbers.append(token)
        elif known := _word(folded(token[0])):
            # In `Cost in wood`, `in` is no input.
            meanings += (
                known if token[0].casefold() != "in" or not {*meanings} & {*_OPERATIONS} else ()
            )
        elif token[0] == "/":
            meanings.append("per")
        elif token[0] != "%":
            rest.append(token)
    if not rest:
        return meanings, numbers[0][0] if numbers else "", ""
    start, end = rest[0].start(), rest[-1].end()
    end = next((each.end() for each in numbers if each.start() == end), end)  # as in CO2
    return meanings, "", title[start:end]


def _word(word: str) -> tuple[str, ...]:
    """The meaning of a word, or of two that are run together, as in `inputqty`."""
    if word in _WORDS or word in _PAIRS:
        return _PAIRS.get(word) or (_WORDS[word],)
    for cut in range(3, len(word) - 1):
        first, second = _WORDS.get(word[:cut], ""), _WORDS.get(word[cut:], "")
        if first in (*_OPERATIONS, "build") and second in (
            "quantity",
            "item",
            "chance",
            "cost",
        ):
            return first, second
    return ()
