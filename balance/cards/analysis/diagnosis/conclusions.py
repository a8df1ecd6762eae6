"""What a report says of a card game, as claims that other matches can bear out or refute.

The strongest card is tested against every other, and shown against its closest rival. Reactions
that never fired are tested together, by the share of matches in which any fires. Their line allows
for what other luck alone would bring out, estimated from the reactions that fired in one match.
"""

import math
from collections.abc import Iterator
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from balance.cards.analysis.counters import PRACTICAL
from balance.cards.analysis.diagnosis import symptoms
from balance.cards.matches import Matches
from balance.formatting import counted, number, percent
from balance.montecarlo.intervals import TAIL

# What "never" is taken to mean, as a share of matches, once the luck may differ.
_RARE = 0.05
# An action matters when a seat's win rate falls by more than this without it.
_MATTERS = 0.02


class Measure(NamedTuple):
    """A number made from the `metrics` of each match.

    - `plain`: the one metric as it is.
    - `decided`: the one metric, over the matches that had a winner.
    - `lead`: the first metric less the second.
    - `any`: whether any of the metrics was above 0.
    - `valued`: whether the one metric had a value.
    - `worth`: the win rate that a seat loses without the one action, averaged over the seats.
    """

    how: Literal["plain", "decided", "lead", "any", "valued", "worth"]
    metrics: tuple[str, ...]


class Criterion(NamedTuple):
    """A measure, and the range in which it supports its conclusion."""

    label: str
    measure: Measure
    low: float = -math.inf
    high: float = math.inf


class Conclusion(NamedTuple):
    """A statement that stands as long as all its checks do."""

    key: str
    statement: str
    checks: list[Criterion]


def conclusions(result: Matches) -> list[Conclusion]:
    """The targets, the seats, the timeouts, and each thing that stands out in play."""
    looks = _targets, _seats, _timeouts, _strongest, _cards, _attacks, _reactions, _actions
    return [conclusion for look in looks for conclusion in look(result)]


def action_conclusions(values: pd.DataFrame) -> Iterator[Conclusion]:
    """For each row of `action_values`, that the action matters or that it does not."""
    for action, difference in values["difference"].to_dict().items():
        worth = partial(Criterion, f"worth.{action}", Measure("worth", (action,)))
        if -difference > _MATTERS:
            side, checks = "over", [worth(low=_MATTERS)]
        else:
            side, checks = "at most", [worth(high=_MATTERS)]
        statement = f"The action {action} is worth {side} {_MATTERS * 100:.0f} points of win rate."
        yield Conclusion(f"action-worth.{action}", statement, checks)


def _plain(metric: str, low: float = -math.inf, high: float = math.inf) -> list[Criterion]:
    return [Criterion(metric, Measure("plain", (metric,)), low, high)]


def _targets(result: Matches) -> Iterator[Conclusion]:
    for metric, bounds in result.rules.targets.items():
        mean = result.targets["mean"][metric]
        wanted = bounds.describe(share=result.estimate.simulation.metrics.is_share(metric))
        if math.isnan(mean):
            valued = Criterion(
                "matches that give it a value", Measure("valued", (metric,)), high=_RARE
            )
            verb, checks = "has no value, and so misses", [valued]
        elif mean > bounds.high:
            verb, checks = "is above", _plain(metric, low=bounds.high)
        elif mean < bounds.low:
            verb, checks = "is below", _plain(metric, high=bounds.low)
        else:
            verb, checks = "meets", _plain(metric, bounds.low, bounds.high)
        yield Conclusion(f"target.{metric}", f"{metric} {verb} its target, {wanted}.", checks)


