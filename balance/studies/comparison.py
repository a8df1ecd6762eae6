"""What did an edit change, beyond noise?"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from balance import formatting
from balance.display import data_text
from balance.errors import DataError
from balance.formatting import capitalised, counted
from balance.model import Model
from balance.montecarlo.metrics import Kind, Metrics
from balance.montecarlo.paired import PairedSimulation, differences, sides
from balance.montecarlo.progress import Progress
from balance.studies.differences import changed_data, rank_text, rankings
from balance.studies.study import PlayArguments, Study, judged_side, require_model
from balance.targets import doubt_text, judge

OUTCOMES, UNIT_COSTS = "Main results", "Cost of one unit"

_SMALL = 0.1
_TARGET, _STEADY_TARGET = "target", "target that is still met or still missed"
_IN_A_VERDICT = 3
_OF_EACH_KIND = 5
_COST_COLUMNS = ["product", "material", "before", "after"]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Comparison(Study):
    """Two versions of a game, metric by metric. `model` is the later one.

    `table`, by metric: `before, after, difference, low, high, significant, relative, size, p_value,
    note, about`. It leads with the rows that are `about` something, such as a target or an end
    product; then come the others that moved, the largest first. `changes` is the data that differs.
    `targets`, by metric: `min, max`, then `before, before_low, before_high, before_met,
    before_sure` and the same for `after`. `unit_costs`, by product and material: `before, after`.
    `rankings` sets new cards and matters among the old.
    """

    function = "compare"
    table_names = ("table", "changes", "targets", "unit_costs", "rankings")

    before: Model[Any]
    changes: pd.DataFrame
    targets: pd.DataFrame
    unit_costs: pd.DataFrame
    rankings: pd.DataFrame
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
        # The first of each kind, so that ten end products do not hide a goal or a new card.
        news = self._news
        kinds = [kind for kind in news if kind != _STEADY_TARGET] or list(news)
        firsts = [news[kind][0] for kind in kinds[:_IN_A_VERDICT]]
        if not firsts and self.moved.empty:
            firsts = [f"no metric moved{'' if self.deterministic else ' beyond noise'}"]
        elif not firsts:
            firsts = [f"the largest move: {self._move(self.moved['size'].fillna(0).idxmax())}"]
        sentence = "; ".join([*self._target_clauses(), *firsts])
        is_a_name = sentence.partition(" ")[0] in self.table.index
        return f"{sentence if is_a_name else capitalised(sentence)}."

    def _target_clauses(self) -> Iterator[str]:
        before, after = self.targets["before_met"], self.targets["after_met"]
        for count, state in (((before & ~after).sum(), "missed"), ((after & ~before).sum(), "met")):
            if 0 < count < len(after):
                yield f"{counted(count, 'more target')} {state}"
        if len(after):
            now = " now" if (before != after).any() else ""
            doubt = doubt_text(self.targets["after_sure"])
            yield f"{after.sum()} of {counted(len(after), 'target')}{now} met{doubt}"

    @property
    def highlights(self) -> list[str]:
        """What the change did to the things that it was made for: a few clauses on each kind."""
        return [clause for each in self._news.values() for clause in each[:_OF_EACH_KIND]]

    @cached_property
    def _news(self) -> dict[str, list[str]]:
        news, ranked = defaultdict(list), {row.Index: row for row in self.rankings.itertuples()}
        outcomes = self.after.outcomes
        flipped = self.targets.index[self.targets["before_met"] != self.targets["after_met"]]
        for row in self.table[self.table["about"] != ""].itertuples():
            if row.Index in flipped:
                news[_TARGET].append(self._move(row.Index))
            if (thing := ranked.get(row.Index)) and thing.new:
                measure = row.Index.partition(".")[0].replace("_", " ")
                news[f"new {thing.kind}"].append(
                    f"new {thing.kind} {thing.name} ranks {rank_text(thing)} by {measure}, "
                    f"at {self.ranked_text(thing)}"
                )
            elif _is_news(row) and row.Index not in flipped:
                kind = (
                    row.about if row.about != _TARGET else outcomes.get(row.Index, _STEADY_TARGET)
                )
                news[kind].append(self._move(row.Index))
        for (key, material), before, after in self.describe_unit_costs().itertuples():
            news["unit cost"].append(f"one {key} takes {before} → {after} {material}")
        return dict(news)

    def _move(self, metric: str) -> str:
        before, after, difference = self._in_words([metric]).iloc[0]
        is_exact = self.deterministic and not self.table.at[metric, "note"]
        return f"{metric} {before} → {after}" + f", {difference}" * (not is_exact)

    def ranked_text(self, row: Any) -> str:
        """The value of a row of `rankings`, with its interval."""
        if self.is_share(row.Index):
            return self.difference_text(row.Index, row.mean, row.low, row.high)
        return formatting.estimate(row.mean, row.low, row.high)

    @property
    def details(self) -> list[str]:
        return ["The two versions have the same data."] if self.changes.empty else []

    def describe(self) -> dict[str, pd.DataFrame]:
        others = self.moved.index[self.moved["about"] == ""]
        return {
            "Targets": self.describe_targets(),
            "New among the old": self.describe_newcomers(),
            OUTCOMES: self.describe_outcomes(),
            UNIT_COSTS: self.describe_unit_costs(),
            "Changed data": self.describe_changes(),
            "Other metrics that moved": self._in_words(others),
        }

    def describe_changes(self) -> pd.DataFrame:
        """`changes` in words, with every digit."""
        return self.changes.map(data_text)

    def describe_outcomes(self) -> pd.DataFrame:
        """Goals, end products and the course of a match: `before`, `after` and `difference`."""
        about = self.table["about"]
        is_told = about.isin(["", _TARGET]) | about.index.isin(self.rankings.index)
        return self._in_words(about.index[~is_told])

    def describe_newcomers(self) -> pd.DataFrame:
        """The new things in words: `name`, `value` and `rank`."""
        new = self.rankings[self.rankings["new"]]
        rows = [(row.name, self.ranked_text(row), rank_text(row)) for row in new.itertuples()]
        return pd.DataFrame(rows, new.index, ["name", "value", "rank"])

    def describe_unit_costs(self) -> pd.DataFrame:
        """`unit_costs` in words."""
        words = self.unit_costs.map(formatting.number)
        return words.rename(index={"building_ticks": "building ticks"}, level="material")

    def _in_words(self, metrics: Iterable[str]) -> pd.DataFrame:
        table, rows = self.table.loc[list(metrics)], []
        for row in table.itertuples():
            metric, error = row.Index, (row.high - row.low) / 2
            values = (self.value_text(metric, value, error) for value in (row.before, row.after))
            difference = self.difference_text(metric, row.difference, row.low, row.high)
            rows.append((*values, row.note or difference))
        return pd.DataFrame(rows, table.index, ["before", "after", "difference"])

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
    playing = PlayArguments(runs, seed, workers, executor, options)
    changes = changed_data(before, after)
    simulations = playing.prepare(before), playing.prepare(after)
    pair = PairedSimulation(*simulations, independent=independent, identical=changes.empty)
    targets = {**before.targets, **after.targets}
    for model in (before, after):
        model.require_target_metrics(pair.metrics)
    (estimate,) = playing.play([pair], progress)
    summaries = [side.summary for side in sides(estimate)]
    old, new = (judge(targets, summary) for summary in summaries)
    judged = [new[["min", "max"]], judged_side(old, "before"), judged_side(new, "after")]
    ranked = rankings(after, simulations[0].metrics, simulations[1].metrics, summaries[1])
    table = _sized(differences(estimate), pair.metrics)
    about = {
        **_outcomes({**before.outcomes, **after.outcomes}, table),
        **{row.Index: f"new {row.kind}" for row in ranked.itertuples() if row.new and row.mean},
    }
    about = dict.fromkeys(targets, _TARGET) | {m: about[m] for m in about if m not in targets}
    costs = pd.DataFrame(after.unit_cost_changes(before), columns=_COST_COLUMNS)
    return Comparison(
        model=after,
        before=before,
        table=_in_order(table, about, old.index[old["met"] != new["met"]]),
        changes=changes,
        targets=pd.concat(judged, axis=1),
        unit_costs=costs.set_index(_COST_COLUMNS[:2]),
        rankings=ranked,
        metrics=pair.metrics,
        runs=estimate.runs,
        seed=seed,
        deterministic=pair.deterministic,
        independent=independent,
        arguments={"runs": runs, "seed": seed} | ({"independent": True} if independent else {}),
        options=options,
    )


def _sized(table: pd.DataFrame, metrics: Metrics) -> pd.DataFrame:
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
    return table


def _is_news(row: Any) -> bool:
    """Whether it moved, or is measured on one side only and is not nothing there."""
    return bool(row.significant or (row.note and np.nansum([row.before, row.after])))


def _outcomes(outcomes: Mapping[str, str], table: pd.DataFrame) -> dict[str, str]:
    """Every goal, and the other outcomes that changed."""
    rows = table.loc[[metric for metric in outcomes if metric in table.index]].itertuples()
    told = (row.Index for row in rows if outcomes[row.Index] == "goal" or _is_news(row))
    return {metric: outcomes[metric] for metric in told}


def _in_order(table: pd.DataFrame, about: Mapping[str, str], flipped: pd.Index) -> pd.DataFrame:
    """The kinds of `about` in its order, and then all else. Rows without a difference trail."""
    table = table.assign(about=[about.get(metric, "") for metric in table.index])
    kinds = list(dict.fromkeys([*about.values(), ""]))
    places = {metric: place for place, metric in enumerate(about)}
    keys = [
        table["about"].map(kinds.index),
        ~table.index.isin(flipped),
        ~table["significant"],
        -table["size"].fillna(-1),
        [places.get(metric, 0) for metric in table.index],
        table["note"] == "",
    ]
    return table.iloc[np.lexsort([np.asarray(key, dtype=float) for key in reversed(keys)])]
