"""What `tune` found, and how it held on fresh luck."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from balance.display import data_text
from balance.formatting import counted, exact, listing
from balance.model import Model
from balance.studies.study import Study
from balance.targets import Bounds, doubt_text, status_text
from balance.tiers import Tier


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Tuning(Study):
    """`model` is `original` with `changes`: the answer if `met`, or else the nearest miss.

    `table`, by metric, on the confirming seed: `before, before_low, before_high, before_met,
    before_sure` for the original, then `mean, low, high, min, max, met, sure` for the tuned model.
    """

    function = "tune"
    table_names = ("table", "change_table")

    original: Model[Any]
    changes: dict[str, float]
    targets: Mapping[str, Bounds]
    kept: list[str]  # those of `targets` that were not asked for: the game met them already
    rejected: tuple[Mapping[str, float], str] | None  # a change that met them all, and its harm
    stopped: bool  # whether the search was told to stop
    levers: list[str]  # the parameters that the search tried
    picked_levers: bool  # whether it chose them itself
    found: bool  # whether the answer met the targets on the search's own luck
    exhaustive: bool  # whether every smaller change was tried
    conflicts: Mapping[str, list[str]]  # for a missed target, those that meeting it broke
    nearest: Mapping[str, float]  # for a target that nothing met, the nearest value seen
    simulations: int
    runs_played: int
    budget: int
    confirmation_seed: int

    @property
    def met(self) -> bool:
        """Whether every target held on luck that the search never saw."""
        return bool(self.table["met"].all())

    @property
    def sure(self) -> bool:
        """Whether every target is met, and neither noise nor rare luck could overturn that."""
        return self.met and bool(self.table["sure"].all())

    @property
    def change_table(self) -> pd.DataFrame:
        """By parameter: `before, after, label, kind`."""
        specs, kinds = self.original.parameter_specs, self._tiers
        rows = [
            (specs[name].value, new, specs[name].label, kinds[name].words)
            for name, new in self.changes.items()
        ]
        index = pd.Index(list(self.changes), name="parameter")
        return pd.DataFrame(rows, index, ["before", "after", "label", "kind"])

    @property
    def _tiers(self) -> dict[str, Tier]:
        specs, tier = self.original.parameter_specs, self.original.tier
        return {name: tier(name, new > specs[name].value) for name, new in self.changes.items()}

    def _edits(self, changes: Mapping[str, float]) -> str:
        specs = self.original.parameter_specs
        return listing(
            f"{name} {exact(specs[name].value)} → {exact(new)}" for name, new in changes.items()
        )

    @property
    def method(self) -> str:
        spent = f"{self.simulations:,} of at most {counted(self.budget, 'simulation')}"
        if self.deterministic:
            return f"{spent}; {super().method}"
        confirmed = f"checked on {counted(self.runs, 'run')} of seed {self.confirmation_seed}"
        return (
            f"{spent} on seed {self.seed}; {confirmed}, which the search never saw; 95 % intervals"
        )

    @property
    def verdict(self) -> str:
        edits = self._edits(self.changes)
        kinds = ", and to ".join(tier.words for tier in sorted(set(self._tiers.values())))
        if self.met:
            met = f"met{doubt_text(self.table['sure'])}"
            return (
                f"Every target is {met} with {edits}: a change to {kinds}."
                if edits
                else f"The targets are already {met}."
            )
        missed = listing(self.table.index[~self.table["met"]])
        missed += doubt_text(self.table.loc[~self.table["met"], "sure"])
        if self.found:
            return f"On fresh luck, {edits or 'the game as it is'} misses {missed}."
        nearest = f"the nearest, {edits}, misses" if edits else "the game still misses"
        when = " before the search was stopped" * self.stopped
        return f"No change was found that meets every target{when}; {nearest} {missed}."

    @property
    def details(self) -> list[str]:
        lines = [
            f"{metric} conflicts with {listing(broken)}: what met it missed "
            f"{'that' if len(broken) == 1 else 'those'}."
            for metric, broken in self.conflicts.items()
        ]
        lines += [
            f"{metric} had no value in anything tried, which counts as a miss."
            if pd.isna(value)
            else f"Nothing tried met {metric}; the nearest was {self.value_text(metric, value)}."
            for metric, value in self.nearest.items()
        ]
        if self.rejected and not self.found:
            changes, harm = self.rejected
            lines.append(f"{self._edits(changes)} met the targets, but it {harm}.")
        if self.met and not self.sure:
            unsure = listing(self.table.index[~self.table["sure"]])
            lines.append(f"Noise or rare luck may still overturn {unsure}. Raise runs to be sure.")
        if self.kept and self.changes:
            lines.append(f"The search also had to keep {listing(self.kept)} within bounds.")
        if self.stopped and self.met and self.changes:
            lines.append("The search was stopped, so a smaller change may exist.")
        if self.found and not self.met:
            lines.append("The answer is too near its bounds for this many runs. Raise runs.")
        if not self.met and self.simulations >= self.budget:
            lines.append("The budget ran out. Raise it, or name fewer parameters in vary.")
        if self.levers:
            how = "Picked and tried" if self.picked_levers else "Tried"
            lines.append(f"{how} {counted(len(self.levers), 'lever')}: {listing(self.levers)}.")
        if self.exhaustive and self.met and self.changes:
            lines.append("Every smaller change to these was tried.")
        return lines

    def describe(self) -> dict[str, pd.DataFrame]:
        caption = "Changes" if self.met else "Nearest miss"
        return {caption: self.describe_changes(), "Targets": self.describe_targets()}

    def describe_changes(self) -> pd.DataFrame:
        """`change_table` in words, with every digit."""
        return self.change_table.map(data_text)

    def describe_targets(self) -> pd.DataFrame:
        """The targets in words: `target`, `before`, `after` and `status`."""
        rows = []
        for metric, row in self.table.iterrows():
            share, bounds = self.is_share(metric), self.targets[metric]
            before = bounds.measured(*row[["before", "before_low", "before_high"]], share=share)
            after = bounds.measured(*row[["mean", "low", "high"]], share=share)
            status = status_text(row["met"], row["sure"])
            rows.append((bounds.describe(share=share), before, after, status))
        return pd.DataFrame(rows, self.table.index, ["target", "before", "after", "status"])
