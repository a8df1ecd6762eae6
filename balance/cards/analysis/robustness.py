"""Which conclusions change with a better bot, or with other values of the assumed rules.

Each conclusion is played under each variant, and judged: it holds, changes, or is unclear.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from balance import limits
from balance.cards.analysis.diagnosis.conclusions import (
    Conclusion,
    Criterion,
    action_conclusions,
    conclusions,
)
from balance.cards.analysis.diagnosis.symptoms import chance_beyond
from balance.cards.analysis.experiments import (
    Playing,
    affordable_runs,
    describe_plan,
    wanted_runs,
)
from balance.cards.analysis.variants import (
    FIRST_LOOK,
    ActionWorth,
    Measured,
    Variant,
    bot_variants,
    rule_variants,
)
from balance.cards.engine.simulation import Matchup
from balance.cards.matches import Matches
from balance.errors import DataError
from balance.formatting import counted
from balance.montecarlo.estimate import Estimate
from balance.montecarlo.intervals import unseen_share
from balance.montecarlo.metrics import Kind
from balance.montecarlo.narrowed import Narrowed
from balance.montecarlo.paired import PairedSimulation, difference_columns, holm, sides
from balance.montecarlo.runner import require_whole
from balance.montecarlo.simulation import Simulation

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

_Checked = dict[str, Any]  # columns, with an item for each check


class _Question(NamedTuple):
    """Conclusions that are tested on the same matches, and so stop together."""

    claims: list[Conclusion]
    measured: Callable[[Matchup], Measured | ActionWorth]
    part: int = 1  # it gets this part of the usual runs
    matches: int = 1  # that a run counts for, in what is affordable

    @property
    def checks(self) -> list[Criterion]:
        return [check for claim in self.claims for check in claim.checks]


class _Rerun(NamedTuple):
    """A variant paired with the result's own game, and the matches to play of it."""

    question: _Question
    variant: Variant
    pair: PairedSimulation
    runs: int
    may_stop: bool

    def runs_by(self, look: int) -> int:
        """Each look doubles them, in whole chunks, so that those which are remembered serve."""
        first = -(-FIRST_LOOK // self.pair.chunk_runs) * self.pair.chunk_runs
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
    `high`, supports it, or when the variant changed nothing. The search bot is slow, so it plays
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
    questions = list(_questions(result, actions))
    reruns = [
        rerun for each in questions for rerun in _reruns(result, each, variants, runs, search_runs)
    ]
    found = list(zip(reruns, _gather(reruns, len(variants), playing), strict=True))
    tables = [
        _judge(each.claims, [evidence for rerun, evidence in found if rerun.question is each])
        for each in questions
    ]
    table = pd.concat(tables, ignore_index=True)
    table.attrs["method"] = _method(result, table, search_runs)
    return table


def summarise(table: pd.DataFrame) -> pd.DataFrame:
    """By conclusion of `robustness`: `statement`, `summary`, and the variants of each status."""
    counts = {status: table["status"] == status for status in STATUSES}
    how = {"statement": "first", "summary": "first", **dict.fromkeys(STATUSES, "sum")}
    return table.assign(**counts).groupby("conclusion", sort=False).agg(how)


def _questions(result: Matches, actions: pd.DataFrame | None) -> Iterator[_Question]:
    claims = conclusions(result)
    measures = [check.measure for claim in claims for check in claim.checks]
    layout = result.estimate.simulation.metrics
    yield _Question(claims, partial(Measured, measures=measures, layout=layout))
    if actions is not None:
        matches = 1 + len(actions) * result.rules.players  # They share one allowance.
        for action, claim in zip(actions.index, action_conclusions(actions), strict=True):
            worth = partial(ActionWorth, action=action)
            yield _Question([claim], worth, _PART_FOR_ACTIONS, matches)


def _reruns(
    result: Matches,
    question: _Question,
    variants: Sequence[Variant],
    runs: int | None,
    search_runs: int | None,
) -> Iterator[_Rerun]:
    """The variants to play. The search bot is left out if even one match of it is too slow."""
    own = question.measured(result.setup)
    shared = Narrowed(own, own.metrics, remember=True)
    most = wanted_runs(result, runs)
    most_searched = search_runs or max(most // (2 * len(result.bots) ** 2), 1)
    most, most_searched = (max(n // question.part, 1) for n in (most, most_searched))

    def affordable(wanted: int, game: Matchup) -> int:
        return affordable_runs(wanted * question.matches, [game.simulation]) // question.matches

    if runs is None:
        most = max(affordable(most, result.setup), 1)
    for variant in variants:
        other, given = question.measured(variant.game), runs
        if variant.name == "search bot":
            given = search_runs or runs
            planned = most_searched if search_runs else affordable(most_searched, variant.game)
        else:
            planned = most if runs else max(affordable(most, variant.game), 1)
            other.chunk_runs = own.chunk_runs  # so that the remembered chunks serve
        if planned:
            yield _Rerun(question, variant, PairedSimulation(shared, other), planned, not given)


def _gather(reruns: Sequence[_Rerun], variants: int, playing: Playing) -> list[_Checked]:
    """The evidence of each, from as few matches as make it sure."""
    evidence: dict[int, _Checked] = {}
    pending: dict[int, Simulation | Estimate] = {at: each.pair for at, each in enumerate(reruns)}
    look = 0
    while pending:
        played = playing.play(list(pending.values()), [reruns[at].runs_by(look) for at in pending])
        for at, estimate in zip(list(pending), played, strict=True):
            checks, pending[at] = reruns[at].question.checks, estimate
            found = evidence[at] = _evidence(reruns[at].variant, estimate, checks)
            is_refuted = found["p_value"] * variants * len(checks) <= _SURE_P_VALUE
            if estimate.runs == reruns[at].runs or (found["sure"] | is_refuted).all():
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


def _evidence(variant: Variant, estimate: Estimate, checks: Sequence[Criterion]) -> _Checked:
    """By check: its numbers under one variant, whether they `hold`, and the `p_value` against."""
    paired = difference_columns(estimate)
    after, low, high = sides(estimate)[1].columns.values()
    floor, ceiling = np.array([(check.low, check.high) for check in checks]).T
    wrong_side = np.minimum(
        chance_beyond(floor - after, high - after), chance_beyond(after - ceiling, after - low)
    )
    # What lost its value supports nothing, as surely as it lost it.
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


def _judge(claims: Sequence[Conclusion], evidence: Sequence[_Checked]) -> pd.DataFrame:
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
        rows: _Checked = {name: each[variants, worst] for name, each in own.items()}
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
