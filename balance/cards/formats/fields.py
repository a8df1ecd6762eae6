"""The fields of the JSON format, the ways of writing them that are accepted, and their meaning."""

import sys
import unicodedata
from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints
from pydantic_core import PydanticUseDefault

from balance import limits
from balance.cards.names import with_english
from balance.cards.rules import AnyDamage
from balance.cards.spec import DEFAULT_COUNT, Card, Definition, Matter, Reaction
from balance.files.records import Number, Record, Whole
from balance.files.tree import folded
from balance.formatting import whole_if_possible


def _in_one_language(raw: Any) -> Any:
    """Of a map of locales, English; failing that the first by locale, as servers sort keys."""
    if not isinstance(raw, dict):
        return raw
    locales = sorted(raw, key=lambda locale: (not locale.casefold().startswith("en"), locale))
    return next((raw[locale] for locale in locales if raw[locale]), "")


def _without_blanks(raw: Any) -> Any:
    if isinstance(raw, dict) and raw:
        raise ValueError('should be a list of names, with repeats, as ["H", "H", "O"]')
    items = raw if isinstance(raw, list) else [raw]
    if len(items) > limits.DEFINITION_ITEMS:
        raise ValueError(
            f"{len(items):,} items is more than the limit of {limits.DEFINITION_ITEMS:,}"
        )
    return [item for item in items if item not in (None, {}) and str(item).strip()]


def _default_if_blank(raw: Any) -> Any:
    """An empty cell of the spreadsheet that the JSON was made from."""
    if isinstance(raw, str) and not raw.strip():
        raise PydanticUseDefault
    return raw


def _keyword(**spellings: str) -> BeforeValidator:
    """Reads a word that the rules act on in any letter case, and in French and Chinese too."""
    meanings = {each: word for word, more in spellings.items() for each in (word, *more.split())}
    return BeforeValidator(
        lambda raw: meanings.get(folded(raw), raw) if isinstance(raw, str) else raw
    )


_DAMAGE_WORDS = _keyword(
    harmless="inoffensif aucun 无 无害 无伤害",
    general="generaux 一般 普通",
    poisoning="poison poisonous toxic empoisonnement toxique 中毒 有毒",
    corrosion="corrosive corrosif 腐蚀 腐蚀性",
)
_MAY_BE_BLANK = BeforeValidator(_default_if_blank)

Flag = Annotated[bool, _MAY_BE_BLANK]
Count = Annotated[Whole, Field(ge=-limits.DECK, le=limits.DECK), _MAY_BE_BLANK]
Text = Annotated[str, StringConstraints(strip_whitespace=True), Field(coerce_numbers_to_str=True)]
Localised = Annotated[Text, BeforeValidator(_in_one_language)]
# Analyses look ids up millions of times, which is far quicker if equal ones are one object.
Term = Annotated[
    Text, AfterValidator(partial(unicodedata.normalize, "NFC")), AfterValidator(sys.intern)
]
Terms = Annotated[tuple[Term, ...], BeforeValidator(_without_blanks)]
Conditions = Annotated[Terms, AfterValidator(lambda terms: tuple(dict.fromkeys(terms)))]
Special = Annotated[Term, _keyword(heal="soin 治疗")]
FileNames = Annotated[dict[str, Any], BeforeValidator(lambda raw: {} if raw == [] else raw)]
Priority = Annotated[
    Number,
    Field(ge=-limits.PRIORITY, le=limits.PRIORITY),
    AfterValidator(whole_if_possible),
    _MAY_BE_BLANK,
]


class IndexRecord(Record):
    """`index.json`."""

    name: Localised = ""


class AssetRecord(Record):
    """`asset/list.json`: a file name for each picture and sound."""

    pics: FileNames = Field(default_factory=dict)
    sounds: FileNames = Field(default_factory=dict)


class CardRecord(Record):
    """A card's definition."""

    id: Text = ""
    name: Localised = ""
    name_en: Text = ""
    type: Annotated[Term, _keyword(atom="atome 原子", condition="条件")] = ""
    category: Term = ""
    count: Count = DEFAULT_COUNT
    effects: Conditions = ()
    pic: Text = ""


class MatterRecord(Record):
    """A matter's definition."""

    meaningful_nulls = frozenset({"damage_type"})

    id: Text = ""
    name: Localised = ""
    name_en: Text = ""
    formula: Text = ""
    composition: Terms = ()
    state: Text = ""
    solubility: Annotated[Text, _keyword(soluble="yes true oui 可溶 易溶 溶 是")] = ""
    categories: Terms = ()
    damage_type: Annotated[AnyDamage, _DAMAGE_WORDS] = None
    corrosion_strength: Annotated[Term, _keyword(strong="fort forte 强")] = ""
    is_illegal_attack: Flag = False
    is_harmless_gas: Flag = False
    is_generated_water: Flag = False
    special: Annotated[tuple[Special, ...], BeforeValidator(_without_blanks)] = ()


class ReactionRecord(Record):
    """A reaction's definition."""

    id: Text = ""
    reactants: Terms = ()
    products: Terms = ()
    conditions: Conditions = ()
    priority: Priority = 0


RECORDS: dict[str, type[Record]] = {
    "card": CardRecord,
    "matter": MatterRecord,
    "reaction": ReactionRecord,
}
FIELD_NAMES = {kind: frozenset(record.model_fields) for kind, record in RECORDS.items()}


def defined(id: str, record: Record, raw: Mapping[str, Any], file: str) -> Definition:
    """What a `record`, read from `raw`, defines. The names of other things stay as written."""
    values: dict[str, Any] = vars(record) | {"id": sys.intern(id), "fields": raw, "file": file}
    if isinstance(record, ReactionRecord):
        return Reaction(**values)
    name, english = values["name"], values.pop("name_en")
    own = values.get("formula") or name or id
    locales = field_of(raw, "name")
    names = (own, name, english, *(locales.values() if isinstance(locales, dict) else ()))
    values["names"] = tuple(dict.fromkeys([each for each in names if each and type(each) is str]))
    values["name"] = with_english(own, english)
    if isinstance(record, CardRecord):
        return Card(**values)
    values["declared_damage"] = values.pop("damage_type")
    return Matter(**values, declares_damage="damage_type" in record.model_fields_set)


def stated(kind: str, raw: Mapping[str, Any]) -> dict[str, Any]:
    """The value of each field of a sound definition. `damage_type` is there only if it is given."""
    record = RECORDS[kind].model_validate(raw)
    unset = record.meaningful_nulls - record.model_fields_set
    return {name: getattr(record, name) for name in RECORDS[kind].model_fields if name not in unset}


def spelling(raw: Mapping[str, Any], name: str) -> str:
    """The key under which a definition has the field `name`, in whatever letter case."""
    if name in raw:
        return name
    return next((key for key in raw if key.strip().casefold() == name), name)


def field_of(raw: Mapping[str, Any], name: str) -> Any:
    """A field as it is written, or None."""
    return raw.get(spelling(raw, name))


def unknown_fields(kind: str, raw: Mapping[str, Any]) -> dict[str, Any]:
    """Those that are no part of the format."""
    ours = FIELD_NAMES[kind]
    return {key: raw[key] for key in raw if key not in ours and key.strip().casefold() not in ours}
