"""The settings of a sampler."""

from dataclasses import dataclass

import jax
import numpy as np

from jaxnrt.posterior.priors import LEAST, Priors, check_choices, check_setting, static
from jaxnrt.utils.checks import check_whole


@jax.tree_util.register_dataclass
@dataclass(frozen=True, kw_only=True)
class Config(Priors):
    """A pytree of settings. The real numbers are traced, so changing them compiles nothing.

    `capacity` is the number of topic slots that `init` makes: the truncation of the truncated
    sampler, and the first buffer of the slice sampler. `ceiling` limits the topics of the slice
    sampler. The rest are the options of `NRT`.
    """

    capacity: int = static(192)
    initial_topics: int = static(128)
    ceiling: int | None = static(None)


def check_config(config: Config) -> None:
    """Raise ValueError for a setting that makes no sense. Traced numbers cannot be checked."""
    check_choices(config)
    for name in LEAST:
        if not isinstance(value := getattr(config, name), jax.core.Tracer):
            check_setting(name, value)
    check_whole("initial_topics", config.initial_topics, 1)
    check_whole("capacity", config.capacity, config.initial_topics)
    if config.ceiling is not None:
        check_whole("ceiling", config.ceiling, config.initial_topics)


def in_float32(config: Config) -> Config:
    return jax.tree.map(lambda number: jax.numpy.asarray(number, np.float32), config)
