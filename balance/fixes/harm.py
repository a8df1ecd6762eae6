"""The one test of whether a change does harm."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from balance.formatting import listing
from balance.montecarlo.estimate import Estimate
from balance.targets import with_implied

if TYPE_CHECKING:
    from balance.model import Model


def harm(
    game: "Model[Any]",
    changed: "Model[Any]",
    before: Estimate | None = None,
    after: Estimate | None = None,
) -> str:
    """The first harm that the change does, as 'blocks H2O'; empty if it does none.

    `before` and `after` are the two games played on the same luck. Without them, only the data is
    judged, and not the game's targets.
    """
    return next(_harms(game, changed, before, after), "")


def _harms(
    game: "Model[Any]", changed: "Model[Any]", before: Estimate | None, after: Estimate | None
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