def _seats(result: Matches) -> Iterator[Conclusion]:
    if len(set(result.bots)) > 1 or not result.seats["win_rate"].any():
        return
    low, high = symptoms.fair_range(result)
    advantages = symptoms.unfair_seats(result)["advantage"].sort_values(ascending=False)
    first_seats = list(result.seats["team"].drop_duplicates().index)
    # Of two teams, the one says all about the other.
    most = 1 if len(first_seats) == 2 else len(first_seats)

    def share(seat: int, low: float = -math.inf, high: float = math.inf) -> Criterion:
        measure = Measure("decided", (f"win_rate.seat{seat}",))
        return Criterion(f"seat {seat}'s share of the wins", measure, low, high)

    if advantages.empty:
        checks = [share(seat, low, high) for seat in first_seats[:most]]
        yield Conclusion("fair-seats", "No seat has a clear advantage.", checks)
    for seat in advantages.index[:most]:
        if advantages[seat] > 0:
            claim, check = f"an advantage: over {percent(high)}", share(seat, low=high)
        else:
            claim, check = f"a handicap: under {percent(low)}", share(seat, high=low)
        statement = f"{symptoms.team_name(result, seat)} has {claim} of the wins."
        yield Conclusion(f"seat-advantage.seat{seat}", statement, [check])


def _timeouts(result: Matches) -> Iterator[Conclusion]:
    if "timeout_rate" in result.rules.targets:
        return
    line = symptoms.TIMEOUTS
    if result.summary["mean"]["timeout_rate"] > line:
        side, checks = "Over", _plain("timeout_rate", low=line)
    else:
        side, checks = "At most", _plain("timeout_rate", high=line)
    yield Conclusion("timeouts", f"{side} {percent(line)} of matches time out.", checks)


def _strongest(result: Matches) -> Iterator[Conclusion]:
    lifts, names = symptoms.known_lifts(result), result.cards["name"]
    if len(lifts) < 2 or (best := lifts.idxmax()) not in symptoms.lifts_beyond(result, 0).index:
        return
    checks = [
        Criterion(
            f"its lead in win lift over {names[rival]}",
            Measure("lead", (f"win_lift.{best}", f"win_lift.{rival}")),
            low=0,
        )
        for rival in lifts.index.drop(best)
    ]
    yield Conclusion("strongest-card", f"{names[best]} is the strongest card.", checks)


def _cards(result: Matches) -> Iterator[Conclusion]:
    names, limit = result.cards["name"], symptoms.lift_limit(result)
    points = number(limit * 100, 0.1).removesuffix(".0")
    for id, lift in symptoms.lifts_beyond(result, limit).to_dict().items():
        if lift > 0:
            code, verb, checks = "strong-card", "adds", _plain(f"win_lift.{id}", low=limit)
        else:
            code, verb, checks = "weak-card", "costs", _plain(f"win_lift.{id}", high=-limit)
        statement = f"Being dealt {names[id]} {verb} over {points} points of win rate."
        yield Conclusion(f"{code}.{id}", statement, checks)
    for id in symptoms.dead_cards(result):
        statement = f"{names[id]} is dead in hand: under {percent(symptoms.DEAD)} are played."
        checks = _plain(f"play_rate.{id}", high=symptoms.DEAD)
        yield Conclusion(f"dead-card.{id}", statement, checks)


def _attacks(result: Matches) -> Iterator[Conclusion]:
    for id, attack in symptoms.undefended_attacks(result).iterrows():
        statement = f"{attack['name']} is answered under {percent(PRACTICAL)} of the time."
        checks = _plain(f"answered_rate.{id}", high=PRACTICAL)
        yield Conclusion(f"undefended-attack.{id}", statement, checks)


def _reactions(result: Matches) -> Iterator[Conclusion]:
    silent = symptoms.silent_reactions(result)
    # They were picked for not firing. Other luck alone would bring out about as many of them as
    # fired in just one match (Good and Turing), and that is no change.
    once = np.count_nonzero(np.rint(result.reactions["fire_rate"] * result.runs) == 1)
    line = _RARE + special.gammaincinv(once + 1, 1 - TAIL) / result.runs
    if silent and line < 1:
        measure = Measure("any", tuple(f"fire_rate.{id}" for id in silent))
        statement = (
            f"The {counted(len(silent), 'reachable reaction')} that never fired would show in "
            f"under {percent(line, 0.01)} of matches."
        )
        check = Criterion("matches in which any of them fires", measure, high=line)
        yield Conclusion("never-fired", statement, [check])


def _actions(result: Matches) -> Iterator[Conclusion]:
    for action in symptoms.unused_actions(result):
        check = Criterion(
            "matches in which it is used", Measure("any", (f"uses.{action}",)), high=_RARE
        )
        statement = f"The action {action} is used in under {percent(_RARE)} of matches."
        yield Conclusion(f"unused-action.{action}", statement, [check])
