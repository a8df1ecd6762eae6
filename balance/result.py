"""What the simulation of either kind of game gives."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd

from balance import formatting
from balance.display import summary_html
from balance.errors import DataError
from balance.findings import SEVERITIES, Finding, findings_table, serious
from balance.montecarlo.estimate import Estimate
from balance.problems import Fix, Problem
from balance.targets import doubt_text, judge, require_metrics, status_text

if TYPE_CHECKING:
    from balance.model import Model


class Result(ABC):
    """Metrics with their intervals, the targets judged, and the problems in plain sentences."""

    run_nouns: ClassVar[tuple[str, str]] = ("run", "runs")
    table_names: ClassVar[tuple[str, ...]]

    def __init__(self, model: "Model[Any]", estimate: Estimate) -> None:
        self.model = model
        self.estimate = estimate

    @abstractmethod
    def replay(self, run: int = 0) -> pd.DataFrame:
        """That very run, step by step. Runs count from 0."""

    @abstractmethod
    def _diagnose(self) -> Iterable[Problem]: ...

    @abstractmethod
    def _with_fixes(self, problems: Sequence[Problem]) -> tuple[list[Finding], Fix]:
        """Each problem with its fix, and all the fixes together."""

    @property
    def runs(self) -> int:
        return self.estimate.runs

    @property
    def seed(self) -> int:
        return self.estimate.seed

    @property
    def deterministic(self) -> bool:
        """Whether the model has no chance in it, and so was run once."""
        return self.estimate.simulation.deterministic

    @cached_property
    def summary(self) -> pd.DataFrame:
        """By metric: `mean`, and its 95 % interval from `low` to `high`."""
        return self.estimate.summary

    @property
    def assumptions(self) -> list[str]:
        """Every default and assumed rule behind these numbers."""
        return self.model.assumptions

    @cached_property
    def targets(self) -> pd.DataFrame:
        """The model's targets: `mean, low, high, min, max, met, sure`."""
        return judge(self.model.targets, self.summary)

    @cached_property
    def symptoms(self) -> pd.DataFrame:
        """`problems` without the wait for their fixes. `cure` holds the targets that end each."""
        cures = [problem.cure(self.estimate) for problem in self._problems]
        table = findings_table(problem.finding for problem in self._problems)
        return pd.DataFrame(table.drop(columns=["message", "fix", "changes"])).assign(cure=cures)

    @cached_property
    def problems(self) -> pd.DataFrame:
        """What the runs showed to be wrong, worst first, with the columns of `model.findings`.

        Each `changes` has been played: it cures its problem, with little to spare and no harm.
        """
        return findings_table(self._fixes[0])

    @property
    def fix(self) -> Fix:
        """One set of `.changes` that fixes the problems together, and its outcome in `.text`."""
        return self._fixes[1]

    @cached_property
    def _problems(self) -> list[Problem]:
        problems = {problem.finding: problem for problem in self._diagnose()}.values()
        return sorted(problems, key=lambda problem: SEVERITIES.index(problem.finding.severity))

    @cached_property
    def _fixes(self) -> tuple[list[Finding], Fix]:
        return self._with_fixes(self._problems)

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """All the tables, by name."""
        return {name: getattr(self, name) for name in ("summary", *self.table_names)}

    @property
    def verdict(self) -> str:
        """The state of the game in one sentence."""
        problems = len(serious(self.symptoms))
        found = (
            f"{formatting.counted(problems, 'problem')} found" if problems else "no problem found"
        )
        if self.targets.empty:
            return f"{found.capitalize()} in play."
        missed, total = int((~self.targets["met"]).sum()), len(self.targets)
        doubt = doubt_text(self.targets["sure"])
        if total == 1:
            return f"The target is {'missed' if missed else 'met'}{doubt}; {found} in play."
        judged = f"{missed} of {total} targets missed" if missed else f"All {total} targets met"
        return f"{judged}{doubt}; {found} in play."

    @property
    def method(self) -> str:
        """How the numbers were made, as '1,000 runs, seed 0, 95 % intervals'."""
        if self.deterministic:
            return "deterministic: no chance in the model, so one exact run"
        return f"{formatting.counted(self.runs, *self.run_nouns)}, seed {self.seed}, 95 % intervals"

    def describe(self, metric: str) -> str:
        """One metric with its interval, to the digits that the runs support."""
        metrics = self.estimate.simulation.metrics
        if not isinstance(metric, str) or metric not in metrics.positions:
            require_metrics([metric], metrics.names)
        bounds = self.model.targets.get(metric)
        return self.estimate.describe(metric, (bounds.low, bounds.high) if bounds else ())

    def describe_targets(self) -> pd.DataFrame:
        """The targets in words: `target`, `measured` and `status`."""
        is_share = self.estimate.simulation.metrics.is_share
        rows = [
            (
                self.model.targets[metric].describe(share=is_share(metric)),
                self.describe(metric),
                status_text(met, sure),
            )
            for metric, met, sure in self.targets[["met", "sure"]].itertuples()
        ]
        return pd.DataFrame(rows, self.targets.index, ["target", "measured", "status"])

    def _played_run(self, run: int) -> int:
        """The run to replay: any number names the one run of a deterministic model."""
        if (
            not isinstance(run, Integral)
            or run < 0
            or (run >= self.runs and not self.deterministic)
        ):
            raise DataError(f"there is no run {run!r}", fix=f"Choose from 0 to {self.runs - 1}.")
        return 0 if self.deterministic else int(run)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.model.name!r} ({self.method}): {self.verdict}>"

    def _repr_html_(self) -> str:
        return summary_html(
            f"{self.model.name}: {self.verdict}",
            self.method,
            tables={"": self.describe_targets()},
            assumptions=self.assumptions,
            problems=serious(self.problems),
        )
