"""The settings that define NRT's posterior, and the limits of both back ends."""

import dataclasses
from dataclasses import dataclass
from typing import Any

from jaxnrt.utils.checks import check_choice, check_flag, check_number, is_whole

CHOICES = {"field": ("binary", "beta"), "q_method": ("metropolis", "astar")}
LINK_FUNCTIONS = "logistic", "exponential"
# Beyond these, products of the settings leave the range of float32.
SMALLEST, LARGEST = 1e-6, 1e6
LEAST = dict.fromkeys(("a0", "c0", "b0", "eta", "mass", "rate"), SMALLEST)
LEAST |= {"coupling": 0, "burstiness": 0}
# A mention then stands for 2,200 tokens on average.
MOST_BURSTINESS = 10.0
# The Dirichlet prior of a topic: one number for all words, or one for each.
Eta = Any
# The field of a new slot is not an exact draw from its prior: it has had this many sweeps.
FIELD_BURN_IN = 50


def static(default: Any) -> Any:
    """A field that JAX compiles into its programs."""
    return dataclasses.field(default=default, metadata={"static": True})


@dataclass(frozen=True, kw_only=True)
class Priors:
    """The options of `NRT` of the same names."""

    field: str = static("binary")
    q_method: str = static("metropolis")
    normalize_degree: bool = static(True)
    exposure: bool = static(True)
    a0: float = 1.0
    c0: float = 1.0
    b0: float = 0.2
    eta: Eta = 0.05
    burstiness: float = 0.0
    coupling: float = 3.0
    mass: float = 1.0
    rate: float = 1.0


def check_choices(priors: Priors) -> None:
    for name, choices in CHOICES.items():
        check_choice(name, getattr(priors, name), choices)
    for name in ("normalize_degree", "exposure"):
        check_flag(name, getattr(priors, name))
    if priors.q_method == "astar" and priors.field != "beta":
        raise ValueError("q_method='astar' draws the q of the beta field; set field='beta' too")


def check_setting(name: str, value: Any) -> None:
    check_number(
        name, as_number(value), LEAST[name], MOST_BURSTINESS if name == "burstiness" else LARGEST
    )


def check_devices(devices: object) -> None:
    if not (is_whole(devices, 1) or (isinstance(devices, str) and devices == "all")):
        raise ValueError(f"devices must be 'all' or a whole number from 1, not {devices!r}")


def as_number(value: Any) -> Any:
    """Python's number for NumPy's or JAX's. Anything else stays as it is."""
    return value.item() if getattr(value, "shape", None) == () else value


def most_slots(num_docs: int, num_words: int) -> int:
    """JAX's kernels index their padded tables with int32."""
    return (2**31 - 1) // (max(num_docs, num_words) + 1)


def check_slots(num_docs: int, num_words: int, capacity: int) -> None:
    if capacity > most_slots(num_docs, num_words):
        raise ValueError(
            f"{num_docs:,} documents and {num_words:,} words with {capacity:,} topic "
            "slots need a table of more than 2^31 cells; use fewer topics"
        )
