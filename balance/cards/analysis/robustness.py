"""Which conclusions change with a better bot, or with other values of the assumed rules."""

from collections.abc import Sequence
from concurrent.futures import Executor
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from balance import limits
from balance.cards.analysis.conclusions import Check, Conclusion, conclusions
from balance.cards.analysis.derived import Measured, runs_for
from balance.cards.analysis.symptoms import chance_beyond
from balance.cards.analysis.variants import Variant, bot_variants, rule_variants
from balance.formatting import counted
from balance.montecarlo.estimate import Estimate
from balance.montecarlo.intervals import unseen_share
from balance.montecarlo.metrics import Kind
from balance.montecarlo.narrowed import Narrowed
from balance.montecarlo.paired import PairedSimulation, differences, holm, sides
from balance.montecarlo.progress import Progress, progress_bar
from balance.montecarlo.runner import play_many, require_whole

if TYPE_CHECKING:
    from balance.cards.result import MatchResult

STATUSES = ("holds", "changes", "unclear")
_COLUMNS = [
    *("conclusion", "statement", "variant", "rule", "status", "measure", "is_share"),
    *("before", "after", "low", "high", "difference", "difference_low", "difference_high"),
    *("p_value", "runs", "summary"),
]
# A variant that changed no match counts as harmless once it could change at most this share.
_NEGLIGIBLE = 0.05
_RULES_NAMED = 3


def robustness(
    result: "MatchResult",
    *,
    runs: int | None = None,
    search_runs: int | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = True,
) -> pd.DataFrame:
    """A row for each `conclusion` under each `variant`, whose `status` is one of `STATUSES`.

    A conclusion *changes* when its `measure` both moved and lies on the wrong side, beyond noise
    corrected for the number of variants. It *holds* when the whole interval of `after`, `low` to
    `high`, bears it out, or when the variant changed nothing. The search bot is slow, so it plays
    `search_runs`: by default an eighth of `runs`, and fewer with more players.
    """
    runs = runs_for(result, runs)
    if search_runs is None:
        search_runs = max(runs // (2 * len(result.bots) ** 2), 1)
    require_whole("search_runs", search_runs, 1, limits.RUNS)
    claims = conclusions(result)
    checks = [check for claim in claims for check in claim.checks]
    game, bots = result.model, result.bots
    variants = [*bot_variants(game, bots), *rule_variants(game, bots)]
    plan = [search_runs if variant.name == "search bot" else runs for variant in variants]
    played = _play(result, variants, plan, checks, workers, executor, progress)
    table = _judge(
        claims, [_evidence(*pair, checks) for pair in zip(variants, played, strict=True)]
    )
    searched = "" if set(bots) == {"search"} else f" ({search_runs:,} for the search bot)"
    table.attrs["method"] = (
        f"{counted(len(variants), 'variant')}, each with one thing changed, in "
        f"{counted(runs, 'paired match', 'paired matches')}{searched}; seed {result.seed}, "
        "95 % intervals. A change is beyond noise, corrected for the number of variants."
    )
    return table


def summarise(table: pd.DataFrame) -> pd.DataFrame:
    """By conclusion of `robustness`: `statement`, `summary`, and the variants of each status."""
    counts = {status: table["status"] == status for status in STATUSES}
    how = {"statement": "first", "summary": "first", **dict.fromkeys(STATUSES, "sum")}
    return table.assign(**counts).groupby("conclusion", sort=False).agg(how)


def _play(
    result: "MatchResult",
    variants: Sequence[Variant],
    plan: Sequence[int],
    checks: Sequence[Check],
    workers: int | None,
    executor: Executor | None,
    progress: Progress,
) -> list[Estimate]:
    """Each variant paired with the result's own game, for as many runs as the plan gives it."""
    measures = [check.measure for check in checks]
    own = Measured(result.model.prepare(detail=False, bots=result.bots), measures)
    shared = Narrowed(own, own.metrics, remember=True)
    pairs = []
    for variant in variants:
        other = Measured(variant.game.prepare(detail=False, bots=variant.bots), measures)
        if variant.bots == result.bots:
            other.chunk_runs = own.chunk_runs  # so that the remembered chunks serve
        pairs.append(PairedSimulation(shared, other))
    played: dict[PairedSimulation, Estimate] = {}
    with progress_bar(progress, sum(plan), "Varying the rules", "matches") as advance:
        for runs in sorted(set(plan), reverse=True):
            batch = [pair for pair, planned in zip(pairs, plan, strict=True) if planned == runs]
            estimates = play_many(
                batch, runs, result.seed, workers=workers, executor=executor, progress=advance
            )
            played.update(zip(batch, estimates, strict=True))
    return [played[pair] for pair in pairs]


def _evidence(variant: Variant, estimate: Estimate, checks: Sequence[Check]) -> pd.DataFrame:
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
