"""Which conclusions change with a better bot, or with other values of the assumed rules.

Each conclusion is played under each variant, and judged: it holds, changes, or is unclear.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from balance import limits
from balance.cards.analysis.diagnosis.conclusions import (
    Conclusion,
    Criterion,
    Measure,
    action_conclusions,
    conclusions,
)
from balance.cards.analysis.diagnosis.symptoms import chance_beyond
from balance.cards.analysis.experiments import (
    Playing,
    affordable_runs,
    describe_plan,
    seats_with,
    wanted_runs,
)
from balance.cards.engine.arrays import Ints
from balance.cards.engine.simulation import Matchup
from balance.cards.matches import Matches
from balance.cards.rules import Rules
from balance.cards.rules.assumptions import (
    ASSUMED,
    as_toml,
    assumed_categories,
    is_set,
    value_of,
)
from balance.errors import DataError
from balance.formatting import counted
from balance.montecarlo.estimate import Estimate
from balance.montecarlo.intervals import unseen_share
from balance.montecarlo.metrics import Block, Kind, Metrics
from balance.montecarlo.moments import Floats
from balance.montecarlo.narrowed import Narrowed
from balance.montecarlo.paired import PairedSimulation, difference_columns, holm, sides
from balance.montecarlo.runner import require_whole
from balance.montecarlo.simulation import Simulation, Tallies

_OTHER_WORD = {"highest": "lowest", "lowest": "highest", "start": "end", "end": "start"}
STATUSES = ("holds", "changes", "unclear")
_COLUMNS = [
    *("conclusion", "statement", "variant", "rule", "status", "measure", "is_share"),
    *("before", "after", "low", "high", "difference", "difference_low", "difference_high"),
    *("p_value", "runs", "summary"),
]
# A variant that changed no match counts as harmless once it could change at most this share.
_NEGLIGIBLE = 0.05
_RULES_NAMED = 3
# The worth of actions takes several matches a deal, so it gets this part of the deals.
_PART_FOR_ACTIONS = 4
# A variant stops early only on evidence so strong that the looks add no false verdict to speak of
# (Haybittle and Peto): an interval of 99.9 %, which is this much wider, or a p-value as small.
_SURE_WIDTH, _SURE_P_VALUE = 1.7, 0.001
_FIRST_LOOK = 40

Evidence = dict[str, Any]  # columns, with an item for each check


class Variant(NamedTuple):
    """A game and its bots, which differ from a result's in one `rule`."""

    name: str
    rule: str
    game: Matchup


def rule_variants(game: Matchup) -> Iterator[Variant]:
    """Each rule that is still assumed, read otherwise.

    A switch is flipped, a number moved down and up by a third, and a category made harmless.
    """
    readings = {
        rule: _other_values(game.rules, rule) for rule in ASSUMED if not is_set(game.rules, rule)
    }
    for matter in game.cards.matters.values():
        for category in assumed_categories(matter, game.rules):
            readings[f"categories.{category}"] = ["harmless"]
    for rule, values in readings.items():
        table, _, key = rule.rpartition(".")
        for value in values:
            changes: dict[str, Any] = {table: {key: value}} if table else {key: value}
            changed = game.with_rules(**changes)
            if not changed.unplayable:
                yield Variant(f"{rule} = {as_toml(value)}", rule, changed)


def bot_variants(game: Matchup) -> Iterator[Variant]:
    """A better bot in every seat."""
    if all(bot == "random" for bot in game.bots):
        yield Variant("greedy bot", "bots", game.with_bot("greedy"))
    if any(bot != "search" for bot in game.bots):
        yield Variant("search bot", "bots", game.with_bot("search"))


def _other_values(rules: Rules, rule: str) -> list[Any]:
    value, within = value_of(rules, rule), ASSUMED[rule].within
    if isinstance(value, bool):
        return [not value]
    if within is None:
        return [_OTHER_WORD[value]]
    step = max(round(value / 3), 1)
    most = rules.hand_size if rule == "first_seat_deal" else within[1]
    # A 0 would not be another reading of a rule, but the lack of it.
    return [other for other in (value - step, value + step) if 1 <= other <= most]


