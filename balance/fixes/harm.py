"""What no change may do: the one test for the fixes of play, of the audit and of `tune`."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

from balance.errors import DataError
from balance.findings import Finding
from balance.formatting import listing
from balance.model import Model
from balance.montecarlo.estimate import Estimate
from balance.montecarlo.runner import play
from balance.targets import with_implied

# Changes are checked for this many findings, and for fewer in a game with many parameters.
_MOST_CHECKED = 12
_PARAMETERS_CHECKED = 12_000
_MOST_RUNS = 1000
_MOST_CHUNKS = 4


def harm(
    game: Model[Any],
    changed: Model[Any],
    before: Estimate | None = None,
    after: Estimate | None = None,
) -> str:
    """The first harm that the change does, as 'blocks H2O'; empty if it does none.

    `before` and `after` are the two games played on the same luck. Without them, only the data is
    judged, and not the game's targets.
    """
    return next(_harms(game, changed, before, after), "")


def _harms(
    game: Model[Any], changed: Model[Any], before: Estimate | None, after: Estimate | None
) -> Iterator[str]:
    if before and after:
        for metric, bounds in with_implied(game.targets).items():
            if bounds.holds(before.mean(metric)) and not bounds.holds(after.mean(metric)):
                yield f"breaks the target for {metric}"
    if changed.unplayable and not game.unplayable:
        yield "leaves a game that cannot be played"
    for error in changed.errors.keys() - game.errors.keys():
        yield f"adds an error ({changed.errors[error].problem.rstrip('.')})"
    if lost := [words for item, words in game.reachable.items() if item not in changed.reachable]:
        yield f"blocks {listing(dict.fromkeys(lost), 3)}"


class HarmTest:
    """For changes that rest on no result. The games are played only if there are targets."""

    def __init__(self, game: Model[Any], seed: int = 0, least_runs: int = 1) -> None:
        self._game, self._seed, self._least_runs = game, seed, least_runs

    def __call__(self, changed: Model[Any]) -> str:
        """As `harm`. Raises a `DataError` if the changed game is past a limit."""
        before = self._baseline
        after = before and play(changed.prepare(detail=False), before.runs, self._seed)
        return harm(self._game, changed, before, after)

    @cached_property
    def _baseline(self) -> Estimate | None:
        if not self._game.targets:
            return None
        try:
            simulation = self._game.prepare(detail=False)
        except DataError:
            return None  # A game that cannot be played meets no target.
        runs = min(_MOST_RUNS, _MOST_CHUNKS * simulation.chunk_runs)
        return play(simulation, max(runs, self._least_runs), self._seed)


def with_checked_changes(game: Model[Any], findings: Iterable[Finding]) -> Iterator[Finding]:
    """An audit's findings. Their changes stay if they remove the finding and do no harm."""
    harm_of, checked = HarmTest(game), 0
    for finding in findings:
        checked += bool(finding.changes)
        if not finding.changes:
            yield finding
        elif checked > min(_MOST_CHECKED, _PARAMETERS_CHECKED / len(game.parameter_specs)):
            yield replace(finding, changes=None)
        else:
            yield _checked(game, finding, harm_of)


def _checked(game: Model[Any], finding: Finding, harm_of: HarmTest) -> Finding:
    unchecked = replace(finding, changes=None)
    try:
        changed = game.replace(finding.changes or {})
        remaining = {(each.code, each.subject) for each in changed.recheck([finding.code])}
        if (finding.code, finding.subject) in remaining:
            return unchecked
        if found := harm_of(changed):
            return replace(unchecked, fix=f"{finding.fix} Take care: when tried, that {found}.")
    except DataError:
        return unchecked
    return finding
