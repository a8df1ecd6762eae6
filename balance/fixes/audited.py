"""The check of the changes that an audit offers. Those that do not pass are left out."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from balance.errors import DataError
from balance.findings import Finding
from balance.fixes.harm import harm
from balance.montecarlo.estimate import Estimate
from balance.montecarlo.runner import play

if TYPE_CHECKING:
    from balance.model import Model

# Changes are checked for this many findings, and for fewer in a game with many parameters.
_MOST_CHECKED = 12
_PARAMETERS_CHECKED = 12_000
_MOST_RUNS = 1000
_MOST_CHUNKS = 4


def with_checked_changes(model: "Model[Any]", findings: Iterable[Finding]) -> Iterator[Finding]:
    """Changes stay if they remove their finding and do no harm. Only targets make it play."""
    checker = _Checker(model)
    for finding in findings:
        yield checker.checked(finding) if finding.changes else finding


class _Checker:
    def __init__(self, model: "Model[Any]") -> None:
        self._model, self._checked = model, 0

    def checked(self, finding: Finding) -> Finding:
        model, unchecked = self._model, replace(finding, changes=None)
        self._checked += 1
        if self._checked > min(_MOST_CHECKED, _PARAMETERS_CHECKED / len(model.parameter_specs)):
            return unchecked
        try:
            changed = model.replace(finding.changes or {})
            remaining = {(each.code, each.subject) for each in changed.recheck([finding.code])}
            if (finding.code, finding.subject) in remaining:
                return unchecked
            before = self._baseline
            after = before and play(changed.prepare(detail=False), before.runs)
        except DataError:
            return unchecked
        if found := harm(model, changed, before, after):
            return replace(unchecked, fix=f"{finding.fix} Take care: when tried, that {found}.")
        return finding

    @cached_property
    def _baseline(self) -> Estimate | None:
        if not self._model.targets:
            return None
        try:
            simulation = self._model.prepare(detail=False)
        except DataError:
            return None  # A game that cannot be played meets no target.
        return play(simulation, min(_MOST_RUNS, _MOST_CHUNKS * simulation.chunk_runs))
