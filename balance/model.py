"""What both kinds of game are to a study, a widget or a report: parameters in, metrics out."""

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar

import networkx as nx
import pandas as pd

from balance.display import summary_html
from balance.errors import DataError, Faults, Source, suggest
from balance.files.paths import user_path
from balance.files.settings import SettingsOrigin, export_settings
from balance.files.writing import new_folder
from balance.findings import Finding, findings_table, serious, tally
from balance.formatting import number, whole_if_possible
from balance.montecarlo.estimate import Estimate
from balance.montecarlo.metrics import Metrics
from balance.montecarlo.progress import Progress
from balance.montecarlo.runner import play
from balance.montecarlo.simulation import Simulation
from balance.result import Result
from balance.targets import Bounds, require_targets
from balance.tiers import LUCK, RULES, Tier

ResultT = TypeVar("ResultT", bound=Result, covariant=True)


@dataclass(frozen=True)
class Parameter:
    """One number of a model that can be changed."""

    value: float  # NaN if there is none, as for "enough residents"
    low: float  # the least and the most that `replace` accepts
    high: float
    span: tuple[float, float]  # where a slider or a search would sensibly look
    whole: bool = False  # sliders and tuning keep it whole
    counted: bool = False  # a fraction makes no sense, and is refused
    luck: bool = False  # how a run happens to go, not a choice of design: tuned last
    label: str = ""  # in the game's own words, as "Taverne: biere used per tick"
    drawn: tuple[float, float] | None = None  # the ends of a range, whose middle is `value`

    def moved_to(self, value: float) -> float | dict[str, float]:
        """The setting that gives it this value. A range moves there, and keeps its width.

        Where one end would pass a bound, both ends come in, so the middle is still `value`.
        """
        if self.drawn is None:
            return value
        least, most = (Fraction(str(end)) for end in self.drawn)
        # The middle as a float may be a rounding away from the exact one.
        if value != self.value:
            middle, half = Fraction(str(value)), (most - least) / 2
            half = min(half, middle - Fraction(str(self.low)), Fraction(str(self.high)) - middle)
            least, most = middle - half, middle + half
        ends = (math.floor(end) if self.counted else float(end) for end in (least, most))
        low, high = map(whole_if_possible, ends)
        return low if low == high else {"min": low, "max": high}


def around(value: float, least_top: float = 1.0, low: float = 0.0) -> tuple[float, float]:
    """A span that reaches three times `value`."""
    return low, least_top if math.isnan(value) else max(round(3 * value, 6), least_top)


