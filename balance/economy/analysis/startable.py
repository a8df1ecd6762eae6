"""Which buildings could ever take a turn. It errs towards yes, so a no is certain."""

from collections import defaultdict
from collections.abc import Iterable

from balance.economy.analysis.plan import Plan


def unmet_needs(plan: Plan, building: str) -> set[str]:
    """The keys that a first turn, and the payment before it, need beyond what is given."""
    needs = plan.needs(building)
    if all(building in entry.paid_levels for entry in plan.entries_of(building)):
        for key, cost in plan.types[building].amounts("cost").items():
            needs[key] = max(cost, needs.get(key, 0.0))
    return {
        key
        for key, need in needs.items()
        if key not in plan.setup.supplied and need > plan.most_given(key)
    }


def never_starting(
    plan: Plan, buildings: Iterable[str], among: set[str] | None = None
) -> dict[str, set[str]]:
    """The buildings that wait for ever, with the keys that they wait for.

    A key is taken as plentiful once any of its makers can start. With `among`, so is every key
    outside that set.
    """
    lacking = {name: unmet_needs(plan, name) for name in buildings}
    if among is not None:
        lacking = {name: keys & among for name, keys in lacking.items()}
    waiting_for: dict[str, list[str]] = defaultdict(list)
    for name, keys in lacking.items():
        for key in keys:
            waiting_for[key].append(name)
    ready = [name for name, keys in lacking.items() if not keys]
    while ready:
        outputs = plan.types[ready.pop()].amounts("add")
        for key in (key for key, amount in outputs.items() if amount > 0):
            for name in waiting_for.pop(key, ()):
                lacking[name].remove(key)
                if not lacking[name]:
                    ready.append(name)
    return {name: keys for name, keys in lacking.items() if keys}
