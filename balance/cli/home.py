"""Jupyter keeps its state in the home folder, which a container or a school's PC may not offer."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

_FOLDERS = (
    "JUPYTER_CONFIG_DIR",
    "JUPYTER_DATA_DIR",
    "JUPYTER_RUNTIME_DIR",
    "IPYTHONDIR",
    "MPLCONFIGDIR",
    "NUMBA_CACHE_DIR",
)


@contextmanager
def jupyter_state() -> Iterator[None]:
    """Without a writable home, Jupyter started within this gets temporary folders."""
    if os.access(os.path.expanduser("~"), os.W_OK):  # noqa: PTH111, as Path.home() may raise
        yield
        return
    unset = [name for name in _FOLDERS if name not in os.environ]
    with TemporaryDirectory(prefix="balance-", ignore_cleanup_errors=True) as folder:
        os.environ.update({name: str(Path(folder, name.lower())) for name in unset})
        try:
            yield
        finally:
            for name in unset:
                del os.environ[name]
