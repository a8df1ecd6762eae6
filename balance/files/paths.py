"""A path as a user gives it."""

import os
import re
from pathlib import Path

from balance.errors import DataError, without_secrets

# A URL that has been through `Path` keeps only one of its slashes.
_URL = re.compile(r"\s*(https?:[/\\]|\w{2,}://)", re.IGNORECASE)


def user_path(given: object) -> Path:
    """`given` with `~` expanded, provided that the system can look it up. It need not exist."""
    if not isinstance(given, str | os.PathLike):
        raise DataError(f"a path is needed here, not {type(given).__name__}")
    if given == "":
        raise DataError("the path is empty", fix='For the current folder, give ".".')
    text = os.fsdecode(given)
    if (_URL.match(text) or without_secrets(text) != text) and not os.path.lexists(text):
        fix = "Give a path on this computer. Only a card game's data is read from https://…"
        raise DataError("is a URL, not a path", file=given, fix=fix)
    # Path.expanduser raises on a name such as ~game.json.
    path = Path(os.path.expanduser(given))  # noqa: PTH111
    try:
        path.stat()
    except (FileNotFoundError, NotADirectoryError):
        pass
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise DataError(f"cannot be reached ({cause})", file=given) from None
    return path
