"""How the kernels are compiled, and where the compiled code is kept."""

import hashlib
import pickle
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs

Function = TypeVar("Function", bound=Callable[..., Any])
# No kernel allocates, so none needs reference counts. With them a sweep takes 1.6 times as long,
# and numba has no public option in place of `_nrt`.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False}


def _cache_folder() -> str:
    """One for each version of the sources: numba would miss a change in another file."""
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    base = numba.config.CACHE_DIR or platformdirs.user_cache_path("jaxnrt") / "kernels"
    return str(Path(base, hashlib.sha256(sources).hexdigest()[:16]))


CACHE_FOLDER = _cache_folder()


class Kernel:
    """A compiled function that Python calls. A fault of the disk cache costs only time."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.compiled = self._uncached = numba.njit(**_OPTIONS)(function)
        usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, CACHE_FOLDER
        try:
            with suppress(RuntimeError):  # there is no folder to write to
                self.compiled = numba.njit(cache=True, **_OPTIONS)(function)
        finally:
            numba.config.CACHE_DIR = usual

    def __call__(self, *arguments: Any) -> Any:
        """Try the cache twice, then do without. The errors come before the function has run."""
        compiled = self.compiled
        for _ in range(2):
            try:
                return compiled(*arguments)
            except (OSError, EOFError, pickle.UnpicklingError):
                # A file was cut off, or the disk is full. Without its index, the entry is new.
                folder = Path(compiled.stats.cache_path)
                with suppress(OSError):
                    for index in folder.glob(f"*.{compiled.__name__}-*.nbi"):
                        index.unlink()
            except KeyError as error:
                if "_nrt" not in str(error):
                    raise
                raise ValueError(
                    f"numba {numba.__version__} lacks the option _nrt, which jaxnrt's kernels "
                    "need; run pip install 'numba<0.69'"
                ) from None
        self.compiled = self._uncached
        return self.compiled(*arguments)


def kernel(function: Function) -> Function:
    """`Kernel` as a decorator that keeps the function's type."""
    return cast(Function, Kernel(function))


def inlined(function: Function) -> Function:
    """For a part of a kernel."""
    wrappers = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(forceinline=True, **wrappers, **_OPTIONS)(function))
