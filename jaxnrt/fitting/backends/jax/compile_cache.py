"""Keep JAX's compiled programs on disk, so that later processes need not compile them."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import jax
import platformdirs
from jax.experimental.compilation_cache import compilation_cache

LARGEST_CACHE_BYTES = 2**30
_FOLDER, _LEAST_SECONDS = "jax_compilation_cache_dir", "jax_persistent_cache_min_compile_time_secs"


@contextmanager
def keeping_programs() -> Iterator[None]:
    """Within the block, unless the user has given JAX a folder or turned its cache off."""
    settings = jax.config.values
    if settings[_FOLDER] is not None or not settings["jax_enable_compilation_cache"]:
        yield
        return
    folder = platformdirs.user_cache_path("jaxnrt") / "compiled"
    least_seconds = settings[_LEAST_SECONDS]
    with suppress(OSError):  # another process may be pruning too
        prune(folder, LARGEST_CACHE_BYTES)
    _set_cache(str(folder), 0)  # a fit's small programs add up too
    try:
        with warnings.catch_warnings():
            # JAX compiles whatever it cannot read or write, so that costs only time.
            warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation")
            yield
    finally:
        _set_cache(None, least_seconds)


def _set_cache(folder: str | None, least_seconds: float) -> None:
    jax.config.update(_FOLDER, folder)
    jax.config.update(_LEAST_SECONDS, least_seconds)
    compilation_cache.reset_cache()  # or JAX would keep to the folder that it first opened


def prune(folder: Path, most_bytes: int) -> None:
    """Oldest first. JAX's own limit breaks for good if a process is killed while it writes."""
    total = 0
    for path in sorted(folder.glob("*-cache"), key=lambda path: -path.stat().st_mtime):
        total += path.stat().st_size
        if total > most_bytes:
            path.unlink()
