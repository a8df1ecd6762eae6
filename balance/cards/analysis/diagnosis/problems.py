"""The problems that matches showed, each with its reason and what would cure it."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from balance.cards.analysis.counters import PRACTICAL
from balance.cards.analysis.diagnosis import symptoms
from balance.cards.matches import Matches
from balance.cards.rules import ACTIONS, Rules
from balance.cards.rules.assumptions import ASSUMED, as_toml, assumed_categories, is_set, value_of
from balance.cards.rules.damage import CATEGORIES, damage_type
from balance.cards.rules.supply import attacking_matters, buildable, is_allowed
from balance.cards.spec import Card
from balance.findings import Finding, Severity
from balance.formatting import counted, estimate, listing, number, percent
from balance.problems import Aim, Problem, untried
from balance.targets import Bounds

_DEAD_CARDS_EXPLAINED = 6


class _Problem(NamedTuple):
    code: str
    subject: str
    headline: str
    reason: str
    idea: str = ""  # a change that no parameter can say, and so no trial
    cure: Sequence[Aim] = ()  # unless a target says otherwise
    metrics: tuple[str, ...] = ()  # a target on one of these is about this problem
    rests_on: tuple[str, ...] = ()  # settings, which are named only while they are assumed
    severity: Severity = "warning"


def diagnose(result: Matches) -> list[Problem]:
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
    problems = behind_targets + others
    # Neither a met target nor too few matches make a game without damage a healthy one.
    if not result.matters["damage"].any() and all(each.code != "timeouts" for each in problems):
        problems.insert(0, _nothing_happens(result))
    return [_told(result, problem, missed) for problem in problems]


def _told(result: Matches, problem: _Problem, missed: list[str]) -> Problem:
    sentences = [problem.reason]
    sentences += [
        f"That misses the target for {metric}, {_wanted(result, metric)}."
        for metric in problem.metrics
        if metric in missed and problem.code != "missed-target"
    ]
    if assumed := list(_still_assumed(result.rules, problem.rests_on)):
        sentences.append(f"This rests on the assumed {listing(assumed)}.")
    finding = Finding(
        problem.severity,
        problem.code,
        problem.subject,
        problem.headline,
        reason=" ".join(sentences),
        fix=problem.idea and untried(problem.idea),
    )
    targets = [Aim(each, result.rules.targets[each]) for each in problem.metrics if each in missed]
    return Problem(finding, tuple(targets or problem.cure))


def _still_assumed(rules: Rules, names: tuple[str, ...]) -> Iterator[str]:
    for name in names:
        table, _, key = name.rpartition(".")
        if table == "categories":
            yield f"{name} = {as_toml(CATEGORIES[key])}"
        elif name in ASSUMED and not is_set(rules, name):
            yield f"{name} = {as_toml(value_of(rules, name))}"


def _wanted(result: Matches, metric: str) -> str:
    share = result.estimate.simulation.metrics.is_share(metric)
    return result.rules.targets[metric].describe(share=share)


def _target(result: Matches, metric: str) -> _Problem:
    """A missed target that no other problem explains."""
    wanted, mean = _wanted(result, metric), result.targets.at[metric, "mean"]
    missed = partial(_Problem, "missed-target", metric, metrics=(metric,))
    if math.isnan(mean):
        return missed(
            f"{metric} has no value in these matches.",
            f"That misses its target, {wanted}.",
            "Bring what it measures into play, or drop the target.",
        )
    noise = "" if result.targets.at[metric, "sure"] else ", though within noise"
    against = f"against a target of {wanted}{noise}."
    if metric != "rounds":
        return missed(f"{metric} misses its target.", f"It is {result.describe(metric)}, {against}")
    return missed(
        f"Matches are too {'short' if mean < result.rules.targets[metric].low else 'long'}.",
        f"They last {result.describe(metric)} rounds, {against}",
    )


def _seats(result: Matches) -> Iterator[_Problem]:
    unfair, rules = symptoms.unfair_seats(result), result.rules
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
    seat, fair = unfair.index[0], percent(unfair["fair_share"].iloc[0])
    side = "an advantage" if unfair.at[seat, "advantage"] > 0 else "a handicap"
    teams = {rules.team_of[seat - 1] for seat in unfair.index}
    unequal = _inequality(rules)
    yield _Problem(
        "seat-advantage",
        f"seat{seat}",
        f"{symptoms.team_name(result, seat)} has {side}.",
        f"{told} of {matches}, where {fair} would be fair. {unequal}".strip(),
        "",
        sorted(symptoms.fair_seats(result), key=lambda aim: aim.metric != f"win_rate.seat{seat}"),
        tuple(f"win_rate.seat{n}" for n, team in enumerate(rules.team_of, 1) if team in teams),
        rests_on=() if unequal else ("first_seat_deal",),
    )


def _inequality(rules: Rules) -> str:
    """What sets the seats apart besides the order of turns, if anything."""
    seats = range(1, rules.players + 1)
    if len({rules.team_of.count(team) for team in rules.team_of}) > 1:
        return "The teams differ in size."
    if len({tuple(rules.actions.allows(name, seat) for name in ACTIONS) for seat in seats}) > 1:
        return "The seats are not allowed the same actions."
    return "The seats differ in health or draws." if len(set(rules.seats)) > 1 else ""


def _timeouts(result: Matches) -> Iterator[_Problem]:
    if symptoms.times_out(result):
        rounds = counted(result.rules.max_rounds, "round")
        reason = f"{result.describe('timeout_rate')} of matches have no winner after {rounds}."
        timeouts = partial(_Problem, "timeouts", "timeout_rate", metrics=("timeout_rate",))
        if result.matters["damage"].any():
            yield timeouts(
                "Too many matches time out.",
                reason,
                cure=[Aim("timeout_rate", Bounds(max=symptoms.TIMEOUTS))],
                rests_on=("max_rounds",),
            )
        else:
            yield timeouts("Nothing did any damage.", reason, _damage_fix(result))


def _nothing_happens(result: Matches) -> _Problem:
    reason = f"No one lost any health in {counted(result.runs, *result.run_nouns)}."
    fix = _damage_fix(result)
    return _Problem("nothing-happens", "rules", "Nothing did any damage.", reason, fix)


def _damage_fix(result: Matches) -> str:
    if not attacking_matters(result.card_set, result.rules):
        return "Add a damaging matter that a hand can build and play."
    return (
        "See that [actions] allows the attack that the deck can build, that [damage] is above 0, "
        "and that it does not react away."
    )


def _dead_cards(result: Matches) -> Iterator[_Problem]:
    """One problem for them all, but that a card with a target is judged on its own."""
    dead = [result.card_set.cards[id] for id in symptoms.dead_cards(result)]
    targets = result.rules.targets
    yield from (_dead(result, [card]) for card in dead if f"play_rate.{card.id}" in targets)
    if others := [card for card in dead if f"play_rate.{card.id}" not in targets]:
        yield _dead(result, others)


def _dead(result: Matches, cards: list[Card]) -> _Problem:
    verb, which = ("is", "it") if len(cards) == 1 else ("are", "each")
    statuses = symptoms.card_statuses(result, result.cards)
    reasons = [
        f"Of the {card.name} drawn, {result.describe(f'play_rate.{card.id}')} are played: "
        f"{_why_dead(result, card)}. {_whose_fault(result, card, statuses[card.id])}"
        for card in cards[:_DEAD_CARDS_EXPLAINED]
    ]
    return _Problem(
        "dead-card",
        listing(card.id for card in cards),
        f"{listing(card.name for card in cards)} {verb} dead in hand.",
        " ".join(reasons),
        f"Give {which} an easier use, such as a small attack or defence.",
        [Aim(f"play_rate.{card.id}", Bounds(min=symptoms.DEAD), may_vanish=True) for card in cards],
        tuple(f"play_rate.{card.id}" for card in cards),
        tuple(dict.fromkeys(rule for card in cards for rule in _action_rules(card))),
    )


def _whose_fault(result: Matches, card: Card, status: str) -> str:
    if status == symptoms.CANNOT:
        return "No player could do better."
    usable = f"{result.describe(f'usable_rate.{card.id}')} of the turns in a hand"
    if status == symptoms.DECLINED:
        return f"The bots declined it: it could be played in {usable}."
    return f"It had little chance: it could be played in {usable}."


def _why_dead(result: Matches, card: Card) -> str:
    cards, rules = result.card_set, result.rules
    if card.actions:
        allowed = any(is_allowed(action, rules) for action in card.actions)
        return "its action is seldom of use" if allowed else "its action is switched off"
    if not card.is_atom:
        return "no common play needs its conditions"
    holding = [matter for matter in buildable(cards, rules) if card.id in matter.needs]
    if not holding:
        return "no matter that a hand can build holds it"
    attacks = [matter for matter in attacking_matters(cards, rules) if card.id in matter.needs]
    if not attacks:
        return "no attack holds it"
    least = min(attacks, key=lambda matter: len(matter.composition))
    return f"its smallest attack, {least.name}, takes {counted(len(least.composition), 'card')}"


def _action_rules(card: Card) -> tuple[str, ...]:
    return tuple(f"actions.{action}" for action in card.actions)


def _lifts(result: Matches) -> Iterator[_Problem]:
    dead, limit = symptoms.dead_cards(result), symptoms.lift_limit(result)
    lifts = symptoms.lifts_beyond(result, limit)
    for id, lift in zip(lifts.index, lifts, strict=True):
        card, metric = result.card_set.cards[id], f"win_lift.{id}"
        points = estimate(*result.summary.loc[metric] * 100)
        if lift > 0:
            code, headline = "strong-card", f"{card.name} decides matches."
            idea = "Make it cost more cards to use, or let it do less."
        elif id not in dead:
            code, headline = "weak-card", f"{card.name} is a handicap."
            idea = "Give it a better use."
        else:
            continue
        reason = f"Being dealt {card.name} moves a seat's win rate by {points} points."
        cure = [Aim(metric, Bounds(min=-limit, max=limit))]
        yield _Problem(code, id, headline, reason, idea, cure, (metric,), _action_rules(card))


def _attacks(result: Matches) -> Iterator[_Problem]:
    for id, attack in symptoms.undefended_attacks(result).iterrows():
        metric, matter = f"answered_rate.{id}", result.card_set.matters[str(id)]
        ours = [f"categories.{name}" for name in assumed_categories(matter, result.rules)]
        held = "No hand holds a defence against a single one"
        fix = "Add a reaction of it with a small, common matter."
        if attack["defences"]:
            held = f"At most {percent(attack['high'], 0.01)} of hands hold a defence"
            fix = f"Add a defence, or make the best, {attack['best_defence']}, easier to hold."
        yield _Problem(
            "undefended-attack",
            matter.id,
            f"{attack['name']} has no practical defence.",
            f"It takes {result.describe(f'damage.{id}')} health a match, and is answered "
            f"{result.describe(metric)} of the time, by a defence or a card that clears it. "
            f"{held}.",
            fix,
            [Aim(metric, Bounds(min=PRACTICAL))],
            metrics=(metric, f"defended_rate.{id}"),
            rests_on=tuple(ours),
        )


def _reactions(result: Matches) -> Iterator[_Problem]:
    if not result.estimate.tallies:
        return  # Without detail, the matches do not tell which reactions were possible.
    reactions, matches = result.reactions, counted(result.runs, *result.run_nouns)
    statuses = symptoms.reaction_statuses(result, reactions)
    if len(rare := reactions[statuses == symptoms.NO_CHANCE]):
        yield _Problem(
            "never-fired",
            listing(rare.index, 3),
            f"{counted(len(rare), 'reachable reaction')} had no chance to fire in {matches}.",
            f"No move, nor two in a row, would have fired {listing(rare['name'], 4)}. "
            f"That is a fire rate of at most {percent(rare['high'].iloc[0], 0.001)}.",
            "To see them played, make their reactants smaller or their cards more common.",
            severity="info",
        )
    declined = reactions[statuses == symptoms.DECLINED]
    if len(declined := declined.sort_values("possible_rate", ascending=False, kind="stable")):
        first = declined.iloc[0]
        share = estimate(
            *first[["possible_rate", "possible_rate_low", "possible_rate_high"]], share=True
        )
        reason = f"A move could have fired {first['name']} in {share} of matches."
        if len(declined) > 1:
            reason += f" Next are {listing(declined['name'][1:], 3)}."
        if harmless := sum(_is_harmless(result, id) for id in declined.index):
            reason += f" In {harmless:,} of them nothing does damage."
        reason += " People may still play them."
        yield _Problem(
            "declined-reaction",
            listing(declined.index, 3),
            f"The bots declined {counted(len(declined), 'possible reaction')} in all {matches}.",
            reason,
            "To make them worth a move, give them a damaging product.",
            severity="info",
        )


def _is_harmless(result: Matches, reaction: str) -> bool:
    cards, rules = result.card_set, result.rules
    matters = cards.reactions[reaction].reactants + cards.reactions[reaction].products
    return not any(damage_type(cards.matters[id], rules) for id in matters)


def _actions(result: Matches) -> Iterator[_Problem]:
    if unused := symptoms.unused_actions(result):
        most = result.actions["high"][unused[0]]
        bound = ""
        if most < math.inf:
            bound = f", yet it is made at most {number(most, most / 10)} times a match"
        yield _Problem(
            "unused-action",
            listing(unused, 3),
            f"No bot ever took the {'action' if len(unused) == 1 else 'actions'} "
            f"{listing(unused, len(ACTIONS))} in {counted(result.runs, *result.run_nouns)}.",
            f"The rules allow such a move, and the deck has the cards for it{bound}.",
            "Make it worth its cards, or switch it off in [actions].",
            rests_on=tuple(f"actions.{action}" for action in unused),
            severity="info",
        )
