"""One match, told move by move in the game's own names."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from balance.cards.engine.arrays import Records
from balance.cards.engine.simulation import Position
from balance.cards.engine.state import MatchEvent
from balance.cards.names import equation
from balance.cards.rules import ACTIONS, Rules
from balance.cards.spec import CardSet
from balance.formatting import capitalised, counted, listing

_SENTENCES = {
    "attack": "{seat} attacks {target} with {play}.",
    "covert": "{seat} slips {play} into {target}'s zone.",
    "assist": "{seat} assists against {target} with {play}.",
    "defend": "{seat} defends {target} with {play}.",
    "open": "{seat} opens {cards} in {target}'s element zone.",
    "complete": "{seat} completes the card in {target}'s element zone into {matter} with {cards}.",
    "dispel": "{seat} dispels the card in their element zone into {matter} with {cards}.",
    "heal": "{seat} heals {target} with {matter}.",
    "mulligan": "{seat} discards {cards} for new cards.",
    "oxygen": "{seat} discards {matter} for new cards.",
    "crystallise": "{seat} crystallises {matter} out of their zone with {cards}.",
    "extract": "{seat} extracts {matter} from their zone with {cards}.",
}
_UNTOLD = (MatchEvent.DEALT, MatchEvent.IDLED, MatchEvent.LANDED, MatchEvent.ROUND_BEGAN)
# These say more about the event before them.
_DETAILS = (
    MatchEvent.BUILT,
    MatchEvent.CLEARED,
    MatchEvent.PLAYED,
    MatchEvent.RETURNED,
    MatchEvent.CREDITED,
)
# A run of these is told in one sentence.
_LISTED = (MatchEvent.DRAWN, MatchEvent.DEFENDED, MatchEvent.EXPIRED)


class _Logged(NamedTuple):
    round: int
    turn: int
    event: int
    seat: int
    subject: int
    amount: int
    place: int  # in the log


def tell_match(
    cards: CardSet, rules: Rules, log: Records, positions: Sequence[Position]
) -> pd.DataFrame:
    """By step: `round, seat, action, text`, and that seat's `health` afterwards.

    The first row, whose action is "summary", tells how it ended. `seat1_health, seat1_hand,
    seat1_zone` and so on show the table once the move, and all that follows from it, is over.
    """
    teller, rows = _Teller(cards, rules), []
    events = [position.events for position in positions]
    tables = [_table(cards, position) for position in positions]
    for group in _sentences(_Logged._make((*entry, at)) for at, entry in enumerate(log.tolist())):
        seat, action, text = teller.tell(group)
        told = {"round": group[0].round, "seat": seat + 1, "action": action}
        told |= {"text": capitalised(text), "health": teller.health[seat]}
        rows.append(told | tables[bisect_right(events, group[0].place)])
    summary = _summary(cards, log, rows[-1], teller.health)
    opening = rows[0] | {"action": "summary", "text": summary}
    return pd.DataFrame([opening, *rows]).rename_axis("step")


def _summary(cards: CardSet, log: Records, last: Mapping[str, Any], health: Sequence[int]) -> str:
    names = [matter.name for matter in cards.matters.values()]
    damage: Counter[str] = Counter()
    for entry in log[log["event"] == MatchEvent.DAMAGED]:
        damage[names[entry["subject"]]] += int(entry["amount"])
    worst = listing([f"{name} ({points})" for name, points in damage.most_common()], 3)
    left = ", ".join(f"{_seat(seat)} has {points}" for seat, points in enumerate(health))
    fired = counted(int((log["event"] == MatchEvent.FIRED).sum()), "reaction")
    return (
        f"{last['text']} It took {counted(last['round'], 'round')} and {fired}. "
        f"{f'The damage came from {worst}' if damage else 'Nothing did damage'}. "
        f"Health at the end: {left}."
    )


def _table(cards: CardSet, position: Position) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    for seat, player in position.players.items():
        zone = [cards.matters[each.matter].name for each in player.zone]
        zone += [cards.cards[card].name for card in player.conditions]
        zone += [f"{cards.cards[player.opened].name} (opened)"] if player.opened else []
        columns[f"seat{seat}_health"] = player.health
        columns[f"seat{seat}_hand"] = ", ".join(cards.cards[c].name for c in position.hands[seat])
        columns[f"seat{seat}_zone"] = ", ".join(zone)
    return columns


def _sentences(entries: Iterable[_Logged]) -> list[list[_Logged]]:
    """The entries, grouped by the sentence that tells them."""
    groups: list[list[_Logged]] = []
    for entry in entries:
        if entry.event in _UNTOLD:
            continue
        if groups and _continues(groups[-1][0], entry):
            groups[-1].append(entry)
        else:
            groups.append([entry])
    return groups


def _continues(first: _Logged, entry: _Logged) -> bool:
    if entry.event in _DETAILS or entry.event == first.event == MatchEvent.WON:
        return True
    return entry.event in _LISTED and entry[:4] == first[:4]


def _seat(seat: int) -> str:
    return f"seat {seat + 1}"


def _all(names: Iterable[str]) -> str:
    listed = list(names)
    return listing(listed, len(listed))


def _subjects(group: Sequence[_Logged], *events: int) -> Iterator[int]:
    return (entry.subject for entry in group if entry.event in events)


class _Teller:
    """Words for each group of entries, keeping count of health on the way."""

    def __init__(self, cards: CardSet, rules: Rules) -> None:
        self._set = cards
        self._cards, self._matters = list(cards.cards.values()), list(cards.matters.values())
        self._reactions = list(cards.reactions.values())
        self._last_action = ""
        self.health = list(rules.healths)

    def tell(self, group: Sequence[_Logged]) -> tuple[int, str, str]:
        """The seat that it is about, a word for what happens, and the sentence."""
        first = group[0]
        if first.event == MatchEvent.ACTED:
            self._last_action = (*ACTIONS, "end turn")[first.subject]
            return first.turn, self._last_action, self._action(self._last_action, group)
        return first.seat, *self._consequence(first, group)

    def _consequence(self, first: _Logged, group: Sequence[_Logged]) -> tuple[str, str]:
        seat = _seat(first.seat)
        match first.event:
            case MatchEvent.DRAWN if first.round == 0:
                return "deal", f"{seat} is dealt {self._card_names(group, MatchEvent.DRAWN)}."
            case MatchEvent.DRAWN:
                verb = "takes" if self._last_action == "extract" else "draws"
                return "draw", f"{seat} {verb} {self._card_names(group, MatchEvent.DRAWN)}."
            case MatchEvent.FIRED:
                reaction = equation(self._set, self._reactions[first.subject])
                return "reaction", f"in {seat}'s zone, {reaction}."
            case MatchEvent.DEFENDED:
                return "defended", f"{seat} is rid of {self._matter_names(group, first.event)}."
            case MatchEvent.EXPIRED:
                spent = self._matter_names(group, first.event)
                return "expiry", f"time is up for {spent} in {seat}'s zone."
            case MatchEvent.DAMAGED:
                self.health[first.seat] -= first.amount
                cause = f"{_seat(group[1].subject)}'s {self._matters[first.subject].name}"
                left = self.health[first.seat]
                return "damage", f"{seat} loses {first.amount} health to {cause}, leaving {left}."
            case MatchEvent.KILLED:
                return "out", f"{seat} is put out by {_seat(first.subject)}."
            case MatchEvent.SHUFFLED:
                return "shuffle", "the discard pile is shuffled into a new deck."
            case MatchEvent.WON:
                winners = _all(map(_seat, sorted(_subjects(group, MatchEvent.WON))))
                return "end", f"{winners} {'wins' if len(group) == 1 else 'win'} the match."
        return "end", f"no one has won after {counted(first.round, 'round')}: a timeout."

    def _action(self, action: str, group: Sequence[_Logged]) -> str:
        seat, target = group[0].turn, group[0].seat
        self.health[target] += action == "heal"
        return _SENTENCES.get(action, "{seat} ends the turn.").format(
            seat=_seat(seat),
            target="themselves" if target == seat else _seat(target),
            matter=self._matter_names(group, MatchEvent.BUILT, MatchEvent.CLEARED),
            cards=self._card_names(group, MatchEvent.PLAYED, MatchEvent.RETURNED),
            play=self._play(group),
        )

    def _play(self, group: Sequence[_Logged]) -> str:
        """The matter and the condition cards, which are spent after the matter's own."""
        built = [self._matters[matter] for matter in _subjects(group, MatchEvent.BUILT)]
        spent = [self._cards[card].name for card in _subjects(group, MatchEvent.PLAYED)]
        conditions = spent[sum(len(matter.composition) for matter in built) :]
        return _all([*(matter.name for matter in built), *conditions])

    def _card_names(self, group: Sequence[_Logged], *events: int) -> str:
        copies = Counter(self._cards[card].name for card in sorted(_subjects(group, *events)))
        return _all(name if count == 1 else f"{name} ×{count}" for name, count in copies.items())

    def _matter_names(self, group: Sequence[_Logged], *events: int) -> str:
        return _all(self._matters[matter].name for matter in _subjects(group, *events))
