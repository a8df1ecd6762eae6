"""A sign of life on stderr whenever a command has printed nothing for a while."""

import shutil
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any, TextIO, cast

# Under the 2 s that we promise, as a busy command can keep this thread waiting.
_LONGEST_SILENCE = 1.4
_LOOK_SECONDS = 0.1

_task = "starting"


def doing(task: str) -> None:
    """Say what the command is busy with from now on, as "reading the game"."""
    global _task
    _task = task


@contextmanager
def signs_of_life() -> Iterator[None]:
    """In a terminal the sign is one line, which is erased again. A log gets a line each time."""
    doing("starting")
    sign, done = _Sign(sys.stderr), threading.Event()

    def watch() -> None:
        with suppress(OSError):  # a closed stderr must not stop the work
            while not done.wait(_LOOK_SECONDS):
                sign.show_if_silent()

    watcher = threading.Thread(target=watch, name="balance-waiting", daemon=True)
    with redirect_stdout(sign.heeding(sys.stdout)), redirect_stderr(sign.heeding(sys.stderr)):
        watcher.start()
        try:
            yield
        finally:
            done.set()
            watcher.join()
            sign.erase()


class _Sign:
    def __init__(self, stream: TextIO) -> None:
        self._stream, self._in_terminal = stream, stream.isatty()
        self._began = self._last_output = time.monotonic()
        self._width = 0  # of the sign that stands in the terminal
        self._lock = threading.RLock()

    def show_if_silent(self) -> None:
        with self._lock:
            now = time.monotonic()
            if now - self._last_output < _LONGEST_SILENCE:
                return
            text = f"balance: {_task} ({now - self._began:.0f} s)"
            if self._in_terminal:
                # A progress bar that has stalled may be on this line.
                self._width = max(self._width, len(text), shutil.get_terminal_size().columns - 1)
                self._stream.write(f"\r{text:<{self._width}}")
            else:
                self._stream.write(f"{text}\n")
            self._stream.flush()
            self._last_output = now

    def erase(self) -> None:
        with self._lock:
            if self._width:
                self._stream.write(f"\r{'':<{self._width}}\r")
                self._stream.flush()
                self._width = 0

    def write_to(self, stream: TextIO, text: str) -> int:
        with self._lock:
            self.erase()
            written = stream.write(text)
            stream.flush()  # what waits in a buffer is no sign
            if text:
                self._last_output = time.monotonic()
            return written

    def heeding(self, stream: TextIO) -> TextIO:
        return cast(TextIO, _Heeded(stream, self))


class _Heeded:
    """A stream whose output takes the place of the sign."""

    def __init__(self, stream: TextIO, sign: _Sign) -> None:
        self._stream, self._sign = stream, sign

    def write(self, text: str) -> int:
        return self._sign.write_to(self._stream, text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
