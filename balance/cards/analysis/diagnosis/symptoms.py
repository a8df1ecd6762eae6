"""Where a result's numbers cross the line between a healthy game and a problem.

`problems` puts these into words, and `robustness` tests them under other rules.
"""

import numpy as np
import pandas as pd
from scipy import special

from balance.cards.analysis.counters import PRACTICAL, undefended
from balance.cards.analysis.experiments import seat_shares
from balance.cards.analysis.reachability.closure import closure
from balance.cards.matches import Matches
from balance.cards.rules import ACTIONS, Rules
from balance.cards.rules.damage import damage_type
from balance.cards.rules.firing import shadows
from balance.cards.rules.supply import (
    attacking_matters,
    buildable,
    deck_supply,
    is_allowed,
    is_oxygen,
)
from balance.cards.spec import CardSet
from balance.montecarlo.intervals import TAIL
from balance.montecarlo.moments import Floats
from balance.montecarlo.paired import holm
from balance.problems import Aim
from balance.targets import Bounds

TIMEOUTS = 0.05
"""The share of matches that may time out."""
DEAD = 0.05
"""A card is dead when fewer of its drawn copies than this are played."""
COMMON = 0.2
"""An attack is common when it is built this often in a match, or takes this much health."""

# In parts of a fair share of the wins: with two players, 5 points and 10 points.
_SEAT_TOLERANCE = 0.1
_LIFT_TOLERANCE = 0.2

_ENOUGH_HANDS = 20

# Why a reaction never fired, or a card is dead: the data's fault, the deal's, or the bots' choice.
CANNOT, NO_CHANCE, DECLINED = "cannot happen", "no chance", "declined"


def fair_range(result: Matches) -> tuple[float, float]:
    """The shares of the wins that count as fair."""
    fair = _fair_share(result)
    return fair * (1 - _SEAT_TOLERANCE), fair * (1 + _SEAT_TOLERANCE)


def fair_seats(result: Matches) -> list[Aim]:
    """That the first seat of each team has a fair share of the matches that have a winner."""
    low, high = fair_range(result)
    teams, fair = result.rules.team_of, Bounds(min=low, max=high)
    seats = (teams.index(team) + 1 for team in dict.fromkeys(teams))
    return [Aim(f"win_rate.seat{seat}", fair, apart_from="timeout_rate") for seat in seats]


def lift_limit(result: Matches) -> float:
    """The win lift, either way, past which a card is far out."""
    return _fair_share(result) * _LIFT_TOLERANCE


def chance_beyond(distance: Floats, margin: Floats) -> Floats:
    """The p-value of an estimate that lies `distance` past a line.

    `margin` is the reach of its 95 % interval towards that line.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        errors = distance / margin * special.ndtri(1 - TAIL)
    return np.where(distance > 0, 2 * special.ndtr(-errors), 1.0)


def unfair_seats(result: Matches) -> pd.DataFrame:
    """The `seat_shares` of the first seat of each team that is clearly ahead or behind.

    Between different bots a seat's wins say nothing of the seat, so there are none.
    """
    shares = seat_shares(result.rules, result.estimate)[~result.seats["team"].duplicated()]
    # Significance alone would accuse one fair game in twenty, so half the tolerance must be sure.
    sure = np.maximum(shares["advantage_low"], -shares["advantage_high"])
    unfair = shares["significant"] & (sure > _fair_share(result) * _SEAT_TOLERANCE / 2)
    unfair &= ~shares["win_share"].between(*fair_range(result))
    return shares[unfair & (len(set(result.bots)) == 1)]


def times_out(result: Matches) -> bool:
    """Whether clearly too many matches end without a winner."""
    return bool(result.estimate.block("timeout_rate")["low"].iloc[0] > TIMEOUTS)


def dead_cards(result: Matches) -> list[str]:
    """The cards that are clearly almost never played, those drawn most first."""
    cards = result.cards
    dead = cards[(cards["drawn"] > 0) & (cards["high"] < DEAD)]
    return list(dead.sort_values("drawn", ascending=False, kind="stable").index)


def known_lifts(result: Matches) -> pd.Series:
    """The win lifts of the cards that enough hands were dealt, and enough were not."""
    cards, hands = result.cards, result.runs * len(result.bots)
    rarer = np.minimum(cards["opening_odds"], 1 - cards["opening_odds"])
    return cards["win_lift"][rarer * hands >= _ENOUGH_HANDS].dropna()


def lifts_beyond(result: Matches, limit: float) -> pd.Series:
    """The win lifts that are clearly past `limit` either way, farthest first."""
    lifts = known_lifts(result)
    lift, low, high = result.estimate.block("win_lift").loc[lifts.index].T.to_numpy()
    p_values = chance_beyond(np.abs(lift) - limit, np.where(lift > 0, lift - low, high - lift))
    return lifts[holm(p_values)].sort_values(key=abs, ascending=False, kind="stable")


def undefended_attacks(result: Matches) -> pd.DataFrame:
    """The rows of `game.undefended()` for common attacks that play confirms, most harmful first."""
    matters = result.matters
    common = (matters["built"] >= COMMON) | (matters["damage"] >= COMMON)
    seen = matters[common & (matters["damage"] > 0) & (matters["answered_rate_high"] < PRACTICAL)]
    if seen.empty or not is_allowed("defend", result.rules):
        return pd.DataFrame()
    attacks = undefended(result.card_set, result.rules)
    worst_first = seen.sort_values("damage", ascending=False, kind="stable").index
    return attacks.loc[[id for id in worst_first if attacks["undefended"].get(id, False)]]


def reaction_statuses(result: Matches, reactions: pd.DataFrame) -> pd.Series:
    """For the rows of the result's `reactions`: "fired", or why not."""
    can_fire = _can_fire(result.card_set, result.rules)
    cases = reactions["fired"] > 0, ~reactions.index.isin(can_fire), reactions["possible_rate"] > 0
    return pd.Series(np.select(cases, ["fired", CANNOT, DECLINED], NO_CHANCE), reactions.index)


