"""The rounds of CTM's variational EM."""

import jax
import numpy as np
from jax import Array

from jaxnrt.kernels.xla import REPEATABLE
from jaxnrt.runner.chains import Stretch
from jaxnrt.runner.progress import Progress
from jaxnrt.samplers import ctm
from jaxnrt.samplers.data import Data

_place_tokens = jax.jit(ctm.place_tokens, compiler_options=REPEATABLE)
_step = jax.jit(ctm.step, donate_argnames="state", compiler_options=REPEATABLE)


def run_em(
    key: Array,
    topics: np.ndarray,
    data: Data,
    config: ctm.Config,
    num_iterations: int,
    progress: Progress,
) -> tuple[ctm.State, list[Stretch]]:
    """Run from the tokens' `topics`."""
    state, stretches = _place_tokens(topics, data, config), []
    for _ in range(num_iterations):
        state, info = _step(key, state, data, config)
        stretches.append(Stretch(*(np.reshape(np.asarray(value), (1, 1)) for value in info[:2])))
        progress.swept("EM", stretches[-1])
    return state, stretches
