"""Compiles kernels with Numba, once per version of their sources."""

import inspect
import itertools
import pickle
import secrets
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from hashlib import blake2b
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, cast

import numba
import numpy as np
from numba.core import config, event
from numba.core.bytecode import FunctionIdentity
from numba.core.caching import FunctionCache
from platformdirs import user_cache_path

from balance.montecarlo.compiling import Function
from balance.process import child_environment, cores, rare_garbage_collection, stop_if_abandoned

Call = tuple[Any, tuple[Any, ...]]  # a kernel and its arguments

_COMPILE_ORDER = """
import gc, importlib, os, pickle, sys
gc.disable()
module, name, signature = pickle.load(sys.stdin.buffer)
getattr(importlib.import_module(module), name).compile(signature)
os._exit(0)
"""
_LOOK_SECONDS = 0.02
_SHARED_SOURCES = [Path(__file__).with_stem(name) for name in ("jit", "compiling", "streams")]
# Compiled functions are named by a count. If each process counted from 1, two of them could cache
# different code under one name, and a third that loads both would crash.
FunctionIdentity._unique_ids = itertools.count(secrets.randbits(48))
_cache_setting = threading.Lock()
_compiling_together = threading.Lock()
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
            found = super().load_overload(sig, target_context)
        except Exception:  # A damaged pickle can raise nearly anything.
            with suppress(OSError):
                self.flush()
            return None
        # Two processes that save at one moment can give two versions of a kernel the same file.
        return found if found and found.signature.args == tuple(sig) else None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):
            super().save_overload(sig, data)


def _disk_cache(function: Callable[..., Any]) -> FunctionCache | None:
    """None if the folder cannot be written: each process then compiles for itself."""
    folder = _cache_root() / _fingerprint(Path(inspect.getfile(function)).parent)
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


def _cache_root() -> Path:
    return Path(config.CACHE_DIR or user_cache_path("game-balance")).absolute()


@cache
def _fingerprint(folder: Path) -> str:
    digest = blake2b(str(config.BOUNDSCHECK).encode(), digest_size=8)
    for source in (*_SHARED_SOURCES, *sorted(folder.glob("*.py"))):
        digest.update(source.read_bytes())
    return digest.hexdigest()


def compile_together(largest: Call, *others: Call) -> None:
    """On a new machine, compile the kernels of these calls on two cores. No call is made.

    Numba compiles one thing at a time and holds the GIL, so the largest goes to a process of its
    own, which leaves it in the cache. If that fails, it is compiled here when it is called.
    """
    if config.DISABLE_JIT or largest[0].overloads:
        return
    with _compiling_together:
        if cores() == 1 or not _is_new(largest[0]):
            return
        _NOTICE.tell()
        with suppress(OSError), _compiler_process(largest) as process:
            try:
                for compiled, arguments in others:
                    compiled.compile(tuple(map(numba.typeof, arguments)))
                while process.poll() is None:
                    stop_if_abandoned()
                    time.sleep(_LOOK_SECONDS)
            finally:
                process.kill()


def _is_new(compiled: Any) -> bool:
    """Whether it has a cache that holds no version of it yet."""
    folder, name = compiled.stats.cache_path, compiled.__name__
    return bool(folder) and not compiled.overloads and not any(Path(folder).glob(f"*.{name}-*"))


def _compiler_process(call: Call) -> subprocess.Popen[bytes]:
    compiled, arguments = call
    order = compiled.__module__, compiled.__name__, tuple(map(numba.typeof, arguments))
    with TemporaryFile() as file:
        pickle.dump(order, file)
        file.seek(0)
        return subprocess.Popen(
            [sys.executable, "-P", "-c", _COMPILE_ORDER],
            stdin=file,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=child_environment() | {"NUMBA_CACHE_DIR": str(_cache_root())},
        )


class _CompilationNotice(event.Listener):
    """Explains the one long wait that a user meets, and shortens it."""

    def __init__(self) -> None:
        self._has_told, self._compiling = False, ExitStack()

    def tell(self) -> None:
        if not self._has_told:
            self._has_told = True
            # A notebook shows stderr as an error; elsewhere stdout may be carrying JSON.
            stream = sys.stdout if "ipykernel" in sys.modules else sys.stderr
            print("balance: compiling the engine; later runs reuse it.", file=stream, flush=True)

    def on_start(self, happening: event.Event) -> None:
        if happening.data["dispatcher"] in _kernels:
            self._compiling.enter_context(rare_garbage_collection())
            self.tell()

    def on_end(self, happening: event.Event) -> None:
        if happening.data["dispatcher"] in _kernels:
            self._compiling.close()


_NOTICE = _CompilationNotice()
event.register("numba:compile", _NOTICE)