def card_statuses(result: Matches, cards: pd.DataFrame) -> pd.Series:
    """For the rows of the result's `cards`: "played", "not drawn", or why it is dead."""
    data, rules = result.card_set, result.rules
    reached = closure(data, deck_supply(data, rules))
    built = {card for id in reached.supply.matters for card in data.matters[id].needs}
    needed = {need for id in reached.reactions for need in data.reactions[id].conditions}
    has_use = [
        card.id in built
        or not needed.isdisjoint(card.effects)
        or any(is_allowed(action, rules) for action in card.actions)
        for card in data.cards.values()
    ]
    cases = (
        cards["drawn"] == 0,
        cards["high"] >= DEAD,
        ~np.array(has_use),
        cards["usable_rate"] > DEAD,
    )
    words = ["not drawn", "played", CANNOT, DECLINED]
    return pd.Series(np.select(cases, words, NO_CHANCE), cards.index)


def silent_reactions(result: Matches) -> list[str]:
    """The reactions that never fired, but for those that the audit already explains."""
    cards, rules, fired = result.card_set, result.rules, result.estimate.block("fired")["mean"]
    return [id for id in _can_fire(cards, rules) if fired[id] == 0]


def _can_fire(cards: CardSet, rules: Rules) -> list[str]:
    reached, shadowed = closure(cards, deck_supply(cards, rules)).reactions, shadows(cards, rules)
    return [id for id in cards.reactions if id in reached and id not in shadowed]


def unused_actions(result: Matches) -> list[str]:
    """The actions that the rules allow and the deck has the means for, yet no one took."""
    cards, rules, uses = result.card_set, result.rules, result.actions["uses"]
    built = buildable(cards, rules)
    on_cards = {action for card in cards.cards.values() if card.copies for action in card.actions}
    means = {
        "attack": bool(attacking_matters(cards, rules)),
        "covert": any(damage_type(matter, rules) is None for matter in built),
        **dict.fromkeys(("assist", "defend"), bool(cards.reactions)),
        **dict.fromkeys(("complete", "dispel"), uses["open"] > 0),
        "heal": any(matter.heals for matter in built),
        "mulligan": rules.mulligan > 0,
        "oxygen": any(is_oxygen(matter, cards) for matter in built),
        "crystallise": "crystallise" in on_cards,
        "extract": "extract" in on_cards,
    }
    return [
        action
        for action in ACTIONS
        if uses[action] == 0 and is_allowed(action, rules) and means.get(action, True)
    ]


def team_name(result: Matches, seat: int) -> str:
    """'Seat 1', or 'The team of seats 1+3'."""
    teams = result.rules.team_of
    mates = [str(other) for other, team in enumerate(teams, 1) if team == teams[seat - 1]]
    return f"Seat {seat}" if len(mates) == 1 else f"The team of seats {'+'.join(mates)}"


def _fair_share(result: Matches) -> float:
    return 1 / len(set(result.rules.team_of))
