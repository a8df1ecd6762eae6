"""A game's cards, matters and reactions, whichever layout they came from.

References are resolved to ids. One that names nothing stays as written, for the audit to find.
`fields` is the definition as it was read, unknown fields included.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, TypeVar

from balance.findings import Finding

Derived = TypeVar("Derived")

DamageType = Literal["GENERAL", "POISONING", "CORROSION"]
DAMAGE_TYPES: tuple[DamageType, ...] = ("GENERAL", "POISONING", "CORROSION")  # earliest first

DEFAULT_COUNT = 4
REACTION_ROUNDS = 32

_ACTION_OF_EFFECT = {"CRYSTALLIZE": "crystallise", "EXTRACT": "extract"}


@dataclass(frozen=True)
class Named:
    id: str
    name: str  # for tables, pictures and sentences, as "点燃 (Ignite)"
    # Every name that the data gives it, its own first.
    names: tuple[str, ...] = field(default=(), compare=False, kw_only=True)

    @property
    def own_name(self) -> str:
        """Its name as the data has it. A matter's is its formula, else its name, else its id."""
        return self.names[0] if self.names else self.name


@dataclass(frozen=True)
class Card(Named):
    type: str = ""
    category: str = ""
    count: int = DEFAULT_COUNT
    effects: tuple[str, ...] = ()
    pic: str = ""
    fields: Mapping[str, Any] = field(default_factory=dict, compare=False)
    file: str = field(default="", compare=False)

    @property
    def copies(self) -> int:
        """How many are in the deck."""
        return max(self.count, 0)

    @property
    def is_atom(self) -> bool:
        """Whether it stands for an element, and not for a condition or a trick."""
        return self.type.casefold() == "atom" or (
            not self.effects and self.type.casefold() != "condition"
        )

    @property
    def actions(self) -> list[str]:
        """The actions that its effects stand for, which need no reaction to be of use."""
        effects = {effect.upper() for effect in self.effects}
        return [action for effect, action in _ACTION_OF_EFFECT.items() if effect in effects]


@dataclass(frozen=True)
class Matter(Named):
    formula: str = ""
    composition: tuple[str, ...] = ()  # card ids, with repeats; empty when missing
    state: str = ""
    solubility: str = ""
    categories: tuple[str, ...] = ()
    declares_damage: bool = False  # `damage_type` was written, if only as null
    declared_damage: DamageType | None = None
    corrosion_strength: str = ""
    is_illegal_attack: bool = False
    is_harmless_gas: bool = False
    is_generated_water: bool = False
    special: tuple[str, ...] = ()
    fields: Mapping[str, Any] = field(default_factory=dict, compare=False)
    file: str = field(default="", compare=False)
    unedited: "Matter | None" = field(default=None, compare=False, repr=False)

    @cached_property
    def needs(self) -> Mapping[str, int]:
        """Copies of each card in its composition."""
        return Counter(self.composition)

    @property
    def is_strong(self) -> bool:
        """Whether it is strong, which counts only if it corrodes."""
        return self.corrosion_strength.casefold() == "strong"

    @property
    def is_soluble(self) -> bool:
        return self.solubility.casefold() == "soluble"

    @property
    def heals(self) -> bool:
        return "heal" in map(str.casefold, self.special)


@dataclass(frozen=True)
class Reaction:
    id: str
    reactants: tuple[str, ...] = ()  # matter ids, with repeats
    products: tuple[str, ...] = ()
    conditions: tuple[str, ...] = ()  # without repeats
    priority: int | float = 0
    fields: Mapping[str, Any] = field(default_factory=dict, compare=False)
    file: str = field(default="", compare=False)


Definition = Card | Matter | Reaction


@dataclass(frozen=True)
class CardSet:
    """All the definitions of a game, by id.

    They are in order of id, so that no result depends on the order in which a source lists them.
    """

    name: str = field(compare=False)  # often just that of its folder
    cards: Mapping[str, Card]
    matters: Mapping[str, Matter]
    reactions: Mapping[str, Reaction]
    # Reactions that are no part of the game, but that a parameter can bring back.
    switched_off: Mapping[str, Reaction] = field(default_factory=dict, compare=False, kw_only=True)
    info: Mapping[str, Any] = field(default_factory=dict, compare=False)  # the source's index
    assets: Mapping[str, Any] | None = field(default=None, compare=False)  # its asset list
    source: str = field(default="", compare=False)  # a path or a URL; empty for a dict
    findings: tuple[Finding, ...] = field(default=(), compare=False)  # noticed while reading
    # For a game from disk: what its files held, and the mapping, a path or a dict, that read them.
    as_loaded: "CardSet | None" = field(default=None, compare=False, repr=False)
    mapping: Any = field(default=None, compare=False)
    # The ids of each kind in the source's order, for showing and saving them.
    listed: Mapping[str, tuple[str, ...]] = field(default_factory=dict, compare=False)
    # Other names that a reference may use, such as file names: by kind, then by id.
    aliases: Mapping[str, Mapping[str, tuple[str, ...]]] = field(
        default_factory=dict, compare=False
    )

    @property
    def deck_size(self) -> int:
        return sum(card.copies for card in self.cards.values())

    @cached_property
    def every_reaction(self) -> Mapping[str, Reaction]:
        """Those that are switched off too."""
        return dict(sorted({**self.switched_off, **self.reactions}.items()))

    def remembered(self, key: Hashable, derive: Callable[[], Derived]) -> Derived:
        """What follows from the definitions and from `key` alone. It is shared: do not change it.

        Studies play one set of cards under many rules, and most rules leave most of it alone.
        """
        if key not in self._known:
            self._known[key] = derive()
        return self._known[key]

    @cached_property
    def _known(self) -> dict[Hashable, Any]:
        return {}

    def __getstate__(self) -> dict[str, Any]:
        """A worker is sent the definitions, without all that was remembered of them."""
        return {name: value for name, value in vars(self).items() if name != "_known"}

    def as_listed(self, kind: str) -> dict[str, Any]:
        """The definitions of a kind ("card", "matter" or "reaction") in the source's order."""
        items = getattr(self, f"{kind}s")
        return {key: items[key] for key in (*self.listed.get(kind, ()), *items) if key in items}

    def is_sound(self, reaction: Reaction) -> bool:
        """Whether it has reactants and products, all defined. Any other never fires."""
        are_defined = map(self.matters.__contains__, reaction.reactants + reaction.products)
        return bool(reaction.reactants and reaction.products) and all(are_defined)
