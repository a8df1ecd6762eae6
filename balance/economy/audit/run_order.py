"""Whether the two run orders that the effect format describes give different results."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from balance.economy.analysis.plan import Plan
from balance.economy.order import fill_first
from balance.errors import DataError
from balance.findings import Finding, Severity
from balance.formatting import counted, estimate, listing
from balance.montecarlo.estimate import Estimate

# Instance-ticks in one run. A longer scenario is judged on its beginning.
_MOST_WORK = 20_000_000
_NOTABLE_SHIFT = 0.01


def order_dependence(plan: Plan) -> Iterable[Finding]:
    """Plays `listed` and `fill_first` on the same luck, so any difference is the order's."""
    setup = plan.setup
    if tuple(entry for entry in fill_first(setup) if entry.count.max) == plan.entries:
        return
    # The engine is slow to import, and many audits never get here.
    from balance.economy.analysis.trials import play_trials, trial_runs, work_per_run

    ticks = min(setup.ticks, max(1, _MOST_WORK * setup.ticks // work_per_run(setup)))
    sides = [replace(setup, ticks=ticks, order=order) for order in ("listed", "fill_first")]
    try:
        listed, filled = play_trials(sides, trial_runs(sides[0]), seed=0)
    except DataError:
        return  # `too_large` says why it cannot run.
    penurie = _shifts(listed, filled, "penurie_rate")
    waste = _shifts(listed, filled, "wasted")
    if not penurie and not waste:
        return
    changes = [
        f"{plan.title(name)} is short in {_both(listed, filled, 'penurie_rate', name)}"
        for name in list(penurie)[:2]
    ] or [
        f"the waste of {key} is {_both(listed, filled, 'wasted', key)}" for key in list(waste)[:2]
    ]
    method = "" if listed.simulation.deterministic else f" ({counted(listed.runs, 'paired run')})"
    span = f" over the first {ticks:,} ticks" if ticks < setup.ticks else ""
    message = (
        f"Results depend on the run order{span}{method}: {'; '.join(changes)}. Set `order` in the "
        "scenario to what the game does, or list producers before their consumers."
    )
    severity: Severity = "warning" if max(penurie.values(), default=0) >= _NOTABLE_SHIFT else "info"
    yield Finding(severity, "order-dependent", listing(penurie or waste, 3), message, setup.file)


def _shifts(listed: Estimate, filled: Estimate, column: str) -> dict[str, float]:
    """By subject, largest first: how far the column moves."""
    shifts = np.abs(listed.block(column)["mean"] - filled.block(column)["mean"])
    return shifts[shifts > 1e-9].sort_values(ascending=False, kind="stable").to_dict()


def _both(listed: Estimate, filled: Estimate, column: str, subject: str) -> str:
    share = column == "penurie_rate"
    first, second = (
        estimate(*side.block(column).loc[subject], share=share) for side in (listed, filled)
    )
    return f"{first}{' of its turns' * share} with `listed` and {second} with `fill_first`"