@dataclass(frozen=True, repr=False)
class Model(ABC, Generic[ResultT]):
    """An immutable game. Whatever changes it gives a new one."""

    kind: ClassVar[str]
    settings_name: ClassVar[str]  # the file beside the data that holds the scenario or the rules
    # For each kind of thing that an expansion may add, the column that ranks it among the others.
    ranked_by: ClassVar[tuple[tuple[str, str], ...]] = ()

    settings_origin: SettingsOrigin | None = field(default=None, compare=False, kw_only=True)
    # What `replace` has changed since the game was loaded.
    edits: Mapping[str, float] = field(default_factory=dict, compare=False, kw_only=True)

    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    @abstractmethod
    def contents(self) -> str:
        """What it holds, as '24 buildings and 9 keys'."""

    @property
    @abstractmethod
    def source(self) -> str:
        """The path or URL that it was loaded from; empty if it came from memory."""

    @property
    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """The scenario or the rules, as far as they were given."""

    @property
    @abstractmethod
    def targets(self) -> Mapping[str, Bounds]:
        """The targets of the scenario or the rules."""

    @property
    @abstractmethod
    def assumptions(self) -> list[str]:
        """Every default and assumed rule in force, a sentence each."""

    @property
    def settings_file(self) -> Path | None:
        """The file that the scenario or the rules were read from, if any."""
        origin = self.settings_origin
        return origin.path if origin and origin.text is not None else None

    @property
    def unplayable(self) -> str | None:
        """Why the game cannot be simulated, if it cannot."""
        return None

    @abstractmethod
    def facts(self) -> Mapping[str, object]:
        """What is not a parameter, as flat named values, so that two versions can be compared."""

    @abstractmethod
    def levers(self, metrics: Iterable[str] = (), *, near: bool = False) -> list[str]:
        """The parameters that a designer would change to move these metrics, likeliest first.

        With `near`, those that move any game a little, and these metrics no more, are left out.
        """

    def tier(self, name: str, rises: bool) -> Tier:
        """What kind of change it is to raise this parameter, or to lower it."""
        parameter, place = self._parameters[name]
        return LUCK if parameter.luck else self._tier(place, rises)

    def _tier(self, place: Any, rises: bool) -> Tier:
        return RULES

    @property
    def guards(self) -> Mapping[str, Bounds]:
        """Bounds that any game of this kind should keep, though no target says so."""
        return {}

    @property
    def outcomes(self) -> Mapping[str, str]:
        """The metrics that a designer changes the game for, each with what it is about."""
        return {}

    def unit_cost_changes(self, earlier: Self) -> list[tuple[str, str, float, float]]:
        """Each product and material whose cost in one unit differs, then before and after."""
        return []

    @abstractmethod
    def graph(self) -> nx.DiGraph:
        """A bipartite graph whose nodes are `(kind, id)`."""

    @abstractmethod
    def prepare(self, *, detail: bool = True, **options: Any) -> Simulation:
        """The game made ready for the runner. Without `detail` it yields metrics alone."""

    @abstractmethod
    def result(self, estimate: Estimate) -> ResultT:
        """The tables of an estimate of `prepare()`."""

    @abstractmethod
    def template(self) -> str:
        """The text of a commented settings file for this game."""

    @abstractmethod
    def _export_data(self, folder: Path) -> None: ...

    @abstractmethod
    def _read_settings(self, file: Path) -> dict[str, Any]: ...

    @abstractmethod
    def _find_parameters(self) -> Iterable[tuple[str, Parameter, Hashable]]:
        """Each parameter's name, its bounds, and its place: whatever `_with_values` needs."""

    @abstractmethod
    def _audit(self) -> Iterable[Finding]: ...

    @abstractmethod
    def _with_checked_changes(self, findings: Iterable[Finding]) -> Iterable[Finding]:
        """Without the `changes` that would leave their finding, or do harm."""

    @abstractmethod
    def _with_values(self, places: Mapping[Any, Any]) -> dict[str, Any]:
        """Its new fields, with a number, or a range as `{"min": x, "max": y}`, in each place."""

    @cached_property
    def _parameters(self) -> dict[str, tuple[Parameter, Hashable]]:
        return {name: (parameter, place) for name, parameter, place in self._find_parameters()}

    @cached_property
    def parameter_specs(self) -> Mapping[str, Parameter]:
        """Each parameter with its bounds."""
        return {name: parameter for name, (parameter, _) in self._parameters.items()}

    @property
    def parameters(self) -> pd.Series:
        """Every parameter's value, by name."""
        values = {name: parameter.value for name, parameter in self.parameter_specs.items()}
        return pd.Series(values, name="value", dtype=float).rename_axis("parameter")

    @property
    def findings(self) -> pd.DataFrame:
        """The static audit: `severity, code, subject, message, file`, gravest first."""
        return findings_table(self._checked_findings)

    @cached_property
    def _checked_findings(self) -> tuple[Finding, ...]:
        return tuple(self._with_checked_changes(self._findings))

    @cached_property
    def _findings(self) -> tuple[Finding, ...]:
        return tuple(self._audit())

    def recheck(self, codes: Collection[str] = ()) -> list[Finding]:
        """The audit's errors, and its findings with these codes. A game may skip the rest."""
        return [each for each in self._findings if each.severity == "error" or each.code in codes]

    @cached_property
    def errors(self) -> Mapping[tuple[str, str], Finding]:
        """The audit's errors, by code and subject."""
        return {(error.code, error.subject): error for error in self.recheck()}

    @cached_property
    def reachable(self) -> Mapping[Hashable, str]:
        """All that some run could build, make or start, each with its name."""
        return dict(self._reachable())

    def _reachable(self) -> Iterable[tuple[Hashable, str]]:
        return ()

    def require_parameters(self, names: Iterable[str]) -> None:
        """Raise a `DataError`, with the nearest names, for each name that is not a parameter."""
        with Faults() as faults:
            for name in names:
                if name not in self.parameter_specs:
                    fix = suggest(name, self.parameter_specs) or "See model.parameters."
                    faults.add(f"there is no parameter {name!r}", fix=fix)

    def require_target_metrics(
        self, metrics: Metrics, targets: Mapping[str, Bounds] | None = None
    ) -> None:
        """Raise a `DataError` for a target on none of these metrics, or above 1 on a share.

        The targets are the model's own, unless others are given.
        """
        targets = self.targets if targets is None else targets
        require_targets(targets, metrics, self.settings_file if targets == self.targets else None)

    def replace(self, changes: Mapping[str, float]) -> Self:
        """A new model with these parameters changed. A range moves, and keeps its width."""
        if not isinstance(changes, Mapping | pd.Series):
            fix = "Give new values by name, as {'B_MINE.count': 2}."
            raise DataError(f"changes must be a dict, not {type(changes).__name__}", fix=fix)
        self.require_parameters(changes.keys())
        # What has no value may be handed back as it is, so `replace(model.parameters)` works.
        changes = {
            name: value
            for name, value in changes.items()
            if not (_is_nan(value) and _is_nan(self.parameter_specs[name].value))
        }
        with Faults() as faults:
            for name, value in changes.items():
                if cause := _refusal(self.parameter_specs[name], value):
                    faults.add(cause, place=name)
        plain = {name: whole_if_possible(value) for name, value in changes.items()}
        found = {name: self._parameters[name] for name in plain}
        places = {place: each.moved_to(plain[name]) for name, (each, place) in found.items()}
        return replace(self, **self._with_values(places), edits={**self.edits, **plain})

    def unwritable(self, changes: Mapping[str, float]) -> Mapping[str, str]:
        """Those of these changes that `export` would refuse, each with the reason. It is quick."""
        self.require_parameters(changes.keys())
        return self._unwritable(changes)

    def fixed_in_files(self, names: Iterable[str]) -> dict[str, str]:
        """Those of these parameters that could not be written back at any value, and why."""
        reasons: dict[str, str] = {}
        for name in names:
            spec = self.parameter_specs[name]
            # The nearest whole number, as every field can hold one.
            whole = (
                (math.floor(spec.value) + 1, math.ceil(spec.value) - 1) if spec.value >= 0 else ()
            )
            for other in [value for value in whole if spec.low <= value <= spec.high][:1]:
                reasons |= self._unwritable({name: other})
        return reasons

    def _unwritable(self, changes: Mapping[str, float]) -> Mapping[str, str]:
        return {}

    def export(self, folder: Source) -> Path:
        """Write the game into a new folder, in the format that it was loaded from.

        Refused if its files have changed since: copied back, the export would undo those edits.
        """
        with new_folder(folder, outside=self.source) as draft:
            self._export_data(draft)
            origin, main = self.settings_origin, draft / self.settings_name
            export_settings(self.settings, origin, self._read_settings, self.source, main)
        return user_path(folder)

    def simulate(
        self,
        runs: int = 1000,
        seed: int = 0,
        workers: int | None = None,
        executor: Executor | None = None,
        progress: Progress = True,
        **options: Any,
    ) -> ResultT:
        """Play the game `runs` times. The same seed gives the same numbers on any workers."""
        simulation = self.prepare(**options)
        self.require_target_metrics(simulation.metrics)
        return self.result(
            play(simulation, runs, seed, workers=workers, executor=executor, progress=progress)
        )

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r}: {self.contents}>"

    def _repr_html_(self) -> str:
        findings = self.findings
        return summary_html(
            self.name,
            f"{self.contents}; {len(self.parameter_specs):,} parameters; {tally(findings)}",
            lines=[self.unplayable] if self.unplayable else [],
            problems=serious(findings),
            assumptions=self.assumptions,
        )


def _is_nan(value: object) -> bool:
    return isinstance(value, Real) and value != value


def _refusal(parameter: Parameter, value: object) -> str:
    if not isinstance(value, Real) or value != value or abs(value) == math.inf:
        return f"should be a number, not {value!r}"
    if value < parameter.low or not value <= parameter.high:
        return f"should be from {number(parameter.low)} to {number(parameter.high)}, not {value}"
    # The middle of a range such as 1 to 2 is a half.
    has_half = parameter.drawn is not None and sum(parameter.drawn) % 2 == 1
    if parameter.counted and not (float(value) * (2 if has_half else 1)).is_integer():
        return f"should be a whole number, not {value}"
    return ""
