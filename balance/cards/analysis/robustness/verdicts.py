"""Each conclusion played under each variant, and judged: it holds, changes, or is unclear."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from balance import limits
from balance.cards.analysis.diagnosis.symptoms import chance_beyond
from balance.cards.analysis.experiments.actions import ActionWorths
from balance.cards.analysis.experiments.playing import (
    affordable_runs,
    describe_plan,
    play_planned,
    wanted_runs,
)
from balance.cards.analysis.robustness.conclusions import (
    Conclusion,
    Criterion,
    action_conclusions,
    conclusions,
)
from balance.cards.analysis.robustness.variants import (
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
from balance.montecarlo.paired import PairedSimulation, differences, holm, sides
from balance.montecarlo.progress import Progress
from balance.montecarlo.runner import require_whole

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
    workers: int | None,
    executor: Executor | None,
    progress: Progress,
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
    play = partial(
        play_planned, seed=result.seed, workers=workers, executor=executor, progress=progress
    )
    studies = [(conclusions(result), list[str]())]
    if actions is not None and len(actions):
        studies.append((list(action_conclusions(actions)), list(actions.index)))
    tables = []
    for claims, valued in studies:
        checks = [check for claim in claims for check in claim.checks]
        trials = _trials(result, variants, checks, valued, runs, search_runs)
        tables.append(_judge(claims, _gather(trials, checks, play)))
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
    checks: Sequence[Criterion],
    actions: Sequence[str],
    runs: int | None,
    search_runs: int | None,
) -> list[_Rerun]:
    """The variants to play. The search bot is left out if even one match of it is too slow."""
    own, matches = _measured(result.setup, checks, actions)
    shared = Narrowed(own, own.metrics, remember=True)
    most = wanted_runs(result, runs)
    most_searched = search_runs or max(most // (2 * len(result.bots) ** 2), 1)
    if actions:
        most, most_searched = (max(n // _PART_FOR_ACTIONS, 1) for n in (most, most_searched))

    def affordable(wanted: int, game: Matchup) -> int:
        return affordable_runs(wanted * matches, [game.simulation]) // matches

    if runs is None:
        most = max(affordable(most, result.setup), 1)
    trials = []
    for variant in variants:
        measured = _measured(variant.game, checks, actions)[0]
        other, given = Narrowed(measured, measured.metrics, remember=True), runs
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
    trials: Sequence[_Rerun], checks: Sequence[Criterion], play: Callable[..., list[Estimate]]
) -> list[pd.DataFrame]:
    """The evidence of each trial, from as few matches as make it sure."""
    evidence: dict[int, pd.DataFrame] = {}
    pending, look = dict(enumerate(trials)), 0
    while pending:
        plan = [trial.runs_by(look) for trial in pending.values()]
        played = play([trial.pair for trial in pending.values()], plan)
        for (at, trial), estimate in zip(list(pending.items()), played, strict=True):
            found = evidence[at] = _evidence(trial.variant, estimate, checks)
            is_refuted = found["p_value"] * len(trials) * len(checks) <= _SURE_P_VALUE
            if estimate.runs == trial.runs or (found["sure"] | is_refuted).all():
                del pending[at]
        look += 1
    return list(evidence.values())


def _measured(
    game: Matchup, checks: Sequence[Criterion], actions: Sequence[str]
) -> tuple[Measured, int]:
    """The simulation that measures the checks, and the matches in one run of it."""
    measures = [check.measure for check in checks]
    if actions:
        worths = ActionWorths(game, actions)
        return Measured(worths, measures), worths.matches
    return Measured(game.simulation, measures), 1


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


def _evidence(variant: Variant, estimate: Estimate, checks: Sequence[Criterion]) -> pd.DataFrame:
    """By check: its numbers under one variant, whether they `hold`, and the `p_value` against."""
    paired = differences(estimate)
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
    columns = {
        "variant": variant.name,
        "rule": variant.rule,
        "measure": [check.label for check in checks],
        "is_share": estimate.simulation.metrics.kinds != Kind.AMOUNT,
        **{name: paired[name].to_numpy() for name in ("before", "after", "difference")},
        **{f"difference_{end}": paired[end].to_numpy() for end in ("low", "high")},
        "low": low,
        "high": high,
        "p_value": np.maximum(wrong_side, paired["p_value"].to_numpy()),
        "runs": estimate.runs,
        "hold": ((floor <= low) & (high <= ceiling)) | untouched,
        "sure": ((floor <= least) & (most <= ceiling)) | untouched,
        "room": np.minimum(after - floor, ceiling - after),
    }
    return pd.DataFrame(columns)


def _judge(claims: Sequence[Conclusion], evidence: Sequence[pd.DataFrame]) -> pd.DataFrame:
    if not evidence:
        return pd.DataFrame(columns=_COLUMNS)
    owners = [claim.key for claim in claims for _ in claim.checks]
    checked = pd.concat([each.assign(conclusion=owners) for each in evidence], ignore_index=True)
    by_key = dict(list(checked.groupby("conclusion")))
    return pd.concat([_verdicts(claim, by_key[claim.key]) for claim in claims], ignore_index=True)


def _verdicts(claim: Conclusion, checked: pd.DataFrame) -> pd.DataFrame:
    """For each variant, the check that speaks most against the conclusion."""
    refuted = holm(checked["p_value"].to_numpy())
    doubt = np.select([refuted, ~checked["hold"].to_numpy()], [2, 1], 0)
    ranked = checked.assign(doubt=doubt).sort_values(["doubt", "room"], ascending=[False, True])
    rows = ranked.drop_duplicates("variant").sort_index()
    rows = rows.assign(status=rows["doubt"].map({0: "holds", 1: "unclear", 2: "changes"}))
    return rows.assign(statement=claim.statement, summary=_summary(rows))[_COLUMNS]


def _summary(rows: pd.DataFrame) -> str:
    """'rests on: first_seat_deal, health; unclear for: bots'."""
    changing = list(rows.loc[rows["status"] == "changes", "rule"].unique())
    doubtful = rows.loc[(rows["status"] == "unclear") & ~rows["rule"].isin(changing), "rule"]
    parts = [f"rests on: {', '.join(changing)}"] if changing else []
    if unclear := list(doubtful.unique()):
        if len(unclear) > _RULES_NAMED:
            unclear[_RULES_NAMED - 1 :] = [f"{len(unclear) - _RULES_NAMED + 1} more"]
        parts += [] if changing else ["no change shown"]
        parts.append(f"unclear for: {', '.join(unclear)}")
    return "; ".join(parts) or "holds in every variant"
