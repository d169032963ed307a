"""Topic models for documents that link to each other, on JAX."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jaxnrt import corpus, datasets, evaluation, report, samplers
    from jaxnrt.corpus import Corpus, Tokenizer, read
    from jaxnrt.models.ctm import CTM
    from jaxnrt.models.lda import LDA
    from jaxnrt.models.nrt import NRT
    from jaxnrt.models.rtm import RTM
    from jaxnrt.models.saving import load

__all__ = [
    "CTM",
    "LDA",
    "NRT",
    "RTM",
    "Corpus",
    "Tokenizer",
    "corpus",
    "datasets",
    "evaluation",
    "load",
    "read",
    "report",
    "samplers",
]

# Names are imported on first use, so that `jaxnrt --help` does not wait for JAX.
_HOMES = {
    "CTM": "models.ctm",
    "Corpus": "corpus",
    "LDA": "models.lda",
    "NRT": "models.nrt",
    "RTM": "models.rtm",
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
