"""`MatchResult`: the tables of a game's matches, and the questions that can be asked of them."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from functools import cached_property
from typing import Any

import pandas as pd

from balance.cards.analysis.diagnosis import symptoms
from balance.cards.analysis.diagnosis.adviser import MatchAdviser
from balance.cards.analysis.diagnosis.problems import diagnose
from balance.cards.analysis.experiments import Playing, action_values, seats_by_players
from balance.cards.analysis.robustness import robustness
from balance.cards.matches import Matches
from balance.findings import Finding
from balance.fixes.for_problems import with_fixes
from balance.montecarlo.progress import Progress
from balance.problems import Fix, Problem


class MatchResult(Matches):
    """What `CardGame.simulate` gives."""

    model: Any  # the `CardGame`

    @cached_property
    def cards(self) -> pd.DataFrame:
        """`Matches.cards`, and a `status`: "played", "not drawn", or why the card is dead."""
        table = super().cards
        return table.assign(status=symptoms.card_statuses(self, table))

    @cached_property
    def reactions(self) -> pd.DataFrame:
        """`Matches.reactions`, and a `status`: "fired", or why it never did."""
        table = super().reactions
        return table.assign(status=symptoms.reaction_statuses(self, table))

    def action_values(
        self,
        runs: int | None = None,
        *,
        workers: int | None = None,
        executor: Executor | None = None,
        progress: Progress = True,
    ) -> pd.DataFrame:
        """What each action is worth: the win rate of a seat that may not use it.

        By default each action gets the result's `runs`, or fewer where matches are slow.
        """
        return action_values(self, runs, Playing(self.seed, workers, executor, progress))

    def seats_by_players(
        self,
        runs: int | None = None,
        *,
        workers: int | None = None,
        executor: Executor | None = None,
        progress: Progress = True,
    ) -> pd.DataFrame:
        """Each seat's advantage, for each number of players."""
        return seats_by_players(self, runs, Playing(self.seed, workers, executor, progress))

    def robustness(
        self,
        runs: int | None = None,
        *,
        search_runs: int | None = None,
        actions: pd.DataFrame | None = None,
        workers: int | None = None,
        executor: Executor | None = None,
        progress: Progress = True,
    ) -> pd.DataFrame:
        """Which conclusions change with a better bot or other values of the assumed rules.

        The search bot plays `search_runs`. `actions` are rows of `action_values()` to test too.
        """
        return robustness(
            self, runs, search_runs, actions, Playing(self.seed, workers, executor, progress)
        )

    def _diagnose(self) -> Iterable[Problem]:
        return diagnose(self)

    def _with_fixes(self, problems: Sequence[Problem]) -> tuple[list[Finding], Fix]:
        return with_fixes(MatchAdviser(self), problems, self.run_nouns)
