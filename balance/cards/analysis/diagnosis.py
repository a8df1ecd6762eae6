"""The problems that matches showed, in plain sentences that say how to mend them."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from balance.cards.analysis import symptoms
from balance.cards.analysis.supply import buildable, is_allowed, is_legal_attack
from balance.cards.analysis.variants import assumed_categories
from balance.cards.assumptions import ASSUMED, as_toml, is_set, value_of
from balance.cards.damage import CATEGORIES, damage_type
from balance.cards.rules import ACTIONS, Rules
from balance.cards.spec import Card
from balance.findings import Finding, Severity
from balance.formatting import counted, estimate, listing, number, percent

if TYPE_CHECKING:
    from balance.cards.result import MatchResult

_DEAD_CARDS_EXPLAINED = 6


class _Problem(NamedTuple):
    code: str
    subject: str
    what: str
    mend: str
    metrics: tuple[str, ...] = ()  # a target on one of these is about this problem
    rests_on: tuple[str, ...] = ()  # settings, which are named only while they are assumed
    severity: Severity = "warning"


def diagnose(result: "MatchResult") -> list[Finding]:
    """The problems in play, those behind missed targets first. It plays no more matches.

    A target that is met overrules our own line for that metric.
    """
    met = result.targets["met"].to_dict()
    missed = [metric for metric, is_met in met.items() if not is_met]
    behind_targets, others = [], []
    for look in (_seats, _timeouts, _dead_cards, _lifts, _attacks, _reactions, _actions):
        for problem in look(result):
            judged = [met[metric] for metric in problem.metrics if metric in met]
            if not judged:
                others.append(problem)
            elif not all(judged):
                behind_targets.append(problem)
    explained = {metric for problem in behind_targets for metric in problem.metrics}
    behind_targets += [_target(result, metric) for metric in missed if metric not in explained]
    return [_finding(result, problem, missed) for problem in behind_targets + others]


def _finding(result: "MatchResult", problem: _Problem, missed: list[str]) -> Finding:
    sentences = [problem.what]
    sentences += [
        f"That misses the target for {metric}, {_wanted(result, metric)}."
        for metric in problem.metrics
        if metric in missed
    ]
    if assumed := list(_still_assumed(result.model.rules, problem.rests_on)):
        sentences.append(f"This rests on the assumed {listing(assumed)}.")
    return Finding(
        problem.severity, problem.code, problem.subject, " ".join([*sentences, problem.mend])
    )


def _still_assumed(rules: Rules, names: tuple[str, ...]) -> Iterator[str]:
    for name in names:
        table, _, key = name.rpartition(".")
        if table == "categories":
            yield f"{name} = {as_toml(CATEGORIES[key])}"
        elif name in ASSUMED and not is_set(rules, name):
            yield f"{name} = {as_toml(value_of(rules, name))}"


def _wanted(result: "MatchResult", metric: str) -> str:
    share = result.estimate.simulation.metrics.is_share(metric)
    return result.model.targets[metric].describe(share=share)


def _target(result: "MatchResult", metric: str) -> _Problem:
    """A missed target that no other problem explains."""
    wanted, mend = _wanted(result, metric), "Run balance.tune for the least change that meets it."
    if result.targets["mean"].isna()[metric]:
        what = f"{metric} has no value in these matches, which misses its target, {wanted}."
        mend = "Bring what it measures into play, or drop the target."
        return _Problem("missed-target", metric, what, mend)
    noise = "" if result.targets.at[metric, "sure"] else ", though within noise"
    what = f"{metric} is {result.describe(metric)}, which misses its target, {wanted}{noise}."
    rests_on: tuple[str, ...] = ()
    if metric == "rounds":
        short = result.targets.at[metric, "mean"] < result.model.targets[metric].low
        what = (
            f"Matches are too {'short' if short else 'long'}: {result.describe(metric)} rounds, "
            f"against a target of {wanted}{noise}."
        )
        mend, rests_on = f"{'Raise' if short else 'Lower'} health.", ("health",)
    return _Problem("missed-target", metric, what, mend, rests_on=rests_on)


def _seats(result: "MatchResult") -> Iterator[_Problem]:
    unfair, rules = symptoms.unfair_seats(result), result.model.rules
    if unfair.empty:
        return
    unfair = unfair.sort_values("advantage", ascending=False)
    parts = [
        f"{symptoms.team_name(result, seat)} wins {estimate(*share, share=True)}"
        for seat, *share in unfair[["win_share", "win_share_low", "win_share_high"]].itertuples()
    ]
    two_teams = len(set(rules.team_of)) == 2
    told = listing(parts[:1] if two_teams else parts).capitalize()
    timeouts = result.summary.at["timeout_rate", "mean"]
    matches = "the matches that have a winner" if timeouts else "matches"
    what = f"{told} of {matches}, where {percent(unfair['fair_share'].iloc[0])} would be fair."
    teams = {rules.team_of[seat - 1] for seat in unfair.index}
    metrics = [f"win_rate.seat{n}" for n, team in enumerate(rules.team_of, 1) if team in teams]
    mend, rests_on = _seat_mend(rules, unfair["advantage"].get(1, 0.0))
    yield _Problem("seat-advantage", f"seat{unfair.index[0]}", what, mend, (*metrics,), rests_on)


def _seat_mend(rules: Rules, first_seat_advantage: float) -> tuple[str, tuple[str, ...]]:
    seats = range(1, rules.players + 1)
    if len({rules.team_of.count(team) for team in rules.team_of}) > 1:
        return "The teams differ in size: even them out.", ()
    if len({tuple(rules.actions.allows(name, seat) for name in ACTIONS) for seat in seats}) > 1:
        return "The seats are not allowed the same actions: even them out in [actions].", ()
    if first_seat_advantage > 0 and rules.deals[0] > 0:
        return "Deal the first seat fewer cards, with first_seat_deal.", ("first_seat_deal",)
    if first_seat_advantage < 0 and rules.deals[0] < rules.hand_size:
        return "Deal the first seat more cards, with first_seat_deal.", ("first_seat_deal",)
    mend = "Change first_round_draw, or raise health so that the order of turns counts for less."
    return mend, ("health",)


def _timeouts(result: "MatchResult") -> Iterator[_Problem]:
    if symptoms.times_out(result):
        rounds = counted(result.model.rules.max_rounds, "round")
        what = f"{result.describe('timeout_rate')} of matches have no winner after {rounds}."
        game = result.model
        rests_on: tuple[str, ...] = ()
        if result.matters["damage"].any():
            mend = "Lower health, add copies of the cards that attack, or raise max_rounds."
            rests_on = ("max_rounds", "health")
        elif any(
            is_legal_attack(each, game.rules) for each in buildable(game.card_set, game.rules)
        ):
            mend = (
                "Nothing did any damage, though the deck can build an attack. See that [actions] "
                "allows it, that [damage] is above 0, and that it does not react away."
            )
        else:
            mend = "Nothing did any damage. Add a damaging matter that a hand can build and play."
        yield _Problem("timeouts", "timeout_rate", what, mend, ("timeout_rate",), rests_on)


def _dead_cards(result: "MatchResult") -> Iterator[_Problem]:
    """One problem for them all, but that a card with a target is judged on its own."""
    dead = [result.model.card_set.cards[id] for id in symptoms.dead_cards(result)]
    targets = result.model.targets
    yield from (_dead(result, [card]) for card in dead if f"play_rate.{card.id}" in targets)
    if others := [card for card in dead if f"play_rate.{card.id}" not in targets]:
        yield _dead(result, others)


def _dead(result: "MatchResult", cards: list[Card]) -> _Problem:
    verb, which = ("is", "it") if len(cards) == 1 else ("are", "each")
    sentences = [f"{listing(card.name for card in cards)} {verb} dead in hand."]
    sentences += [
        f"Of the {card.name} drawn, {result.describe(f'play_rate.{card.id}')} are played: "
        f"{_why_dead(result, card)}."
        for card in cards[:_DEAD_CARDS_EXPLAINED]
    ]
    mend = f"Give {which} an easier use, such as a small attack or defence, or set its count to 0."
    metrics = tuple(f"play_rate.{card.id}" for card in cards)
    rests_on = tuple(dict.fromkeys(rule for card in cards for rule in _action_rules(card)))
    subject = listing(card.id for card in cards)
    return _Problem("dead-card", subject, " ".join(sentences), mend, metrics, rests_on)


def _why_dead(result: "MatchResult", card: Card) -> str:
    cards, rules = result.model.card_set, result.model.rules
    if card.actions:
        allowed = any(is_allowed(action, rules) for action in card.actions)
        return "its action is seldom of use" if allowed else "its action is switched off"
    if not card.is_atom:
        return "no common play needs its conditions"
    holding = [matter for matter in buildable(cards, rules) if card.id in matter.needs]
    if not holding:
        return "no matter that a hand can build holds it"
    attacks = [matter for matter in holding if is_legal_attack(matter, rules)]
    if not attacks:
        return "no attack holds it"
    least = min(attacks, key=lambda matter: len(matter.composition))
    return f"its smallest attack, {least.name}, takes {counted(len(least.composition), 'card')}"


def _action_rules(card: Card) -> tuple[str, ...]:
    return tuple(f"actions.{action}" for action in card.actions)


def _lifts(result: "MatchResult") -> Iterator[_Problem]:
    dead = symptoms.dead_cards(result)
    lifts = symptoms.lifts_beyond(result, symptoms.lift_limit(result))
    for id, lift in zip(lifts.index, lifts, strict=True):
        card, metric = result.model.card_set.cards[id], f"win_lift.{id}"
        points = estimate(*result.summary.loc[metric] * 100)
        what = f"Being dealt {card.name} moves a seat's win rate by {points} points."
        if lift > 0:
            code, what = "strong-card", f"{card.name} decides matches. {what}"
            mend = "Weaken what it does, or change its count so that few hands or most hold it."
        elif id not in dead:
            code, what = "weak-card", f"{card.name} is a handicap. {what}"
            mend = f"Lower its count from {card.copies}, or give it a better use."
        else:
            continue
        yield _Problem(code, id, what, mend, (metric,), _action_rules(card))


def _attacks(result: "MatchResult") -> Iterator[_Problem]:
    for id, attack in symptoms.undefended_attacks(result).iterrows():
        metric, matter = f"defended_rate.{id}", result.model.card_set.matters[str(id)]
        ours = [f"categories.{name}" for name in assumed_categories(matter, result.model.rules)]
        held, mend = "no hand can answer it", "Add a reaction of it with a small, common matter."
        if attack["defences"]:
            held = f"at most {percent(attack['high'], 0.01)} of hands hold an answer"
            mend = f"Add a defence, or make the best, {attack['best_defence']}, easier to hold."
        what = (
            f"{attack['name']} has no practical defence: {held}. It takes "
            f"{result.describe(f'damage.{id}')} health a match, and is defended "
            f"{result.describe(metric)} of the time."
        )
        yield _Problem("undefended-attack", matter.id, what, mend, (metric,), (*ours,))


def _reactions(result: "MatchResult") -> Iterator[_Problem]:
    if silent := symptoms.silent_reactions(result):
        bound = percent(result.reactions["high"][silent[0]], 0.001)
        what = (
            f"{counted(len(silent), 'reachable reaction')} never fired in "
            f"{counted(result.runs, *result.run_nouns)} (a fire rate of at most {bound}): "
            f"{listing(result.reactions['name'][silent], 4)}."
        )
        mend = "To see them played, make their reactants smaller or their cards more common."
        if harmless := sum(_is_harmless(result, id) for id in silent):
            what += f" In {harmless:,} of them nothing does damage, so no bot seeks them."
            mend = "Give them a damaging reactant or product, or smaller and commoner reactants."
        yield _Problem("never-fired", listing(silent, 3), what, mend, severity="info")


def _is_harmless(result: "MatchResult", reaction: str) -> bool:
    cards, rules = result.model.card_set, result.model.rules
    matters = cards.reactions[reaction].reactants + cards.reactions[reaction].products
    return not any(damage_type(cards.matters[id], rules) for id in matters)


def _actions(result: "MatchResult") -> Iterator[_Problem]:
    if unused := symptoms.unused_actions(result):
        most = result.actions["high"][unused[0]]
        bound = f" (at most {number(most, most / 10)} times a match)" if most < math.inf else ""
        what = (
            f"No bot ever took the {'action' if len(unused) == 1 else 'actions'} "
            f"{listing(unused, len(ACTIONS))} in {counted(result.runs, *result.run_nouns)}{bound}."
        )
        mend = "Make such a move worth its cards, or switch it off in [actions]."
        rests_on = tuple(f"actions.{action}" for action in unused)
        yield _Problem("unused-action", listing(unused, 3), what, mend, (), rests_on, "info")
