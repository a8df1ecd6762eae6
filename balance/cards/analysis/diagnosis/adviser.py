"""What the search for fixes needs to know of a card game."""

from collections.abc import Iterator
from typing import Any, cast

from balance.cards.analysis.diagnosis import symptoms
from balance.cards.engine.simulation import MatchSimulation
from balance.cards.matches import Matches
from balance.cards.rules.damage import damage_type
from balance.fixes.adviser import Adviser, Direction, Effort
from balance.model import Model
from balance.montecarlo.estimate import Estimate
from balance.montecarlo.simulation import Simulation
from balance.problems import Aim

_MILLISECONDS_OF_WORK = 3e-5
_MILLISECONDS_TO_PREPARE = 4.0
_MILLISECONDS_PER_DEFINITION = 0.05
# A confirming trial may take this long, within these numbers of matches.
_MILLISECONDS_TO_CONFIRM = 120
_FEWEST, _MOST = 100, 2000
_SCREENING_SHARE = 4
_NEAREST = 3

_OUTCOMES = {
    "rounds": "matches last {value} rounds",
    "timeout_rate": "{value} of matches time out",
    "win_rate": "{name} wins {value} of matches",
    "play_rate": "{value} of the {name} drawn are played",
    "win_lift": "being dealt {name} moves a win rate by {value}",
    "answered_rate": "{name} is answered {value} of the time",
    "defended_rate": "{name} is defended {value} of the time",
}


class MatchAdviser(Adviser):
    """It knows a few changes for each kind of symptom, and leaves the rest to the levers."""

    def __init__(self, result: Matches) -> None:
        super().__init__(result.model, result.estimate)
        self._result = result

    def effort(self) -> Effort:
        cards = self._result.card_set
        to_run = self.to_run(self.estimate.simulation)
        runs = min(max(int(_MILLISECONDS_TO_CONFIRM / to_run) // 100 * 100, _FEWEST), _MOST)
        if runs / 2 <= self.estimate.runs <= runs * 1.5:
            runs = self.estimate.runs  # The result itself then serves as the baseline.
        definitions = len(cards.cards) + len(cards.matters) + len(cards.reactions)
        to_prepare = _MILLISECONDS_TO_PREPARE + definitions * _MILLISECONDS_PER_DEFINITION
        return Effort(max(runs // _SCREENING_SHARE, _FEWEST), runs, to_prepare)

    def to_run(self, simulation: Simulation) -> float:
        return cast(MatchSimulation, simulation).work * _MILLISECONDS_OF_WORK

    def prepare(self, game: Model[Any]) -> Simulation:
        return game.prepare(detail=False, bots=self._result.setup.bots)

    def guards(self) -> Iterator[Aim]:
        yield from super().guards()
        if len(set(self._result.bots)) == 1:
            yield from symptoms.fair_seats(self._result)

    def directions(self, game: Model[Any], played: Estimate, aim: Aim) -> Iterator[Direction]:
        trial, too_high = cast(Matches, game.result(played)), aim.gap(played) > 0
        column, _, subject = aim.metric.partition(".")
        match column, too_high:
            case "win_rate", _:
                yield from _fairer(trial, int(subject.removeprefix("seat")), too_high)
            case (("rounds" | "timeout_rate"), True):
                yield Direction("rules.health", 1)
                yield from _more_copies(game, aim.metric)
                if column == "timeout_rate":
                    yield Direction("rules.max_rounds", 4 * trial.rules.max_rounds)
            case "rounds", False:
                health, rounds = trial.rules.health, played.mean("rounds")
                # The length of a match goes roughly with the health that there is to take.
                guess = health * aim.bounds.low / rounds
                yield Direction("rules.health", 8 * guess, guess)
            case "win_lift", True:
                yield from _weaker(trial, subject)
            case "win_lift", False:
                yield Direction(f"{subject}.count", 1)
                yield from _more_copies(game, f"play_rate.{subject}")
            case "play_rate", False:
                dead = symptoms.dead_cards(trial) if aim.may_vanish else []
                if len(dead) <= 1:
                    yield from _more_copies(game, aim.metric)
                if aim.may_vanish:
                    # One problem names all the dead cards.
                    others = {f"{id}.count": 0 for id in dead if id != subject}
                    yield Direction(f"{subject}.count", 0, 0, others)
            case (("answered_rate" | "defended_rate" | "built" | "fire_rate"), False):
                yield from _more_copies(game, aim.metric)
            case _:
                yield from super().directions(game, played, aim)

    def change_text(self, name: str, value: float) -> str:
        cards, (id, _, setting) = self._result.card_set, name.rpartition(".")
        if setting == "count" and (card := cards.cards.get(id)):
            if not value:
                return f"take {card.name} out of the deck"
            verb = "raise" if value > card.copies else "lower"
            return f"{verb} the count of {card.name} from {card.copies:,} to {value:,.0f}"
        if matter := cards.matters.get(id):
            if setting == "is_illegal_attack" and value:
                return f"make {matter.name} an illegal attack"
            if setting == "corrosion_strength":
                return f"make the corrosion of {matter.name} {'strong' if value else 'weak'}"
            if setting == "damage_type" and not value:
                return f"make {matter.name} harmless"
        return super().change_text(name, value)

    def outcome_text(self, metric: str, value: str) -> str:
        cards, (column, _, subject) = self._result.card_set, metric.partition(".")
        if column not in _OUTCOMES:
            return super().outcome_text(metric, value)
        of_card = column in ("play_rate", "win_lift")
        thing = cards.cards.get(subject) if of_card else cards.matters.get(subject)
        name = thing.name if thing else subject.replace("seat", "seat ")
        if not value:
            return f"no hand holds {name}" if of_card else super().outcome_text(metric, value)
        return _OUTCOMES[column].format(name=name, value=value)


def _fairer(result: Matches, seat: int, is_ahead: bool) -> Iterator[Direction]:
    """A handicap for the first seat if it is ahead, or if a later one is behind."""
    rules = result.rules
    first_is_ahead = is_ahead == (rules.team_of[seat - 1] == rules.team_of[0])
    deal, step = rules.deals[0], -1 if first_is_ahead else 1
    end = 0 if first_is_ahead else rules.hand_size
    yield Direction("rules.first_seat_deal", end, deal + step)
    for setting in ("extra_health", "extra_draw"):
        name = f"rules.seat{seat}.{setting}"
        if parameter := result.model.parameter_specs.get(name):
            yield Direction(name, parameter.span[not is_ahead])
    yield Direction("rules.first_round_draw", 0)
    yield Direction("rules.health", 4 * rules.health)


def _weaker(result: Matches, card: str) -> Iterator[Direction]:
    """Its most damaging matters. A card that builds none can only become common."""
    matters = result.card_set.matters.values()
    harmful = [m for m in matters if card in m.needs and damage_type(m, result.rules)]
    harmful.sort(key=lambda matter: -result.estimate.mean(f"damage.{matter.id}"))
    for matter in harmful[:_NEAREST]:
        if matter.is_strong:
            yield Direction(f"{matter.id}.corrosion_strength", 0, guess=0)
        yield Direction(f"{matter.id}.is_illegal_attack", 1)
    copies = result.card_set.cards[card].copies
    yield Direction(f"{card}.count", 4 * copies)
    yield Direction("rules.health", 3 * result.rules.health)


def _more_copies(game: Model[Any], metric: str) -> Iterator[Direction]:
    counts = [name for name in game.levers([metric]) if name.endswith(".count")]
    for name in counts[:_NEAREST]:
        yield Direction(name, 3 * max(game.parameter_specs[name].value, 2))
