"""What the words in a field's name say of it, in English, French and Chinese."""

import re
import unicodedata
from functools import lru_cache

from balance.economy.spec import CONSUME, PRODUCE

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+|[^\W\d_a-zA-Z]+")
_RATE = re.compile(
    r"\b(?:per (?:cycle|tick|turn|s|sec|second|min|minute|hour|day|week|month|year|craft|batch)"
    r"|daily|hourly|weekly|monthly|yearly)\b"
)
PER_CYCLE = re.compile("cycle|craft|batch", re.IGNORECASE)
RECURRING = "recurring"  # the one word for all of these


@lru_cache(maxsize=8192)
def split(name: str) -> tuple[str, ...]:
    """`m_BuildCost2` as build, cost and 2. Accents are dropped."""
    bare = "".join(c for c in unicodedata.normalize("NFD", name) if not unicodedata.combining(c))
    bare = unicodedata.normalize("NFC", bare).removeprefix("m_")
    spaced = " ".join(_WORD.findall(bare)).casefold()
    return tuple(_RATE.sub(RECURRING, spaced).split())


class Idea:
    """Words for one idea. `cost*` is any word that starts so; `*cost*`, any that holds it."""

    def __init__(self, latin: str, chinese: str = "") -> None:
        listed = [*latin.split(), *(f"*{word}*" for word in chinese.split())]
        self.has = re.compile("|".join(word.replace("*", ".*") for word in listed)).fullmatch

    def __call__(self, name: str) -> bool:
        """Whether a name has one of the words."""
        return any(map(self.has, split(name)))

    def alone(self, name: str) -> bool:
        """Whether a name has no other words."""
        return all(self.has(word) or word.isdecimal() for word in split(name))


INPUT = Idea(
    "input* ingredient* consum* consom* reagent* reactant* takes uses eats entree* intrant* inp",
    "消耗 输入 原料 投入",
)
NEED = Idea("requir* req reqs need* material* besoin* requis*", "需求 所需 材料")
OUTPUT = Idea(
    "output* product products produce* produit* result* yield* makes gives give generat* income* "
    "provides gain* byproduct* increase* crafted sortie*",
    "产出 输出 产物 产品 产量 收入 成品",
)
PRODUCTION = Idea("production* prod producing craft* recipe* recette*", "生产 配方 合成")
RECIPE = Idea("*recipe* *craft* recette* formula* reaction* process*", "配方 合成 图谱")
COST = Idea("*cost *costs price* cout couts prix", "造价 成本 花费 价格 费用")
BUILD = Idea("build* construct* placement purchase", "建造 建设")
UPKEEP = Idea("upkeep* maint* running wage* salary entretien", "维护 工资")
STORAGE = Idea("storage* capacit* stockage", "容量 存储 储存")
FLOW = Idea("flow* flux net delta change* rates effects", "流量 变化")
MONEY = Idea("coin coins gold money cash credits argent", "金币 金钱")

AMOUNT = Idea(
    "*amount* *count counts quantit* qty qte num nums number nb n amt cnt value* val rate "
    "stack recurring montant nombre",
    "数量 个数",
)
RESOURCE = Idea(
    "*item* res resource* ressource* good goods type* id ids key name* kind material* ware* "
    "fluid* currency nom",
    "资源 物品 名称",
)
GOODS = Idea("*item* res resource* ressource* good goods material* ware*", "资源 物品")
CYCLE = Idea("cycle* period* interval* work process*", "周期")
FILLER = Idea(
    "per base recurring total initial default of to for tick turn day second sec min s list"
)
CHANCE = Idea("probab* prob chance* odds", "概率 几率")
TIME = Idea(
    "*time duration* seconds secs ticks turns days cycle* period* interval* cooldown duree temps",
    "时间 周期 耗时 时长",
)
GROWTH = Idea("mult* growth scal* factor exponent", "增长 倍率")
SPEED = Idea("*speed vitesse", "速度")
WORKERS = Idea("workers worker staff crew employees operator* jobs ouvriers", "工人 人数")
IDENTITY = Idea("id key slug identifier code uid classname", "编号")
NAME = Idea("*name title label nom titre", "名称 名字")
CATEGORY = Idea("categor*", "类别 分类")
LEVELS = Idea("levels tiers upgrades stages niveaux level", "等级")
NEXT = Idea("next upgrade* suivant*", "升级")
BUILDINGS = Idea(
    "building* facilit* structure* machine* factor* producer* generator* batiment*", "建筑 设施"
)

