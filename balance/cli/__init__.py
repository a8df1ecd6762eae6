"""The `balance` command.

Exit status: 0 fine, 1 an error finding or a missed target, 2 unusable input.
"""

import io
import os
import sys

from balance.cli.commands import app
from balance.errors import DataError

_INTERRUPTED = 130


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A console that cannot show a Chinese name still gets its message.
            stream.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="balance")
    except (DataError, OSError) as error:
        print(f"balance: {error}", file=sys.stderr)
        sys.exit(2)
    except SystemExit as stop:
        if stop.code == _INTERRUPTED:
            # An ordinary exit would wait for a worker that may still be compiling.
            sys.stdout.flush()
            os._exit(_INTERRUPTED)
        raise
