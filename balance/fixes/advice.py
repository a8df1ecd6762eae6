"""A played fix for each problem, and one set of changes for them all, in words."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from balance.findings import Finding
from balance.fixes.proposals import Adviser, Aim, Changes, Problem, aims_of
from balance.fixes.search import Search
from balance.fixes.trials import OutOfTrialsError, Trials
from balance.formatting import counted, listing
from balance.montecarlo.estimate import Estimate

# In the milliseconds of `Effort`: for all the fixes, and then for joining them.
_ALLOWANCE = 2000
_TO_JOIN = 1200
# No problem may take more than half of the allowance, or than this many trials.
_TRIALS_FOR_ONE = 80
_PROBLEMS_TRIED = 8
_MOST_OUTCOMES = 6


@dataclass(frozen=True)
class Fix:
    """Changes for `model.replace` that were played together. `text` says what they gave.

    `fixed` and `left` hold the subjects of the problems that they cure, and of the others.
    """

    changes: Changes | None
    text: str
    fixed: tuple[str, ...] = ()
    left: tuple[str, ...] = ()

    def __str__(self) -> str:
        return self.text


class Advice:
    """For the problems of one result, gravest first. No fix pulls against an earlier one."""

    def __init__(self, adviser: Adviser, problems: Sequence[Problem], nouns: tuple[str, str]):
        self._adviser, self._problems, self._run_nouns = adviser, problems, nouns
        self._trials = Trials(adviser)
        self._taken: dict[str, float] = {}  # the furthest that any fix moves each parameter
        self._cured: list[tuple[Problem, Changes]] = []

    @cached_property
    def findings(self) -> list[Finding]:
        """Each problem with its fix, or with the word that none was found."""
        return list(self._with_fixes())

    @cached_property
    def together(self) -> Fix:
        """The fixes joined one by one, with what more it takes to keep the earlier cures."""
        if not any(finding.severity != "info" for finding in self.findings):
            return Fix(None, "There is nothing to fix.")
        changes = self._joined()
        played = self._trials.play(changes, self._runs) if changes else None
        fixed: list[Problem] = []
        left: list[Problem] = []
        for problem in (each for each in self._problems if each.finding.severity != "info"):
            is_cured = problem.aims and all(aim.holds(played) for aim in problem.aims)
            (fixed if is_cured else left).append(problem)
        if played is None:
            return Fix(None, "No set of changes was found.", (), _subjects(left))
        text = self._sentence(self._moves(changes), played, [each.aims[0] for each in fixed])
        if left:
            remains = listing((f"“{each.finding.problem.rstrip('.')}”" for each in left), 4)
            text += f" That is not known to fix {remains}."
        return Fix(dict(changes), text, _subjects(fixed), _subjects(left))

    @cached_property
    def _guards(self) -> list[Aim]:
        """A target overrules the game's own line for its metric."""
        targets = self._adviser.model.targets
        guards = (aim for aim in self._adviser.guards() if aim.metric not in targets)
        missed = (aim for aim in aims_of(targets) if not aim.holds(self._adviser.estimate))
        return [*guards, *missed]

    @property
    def _runs(self) -> int:
        return self._trials.effort.confirming_runs

    def _with_fixes(self) -> Iterator[Finding]:
        # From the beginning, since an earlier search may have been cancelled halfway.
        self._trials, self._taken, self._cured = Trials(self._adviser), {}, []
        left = float(_ALLOWANCE)
        waiting = min(sum(bool(problem.aims) for problem in self._problems), _PROBLEMS_TRIED)
        for problem in self._problems:
            told, changes = "", None
            if problem.aims:
                trials = self._trials
                most = _TRIALS_FOR_ONE * trials.cost(trials.effort.screening_runs)
                most += _TRIALS_FOR_ONE / 8 * trials.cost(self._runs)
                share = left if waiting == 1 else left / 2 if waiting > 0 else 0.0
                given = trials.left = min(share, most)
                told, changes = self._fix(problem)
                left, waiting = left - (given - trials.left), waiting - 1
            fix = told if changes else f"{told} {problem.finding.fix}".strip()
            yield self._adviser.tidied(replace(problem.finding, fix=fix, changes=changes))

    def _fix(self, problem: Problem) -> tuple[str, Changes | None]:
        spared = [*self._guards, *(aim for earlier, _ in self._cured for aim in earlier.aims)]
        search = Search(self._trials, problem.aims, spared, self._taken)
        told, changes, is_complete = [], None, False
        with suppress(OutOfTrialsError):
            if problem.rewrite:
                played = self._trials.confirm(problem.rewrite.prepare())
                if played and search.is_met_by(played):
                    told.append(self._sentence(problem.rewrite.words, played, problem.aims[:1]))
            changes, is_complete = search.least(), True
        if changes and (cured := self._trials.play(changes, self._runs)):
            self._cured.append((problem, changes))
            self._taken = self._furthest(self._taken, changes)
            moves = "or " * bool(told) + self._moves(changes)
            told.append(self._sentence(moves, cured, problem.aims[:1]))
        return " ".join(told) or self._failure(search, is_complete), changes and dict(changes)

    def _joined(self) -> Changes:
        joined: Changes = {}
        aims: list[Aim] = []
        self._trials.left = _TO_JOIN
        for problem, changes in self._cured:
            # However much the earlier ones took, each may at least be tried as it is.
            self._trials.left = max(self._trials.left, self._trials.cost(self._runs))
            search = Search(self._trials, [*aims, *problem.aims], self._guards, self._taken)
            with suppress(OutOfTrialsError):
                is_needless = joined and search.is_met_by(self._trials.play(joined, self._runs))
                both = joined if is_needless else self._furthest(joined, changes)
                if more := search.completed(both) or search.completed({}):
                    joined, aims = more, [*aims, *problem.aims]
        return joined

    def _furthest(self, changes: Changes, others: Changes) -> dict[str, float]:
        specs, both = self._adviser.model.parameter_specs, dict(changes)
        for name, value in others.items():
            start = specs[name].value
            both[name] = max(value, both.get(name, start), key=lambda at: abs(at - start))
        return both

    def _failure(self, search: Search, is_complete: bool) -> str:
        if search.refused:
            changes, harm = search.refused
            return f"No safe fix was found. It would do to {self._moves(changes)}, but that {harm}."
        specs = self._adviser.model.parameter_specs
        tried = listing((f"“{specs[name].label or name}”" for name in search.tried), 3)
        if is_complete:
            return f"No fix was found{f' by changing {tried}' * bool(search.tried)}."
        ending = "found in the trials allowed" if search.tried else "tried, to save time"
        return f"No fix was {ending}. `balance.tune` searches for longer."

    def _moves(self, changes: Changes) -> str:
        return listing((self._adviser.change_text(*change) for change in changes.items()), 12)

    def _sentence(self, moves: str, played: Estimate, aims: Sequence[Aim]) -> str:
        outcomes = listing((self._outcome(aim, played) for aim in aims), _MOST_OUTCOMES)
        sentence = f"{moves[0].upper()}{moves[1:]}: then {outcomes}"
        if not played.simulation.deterministic:
            sentence += f", in a trial of {counted(played.runs, *self._run_nouns)}"
        return f"{sentence}."

    def _outcome(self, aim: Aim, played: Estimate) -> str:
        if aim.has_vanished(played):
            return self._adviser.outcome_text(aim.metric, "")
        bounds = aim.bounds_in(played)
        value = played.describe(aim.metric, (bounds.low, bounds.high))
        doubt = "" if aim.is_sure(played) else " (enough, but within noise)"
        return self._adviser.outcome_text(aim.metric, value) + doubt


def _subjects(problems: Sequence[Problem]) -> tuple[str, ...]:
    return tuple(problem.finding.subject for problem in problems)
