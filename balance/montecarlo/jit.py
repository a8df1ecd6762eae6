"""Compiles kernels with Numba, once per version of their sources."""

import gc
import inspect
import itertools
import secrets
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
from numba.core import config, event
from numba.core.bytecode import FunctionIdentity
from numba.core.caching import FunctionCache
from platformdirs import user_cache_path

from balance.montecarlo.compiling import Function

_SHARED_SOURCES = [Path(__file__).with_stem(name) for name in ("jit", "compiling", "streams")]
# Compiled functions are named by a count. If each process counted from 1, two of them could cache
# different code under one name, and a third that loads both would crash.
FunctionIdentity._unique_ids = itertools.count(secrets.randbits(48))
_cache_setting = threading.Lock()
_kernels: set[Any] = set()


def kernel(function: Function, allocates: bool = True) -> Function:
    """Compile a function that Python calls: it releases the GIL and is cached on disk.

    Numba notices edits to the function's own file only, so the cache folder is named after all
    the sources beside it. A kernel may use those and `streams`, and nothing else. One that
    allocates no arrays can do without reference counting, as a helper does.
    """
    if config.DISABLE_JIT:
        # Hashes overflow on purpose, and NumPy would warn of it.
        return np.errstate(over="ignore")(function)
    options = {"_nrt": allocates, "no_cfunc_wrapper": True}
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    if disk_cache := _disk_cache(function):
        compiled._cache = disk_cache
    _kernels.add(compiled)
    return cast(Function, compiled)


class _ForgivingCache(FunctionCache):
    """A cache only saves time, so nothing that is wrong with it may stop a run."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # A damaged pickle can raise nearly anything.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):
            super().save_overload(sig, data)


def _disk_cache(function: Callable[..., Any]) -> FunctionCache | None:
    """None if the folder cannot be written: each process then compiles for itself."""
    root = Path(config.CACHE_DIR or user_cache_path("game-balance"))
    folder = root.absolute() / _fingerprint(Path(inspect.getfile(function)).parent)
    with _cache_setting:
        previous, config.CACHE_DIR = config.CACHE_DIR, str(folder)
        try:
            found = _ForgivingCache(function)
        except RuntimeError:
            return None
        finally:
            config.CACHE_DIR = previous
    # Numba falls back on folders of its own, where a kernel would outlive an edit to a helper.
    return found if Path(found.cache_path).is_relative_to(folder) else None


@cache
def _fingerprint(folder: Path) -> str:
    digest = blake2b(str(config.BOUNDSCHECK).encode(), digest_size=8)
    for source in (*_SHARED_SOURCES, *sorted(folder.glob("*.py"))):
        digest.update(source.read_bytes())
    return digest.hexdigest()


class _CompilationNotice(event.Listener):
    """Explains the one long wait that a user meets, and shortens it.

    The compiler makes millions of objects that stay, so collecting garbage only costs time.
    """

    def __init__(self) -> None:
        self._has_told = self._was_collecting = False

    def on_start(self, happening: event.Event) -> None:
        if happening.data["dispatcher"] not in _kernels:
            return
        self._was_collecting = gc.isenabled()
        gc.disable()
        if not self._has_told:
            self._has_told = True
            # A notebook shows stderr as an error; elsewhere stdout may be carrying JSON.
            stream = sys.stdout if "ipykernel" in sys.modules else sys.stderr
            print("balance: compiling the engine; later runs reuse it.", file=stream, flush=True)

    def on_end(self, happening: event.Event) -> None:
        if happening.data["dispatcher"] in _kernels and self._was_collecting:
            gc.enable()


event.register("numba:compile", _CompilationNotice())
