"""What did an edit change, beyond noise?"""

from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from balance import formatting
from balance.display import data_text
from balance.errors import DataError
from balance.formatting import counted
from balance.model import Model
from balance.montecarlo.metrics import Kind, Metrics
from balance.montecarlo.paired import PairedSimulation, differences, sides
from balance.montecarlo.progress import Progress
from balance.studies.changes import changed_data
from balance.studies.study import Player, Study, judged_side, require_model
from balance.targets import doubt_text, judge

_SMALL = 0.1
_ONE_SIDED = ("only before", "only after")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Comparison(Study):
    """Two versions of a game, metric by metric. `model` is the later one.

    `table`, by metric, those that moved first and the largest first: `before, after, difference,
    low, high, significant, relative, size, p_value, note`. `changes` is the data that differs.
    `targets`, by metric: `min, max`, then `before, before_low, before_high, before_met,
    before_sure` and the same for `after`.
    """

    function = "compare"
    table_names = ("table", "changes", "targets")

    before: Model[Any]
    changes: pd.DataFrame
    targets: pd.DataFrame
    independent: bool

    @property
    def after(self) -> Model[Any]:
        return self.model

    @property
    def moved(self) -> pd.DataFrame:
        """The rows of `table` that changed beyond noise."""
        return self.table[self.table["significant"]]

    @property
    def assumptions(self) -> list[str]:
        """The assumptions of both versions; those of one alone say so."""
        before, after = self.before.assumptions, self.after.assumptions
        marked = [
            f"After: {line}" if line in after and line not in before else line
            for line in super().assumptions
        ]
        return marked + [f"Before: {line}" for line in before if line not in after]

    @property
    def method(self) -> str:
        if self.deterministic:
            return super().method
        method = super().method.replace(
            "the same", "independent" if self.independent else "the same"
        )
        return f"{method}, significance corrected for the number of metrics (Holm)"

    @property
    def verdict(self) -> str:
        clauses = []
        before, after = self.targets["before_met"], self.targets["after_met"]
        for count, state in (((before & ~after).sum(), "missed"), ((after & ~before).sum(), "met")):
            if count:
                clauses.append(f"{counted(count, 'more target')} {state}")
        if len(after):
            now = " now" if (before != after).any() else ""
            doubt = doubt_text(self.targets["after_sure"])
            clauses.append(f"{after.sum()} of {counted(len(after), 'target')}{now} met{doubt}")
        moved = "no metric" if self.moved.empty else counted(len(self.moved), "metric")
        clauses.append(f"{moved} moved{'' if self.deterministic else ' beyond noise'}")
        return "; ".join(clauses).capitalize() + "."

    @property
    def details(self) -> list[str]:
        lines = ["The two versions have the same data."] if self.changes.empty else []
        for note in _ONE_SIDED:
            if names := list(self.table.index[self.table["note"] == note]):
                lines.append(f"Measured {note} the change: {formatting.listing(names, 4)}.")
        return lines

    def describe(self) -> dict[str, pd.DataFrame]:
        return {
            "Changed data": self.describe_changes(),
            "Targets": self.describe_targets(),
            "Metrics that moved": self.describe_moved(),
        }

    def describe_changes(self) -> pd.DataFrame:
        """`changes` in words, with every digit."""
        return self.changes.map(data_text)

    def describe_moved(self) -> pd.DataFrame:
        """The metrics that moved, in words: `before`, `after` and `difference`."""
        rows = []
        for row in self.moved.itertuples():
            metric, error = row.Index, (row.high - row.low) / 2
            values = (self.value_text(metric, value, error) for value in (row.before, row.after))
            difference = self.difference_text(metric, row.difference, row.low, row.high)
            rows.append((*values, row.note or difference))
        return pd.DataFrame(rows, self.moved.index, ["before", "after", "difference"])

    def describe_targets(self) -> pd.DataFrame:
        """The targets in words: `target`, `before`, `after` and `status`."""
        bounds = {**self.before.targets, **self.after.targets}
        statuses = ("still missed", "now met"), ("now missed", "still met")
        rows = []
        for metric, row in self.targets.iterrows():
            share = self.is_share(metric)
            measured = (
                bounds[metric].measured(*row[[side, f"{side}_low", f"{side}_high"]], share=share)
                for side in ("before", "after")
            )
            status = statuses[int(row["before_met"])][int(row["after_met"])]
            status += "" if row["after_sure"] else ", within noise"
            rows.append((bounds[metric].describe(share=share), *measured, status))
        return pd.DataFrame(rows, self.targets.index, ["target", "before", "after", "status"])


def compare(
    before: Model[Any],
    after: Model[Any],
    runs: int = 1000,
    seed: int = 0,
    *,
    independent: bool = False,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = True,
    **options: Any,
) -> Comparison:
    """Play two versions run by run on the same luck, and tell which metrics moved.

    With `independent`, each version meets luck of its own. Other options, such as `bots`, go to
    the simulation of both.
    """
    require_model(before, "before")
    require_model(after, "after")
    if before.kind != after.kind:
        raise DataError(f"these are different kinds of game: {before.kind} and {after.kind}")
    player = Player(runs, seed, workers, executor, options)
    changes = changed_data(before, after)
    simulations = player.prepare(before), player.prepare(after)
    pair = PairedSimulation(*simulations, independent=independent, identical=changes.empty)
    targets = {**before.targets, **after.targets}
    for model in (before, after):
        model.require_target_metrics(pair.metrics)
    (estimate,) = player.play([pair], progress)
    old, new = (judge(targets, side.summary) for side in sides(estimate))
    judged = [new[["min", "max"]], judged_side(old, "before"), judged_side(new, "after")]
    return Comparison(
        model=after,
        before=before,
        table=_ranked(differences(estimate), pair.metrics),
        changes=changes,
        targets=pd.concat(judged, axis=1),
        metrics=pair.metrics,
        runs=estimate.runs,
        seed=seed,
        deterministic=pair.deterministic,
        independent=independent,
        arguments={"runs": runs, "seed": seed} | ({"independent": True} if independent else {}),
        options=options,
    )


def _ranked(table: pd.DataFrame, metrics: Metrics) -> pd.DataFrame:
    """`size` runs from 0 to 1 for shares and amounts alike.

    An amount counts as no smaller than a part of what it can be in a run, or a rise from nothing
    to next to nothing would head the list.
    """
    largest = np.fmax(table[["before", "after"]].abs().max(axis=1), _SMALL * metrics.scales)
    size = table["difference"].abs() / largest.where(metrics.kinds == Kind.AMOUNT, 1.0)
    size = size.mask(table["difference"] == 0, 0.0)
    relative = table["difference"] / table["before"].abs().replace(0, np.nan)
    table.insert(6, "relative", relative.mask(table["difference"] == 0, 0.0))
    table.insert(7, "size", size)
    keys = size.fillna(0), table["note"] != "", table["significant"]
    return table.iloc[np.lexsort([-key.to_numpy(dtype=float) for key in keys])]
