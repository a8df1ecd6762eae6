"""Pools that overflow, ranked by the share of their inflow that is lost."""

from collections.abc import Mapping

from balance.economy.analysis.evidence import Evidence
from balance.economy.analysis.explanations import rough
from balance.findings import Finding
from balance.targets import Bounds

NOTABLE_WASTE = 0.25
_COLUMNS = ("waste_rate", "wasted", "saturation_rate", "fill")


def wasteful_pools(evidence: Evidence) -> list[str]:
    """Worst first. A pool that is often full and loses little is not among them."""
    shares = {key: evidence.value("waste_rate", key) for key in evidence.setup.catalogue.keys}
    notable = (key for key, share in shares.items() if share >= NOTABLE_WASTE)
    return sorted(notable, key=lambda key: -shares[key])


def overflowing_pool(evidence: Evidence, metric: str, target: Bounds) -> str:
    """The pool whose overflow makes this metric too high, if there is one."""
    if evidence.value(metric) <= target.high:
        return ""
    pools = (key for key in evidence.setup.pools if evidence.value("waste_rate", key))
    return next((key for key in pools if metric in (f"{c}.{key}" for c in _COLUMNS)), "")


def waste_problem(evidence: Evidence, key: str, missed: Mapping[str, str]) -> Finding:
    """`missed` holds a sentence for each target that this waste misses."""
    plan = evidence.plan
    makers = plan.titles(plan.standing("add", key)) or "events"
    supply, demand = evidence.supply(key), evidence.demand(key)
    taken = evidence.value("consumed", key) / evidence.setup.ticks
    if not evidence.value("capacity", key):
        reason = f"Nothing stores it. Build a container, or list {key} in [capacity]."
    elif supply <= 1.05 * demand and evidence.value("dry_rate", key):
        reason = (
            "It comes faster than it can be stored, and is missed at other times. Add storage: "
            "result.storage() says how much."
        )
    elif taken < 0.75 * demand:
        reason = (
            f"Its users are held back, and take {rough(taken)} of the "
            f"{rough(demand)} a tick that they could. Mend their shortages first."
        )
    else:
        reason = (
            f"About {rough(supply)} a tick comes from {makers}, for a demand of {rough(demand)}, "
            "so more storage would only fill up. Make less, or give it more uses."
        )
    opening = f"{evidence.text('waste_rate', key)} of the {key} that is made is wasted"
    if evidence.value("capacity", key):
        opening += f", and its storage is full in {evidence.text('saturation_rate', key)} of ticks"
    message = " ".join([f"{opening}.", *missed.values(), reason])
    return Finding("warning", "waste", key, message, evidence.setup.file)
