"""Metrics and chains in plain words."""

from balance import formatting
from balance.economy.analysis.plan import Plan
from balance.montecarlo.estimate import Estimate

_STEPS_AT_EACH_END = 2
_OF_A_BUILDING = {
    "penurie_rate": "is short in {value} of its turns",
    "paused_rate": "stands paused for {value} of its time",
    "damaged_rate": "is broken for {value} of its time",
    "waiting_rate": "waits to be paid for in {value} of its time",
    "uptime": "works for {value} of its time",
    "built_rate": "is finished in {value} of its orders",
    "ready_tick": "is ready in tick {value}",
    "wait_ticks": "is kept waiting for {value} ticks in all",
    "shortage_rate": "lacks {key} in {value} of its turns",
}


def describe(estimate: Estimate, metric: str) -> str:
    """A metric with its interval."""
    metrics = estimate.simulation.metrics
    values = (column[metrics.positions[metric]] for column in estimate.columns.values())
    return formatting.estimate(*values, share=metrics.is_share(metric))


def statement(plan: Plan, estimate: Estimate, metric: str, building: str) -> str:
    """'Taverne is short in 41 % of its turns', for a metric that shows the building's trouble."""
    # No column holds a dot; what follows it is looked up whole.
    column, _, subject = metric.partition(".")
    title, value = plan.title(building), describe(estimate, metric)
    if column == "dry_rate":
        return f"{title} or another building lacks {subject} in {value} of ticks"
    if column not in _OF_A_BUILDING:
        return f"{title} has a {column} of {value}"
    key = subject.removeprefix(f"{building}.")
    return f"{title} {_OF_A_BUILDING[column].format(value=value, key=key)}"


def abridged(steps: list[str], gap: str) -> list[str]:
    """The steps of a chain; of a long one only the ends, with `gap` between them."""
    if len(steps) <= 2 * _STEPS_AT_EACH_END + 1:
        return steps
    return [*steps[:_STEPS_AT_EACH_END], gap, *steps[-_STEPS_AT_EACH_END:]]
