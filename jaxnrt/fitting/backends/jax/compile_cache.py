"""Keep JAX's compiled programs on disk, so that later processes need not compile them."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import jax
import platformdirs
from jax.experimental.compilation_cache import compilation_cache

LARGEST_CACHE_BYTES = 2**30
_FOLDER, _LEAST_SECONDS = "jax_compilation_cache_dir", "jax_persistent_cache_min_compile_time_secs"
_FAULT = re.compile(r"Error (reading|writing) persistent compilation cache(?: entry for '(\w+))?")


@contextmanager
def keeping_programs() -> Iterator[None]:
    """Within the block, unless the user has given JAX a folder or turned its cache off."""
    settings = jax.config.values
    if settings[_FOLDER] is not None or not settings["jax_enable_compilation_cache"]:
        yield
        return
    folder, least_seconds = (
        platformdirs.user_cache_path("jaxnrt") / "compiled",
        settings[_LEAST_SECONDS],
    )
    with suppress(OSError):  # another process may be pruning too
        prune(folder, LARGEST_CACHE_BYTES)
    _set_cache(str(folder), 0)  # a fit's small programs add up too
    try:
        with _mending_faults(folder):
            yield
    finally:
        _set_cache(None, least_seconds)


def _set_cache(folder: str | None, least_seconds: float) -> None:
    jax.config.update(_FOLDER, folder)
    jax.config.update(_LEAST_SECONDS, least_seconds)
    compilation_cache.reset_cache()  # or JAX would keep to the folder that it first opened


@contextmanager
def _mending_faults(folder: Path) -> Iterator[None]:
    """JAX compiles what it cannot read or write, with a warning, but never replaces an entry.

    So a program that it could not read is deleted, just before JAX would write it anew.
    """
    show = warnings.showwarning

    def mend_or_show(message: Warning | str, *details: Any, **more: Any) -> None:
        if not (fault := _FAULT.match(str(message))):
            show(message, *details, **more)
        elif fault[1] == "reading":
            with suppress(OSError):
                for path in folder.glob(f"{fault[2]}-*-cache"):
                    path.unlink()

    with warnings.catch_warnings():
        warnings.filterwarnings("always", _FAULT.pattern)
        warnings.showwarning = mend_or_show
        yield


def prune(folder: Path, most_bytes: int) -> None:
    """Oldest first. JAX's own limit breaks for good if a process is killed while it writes."""
    total = 0
    for path in sorted(folder.glob("*-cache"), key=lambda path: -path.stat().st_mtime):
        total += path.stat().st_size
        if total > most_bytes:
            path.unlink()
