"""A played fix for each problem, and one set of changes for them all, in words."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, reduce
from typing import NamedTuple

from balance.findings import Finding
from balance.fixes.adviser import Adviser, OutOfTrialsError, Trials
from balance.fixes.search import FixSearch
from balance.formatting import capitalised, counted, listing
from balance.montecarlo.estimate import Estimate
from balance.problems import Aim, Changes, Fix, Problem, aims_of

# In the milliseconds of `Effort`: for all the fixes, and then for joining them.
_ALLOWANCE = 2000
_TO_JOIN = 1200
# A problem may take half of what is left or, in a slow game, the usual trials, up to the most.
_USUAL_TRIALS, _MOST_TRIALS = 12, 120
# With fewer trials than this, a search would only waste them.
_FEWEST_TRIALS = 6
_PROBLEMS_TRIED = 8
_MOST_OUTCOMES = 6
_CUT_SHORT = "No fix was found in the trials allowed. `balance.tune` searches for longer."
_UNTRIED = "No fix was tried, to save time. `balance.tune` can search for one."


class _Answer(NamedTuple):
    text: str = ""
    changes: Changes | None = None
    rewritten: str = ""  # the sentence for a cure that no parameter can say


def with_fixes(
    adviser: Adviser, problems: Sequence[Problem], run_nouns: tuple[str, str]
) -> tuple[list[Finding], Fix]:
    """Each problem with its fix, or the word that none was found; and all the fixes together."""
    return _Fixes(adviser, problems, run_nouns).given()


class _Fixes:
    """For the problems of one result, worst first."""

    def __init__(self, adviser: Adviser, problems: Sequence[Problem], nouns: tuple[str, str]):
        self._adviser, self._problems, self._run_nouns = adviser, problems, nouns
        self._answers: dict[Finding, _Answer] = {}

    def given(self) -> tuple[list[Finding], Fix]:
        self._fix_each()
        joined, are_at_odds = self._joined()
        if are_at_odds:
            self._reconcile(joined)
        return list(map(self._told, self._problems)), self._together(joined)

    @cached_property
    def _trials(self) -> Trials:
        return Trials(self._adviser)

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

    @property
    def _cured(self) -> list[tuple[Problem, Changes]]:
        answers = ((each, self._answers.get(each.finding, _Answer())) for each in self._problems)
        return [(problem, answer.changes) for problem, answer in answers if answer.changes]

    def _search(self, aims: Sequence[Aim], spared: Iterable[Aim] = ()) -> FixSearch:
        taken: Changes = reduce(self._furthest, (changes for _, changes in self._cured), {})
        return FixSearch(self._trials, aims, [*self._guards, *spared], taken)

    def _fix_each(self) -> None:
        curable, left = [problem for problem in self._problems if problem.aims], float(_ALLOWANCE)
        tried = curable[:_PROBLEMS_TRIED]
        for problem in tried:
            trials = self._trials
            one = trials.cost(trials.effort.screening_runs)
            most = _MOST_TRIALS * (one + trials.cost(self._runs) / 8)
            share = left if problem is tried[-1] else max(left / 2, _USUAL_TRIALS * one)
            given = trials.left = min(left, share, most)
            answer = _Answer(_UNTRIED) if given < _FEWEST_TRIALS * one else self._fix(problem)
            self._answers[problem.finding] = answer
            left -= given - trials.left
        self._answers |= {each.finding: _Answer(_UNTRIED) for each in curable[_PROBLEMS_TRIED:]}

    def _fix(self, problem: Problem) -> _Answer:
        search = self._search(problem.aims, (aim for each, _ in self._cured for aim in each.aims))
        rewritten, changes, is_complete = "", None, False
        with suppress(OutOfTrialsError):
            if problem.rewrite:
                played = self._trials.confirm(problem.rewrite.prepare())
                if played and search.is_met_by(played):
                    rewritten = self._sentence(problem.rewrite.words, played, [problem])
            changes, is_complete = search.least(), True
        failure = "" if changes or rewritten else self._failure(search, is_complete)
        return _Answer(failure, changes, rewritten)

    def _joined(self) -> tuple[Changes, bool]:
        """The fixes joined one by one, with what more it takes to keep the earlier cures.

        Where one fix stands in the way of another, it starts again from nothing, and says so.
        """
        joined: Changes = {}
        aims: list[Aim] = []
        are_at_odds, left = False, float(_TO_JOIN)
        for problem, changes in self._cured:
            # However much the earlier ones took, each may at least be tried as it is.
            self._trials.left = max(left, self._trials.cost(self._runs))
            search = self._search([*aims, *problem.aims])
            with suppress(OutOfTrialsError):
                is_needless = joined and search.is_met_by(self._trials.play(joined, self._runs))
                both = search.completed(joined if is_needless else self._furthest(joined, changes))
                if more := both or search.completed({}):
                    joined, aims = more, [*aims, *problem.aims]
                    are_at_odds |= not both
            left = self._trials.left
        return joined, are_at_odds

    def _reconcile(self, joined: Changes) -> None:
        """Each fix becomes its own part of the joined changes, so that they all go together."""
        self._trials.left = _TO_JOIN
        for problem, changes in self._cured:
            with suppress(OutOfTrialsError):
                if changes.keys() - joined.keys() and (
                    part := self._search(problem.aims).least_part_of(joined)
                ):
                    answer = self._answers[problem.finding]
                    self._answers[problem.finding] = answer._replace(changes=part)

    def _told(self, problem: Problem) -> Finding:
        text, changes, rewritten = self._answers.get(problem.finding, _Answer())
        sentences = [rewritten, text, problem.finding.fix]
        if changes and (played := self._trials.play(changes, self._runs)):
            moves = "or " * bool(rewritten) + self._moves(changes)
            sentences[1:] = [self._sentence(moves, played, [problem])]
        fix = " ".join(filter(None, sentences))
        return self._adviser.tidied(
            replace(problem.finding, fix=fix, changes=changes and dict(changes))
        )

    def _together(self, changes: Changes) -> Fix:
        serious = [problem for problem in self._problems if problem.finding.severity != "info"]
        if not changes or not (played := self._trials.play(changes, self._runs)):
            text = "No set of changes was found." if serious else "There is nothing to fix."
            return Fix(None, text, (), _subjects(serious))
        fixed = [each for each in serious if each.aims and all(a.holds(played) for a in each.aims)]
        left = [each for each in serious if each not in fixed]
        text = self._sentence(self._moves(changes), played, fixed)
        if left:
            remains = listing((f"“{each.finding.problem.rstrip('.')}”" for each in left), 4)
            text += f" That is not known to fix {remains}."
        return Fix(dict(changes), text, _subjects(fixed), _subjects(left))

    def _furthest(self, changes: Changes, others: Changes) -> Changes:
        specs, both = self._adviser.model.parameter_specs, dict(changes)
        for name, value in others.items():
            start = specs[name].value
            both[name] = max(value, both.get(name, start), key=lambda at: abs(at - start))
        return both

    def _failure(self, search: FixSearch, is_complete: bool) -> str:
        if search.refused:
            changes, harm = search.refused
            return f"No safe fix was found. You could {self._moves(changes)}, but that {harm}."
        specs = self._adviser.model.parameter_specs
        tried = listing((f"“{specs[name].label or name}”" for name in search.tried), 3)
        if is_complete:
            return f"No fix was found{f' by changing {tried}' * bool(search.tried)}."
        return _CUT_SHORT if search.tried else _UNTRIED

    def _moves(self, changes: Changes) -> str:
        return listing((self._adviser.change_text(*change) for change in changes.items()), 12)

    def _sentence(self, moves: str, played: Estimate, cured: Sequence[Problem]) -> str:
        outcomes = listing((self._outcome(each, played) for each in cured), _MOST_OUTCOMES)
        sentence = f"{capitalised(moves)}: then {outcomes}"
        if not played.simulation.deterministic:
            sentence += f", in a trial of {counted(played.runs, *self._run_nouns)}"
        return f"{sentence}."

    def _outcome(self, problem: Problem, played: Estimate) -> str:
        aim = min(problem.aims, key=lambda aim: aim.holds(self._adviser.estimate))  # a missed one
        if aim.has_vanished(played):
            return self._adviser.outcome_text(aim.metric, "")
        bounds = aim.bounds_in(played)
        value = played.describe(aim.metric, (bounds.low, bounds.high))
        doubt = "" if aim.is_sure(played) else " (enough, but within noise)"
        return self._adviser.outcome_text(aim.metric, value) + doubt


def _subjects(problems: Sequence[Problem]) -> tuple[str, ...]:
    return tuple(problem.finding.subject for problem in problems)