class Measured:
    """A game's matches, whose metrics are these measures, named "0", "1" and so on."""

    deterministic = False

    def __init__(self, game: Matchup, measures: Sequence[Measure], layout: Metrics) -> None:
        """`layout` is the metrics of any variant, as all have the same ones."""
        self._simulation, self._measures, self._positions = (
            game.simulation,
            measures,
            layout.positions,
        )
        actions = [each.metrics[0] for each in measures if each.how == "worth"]
        self._seats = {action: seats_with(game.rules, action) for action in actions}
        self.matches = 1 + sum(map(len, self._seats.values()))  # in a run, at most
        # A run that plays many matches gets a smaller chunk, which is also its first look.
        self.chunk_runs = game.simulation.chunk_runs
        if actions:
            self.chunk_runs = min(self.chunk_runs, _FIRST_LOOK)
        self.metrics = Metrics(self._block(str(at), each) for at, each in enumerate(measures))

    def _block(self, name: str, measure: Measure) -> Block:
        if measure.how != "plain":
            return Block(name, None, Kind.LIFT if measure.how in ("lead", "worth") else Kind.SHARE)
        source = self._simulation.metrics
        position = self._positions[measure.metrics[0]]
        return Block(name, None, Kind(source.kinds[position]), float(source.scales[position]))

    def new_tallies(self) -> Tallies:
        return {}

    def play(self, seed: int, first: int, count: int, tallies: Tallies) -> Floats:
        runs, samples = np.arange(first, first + count), np.empty((2, count, len(self._measures)))
        read = None if self._seats else self._reader(self._simulation.counts(seed, runs))
        for at, (how, names) in enumerate(self._measures):
            found = _measure(how, names, read) if read else self._worth(names[0], seed, runs)
            samples[0, :, at], samples[1, :, at] = found
        return samples

    def _reader(self, counts: Ints) -> Callable[[Sequence[str]], Floats]:
        """Gives the samples of some metrics of one column. No other column is worked out."""
        metrics = self._simulation.metrics

        @cache
        def whole(column: str) -> Floats:
            samples = np.empty((2, len(counts), len(metrics.blocks[column])))
            samples[0], samples[1] = self._simulation.measures.ratio(counts, column)
            return samples

        def read(names: Sequence[str]) -> Floats:
            column = names[0].partition(".")[0]
            start = metrics.spans[column].start
            return whole(column)[:, :, [self._positions[name] - start for name in names]]

        return read

    def _worth(self, action: str, seed: int, runs: Ints) -> tuple[Floats | float, float]:
        """An action that no seat may use has no value."""
        wins = partial(self._simulation.wins, seed, runs)
        lost = [wins(seat) - wins(seat, action) for seat in self._seats[action]]
        return (np.mean(lost, axis=0), 1.0) if lost else (0.0, 0.0)


def _measure(
    how: str, names: Sequence[str], read: Callable[[Sequence[str]], Floats]
) -> tuple[Floats, Floats | float]:
    """Each match's numerator and denominator: see `Measure`."""
    above, below = read(names)
    match how:
        case "decided":
            return above[:, 0], 1 - read(["timeout_rate"])[0, :, 0]
        case "lead":
            values = np.divide(above, below, out=np.zeros_like(above), where=below != 0)
            return values[:, 0] - values[:, 1], 1.0
        case "any":
            return (above > 0).any(axis=1), 1.0
        case "valued":
            return below[:, 0] != 0, 1.0
    return above[:, 0], below[:, 0]


