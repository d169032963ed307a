"""Keep JAX's compiled programs on disk, so that later processes need not compile them."""

import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import jax
import platformdirs

LARGEST_CACHE_BYTES = 2**30
_FOLDER, _LEAST_SECONDS = "jax_compilation_cache_dir", "jax_persistent_cache_min_compile_time_secs"
_FAULT = re.compile(r"Error (reading|writing) persistent compilation cache(?: entry for '(\w+))?")


def keep_programs() -> None:
    """From now on, unless the user has given JAX a folder or turned its cache off."""
    if jax.config.values[_FOLDER] is None and jax.config.values["jax_enable_compilation_cache"]:
        with suppress(OSError):  # the folder may be closed, or another process may be pruning too
            _own_folder().mkdir(parents=True, exist_ok=True)
            jax.config.update(_FOLDER, str(_own_folder()))
            prune(_own_folder(), LARGEST_CACHE_BYTES)


@contextmanager
def keeping_all_programs() -> Iterator[None]:
    """Within the block, also the small programs that JAX would pass over.

    JAX compiles what it cannot read or write, with a warning, but never replaces an entry. So a
    program that it could not read is deleted, just before JAX would write it anew.
    """
    keep_programs()
    if jax.config.values[_FOLDER] != str(_own_folder()):
        yield
        return
    show, least_seconds = warnings.showwarning, jax.config.values[_LEAST_SECONDS]

    def mend_or_show(message: Warning | str, *details: Any, **more: Any) -> None:
        if not (fault := _FAULT.match(str(message))):
            show(message, *details, **more)
        elif fault[1] == "reading":
            with suppress(OSError):
                for path in _own_folder().glob(f"{fault[2]}-*-cache"):
                    path.unlink()

    warnings.filterwarnings("always", _FAULT.pattern)
    warnings.showwarning = mend_or_show
    if _LEAST_SECONDS.upper() not in os.environ:
        jax.config.update(_LEAST_SECONDS, 0)
    try:
        yield
    finally:
        warnings.showwarning = show
        jax.config.update(_LEAST_SECONDS, least_seconds)


def prune(folder: Path, most_bytes: int) -> None:
    """Oldest first. JAX's own limit breaks for good if a process is killed while it writes."""
    total = 0
    for path in sorted(folder.glob("*-cache"), key=lambda path: -path.stat().st_mtime):
        total += path.stat().st_size
        if total > most_bytes:
            path.unlink()


def _own_folder() -> Path:
    return platformdirs.user_cache_path("jaxnrt") / "compiled"
