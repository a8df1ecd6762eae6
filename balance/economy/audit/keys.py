"""Keys that cannot be stored, are never made or used, or look like a slip of the pen."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence

from balance.economy.analysis.plan import Plan
from balance.economy.spec import OPERATIONS
from balance.findings import Finding, Severity
from balance.formatting import listing, number

# Past this many, raw materials or end products are the game's nature and get one note.
_NOTES_APART = 5


def pools_without_container(plan: Plan) -> Iterable[Finding]:
    """Pools that the scenario uses and that can hold nothing."""
    for key in plan.setup.catalogue.keys:
        users, makers = plan.needing(key), plan.standing("add", key)
        if plan.most_capacity(key) > 0 or not (users or makers):
            continue
        effect = (
            f"{plan.titles(users)} can never work"
            if users
            else f"all the output of {plan.titles(makers)} is wasted"
        )
        containers = plan.in_data("keep", key)
        mend = f"Build {plan.titles(containers)}" if containers else "Give a building a keep for it"
        message = f"Nothing stores {key}, so {effect}. {mend}, or list {key} in [capacity]."
        severity: Severity = "error" if users else "warning"
        yield Finding(severity, "no-container", key, message, _file(plan, [*users, *makers]))


def needs_above_capacity(plan: Plan) -> Iterable[Finding]:
    """Buildings that need more of a pool in one turn than it can ever hold."""
    for key in plan.setup.catalogue.keys:
        most = plan.most_capacity(key)
        needs = {name: plan.needs(name)[key] for name in plan.needing(key)}
        if most > 0 and (stuck := [name for name, need in needs.items() if need > most]):
            message = (
                f"{plan.titles(stuck)} can never work: a turn takes "
                f"{number(max(needs.values()))} {key}, and all the storage holds {number(most)}. "
                "Add storage, or lower the need."
            )
            yield Finding("error", "need-above-capacity", key, message, _file(plan, stuck))


def similar_keys(plan: Plan) -> Iterable[Finding]:
    """Keys that differ only by case, accent or space."""
    for keys in _lookalikes(plan.setup.catalogue.keys):
        users = {
            key: [name for operation in OPERATIONS for name in plan.in_data(operation, key)]
            for key in keys
        }
        places = (f"{key!r} (in {listing(dict.fromkeys(users[key]), 3)})" for key in keys)
        message = (
            f"{listing(places)} differ only by case, accent or space, yet are separate keys. "
            "If they are one thing, spell them alike."
        )
        rarest = min(reversed(keys), key=lambda key: len(users[key]))
        yield Finding("warning", "similar-keys", rarest, message, _file(plan, users[rarest]))


def similar_ids(plan: Plan) -> Iterable[Finding]:
    """Ids that differ as little. In a table, such a slip cuts one building in two."""
    for ids in _lookalikes(plan.types):
        message = (
            f"{listing(map(repr, ids))} differ only by case, accent or space, yet are separate "
            "buildings. If they are one building, spell them alike."
        )
        yield Finding("warning", "similar-ids", ids[-1], message, _file(plan, ids[-1:]))


def keys_never_produced(plan: Plan) -> Iterable[Finding]:
    """Keys that the scenario needs and that none of its buildings or events gives enough of."""
    raw = []
    for key in plan.setup.catalogue.keys:
        users = plan.needing(key)
        if not users or plan.standing("add", key):
            continue
        if key in plan.setup.supplied:
            raw += [] if plan.in_data("add", key) else [key]
        elif shortfall := _shortfall(plan, key, users):
            makers = plan.in_data("add", key)
            mend = f"Build {plan.titles(makers)}" if makers else "Add a building that makes it"
            message = (
                f"No building in the scenario makes {key}, and {shortfall}. "
                f"{mend}, raise it in [start], or list it in `supplied`."
            )
            yield Finding("warning", "never-produced", key, message, _file(plan, users))
    for keys in _apart_or_together(raw):
        message = (
            f"No building makes {listing(keys, 12)}: taken as raw material that never runs out. "
            "If that is not meant, add a producer or check the spelling."
        )
        file = _file(plan, plan.needing(keys[0]))
        yield Finding("info", "never-produced", listing(keys, 3), message, file)


def keys_never_used(plan: Plan) -> Iterable[Finding]:
    """Keys that are made, and that nothing in the data or the events takes or checks."""
    unused = [
        key
        for key in plan.setup.catalogue.keys
        if plan.in_data("add", key)
        and not any(plan.in_data(operation, key) for operation in ("sup", "check", "cost"))
        and not plan.is_drained(key)
    ]
    for keys in _apart_or_together(unused):
        message = (
            f"No building uses {listing(keys, 12)}. That is fine for an end product or a score; "
            "otherwise add a consumer or check the spelling."
        )
        file = _file(plan, plan.in_data("add", keys[0]))
        yield Finding("info", "never-used", listing(keys, 3), message, file)


def stocks_turned_pools(plan: Plan) -> Iterable[Finding]:
    """Keys that the data leaves without a cap, and to which the scenario gives one."""
    setup = plan.setup
    for key in setup.catalogue.keys:
        if key not in setup.catalogue.stocks or key not in setup.pools:
            continue
        keepers = plan.standing("keep", key)
        reason = f"{plan.titles(keepers)} stores it" if keepers else "[capacity] lists it"
        message = (
            f"{key} would have no cap, but {reason}: it is a pool of at most "
            f"{number(plan.most_capacity(key))}, and more is wasted. Remove that to lift the cap."
        )
        yield Finding("info", "stock-turned-pool", key, message, _file(plan, keepers) or setup.file)


def _shortfall(plan: Plan, key: str, users: Sequence[str]) -> str:
    given = plan.most_given(key)
    if stuck := [name for name in users if plan.needs(name)[key] > given]:
        need = max(plan.needs(name)[key] for name in stuck)
        return (
            f"it never passes {number(given)}, so {plan.titles(stuck)} never has "
            f"the {number(need)} that a turn needs"
        )
    demand = plan.total("sup", key)
    if round(demand * plan.setup.ticks, 6) > given:
        return (
            f"the {number(given)} given lasts {number(given / demand)} of {plan.setup.ticks:,} "
            f"ticks with {plan.titles(plan.standing('sup', key))} at work"
        )
    return ""


def _apart_or_together(keys: list[str]) -> list[list[str]]:
    return [keys] if len(keys) > _NOTES_APART else [[key] for key in keys]


def _lookalikes(names: Iterable[str]) -> list[list[str]]:
    spellings: dict[str, list[str]] = defaultdict(list)
    for name in names:
        spellings[_folded(name)].append(name)
    return [alike for alike in spellings.values() if len(alike) > 1]


def _folded(key: str) -> str:
    letters = unicodedata.normalize("NFKD", key.casefold())
    # Only Latin accents go: the marks of other scripts, such as kana, make different words.
    return "".join(
        letter
        for letter in letters
        if not (letter.isspace() or "\u0300" <= letter <= "\u036f")
        and unicodedata.category(letter) != "Cf"
    )


def _file(plan: Plan, buildings: Sequence[str]) -> str:
    return plan.types[buildings[0]].file if buildings else ""
