"""The one error that bad input raises. It never holds the secret parts of a URL."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from os import PathLike
from typing import NamedTuple, TypeVar

Source = str | PathLike[str]
T = TypeVar("T")
U = TypeVar("U")

_FAULTS_SHOWN = 50
# A suggestion compares a name with all the known ones, so a flood of faults gets only so many.
MOST_SUGGESTIONS = 20

# Mistyped URLs count too, and those that were taken for a path, which folds the two slashes.
_SECRET = re.compile(
    r"""
    (?P<before>://|\bhttps?:[/\\]+)
        (?: [^/\s:]{0,256} : (?!\d+[/\s]|\s) [^\n@]{0,2048} @ (?:[^\n@/]{0,256}@)*  # name:password@
          | [^/\s]{1,2048} @ )                                                   # token@
    | (?<![^\s'"(]) [\w.%-]{1,256} : [^\s/\\]{1,256} @ (?=[\w-]+[.:/]\w)  # the same, with no scheme
    | \? [\w.%\[\]-]{1,256} = \S*                                          # ?key=value
    """,
    re.VERBOSE | re.IGNORECASE,
)
_QUERY = re.compile(r"(https?:[/\\][^\s?#]{1,2048})[?#]\S+", re.IGNORECASE)


def without_secrets(text: str) -> str:
    """`text` with the login and the query cut out of every URL in it."""
    return _QUERY.sub(r"\1", _SECRET.sub(r"\g<before>", text))


class Fault(NamedTuple):
    """One thing wrong with the input."""

    cause: str
    file: str = ""
    place: str = ""
    fix: str = ""

    @classmethod
    def of(cls, cause: str, file: Source | None, place: str, fix: str) -> "Fault":
        """A fault that is safe to show."""
        return cls(*(without_secrets(str(part)) for part in (cause, file or "", place, fix)))

    def __str__(self) -> str:
        sentence = ": ".join(part for part in (self.file, self.place, self.cause) if part)
        return f"{sentence.rstrip('.')}. {self.fix}".strip()


class DataError(ValueError):
    """Input that cannot be used. Each of its `faults` has a file, a place, a cause and a fix."""

    def __init__(
        self, cause: str, *, file: Source | None = None, place: str = "", fix: str = ""
    ) -> None:
        self.faults = [Fault.of(cause, file, place, fix)]
        super().__init__(self.faults[0].cause)

    def __str__(self) -> str:
        if len(self.faults) == 1:
            return str(self.faults[0])
        lines = [f"{len(self.faults)} problems:"]
        lines += [f"- {fault}" for fault in self.faults[:_FAULTS_SHOWN]]
        if len(self.faults) > _FAULTS_SHOWN:
            lines.append(f"- and {len(self.faults) - _FAULTS_SHOWN} more.")
        return "\n".join(lines)


class Faults:
    """Gathers faults, so that a user learns of all of them at once. Raises on leaving `with`."""

    def __init__(self, file: Source | None = None) -> None:
        self._file = file
        self._found: list[Fault] = []

    def add(
        self, cause: str, *, file: Source | None = None, place: str = "", fix: str = ""
    ) -> None:
        self._found.append(Fault.of(cause, file or self._file, place, fix))

    @contextmanager
    def caught(self) -> Iterator[None]:
        """Keep the faults of a `DataError` raised inside, and go on."""
        try:
            yield
        except DataError as error:
            self._found.extend(error.faults)

    def map(self, read: Callable[[T], U], items: Iterable[T]) -> list[U]:
        """What `read` gives for each item. Of one that it refuses, the faults are kept."""
        results = []
        for item in items:
            try:
                results.append(read(item))
            except DataError as error:
                self._found.extend(error.faults)
        return results

    def __enter__(self) -> "Faults":
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if self._found and kind is None:
            error = DataError(self._found[0].cause)
            error.faults = list(dict.fromkeys(self._found))
            raise error from None


def suggest(name: object, known: Iterable[str]) -> str:
    """'Did you mean …?' with the nearest known names, or nothing when none is near."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = get_close_matches(str(name)[:200].casefold(), by_folded, n=3, cutoff=0.5)
    if not nearest:
        return ""
    return f"Did you mean {' or '.join(repr(by_folded[match]) for match in nearest)}?"
