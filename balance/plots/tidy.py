"""The whole table behind a picture: its numbers, and how they read.

A plot makes a `Tidy` and draws its first rows. A report or a panel shows all of it.
"""

import inspect
import math
from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from balance import formatting
from balance.display import cell_text
from balance.errors import DataError
from balance.plots.drawing.text import MET, MISSED, told_apart
from balance.targets import Bounds

Cell = Callable[[Any], str]  # the words of one column, for a row's id
Plot = Callable[..., Axes]
PlotT = TypeVar("PlotT", bound=Plot)

_NEXT_TO_NOTHING = 0.001  # a share that is surely under this gets no more digits
_HEADINGS = {"penurie": "shortage", "first penurie, tick": "first shortage, tick"}
_MAKERS: dict[Plot, Callable[..., "Tidy"]] = {}


@dataclass(frozen=True)
class Tidy:
    """`data` has a row for each thing, by id, and starts with its name.

    Its other columns are titled as a reader sees them. The interval of a column `x` is in `x_low`
    and `x_high`. Words are made only for the cells that are asked for, as a slider cannot wait.
    """

    caption: str
    data: pd.DataFrame
    main: str = ""  # the column that is drawn, judged by targets and compared with the baseline
    shares: Collection[str] = ()  # columns that read as percentages
    points: Collection[str] = ()  # differences of shares, which read with their sign
    words: Mapping[str, Cell] = field(default_factory=dict)  # columns that read in their own way
    score: pd.Series | None = None  # the higher, the sooner a row is shown; by default, as listed
    targets: Mapping[Any, Bounds] = field(default_factory=dict)
    sparse: bool = False  # rows that are 0, in the baseline too, are left out
    baseline: "Tidy | None" = None

    def against(self, baseline: "Tidy | None") -> Self:
        """The same table, with that of another version of the game behind it."""
        data = self.data
        if self.sparse:
            kept = data[self.main].fillna(0) != 0
            if baseline is not None:
                kept |= baseline.data[self.main].reindex(data.index).fillna(0) != 0
            data = data[kept]
        return replace(self, data=data, baseline=baseline)

    @property
    def scores(self) -> pd.Series:
        if self.score is None:
            return pd.Series(-np.arange(len(self.data)), self.data.index)
        return self.score.reindex(self.data.index)

    def is_share(self, column: str) -> bool:
        return column in self.shares or column in self.points

    def spread(self, column: str) -> pd.DataFrame:
        """A column as `mean, low, high`. One that is exact is its own interval."""
        names = [f"{column}_{end}" for end in ("low", "high")]
        ends = names if names[0] in self.data else [column] * 2
        values = [self.data[name].to_numpy(float, na_value=np.nan) for name in (column, *ends)]
        return pd.DataFrame(np.column_stack(values), self.data.index, ["mean", "low", "high"])

    def value_text(self, column: str, mean: float, low: float, high: float) -> str:
        if column in self.points:
            return signed_text(mean, low, high)
        return brief(mean, low, high, share=column in self.shares)

    def cell(self, column: str) -> Cell:
        """The words of a column, by id."""
        if column in self.words:
            return self.words[column]
        row = self._rows
        if self.data[column].dtype.kind != "f":
            values = self.data[column].tolist()
            return lambda id: cell_text(values[row[id]])
        spreads = self.spread(column).to_numpy()
        return lambda id: self.value_text(column, *spreads[row[id]].tolist())

    @cached_property
    def _rows(self) -> dict[Hashable, int]:
        return {id: row for row, id in enumerate(self.data.index.tolist())}

    def judged(self, id: Hashable) -> str:
        """How a row stands to its target; nothing if it has none."""
        if id not in self.targets:
            return ""
        return target_text(self.targets[id], self.data.at[id, self.main], self.is_share(self.main))

    def frame(self) -> pd.DataFrame:
        """Every row, the worst first. A baseline adds `before` and `changed`, which comes first."""
        order = np.argsort(-self.scores.to_numpy(float), kind="stable")
        data = self.data.iloc[order]
        if self.baseline is None or not self.main:
            return data
        now, then = (each.spread(self.main).reindex(data.index) for each in (self, self.baseline))
        apart = (now["low"] > then["high"] + 1e-9) | (now["high"] < then["low"] - 1e-9)
        changed = apart | (now["mean"].isna() != then["mean"].isna())
        distance = (now["mean"] - then["mean"]).abs().fillna(math.inf).where(changed, 0)
        data = data.assign(before=then["mean"], changed=changed)
        return data.iloc[np.argsort(-distance.to_numpy(), kind="stable")]

    def in_words(self) -> pd.DataFrame:
        """`frame` as text, with each interval beside its value. Empty columns are left out."""
        ids, (name, *others) = self.frame().index, self.data.columns
        cells = {name: self.cell(name)}
        if self.data.index.dtype.kind != "i":
            cells[name] = told_apart(self.data[name].to_dict()).__getitem__
        for column in others:
            if not column.endswith(("_low", "_high")):
                cells[column] = self.cell(column)
            if column == self.main and self.baseline is not None:
                known, earlier = self.baseline.data.index, self.baseline.cell(column)
                cells["before"] = lambda id: earlier(id) if id in known else "new"  # noqa: B023
            if column == self.main and self.targets:
                cells["target"] = self.judged
        listed = ids.tolist()
        columns = {heading_of(title): list(map(cell, listed)) for title, cell in cells.items()}
        return pd.DataFrame({title: texts for title, texts in columns.items() if any(texts)}, ids)


