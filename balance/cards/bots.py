"""Who can sit at the table: a built-in bot, greedy with other tastes, or a user's function."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from numbers import Real
from random import Random
from typing import Any

from balance.errors import DataError, suggest
from balance.formatting import counted, listing

BUILT_IN = ("random", "greedy", "search")
STRONGEST_TASTE = 100


@dataclass(frozen=True, repr=False)
class Greedy:
    """The greedy bot with other tastes. Each is 1 by default, and 0 for not caring at all."""

    attack: float = 1  # for dealing damage
    defence: float = 1  # for averting damage, and for healing
    hoarding: float = 1  # for keeping cards
    setting_up: float = 1  # for plays that only prepare another

    def __post_init__(self) -> None:
        for name, taste in asdict(self).items():
            if not isinstance(taste, Real) or not 0 <= float(taste) <= STRONGEST_TASTE:
                cause = f"should be a number from 0 to {STRONGEST_TASTE}, not {taste!r}"
                raise DataError(cause, place=name)

    @property
    def percents(self) -> tuple[int, ...]:
        """The tastes as the engine reads them."""
        return tuple(math.ceil(round(100 * taste, 6)) for taste in asdict(self).values())

    def __repr__(self) -> str:
        unusual = (f"{name}={taste:g}" for name, taste in asdict(self).items() if taste != 1)
        return f"Greedy({', '.join(unusual)})"


TASTES = tuple(each.name for each in fields(Greedy))


@dataclass(frozen=True)
class Move:
    """A legal move. Cards and matters are ids, and seats count from 1."""

    action: str  # "end" ends the turn
    target: int
    matter: str | None = None
    conditions: tuple[str, ...] = ()  # the condition cards that are played with it
    cards: tuple[str, ...] = ()  # all that leave the hand; none yet for a mulligan
    # How it changes the damage still to come in the target's zone, and whether it makes the
    # target's next settlement deadly (1) or averts that (-1).
    damage: int = field(default=0, compare=False)
    lethal: int = field(default=0, compare=False)
    score: int = field(default=0, compare=False)  # greedy's liking; ending the turn has 0

    def exchanging(self, cards: Iterable[str]) -> "Move":
        """The mulligan of these cards. One that names none exchanges cards at random."""
        return replace(self, cards=(cards,) if isinstance(cards, str) else tuple(cards))


@dataclass(frozen=True)
class Lying:
    """A matter in a reaction zone."""

    matter: str
    source: int  # the seat that has the credit
    settlements_left: int
    cards: tuple[str, ...]


@dataclass(frozen=True)
class SeatView:
    """What everyone can see of a seat."""

    team: int
    health: int
    hand_size: int
    zone: tuple[Lying, ...]  # oldest first
    conditions: tuple[str, ...]  # the condition cards that wait in its zone
    opened: str | None  # the card in its element zone


@dataclass(frozen=True)
class View:
    """All that the seat whose turn it is may see."""

    seat: int
    round: int
    hand: tuple[str, ...]
    players: Mapping[int, SeatView]  # by seat
    deck_size: int
    discard: tuple[str, ...]
    used: frozenset[str]  # the actions taken so far this turn
    attacks: int  # those made so far this turn
    greedy_move: Move  # what greedy would do, with the cards of its mulligan

    @property
    def me(self) -> SeatView:
        return self.players[self.seat]

    @property
    def enemies(self) -> list[int]:
        """The seats of other teams that are still in."""
        players = self.players.items()
        return [seat for seat, each in players if each.health and each.team != self.me.team]


BotFunction = Callable[[View, Sequence[Move], Random], Move]
Bot = str | Greedy | BotFunction
Bots = Bot | Iterable[Bot]


def read_bot(given: Any) -> Bot:
    """A bot from what a user gave: a name, tastes as `Greedy` or a dict, or a function."""
    if isinstance(given, Mapping):
        if unknown := [str(name) for name in given if name not in TASTES]:
            fix = suggest(unknown[0], TASTES) or f"The tastes are {listing(TASTES)}."
            raise DataError(f"there is no taste {unknown[0]!r}", place="bots", fix=fix)
        given = Greedy(**given)
    if given is Greedy or (isinstance(given, Greedy) and given == Greedy()):
        return "greedy"
    if isinstance(given, Greedy) or callable(given):
        return given
    name = str(given).strip().lower()
    if name not in BUILT_IN:
        fix = suggest(name, BUILT_IN) or f"The bots are {listing(BUILT_IN)}."
        raise DataError(f"there is no bot {name!r}", place="bots", fix=fix)
    return name


def seat_bots(given: Any, players: int) -> tuple[Bot, ...]:
    """The bot in each seat, from one for all or a list."""
    is_one = isinstance(given, str | Mapping) or not isinstance(given, Iterable)
    bots = tuple(map(read_bot, [given] * players if is_one else given))
    if len(bots) != players:
        cause = f"{counted(len(bots), 'bot')} for {players} seats"
        raise DataError(cause, place="bots", fix="Give one bot, or a list with one for each seat.")
    return bots


def bot_name(bot: Bot) -> str:
    """'greedy', 'Greedy(attack=2)', or 'cautious()' for a function."""
    if isinstance(bot, str | Greedy):
        return str(bot)
    function = getattr(bot, "func", bot)  # that of a `partial`
    return f"{getattr(function, '__name__', type(function).__name__)}()"


def bot_code(bot: Bot) -> str:
    """How a program names it, once it has imported `balance` and defined the user's functions."""
    if isinstance(bot, str):
        return repr(bot)
    if isinstance(bot, Greedy):
        return f"balance.{bot}"
    name = bot_name(bot).removesuffix("()")
    return name if name.isidentifier() else "my_bot"
