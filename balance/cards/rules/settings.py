"""The rules file: the numbers and switches of a match."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from balance import limits
from balance.cards.spec import DamageType
from balance.files.reading import Settings, merged, read_settings
from balance.files.records import Many, Name, Setting, Whole, Word, validate
from balance.targets import Targets

Cards = Annotated[Whole, Field(ge=0, le=limits.HAND)]
Points = Annotated[Whole, Field(ge=0, le=1000)]
Settlements = Annotated[Whole, Field(ge=1, le=100)]


def _damage_word(raw: Any) -> Any:
    if isinstance(raw, str):
        return None if raw.strip().lower() in ("harmless", "none", "") else raw.strip().upper()
    return raw


AnyDamage = Annotated[DamageType | None, BeforeValidator(_damage_word)]
"""A damage type in any letter case; "harmless" or "none" for no damage."""


class Damage(Setting):
    """`[damage]`: health lost to one matter at each settlement."""

    GENERAL: Points = 1
    POISONING: Points = 1
    CORROSION: Points = 1
    strong_corrosion: Points = 2


class Lasts(Setting):
    """`[lasts]`: the settlements that a matter stays for."""

    GENERAL: Settlements = 1
    POISONING: Settlements = 2
    CORROSION: Settlements = 1
    harmless: Settlements = 2
    harmless_gas: Settlements = 1
    generated_water: Settlements = 1


class Switches(Setting):
    """Which actions are allowed."""

    attack: bool = True
    covert: bool = True
    assist: bool = True
    defend: bool = True
    open: bool = True
    complete: bool = True
    dispel: bool = True
    heal: bool = True
    mulligan: bool = True
    oxygen: bool = True
    crystallise: bool = True
    extract: bool = True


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

    extra_health: Annotated[Whole, Field(ge=-limits.HEALTH, le=limits.HEALTH)] = 0
    extra_draw: Annotated[Whole, Field(ge=-limits.HAND, le=limits.HAND)] = 0


class Rules(Setting):
    """All the settings. `model_fields_set` tells those that the user gave from our defaults."""

    players: Annotated[Whole, Field(ge=2, le=4)] = 2
    teams: Many[Many[Whole]] = ()
    hand_size: Annotated[Whole, Field(ge=1, le=limits.HAND)] = 8
    draw: Cards = 4
    first_round_draw: Cards = 3
    first_seat_deal: Cards | None = None
    health: Annotated[Whole, Field(ge=1, le=limits.HEALTH)] = 4
    mulligan: Cards = 3
    oxygen_draw: Cards = 2
    kill_draw: Cards = 2
    max_rounds: Annotated[Whole, Field(ge=1, le=limits.ROUNDS)] = 50
    max_attacks: Annotated[Whole, Field(ge=1, le=limits.HAND)] = limits.HAND  # the most is no limit
    first_attack_round: Annotated[Whole, Field(ge=1, le=limits.ROUNDS)] = 1
    priority: Word[Literal["highest", "lowest"]] = "highest"
    draw_at: Word[Literal["end", "start"]] = "end"
    null_damage_is_harmless: bool = True
    cardless_products_damage: bool = True
    discard_unused_conditions: bool = True
    heal_above_start: bool = False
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