class _Rerun(NamedTuple):
    """A variant paired with the result's own game, and the matches to play of it."""

    variant: Variant
    pair: PairedSimulation
    runs: int
    may_stop: bool

    def runs_by(self, look: int) -> int:
        """Each look doubles them, in whole chunks, so that those which are remembered serve."""
        first = -(-_FIRST_LOOK // self.pair.chunk_runs) * self.pair.chunk_runs
        return min(first * 2**look, self.runs) if self.may_stop else self.runs


def robustness(
    result: Matches,
    runs: int | None,
    search_runs: int | None,
    actions: pd.DataFrame | None,
    playing: Playing,
) -> pd.DataFrame:
    """A row for each `conclusion` under each `variant`, whose `status` is one of `STATUSES`.

    A conclusion *changes* when its `measure` both moved and lies on the wrong side, beyond noise
    corrected for the number of variants. It *holds* when the whole interval of `after`, `low` to
    `high`, bears it out, or when the variant changed nothing. The search bot is slow, so it plays
    `search_runs`: by default an eighth of `runs`, and fewer with more players; 0 leaves it out.
    `actions` are rows of `action_values`, whose worth is then tested too. Unless its runs are
    given, a variant stops once all its verdicts are sure.
    """
    if search_runs is not None:
        require_whole("search_runs", search_runs, 0, limits.RUNS)
    if not (actions is None or (isinstance(actions, pd.DataFrame) and "difference" in actions)):
        raise DataError("should be rows of result.action_values()", place="actions")
    variants = [*bot_variants(result.setup), *rule_variants(result.setup)]
    variants = [each for each in variants if search_runs != 0 or each.name != "search bot"]
    studies = [conclusions(result)]
    if actions is not None and len(actions):
        studies.append(list(action_conclusions(actions)))
    tables = []
    for claims in studies:
        checks = [check for claim in claims for check in claim.checks]
        trials = _trials(result, variants, [check.measure for check in checks], runs, search_runs)
        tables.append(_judge(claims, _gather(trials, checks, playing)))
    table = pd.concat(tables, ignore_index=True)
    table.attrs["method"] = _method(result, table, search_runs)
    return table


def summarise(table: pd.DataFrame) -> pd.DataFrame:
    """By conclusion of `robustness`: `statement`, `summary`, and the variants of each status."""
    counts = {status: table["status"] == status for status in STATUSES}
    how = {"statement": "first", "summary": "first", **dict.fromkeys(STATUSES, "sum")}
    return table.assign(**counts).groupby("conclusion", sort=False).agg(how)


def _trials(
    result: Matches,
    variants: Sequence[Variant],
    measures: Sequence[Measure],
    runs: int | None,
    search_runs: int | None,
) -> list[_Rerun]:
    """The variants to play. The search bot is left out if even one match of it is too slow."""
    layout = result.estimate.simulation.metrics
    own = Measured(result.setup, measures, layout)
    shared = Narrowed(own, own.metrics, remember=True)
    most = wanted_runs(result, runs)
    most_searched = search_runs or max(most // (2 * len(result.bots) ** 2), 1)
    if any(measure.how == "worth" for measure in measures):
        most, most_searched = (max(n // _PART_FOR_ACTIONS, 1) for n in (most, most_searched))

    def affordable(wanted: int, game: Matchup) -> int:
        return affordable_runs(wanted * own.matches, [game.simulation]) // own.matches

    if runs is None:
        most = max(affordable(most, result.setup), 1)
    trials = []
    for variant in variants:
        other, given = Measured(variant.game, measures, layout), runs
        if variant.name == "search bot":
            given = search_runs or runs
            planned = most_searched if search_runs else affordable(most_searched, variant.game)
        else:
            planned = most if runs else max(affordable(most, variant.game), 1)
            other.chunk_runs = own.chunk_runs  # so that the remembered chunks serve
        if planned:
            trials.append(_Rerun(variant, PairedSimulation(shared, other), planned, not given))
    return trials


def _gather(
    trials: Sequence[_Rerun], checks: Sequence[Criterion], playing: Playing
) -> list[Evidence]:
    """The evidence of each trial, from as few matches as make it sure."""
    evidence: dict[int, Evidence] = {}
    pending: dict[int, Simulation | Estimate] = {at: each.pair for at, each in enumerate(trials)}
    look = 0
    while pending:
        played = playing.play(list(pending.values()), [trials[at].runs_by(look) for at in pending])
        for at, estimate in zip(list(pending), played, strict=True):
            found = evidence[at] = _evidence(trials[at].variant, estimate, checks)
            is_refuted = found["p_value"] * len(trials) * len(checks) <= _SURE_P_VALUE
            pending[at] = estimate
            if estimate.runs == trials[at].runs or (found["sure"] | is_refuted).all():
                del pending[at]
        look += 1
    return list(evidence.values())


def _method(result: Matches, table: pd.DataFrame, search_runs: int | None) -> str:
    searched = table["variant"] == "search bot"
    search = ""
    if searched.any():
        plan = describe_plan(table.loc[searched, "runs"], "match", "matches")
        search = f" ({plan} for the search bot)"
    elif set(result.bots) != {"search"} and search_runs != 0:
        search = " (none for the search bot, which is too slow for this game)"
    played = describe_plan(table.loc[~searched, "runs"], "paired match", "paired matches")
    return (
        f"{counted(table['variant'].nunique(), 'variant')}, each with one thing changed, in "
        f"{played}{search}; seed {result.seed}, 95 % intervals. A change is beyond noise, "
        "corrected for the number of variants."
    )


def _evidence(variant: Variant, estimate: Estimate, checks: Sequence[Criterion]) -> Evidence:
    """By check: its numbers under one variant, whether they `hold`, and the `p_value` against."""
    paired = difference_columns(estimate)
    after, low, high = sides(estimate)[1].columns.values()
    floor, ceiling = np.array([(check.low, check.high) for check in checks]).T
    wrong_side = np.minimum(
        chance_beyond(floor - after, high - after), chance_beyond(after - ceiling, after - low)
    )
    # What lost its value bears nothing out, as surely as it lost it.
    wrong_side[np.isnan(after)] = 0.0
    untouched = estimate.tallies["differing"] == 0
    untouched &= unseen_share(np.array(estimate.runs)) <= _NEGLIGIBLE
    least, most = (after + _SURE_WIDTH * (end - after) for end in (low, high))
    return {
        "variant": [variant.name] * len(checks),
        "rule": [variant.rule] * len(checks),
        "measure": [check.label for check in checks],
        "is_share": estimate.simulation.metrics.kinds != Kind.AMOUNT,
        **{name: paired[name] for name in ("before", "after", "difference")},
        **{f"difference_{end}": paired[end] for end in ("low", "high")},
        "low": low,
        "high": high,
        "p_value": np.maximum(wrong_side, paired["p_value"]),
        "runs": [estimate.runs] * len(checks),
        "hold": ((floor <= low) & (high <= ceiling)) | untouched,
        "sure": ((floor <= least) & (most <= ceiling)) | untouched,
        "room": np.minimum(after - floor, ceiling - after),
    }


def _judge(claims: Sequence[Conclusion], evidence: Sequence[Evidence]) -> pd.DataFrame:
    """For each conclusion and variant, the check that speaks most against the conclusion."""
    if not evidence:
        return pd.DataFrame(columns=_COLUMNS)
    checked = {name: np.array([each[name] for each in evidence]) for name in evidence[0]}
    tables, first, variants = [], 0, range(len(evidence))
    for claim in claims:
        own = {name: each[:, first : first + len(claim.checks)] for name, each in checked.items()}
        refuted = holm(own["p_value"].ravel()).reshape(len(evidence), -1)
        own["status"] = np.select([refuted, own["hold"]], ["changes", "holds"], "unclear")
        worst = np.lexsort((own["room"], own["hold"] & ~refuted, ~refuted))[:, 0]
        rows: Evidence = {name: each[variants, worst] for name, each in own.items()}
        summary = _summary(rows["rule"], rows["status"])
        rows |= {"conclusion": claim.key, "statement": claim.statement, "summary": summary}
        tables.append(pd.DataFrame({name: rows[name] for name in _COLUMNS}))
        first += len(claim.checks)
    return pd.concat(tables, ignore_index=True)


def _summary(rules: NDArray[np.str_], statuses: NDArray[np.str_]) -> str:
    """'rests on: first_seat_deal, health; unclear for: bots'."""
    changing = list(dict.fromkeys(rules[statuses == "changes"]))
    doubtful = (rule for rule in rules[statuses == "unclear"] if rule not in changing)
    parts = [f"rests on: {', '.join(changing)}"] if changing else []
    if unclear := list(dict.fromkeys(doubtful)):
        if len(unclear) > _RULES_NAMED:
            unclear[_RULES_NAMED - 1 :] = [f"{len(unclear) - _RULES_NAMED + 1} more"]
        parts += [] if changing else ["no change shown"]
        parts.append(f"unclear for: {', '.join(unclear)}")
    return "; ".join(parts) or "holds in every variant"
