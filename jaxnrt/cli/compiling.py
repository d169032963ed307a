"""Keep JAX's compiled programs on disk, so that a second fit of a corpus starts sooner."""

import os
import sys
import warnings
from contextlib import suppress
from pathlib import Path

LARGEST_CACHE_BYTES = 2**30


def cache_compiled_programs() -> None:
    """A folder that the user has given to JAX is left as it is. This does not load JAX."""
    import platformdirs

    ignore_cache_faults()
    jax, name = sys.modules.get("jax"), "jax_compilation_cache_dir"
    if (jax.config.values[name] if jax else os.environ.get(name.upper())) is None:
        folder = platformdirs.user_cache_path("jaxnrt") / "compiled"
        if jax:
            jax.config.update(name, str(folder))
        else:
            os.environ[name.upper()] = str(folder)
        with suppress(OSError):  # another process may be pruning too
            prune(folder, LARGEST_CACHE_BYTES)


def ignore_cache_faults() -> None:
    """JAX compiles what it cannot read or write, so such a fault costs only time."""
    warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")


def prune(folder: Path, most_bytes: int) -> None:
    """Oldest first. JAX's own limit breaks for good if a process is killed while it writes."""
    total = 0
    for path in sorted(folder.glob("*-cache"), key=lambda path: -path.stat().st_mtime):
        total += path.stat().st_size
        if total > most_bytes:
            path.unlink()
