"""Topic models for documents that link to each other, on JAX."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jaxnrt import corpus, datasets, samplers
    from jaxnrt.corpus import Corpus, Tokenizer, read
    from jaxnrt.models.nrt import NRT
    from jaxnrt.models.saving import load

__all__ = ["NRT", "Corpus", "Tokenizer", "corpus", "datasets", "load", "read", "samplers"]

# Names are imported on first use, so that `jaxnrt --help` does not wait for JAX.
_HOMES = {
    "Corpus": "corpus",
    "NRT": "models.nrt",
    "Tokenizer": "corpus",
    "load": "models.saving",
    "read": "corpus",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"jaxnrt.{_HOMES[name]}"), name)
    if name in __all__:
        return import_module(f"jaxnrt.{name}")
    raise AttributeError(f"module 'jaxnrt' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
