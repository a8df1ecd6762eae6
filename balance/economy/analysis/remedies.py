"""The same colony with one possible cause of a shortage taken away."""

from collections.abc import Collection
from dataclasses import replace

from balance.economy.analysis.links import Cause
from balance.economy.analysis.plan import Plan
from balance.economy.analysis.trials import with_buildings, with_entries, with_more_capacity
from balance.economy.order import fill_first
from balance.economy.scenario import exactly
from balance.economy.setup import Setup


def without_cause(plan: Plan, cause: Cause, key: str) -> Setup:
    """The setup in which `cause` cannot be what makes `key` scarce."""
    setup, suppliers = plan.setup, plan.suppliers(key)
    match cause:
        case Cause.STORAGE:
            return with_more_capacity(setup, key, plan.most_gathered(key))
        case Cause.RUN_ORDER:
            return _makers_first(plan, key)
        case Cause.UPSTREAM:
            return _makers_fed(plan, key)
        case Cause.UNSTAFFED:
            return _fully_staffed(setup)
        case Cause.PAUSED:
            return never_told_to(plan, "pause", suppliers)
        case Cause.BREAKDOWN:
            unharmed = never_told_to(plan, "damage", suppliers)
            entries = plan.entries_of(*suppliers)
            return with_entries(unharmed, (replace(e, breakdown=exactly(0.0)) for e in entries))
        case Cause.NOT_BUILT:
            finished = (
                replace(entry, levels=entry.levels[-1:], at=None, upgrade_at=())
                for entry in plan.entries_of(*suppliers)
            )
            return with_entries(setup, finished)
        case Cause.LOW_START:
            return replace(setup, start={**setup.start, key: exactly(head_start(plan, key))})
    raise ValueError(f"{cause} has no remedy")


def head_start(plan: Plan, key: str) -> float:
    """A starting level that lasts until the makers have been through one cycle."""
    makers = plan.entries_of(*plan.standing("add", key))
    cycle = max((len(entry.environment) for entry in makers), default=1)
    return min(plan.start(key) + plan.total("sup", key) * cycle, plan.most_capacity(key))


def _fully_staffed(setup: Setup) -> Setup:
    """With an operator for every post, from start to end."""
    events = tuple(event.model_copy(update={"residents": None}) for event in setup.events)
    return replace(setup, residents=None, events=events)


def never_told_to(plan: Plan, action: str, buildings: Collection[str]) -> Setup:
    """With these buildings struck from the events' `pause` or `damage`, at all their levels."""
    spared = {level for entry in plan.entries_of(*buildings) for level in entry.levels}
    events = tuple(
        event.model_copy(
            update={action: tuple(name for name in getattr(event, action) if name not in spared)}
        )
        for event in plan.setup.events
    )
    return replace(plan.setup, events=events)


def _makers_first(plan: Plan, key: str) -> Setup:
    setup = plan.setup
    makers = {entry.label for entry in plan.entries_of(*plan.standing("add", key))}
    users = {entry.label for entry in plan.entries_of(*plan.needing(key))} - makers
    entries = fill_first(setup) if setup.order == "fill_first" else setup.entries
    # Only the makers move, and no further up than the first user: their own suppliers stay ahead.
    first_user = next((at for at, entry in enumerate(entries) if entry.label in users), 0)
    rest = sorted(entries[first_user:], key=lambda entry: entry.label not in makers)
    return replace(setup, entries=(*entries[:first_user], *rest), order="listed")


def _makers_fed(plan: Plan, key: str) -> Setup:
    """A maker's need for the key itself stays: that is the shortage being explained."""
    fed = (
        replace(
            maker,
            effects=tuple(
                effect
                for effect in maker.effects
                if effect.operation not in ("sup", "check") or effect.key == key
            ),
        )
        for maker in map(plan.types.__getitem__, plan.standing("add", key))
    )
    return with_buildings(plan.setup, fed)
