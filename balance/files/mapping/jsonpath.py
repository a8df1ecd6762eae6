"""JSONPath (RFC 9535) over trees: each match knows its place, also beyond a reference.

The library parses a path and picks children. The walk from one step to the next is ours, as it
must stop at references, which may form cycles, and at a limit on the values that it passes.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from itertools import islice
from typing import Any

from balance import limits
from balance.errors import DataError
from balance.files.tree import Node, Reference, Unreadable

_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_DOTTED = re.compile(rf"{_QUOTED.pattern}|(?:(\.\.)|\.)([^\W\d]\w*)")
_ONE_NAME = re.compile(r"\$(?:\.([^\W\d]\w*)|\['([^'\\\0-\x1f]*)'\])")
_PATTERN_SECONDS = 0.5
_QUOTE_NAMES = "Write a name with spaces or signs as $['Cycle time']."


class JsonPath:
    """A compiled path. `..` does not pass through references."""

    def __init__(self, text: str) -> None:
        self.text = text
        _refuse_costly(text)
        # Of a path that leads to one place at most, its names and positions.
        self._steps: list[str | int] | None = None
        if field := _ONE_NAME.fullmatch(text):  # All that a table needs, so it spares the import.
            self.names = [field[1] or field[2]]
            self._steps = [*self.names]
            return
        query = _compiled(text)
        self._segments = query.segments
        selectors = [each for segment in query.segments for each in segment.selectors]
        self.names = [*(each.name for each in selectors if hasattr(each, "name")), *self.compared]
        """The names of fields that it mentions, in filters too."""
        if query.singular_query():
            self._steps = [getattr(each, "name", getattr(each, "index", 0)) for each in selectors]

    @property
    def is_singular(self) -> bool:
        return self._steps is not None

    @property
    def compared(self) -> list[str]:
        """The names of fields that its filters look at."""
        return list(map("".join, re.findall(r"""@(?:\.(\w+)|\[['"](.*?)['"]\])""", self.text)))

    def find(self, start: Node) -> list[Node]:
        """Every match. A singular path gives one node, even if its value is absent."""
        if self._steps is not None:
            for step in self._steps:
                if isinstance(step, int) and step < 0 and isinstance(start.value, list):
                    step += len(start.value) if -step <= len(start.value) else 0
                start = start.child(step)
            return [start]
        return self._search(start)

    def _search(self, start: Node) -> list[Node]:
        from jsonpath_rfc9535.segments import JSONPathRecursiveDescentSegment

        nodes = [start]
        for segment in self._segments:
            descends = isinstance(segment, JSONPathRecursiveDescentSegment)
            parents = self._limited(_descendants(nodes), start) if descends else nodes
            selected = (
                child
                for parent in parents
                for selector in segment.selectors
                for child in self._select(selector, parent, start)
            )
            nodes = self._limited(selected, start)
        return nodes

    def _select(self, selector: Any, node: Node, root: Node) -> list[Node]:
        import regex
        from jsonpath_rfc9535 import JSONPathError, JSONPathNode

        if isinstance(node.value, Unreadable):
            return [node]
        theirs = JSONPathNode(value=node.value, location=(), parent=None, root=root.value)
        try:
            return [node.child(match.location[-1]) for match in selector.resolve(theirs)]
        except (JSONPathError, regex.error, RecursionError, TimeoutError, TypeError) as error:
            raise node.error(f"the path {self.text} cannot be followed ({error!s:.80})") from None

    def _limited(self, nodes: Iterable[Node], start: Node) -> list[Node]:
        found = list(islice(nodes, limits.PATH_MATCHES + 1))
        if len(found) > limits.PATH_MATCHES:
            cause = f"the path {self.text} passes more than {limits.PATH_MATCHES:,} values"
            raise start.error(cause)
        return found


@lru_cache(maxsize=4096)
def json_path(text: str) -> JsonPath:
    return JsonPath(text)


def path_to(name: str) -> str:
    """The path of the field with this name."""
    return f"$.{name}" if re.fullmatch(r"[^\W\d]\w*", name) else f"$[{quoted(name)}]"


def quoted(text: str) -> str:
    """As a string in a path."""
    escaped = re.sub(r"['\\]", r"\\\g<0>", text)
    return "'" + re.sub(r"[\0-\x1f]", lambda sign: f"\\u{ord(sign[0]):04x}", escaped) + "'"


def _compiled(text: str) -> Any:
    from jsonpath_rfc9535 import JSONPathError

    try:
        return _environment().compile(_DOTTED.sub(_bracketed, text))
    except (JSONPathError, ValueError, OverflowError, RecursionError) as error:
        cause = f"{text!r} is not a valid path ({str(error).splitlines()[0]})"
        raise DataError(cause, fix=_QUOTE_NAMES) from None


@cache
def _environment() -> Any:
    import regex
    from jsonpath_rfc9535 import JSONPathEnvironment
    from jsonpath_rfc9535.function_extensions import Match

    class Timed(Match):
        """`match()` and `search()`, which the library would let run for ever."""

        def __init__(self, find: Callable[..., object]) -> None:
            self._find = find

        def __call__(self, string: object, pattern: object) -> bool:
            if not (isinstance(string, str) and isinstance(pattern, str)):
                return False
            if re.search(r"\d{3,}\s*}|}[^{]*{[^{]*{", pattern):  # Compiling writes these out.
                raise regex.error("it repeats too often")
            return bool(self._find(pattern, string, timeout=_PATTERN_SECONDS))

    environment = JSONPathEnvironment()
    environment.function_extensions.update(match=Timed(regex.fullmatch), search=Timed(regex.search))
    return environment


def _bracketed(step: re.Match[str]) -> str:
    """The RFC allows `$.建筑`, but the library takes only Latin names after a dot."""
    return f"{step[1] or ''}['{step[2]}']" if step[2] and not step[2].isascii() else step[0]


def _refuse_costly(text: str) -> None:
    """The steps of a path are counted as it is followed, but not those inside its filters."""
    limits.refuse_above(limits.PATH_LENGTH, len(text), "characters in a path")
    filters = _QUOTED.sub("''", text).partition("?")[2]
    repeats = re.search(r"[@$][\w.*\[\]']*\[[^\]]*,", filters)
    if filters.count("?") > 2 or re.search(r"[@$][\w.*\[\]']*\.\.", filters) or repeats:
        cause = f"the filters of {text!r} could take too long"
        raise DataError(cause, fix="Use three at most, with no .. and no [a, b] inside them.")
    if re.search(r"\$[\w.\[\]']*[*?:]", filters):
        cause = f"the filter of {text!r} searches the whole record for each item"
        raise DataError(cause, fix="Use a lookup.")


def _descendants(nodes: Iterable[Node]) -> Iterator[Node]:
    for node in nodes:
        yield node
        yield from _descendants(
            child
            for child in node.children()
            if isinstance(child.value, dict | list) and not isinstance(child.value, Reference)
        )