ASIDE = Idea(
    "max* limit* refund* sell* unlock* research* upgrade* repair* demoli* destr* deconstr* "
    "salvage* mult* modif* bonus* scal* growth ratio factor percent* level* lvl tier* tech* "
    "prereq* xp exp experience skill* current inactive reward* drop* loot* speed efficien*",
    "上限 升级 解锁 等级 出售",
)
"""A number about something else than what a building takes and makes as it stands."""

TRAIT = Idea(
    "hp health* hitpoints armo*r defen*e attack damage weight mass stack* rarity priority type "
    "kind class category group era age",
    "生命 血量 防御 攻击 类型",
)
"""A number that an economy does not use."""

TECHNICAL = Idea(
    "x y z w r g b a col row width height size radius range offset* pos position* rotation* "
    "icon* sprite* texture* colo*r* font* sound* audio* anim* prefab* mesh* model* shader* render* "
    "layer* index order sort sorting version* mode flags mask path file* dir url format port* axis "
    "depth quality effect fx vfx text description tooltip",
    "图标 坐标 描述",
)
OTHER_RECORDS = Idea(
    "quest* mission* tech* research* achievement* unit units enem* monster* loot* event* skill* "
    "spell* upgrade* contract* order* trade* shop* test* save* schematic*",
    "任务 科技 技能",
)


@lru_cache(maxsize=8192)
def operation(name: str) -> str | None:
    """What a field of this name does with the amounts that it holds, if its name tells."""
    first, last = split(name)[:1], split(name)[-1:]
    if ASIDE(name) or TECHNICAL(name) or TIME(name) or CHANCE(name) or is_a_flag(name):
        return None
    if UPKEEP(name) or (COST(name) and RECURRING in split(name)):
        return "upkeep"
    if STORAGE(name):
        return "keep"
    if COST(name) or NEED(name):
        is_price = BUILD(name) or (COST(name) and not (PRODUCTION(name) or INPUT(name)))
        return "cost" if is_price else CONSUME
    if INPUT(name) or ("in",) in (first, last):
        return CONSUME
    if OUTPUT(name) or ("out",) in (first, last):
        return PRODUCE
    if PRODUCTION(name):
        return None if name.endswith("s") and RECIPE(name) else CONSUME if RECIPE(name) else PRODUCE
    if FLOW(name):
        return "flow"
    return "cost" if BUILD(name) and not BUILDINGS(name) else None


def is_called_goods(name: str) -> bool:
    return GOODS(name) and not any(each(name) for each in (INPUT, OUTPUT, COST, UPKEEP))


def is_a_flag(name: str) -> bool:
    """Unity writes `isProducer` as 0 or 1."""
    return split(name)[:1] in (("is",), ("has",), ("can",), ("should",), ("allow",), ("use",))


def is_a_bare_rate(name: str) -> bool:
    """As `goldPerSecond` and `gold_rate` are, which do not say in which direction."""
    is_a_rate = split(name)[-1:] in ((RECURRING,), ("rate",))
    return is_a_rate and bool(subject(name)) and not operation(name)


def subject(name: str, *ignored: Idea) -> str:
    """The resource in a name such as `woodCost` or `造价:coin`; nothing in `baseCost`."""
    known = (INPUT, NEED, OUTPUT, PRODUCTION, COST, BUILD, UPKEEP, STORAGE, FLOW, AMOUNT, FILLER)
    return "_".join(w for w in without(name, *known, RESOURCE, *ignored) if not w.isdecimal())


def without(name: str, *ideas: Idea) -> list[str]:
    """The words of a name that are for none of these ideas."""
    return [word for word in split(name) if not any(idea.has(word) for idea in ideas)]


def is_called_ours(name: str) -> bool:
    """Whether records of this name are what a draft looks for."""
    return BUILDINGS(name) or RECIPE(name)
