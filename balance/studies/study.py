"""What the four studies share: how they play, and how they show themselves."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import islice
from typing import Any, ClassVar

import pandas as pd

from balance import formatting, limits
from balance.display import summary_html
from balance.errors import DataError
from balance.model import Model
from balance.montecarlo.estimate import Estimate
from balance.montecarlo.metrics import Metrics
from balance.montecarlo.progress import Progress
from balance.montecarlo.runner import play_many, require_whole
from balance.montecarlo.simulation import Simulation
from balance.targets import Bounds, read_targets

# Enough simulations to keep a cluster busy, few enough to hold in memory.
_BATCH = 48


@dataclass(frozen=True)
class PlayArguments:
    """The arguments of `simulate` with which a study or a panel plays, all on the same luck."""

    runs: int
    seed: int
    workers: int | None
    executor: Executor | None
    options: Mapping[str, Any]

    def __post_init__(self) -> None:
        require_whole("runs", self.runs, 1, limits.RUNS)
        require_whole("seed", self.seed, 0, limits.SEED)

    @property
    def keywords(self) -> dict[str, Any]:
        """For `simulate` and for studies."""
        engine = {"workers": self.workers, "executor": self.executor, "progress": False}
        return {"runs": self.runs, "seed": self.seed, **engine, **self.options}

    def prepare(self, model: Model[Any]) -> Simulation:
        return model.prepare(**{**self.options, "detail": False})

    def play(
        self, simulations: Iterable[Simulation], progress: Progress = False
    ) -> Iterator[Estimate]:
        """Take the simulations a few at a time, and yield their estimates in order."""
        waiting = iter(simulations)
        while batch := list(islice(waiting, _BATCH)):
            yield from play_many(
                batch,
                self.runs,
                self.seed,
                workers=self.workers,
                executor=self.executor,
                progress=progress,
            )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Study(ABC):
    """A table, with its verdict, its method and its assumptions."""

    function: ClassVar[str]  # the one that makes it
    table_names: ClassVar[tuple[str, ...]] = ("table",)

    model: Model[Any]
    table: pd.DataFrame
    metrics: Metrics
    runs: int
    seed: int
    deterministic: bool
    arguments: Mapping[str, Any]  # with `options`, the keywords that repeat it
    options: Mapping[str, Any]

    @property
    @abstractmethod
    def verdict(self) -> str:
        """The answer in one sentence."""

    @abstractmethod
    def describe(self) -> dict[str, pd.DataFrame]:
        """The main tables in words, by caption, to the digits that the runs support."""

    @property
    def details(self) -> list[str]:
        """Sentences that go with the verdict."""
        return []

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """All the tables, by name."""
        return {name: getattr(self, name) for name in self.table_names}

    @property
    def assumptions(self) -> list[str]:
        """Every default and assumed rule behind these numbers."""
        chosen = [f"Played with {name}={value!r}." for name, value in self.options.items()]
        return [*self.model.assumptions, *chosen]

    @property
    def method(self) -> str:
        """How the numbers were made."""
        if self.deterministic:
            return "deterministic: no chance in the model, so one exact run each"
        runs = formatting.counted(self.runs, "run")
        return f"{runs} each on the same luck, seed {self.seed}, 95 % intervals"

    def is_share(self, metric: str) -> bool:
        """Whether the metric reads as a percentage."""
        return self.metrics.is_share(metric)

    def value_text(self, metric: str, value: float, error: float = 0.0) -> str:
        """A value of a metric, to the first digit of `error`."""
        return (formatting.percent if self.is_share(metric) else formatting.number)(value, error)

    def difference_text(self, metric: str, difference: float, low: float, high: float) -> str:
        """A signed difference with its interval; that of a share is in percentage points."""
        if pd.isna(difference):
            return formatting.NO_VALUE
        factor, unit = (100, " points") if self.is_share(metric) else (1, "")
        text = formatting.estimate(difference * factor, low * factor, high * factor, marks=[0])
        mean, _, interval = text.partition(" ")
        sign = "+" if difference > 0 and mean.strip("0.") else ""
        return f"{sign}{mean}{unit} {interval}".strip()

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.model.name!r} ({self.method}): {self.verdict}>"

    def _repr_html_(self) -> str:
        title = f"{self.model.name}: {self.verdict}"
        return summary_html(title, self.method, self.details, self.describe(), self.assumptions)


def require_model(model: object, argument: str = "model") -> None:
    """Raise a `DataError` if a path or a result stands where a model should."""
    if not isinstance(model, Model):
        raise DataError(
            f"{argument} must be a model, not {type(model).__name__}",
            fix="Pass what balance.load() returns, or result.model.",
        )


def chosen_targets(model: Model[Any], targets: Mapping[str, Any] | None) -> dict[str, Bounds]:
    """The targets given, or else the model's own."""
    return dict(model.targets) if targets is None else read_targets(targets)


def target_arguments(model: Model[Any], targets: Mapping[str, Bounds]) -> dict[str, Any]:
    """The `targets` keyword as a user would write it; nothing for the model's own."""
    written = {metric: bounds.model_dump(exclude_none=True) for metric, bounds in targets.items()}
    return {} if targets == model.targets else {"targets": written}


def name_list(names: str | Iterable[str], argument: str) -> list[str]:
    """One name or several, each once."""
    listed = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    if not all(isinstance(name, str) for name in listed):
        raise DataError(f"{argument} must be a name or a list of names, not {names!r}")
    return list(dict.fromkeys(map(str, listed)))


def judged_side(judged: pd.DataFrame, side: str) -> pd.DataFrame:
    """Judged targets as `<side>, <side>_low, <side>_high, <side>_met, <side>_sure`."""
    names = {"mean": side} | {name: f"{side}_{name}" for name in ("low", "high", "met", "sure")}
    return judged[list(names)].rename(columns=names)
