"""The `balance` command. Only a verdict on the game exits with 1."""

import atexit
import gc
import io
import os
import sys
import traceback

from balance.errors import DataError, without_secrets

UNUSABLE_INPUT = 2
CRASHED = 3
_INTERRUPTED = 130
_OUTPUT_CLOSED = 141


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A console that cannot show a Chinese name still gets its message.
            stream.reconfigure(errors="backslashreplace")
    # Python would spend up to a second at the end on freeing a large game, object by object.
    atexit.register(gc.freeze)
    status = _run()
    if status == _INTERRUPTED:
        # An ordinary exit would wait for a worker that may still be compiling.
        sys.stdout.flush()
        os._exit(status)
    sys.exit(status)


def _run() -> int:
    try:
        from balance.cli.commands import app

        # On its own, Typer would exit with 1 on some crashes, and echo a URL in a usage error.
        return app(prog_name="balance", standalone_mode=False) or 0
    except KeyboardInterrupt:
        return _INTERRUPTED
    except (DataError, OSError) as error:
        return _say(f"balance: {error}", UNUSABLE_INPUT)
    except BaseException as error:
        return _explain(error)


def _explain(error: BaseException) -> int:
    if isinstance(error, SystemExit) and isinstance(error.__context__, BrokenPipeError):
        return _OUTPUT_CLOSED  # as after `| head`
    # A usage error. Its class is Click's or Typer's own, by version.
    if hasattr(error, "show") and hasattr(error, "format_message"):
        error.show(usage := io.StringIO())
        return _say(usage.getvalue(), UNUSABLE_INPUT)
    trace = "".join(traceback.format_exception(error))
    return _say(f"{trace}balance: stopped by an unexpected error. This is no verdict.", CRASHED)


def _say(message: str, status: int) -> int:
    print(without_secrets(message).rstrip("\n"), file=sys.stderr)
    return status
