"""The settings of a sampler."""

import dataclasses
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np

from jaxnrt.corpus.checks import check_choice, check_flag, check_number, check_whole

CHOICES = {"field": ("binary", "beta"), "q_method": ("metropolis", "astar")}
# Beyond these, products of the settings leave the range of float32.
SMALLEST, LARGEST = 1e-6, 1e6


def _static(default: Any) -> Any:
    return dataclasses.field(default=default, metadata={"static": True})


@jax.tree_util.register_dataclass
@dataclass(frozen=True, kw_only=True)
class Config:
    """A pytree of settings. The real numbers are traced, so changing them compiles nothing.

    `capacity` is the number of topic slots that `init` makes: the truncation of the truncated
    sampler, and the first buffer of the slice sampler. `ceiling` limits the topics of the slice
    sampler. The rest are the options of `NRT`.
    """

    capacity: int = _static(192)
    initial_topics: int = _static(128)
    ceiling: int | None = _static(None)
    field: str = _static("binary")
    q_method: str = _static("metropolis")
    normalize_degree: bool = _static(True)
    exposure: bool = _static(True)
    a0: float = 1.0
    c0: float = 1.0
    b0: float = 0.2
    eta: float = 0.05
    coupling: float = 3.0
    mass: float = 1.0
    rate: float = 1.0


def check_config(config: Config) -> None:
    """Raise ValueError for a setting that makes no sense. Traced numbers cannot be checked."""
    for name, choices in CHOICES.items():
        check_choice(name, getattr(config, name), choices)
    for name in ("normalize_degree", "exposure"):
        check_flag(name, getattr(config, name))
    for name in ("a0", "c0", "b0", "eta", "mass", "rate"):
        _check_setting(name, getattr(config, name), SMALLEST)
    _check_setting("coupling", config.coupling, 0)
    check_whole("initial_topics", config.initial_topics, 1)
    check_whole("capacity", config.capacity, config.initial_topics)
    if config.ceiling is not None:
        check_whole("ceiling", config.ceiling, config.initial_topics)
    if config.q_method == "astar" and config.field != "beta":
        raise ValueError("q_method='astar' draws the q of the beta field; set field='beta' too")


def _check_setting(name: str, value: object, least: float) -> None:
    if not isinstance(value, jax.core.Tracer):
        check_number(name, float(value) if isinstance(value, jax.Array) else value, least, LARGEST)


def in_float32(config: Config) -> Config:
    return jax.tree.map(lambda number: jax.numpy.asarray(number, np.float32), config)