def heading_of(column: str) -> str:
    """What readers see. In `plots.table`, a column keeps the word that the metrics use."""
    return _HEADINGS.get(column, column)


def drawn_from(maker: Callable[..., Tidy]) -> Callable[[PlotT], PlotT]:
    """Names the function that makes a plot's table, from its data and those options it takes."""

    def register(plot: PlotT) -> PlotT:
        _MAKERS[plot] = maker
        return plot

    return register


def compared(maker: Callable[[Any], Tidy], data: object, baseline: object) -> Tidy:
    """The table of `data`, with that of the baseline behind it if there is one."""
    return maker(data).against(None if baseline is None else maker(baseline))


def whole(plot: Plot, data: object, **options: Any) -> Tidy:
    """The table that `plot(data, **options)` draws from."""
    if plot not in _MAKERS:
        fix = "Pass the plot itself, as plots.table(plots.penurie_rates, result)."
        raise DataError(f"{plot!r} is not one of balance.plots", fix=fix)
    inspect.signature(plot).bind(data, **options)
    maker, baseline = _MAKERS[plot], options.get("baseline")
    taken = list(inspect.signature(maker).parameters)[1:]
    chosen = {name: value for name, value in options.items() if name in taken}
    return compared(partial(maker, **chosen), data, baseline)


def table(plot: Plot, data: object, **options: Any) -> pd.DataFrame:
    """All the rows behind `plot(data, **options)`; with a `baseline`, those that changed first."""
    return whole(plot, data, **options).frame()


def measures(source: pd.DataFrame, columns: Mapping[str, str], **more: Any) -> pd.DataFrame:
    """A result's table as the `data` of a `Tidy`: names, `columns` (title: column) and `more`."""
    listed = list(source.columns)
    data = {"name": source["name"] if "name" in source else source.index.astype(str)}
    for title, column in columns.items():
        data[title] = source[column]
        # Plain `low` and `high` belong to the column before them.
        prefix = "" if listed[listed.index(column) + 1 :][:1] == ["low"] else f"{column}_"
        if f"{prefix}low" in listed:
            data |= {f"{title}_{end}": source[prefix + end] for end in ("low", "high")}
    values = {title: getattr(each, "array", each) for title, each in (data | more).items()}
    return pd.DataFrame(values, source.index)


@lru_cache(maxsize=4096)  # In a long table, most cells are alike.
def brief(mean: float, low: float, high: float, *, share: bool) -> str:
    """'41 ± 2 %' where the interval is about even, which is shorter than giving both ends."""
    if share and 0 <= low < high < _NEXT_TO_NOTHING:
        bound = f"< {formatting.percent(_NEXT_TO_NOTHING)}"
        return bound if mean else f"0 % ({bound})"
    near, far = sorted((mean - low, high - mean)) if math.isfinite(mean) else (0, 0)
    if not 0 < far <= 1.5 * near:
        return formatting.estimate(mean, low, high, share=share)
    factor, unit, finest = (100, " %", 0.1) if share else (1, "", 0)
    step = max(far * factor / 2, finest if finest <= mean * factor <= 100 - finest else 0)
    places = 10 ** max(0, -math.floor(math.log10(step)))
    error = math.ceil(round(far * factor * places, 6)) / places  # Rounding never narrows it.
    return f"{formatting.number(mean * factor, step)} ± {formatting.number(error, step)}{unit}"


def signed_text(mean: float, low: float, high: float, share: bool = True) -> str:
    """A difference with its sign and its interval. That of two shares is in points."""
    factor = 100 if share else 1
    return "+" * bool(mean > 0) + formatting.estimate(mean * factor, low * factor, high * factor)


def target_text(bounds: Bounds | None, value: float, share: bool) -> str:
    """'✗ at most 5 %', or nothing without a target."""
    if bounds is None:
        return ""
    return f"{MET if bounds.holds(value) else MISSED} {bounds.describe(share=share)}"
