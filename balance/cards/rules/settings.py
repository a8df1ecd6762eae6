"""The rules file: the numbers and switches of a match.

A setting is declared here alone. The template, the assumptions, the parameters and the kernels'
table all follow from its declaration.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, model_validator

from balance import limits
from balance.cards.spec import DamageType
from balance.files.reading import Settings, merged, read_settings
from balance.files.records import Many, Name, Setting, Whole, Word, validate
from balance.targets import Targets

Provenance = Literal["format", "rulebook", "client", "assumed", "house rule"]


@dataclass(frozen=True)
class Declared:
    """What is known of a setting. Its `meaning` is a phrase, without a full stop."""

    source: Provenance
    meaning: str
    label: str = ""  # of a number, as a parameter
    within: tuple[int, int] | None = None  # a number's least and most
    top: int = 0  # where its slider ends, unless that follows from its value


def _setting(default: Any, source: Provenance, meaning: str, **number: Any) -> Any:
    declared = Declared(source, meaning, **number)
    least, most = declared.within or (None, None)
    field: Any = Field(default, ge=least, le=most)
    field.metadata.append(declared)
    return field


def _cards(default: int | None, source: Provenance, meaning: str, label: str, top: int) -> Any:
    return _setting(default, source, meaning, label=label, within=(0, limits.HAND), top=top)


def _points(default: int, whose: str, name: str) -> Any:
    meaning = f"the health that {whose} takes at each settlement"
    return _setting(default, "assumed", meaning, label=f"Damage of {name}", within=(0, 1000))


def _settlements(default: int, whose: str, name: str) -> Any:
    meaning, label = f"the settlements that {whose} stays for", f"Settlements that {name} lasts"
    return _setting(default, "assumed", meaning, label=label, within=(1, 100), top=4)


def declarations(table: type[Setting]) -> Iterator[tuple[str, Declared]]:
    """The declared settings of one table of the file."""
    for name, field in table.model_fields.items():
        yield from ((name, each) for each in field.metadata if isinstance(each, Declared))


def _damage_word(raw: Any) -> Any:
    if not isinstance(raw, str):
        return raw
    if (word := raw.strip().upper()) in ("HARMLESS", "NONE", ""):
        return None
    if word not in get_args(DamageType):
        raise ValueError(f"should be {', '.join(get_args(DamageType))} or harmless")
    return word


AnyDamage = Annotated[DamageType | None, BeforeValidator(_damage_word)]
"""A damage type in any letter case; "harmless" or "none" for no damage."""


class Damage(Setting):
    """`[damage]`: health lost to one matter at each settlement."""

    GENERAL: Whole = _points(1, "a GENERAL matter", "general")
    POISONING: Whole = _points(1, "a POISONING matter", "poisoning")
    CORROSION: Whole = _points(1, "a CORROSION matter", "corrosion")
    strong_corrosion: Whole = _points(2, "strong corrosion", "strong corrosion")


class Lasts(Setting):
    """`[lasts]`: the settlements that a matter stays for."""

    GENERAL: Whole = _settlements(1, "a GENERAL matter", "general")
    POISONING: Whole = _settlements(2, "a POISONING matter", "poisoning")
    CORROSION: Whole = _settlements(1, "a CORROSION matter", "corrosion")
    harmless: Whole = _settlements(2, "a harmless matter", "harmless")
    harmless_gas: Whole = _settlements(1, "a harmless gas", "harmless gas")
    generated_water: Whole = _settlements(1, "generated water", "generated water")


class Switches(Setting):
    """Which actions are allowed."""

    attack: bool = _setting(True, "rulebook", "playing a damaging matter on an enemy")
    covert: bool = _setting(True, "rulebook", "playing a harmless matter on an enemy")
    assist: bool = _setting(True, "rulebook", "making what lies before an enemy react into harm")
    defend: bool = _setting(
        True, "rulebook", "reacting a damaging matter away, for oneself or an ally"
    )
    open: bool = _setting(True, "rulebook", "laying an atom card in an enemy's element zone")
    complete: bool = _setting(True, "rulebook", "building an attack on an enemy's opened card")
    dispel: bool = _setting(True, "rulebook", "building on one's own opened card to be rid of it")
    heal: bool = _setting(
        True, "assumed", 'gaining 1 health from a matter with "heal" in its special'
    )
    mulligan: bool = _setting(True, "assumed", "exchanging cards of the hand, once a turn")
    oxygen: bool = _setting(True, "assumed", "discarding an O2 for new cards, once a turn")
    crystallise: bool = _setting(
        True, "assumed", "clearing a soluble matter from one's zone with CRYSTALLIZE"
    )
    extract: bool = _setting(
        True, "assumed", "taking a matter's cards from one's zone to hand with EXTRACT"
    )


ACTIONS = tuple(Switches.model_fields)


class Actions(Switches):
    """`[actions]` for everyone, and `[actions.seat1]` and so on to differ for one seat."""

    seat1: Switches = Switches()
    seat2: Switches = Switches()
    seat3: Switches = Switches()
    seat4: Switches = Switches()

    def allows(self, action: str, seat: int) -> bool:
        """Whether `seat`, counted from 1, may take `action`."""
        own: Switches = getattr(self, f"seat{seat}")
        return bool(getattr(own if action in own.model_fields_set else self, action))


class Seat(Setting):
    """`[seat1]` and so on: what a seat gets beyond the others. Below 0 it is a handicap."""

    extra_health: Whole = _setting(
        0, "house rule", "extra health", within=(-limits.HEALTH, limits.HEALTH)
    )
    extra_draw: Whole = _setting(
        0, "house rule", "extra cards drawn each turn", within=(-limits.HAND, limits.HAND)
    )


class Rules(Setting):
    """All the settings. `model_fields_set` tells those that the user gave from our defaults."""

    players: Whole = _setting(
        2, "client", "the number of seats, from 2 to 4", label="Players", within=(2, 4), top=4
    )
    teams: Many[Many[Whole]] = _setting(
        (), "rulebook", "who plays together, as [[1, 3], [2, 4]]; empty for no teams"
    )
    hand_size: Whole = _setting(
        8,
        "client",
        "the cards dealt, and the most that a hand holds",
        label="Hand size",
        within=(1, limits.HAND),
        top=12,
    )
    draw: Whole = _cards(4, "client", "the cards drawn each turn", "Cards drawn each turn", 8)
    first_round_draw: Whole = _cards(
        3,
        "client",
        "the cards that the first two seats draw in round 1",
        "Cards drawn in the first round",
        8,
    )
    first_seat_deal: Whole | None = _cards(
        None, "assumed", "the cards dealt to the first seat", "Cards dealt to the first seat", 0
    )
    health: Whole = _setting(
        4,
        "client",
        "the health that each player starts with",
        label="Health",
        within=(1, limits.HEALTH),
        top=15,
    )
    mulligan: Whole = _cards(
        3, "assumed", "the most cards that one mulligan exchanges", "Cards in a mulligan", 8
    )
    oxygen_draw: Whole = _cards(
        2, "assumed", "the cards drawn for a discarded O2", "Cards drawn for O2", 6
    )
    kill_draw: Whole = _cards(
        2,
        "assumed",
        "the cards that a team's players each draw for putting someone out",
        "Cards drawn for a kill",
        6,
    )
    max_rounds: Whole = _setting(
        50,
        "assumed",
        "the rounds after which a match is a timeout, won by no one",
        label="Rounds before a timeout",
        within=(1, limits.ROUNDS),
        top=100,
    )
    max_attacks: Whole = _setting(
        limits.HAND,
        "house rule",
        f"the most attacks, assists and completions in a turn; {limits.HAND} for any",
        label="Attacks in a turn, at most",
        within=(1, limits.HAND),
        top=limits.HAND,
    )
    first_attack_round: Whole = _setting(
        1,
        "house rule",
        "the first round in which those are allowed",
        label="First round with attacks",
        within=(1, limits.ROUNDS),
        top=5,
    )
    priority: Word[Literal["highest", "lowest"]] = _setting(
        "highest", "assumed", "which priority fires first when several reactions could"
    )
    draw_at: Word[Literal["end", "start"]] = _setting(
        "end", "assumed", "whether a player draws at the start of the turn or at its end"
    )
    null_damage_is_harmless: bool = _setting(
        True, "assumed", "whether a damage_type of null overrides the categories"
    )
    cardless_products_damage: bool = _setting(
        True, "assumed", "whether a product that holds no cards does damage"
    )
    discard_unused_conditions: bool = _setting(
        True, "assumed", "whether a condition card that no reaction used is lost"
    )
    heal_above_start: bool = _setting(
        False, "assumed", "whether healing can go above the starting health"
    )
    # Where the studies of the network begin, in place of the deck. Matches do not read them.
    start: Many[Name] | None = None
    conditions: Many[Name] | None = None
    damage: Damage = Damage()
    lasts: Lasts = Lasts()
    categories: dict[str, AnyDamage] = Field(default_factory=dict)
    actions: Actions = Actions()
    seat1: Seat = Seat()
    seat2: Seat = Seat()
    seat3: Seat = Seat()
    seat4: Seat = Seat()
    targets: Targets = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _one_damage_for_all(cls, raw: Any) -> Any:
        if isinstance(raw, Mapping) and isinstance(raw.get("damage"), int | float):
            return {
                **raw,
                "damage": dict.fromkeys(("GENERAL", "POISONING", "CORROSION"), raw["damage"]),
            }
        return raw

    @model_validator(mode="after")
    def _teams_share_out_the_seats(self) -> Self:
        seats = sorted(seat for team in self.teams for seat in team)
        whole = (
            seats == list(range(1, self.players + 1)) and len(self.teams) > 1 and all(self.teams)
        )
        if self.teams and not whole:
            raise ValueError(
                f"teams should put each of the seats 1 to {self.players} in one of two or more "
                "lists, as players = 4 with teams = [[1, 3], [2, 4]]"
            )
        return self

    @property
    def team_of(self) -> tuple[int, ...]:
        """The team of each seat, both counted from 0."""
        teams = self.teams or tuple((seat,) for seat in range(1, self.players + 1))
        by_seat = {seat: team for team, seats in enumerate(teams) for seat in seats}
        return tuple(by_seat[seat] for seat in sorted(by_seat))

    @property
    def deals(self) -> tuple[int, ...]:
        """The cards dealt to each seat, which never exceed the hand limit."""
        first = self.hand_size if self.first_seat_deal is None else self.first_seat_deal
        return (min(first, self.hand_size), *[self.hand_size] * (self.players - 1))

    @property
    def seats(self) -> tuple[Seat, ...]:
        return (self.seat1, self.seat2, self.seat3, self.seat4)[: self.players]

    @property
    def healths(self) -> tuple[int, ...]:
        """The health that each seat starts with, which is at least 1."""
        return tuple(max(self.health + seat.extra_health, 1) for seat in self.seats)

    @property
    def draws(self) -> tuple[tuple[int, int], ...]:
        """The cards that each seat draws in round 1, and in each later round."""
        firsts = (self.first_round_draw, self.first_round_draw, self.draw, self.draw)
        return tuple(
            (max(first + seat.extra_draw, 0), max(self.draw + seat.extra_draw, 0))
            for first, seat in zip(firsts, self.seats, strict=False)
        )

    def changed(self, changes: Mapping[str, Any]) -> "Rules":
        """These rules with some settings changed, and the rest kept."""
        return read_rules(merged(self.as_written(), changes))[0]

    def as_written(self) -> dict[str, Any]:
        """The settings that were given, as plain values that load back equal."""
        written = self.model_dump(mode="json", exclude_unset=True, exclude_none=True)
        if self.categories:
            written["categories"] = {
                category: damage or "harmless" for category, damage in self.categories.items()
            }
        return written


def read_rules(settings: Settings) -> tuple[Rules, str]:
    """Rules from a TOML file or a dict, and what to call their source in messages."""
    raw, file = read_settings(settings, "rules")
    return validate(Rules, raw, file), file
