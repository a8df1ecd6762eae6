"""Colonies that the engine would refuse to play."""

from collections.abc import Iterable

from balance.economy.analysis.plan import Plan
from balance.economy.engine.bounds import refuse_unplayable
from balance.errors import DataError
from balance.findings import Finding


def too_large(plan: Plan) -> Iterable[Finding]:
    """Amounts that could overflow, or more instances than memory holds."""
    try:
        refuse_unplayable(plan.rules)
    except DataError as error:
        for fault in error.faults:
            message = f"This colony cannot be played, as {fault.cause}. {fault.fix}"
            yield Finding("error", "too-large", "scenario", message, fault.file)
