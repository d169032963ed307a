"""The rounds of CTM's variational EM."""

from collections.abc import Callable

import jax
import numpy as np
from jax import Array

from jaxnrt.kernels.xla import COMPILER_OPTIONS
from jaxnrt.runner.chains import STRETCH_LAYOUT, Stretch, joined
from jaxnrt.runner.checkpoint import LEAF, Checkpoint
from jaxnrt.runner.progress import Progress
from jaxnrt.samplers import ctm
from jaxnrt.samplers.data import Data

_LAYOUT = ctm.State(ctm.Posteriors(LEAF, LEAF), LEAF, LEAF, LEAF), STRETCH_LAYOUT
_place_tokens = jax.jit(ctm.place_tokens, compiler_options=COMPILER_OPTIONS)
_step = jax.jit(ctm.step, donate_argnames="state", compiler_options=COMPILER_OPTIONS)


def run_em(
    key: Array,
    start: Callable[[], np.ndarray],
    data: Data,
    config: ctm.Config,
    num_iterations: int,
    progress: Progress,
    checkpoint: Checkpoint,
) -> tuple[ctm.State, Stretch]:
    """Run from the checkpoint, or else from the tokens' topics that `start` gives."""
    saved = checkpoint.take("em", _LAYOUT)
    state, earlier = saved or (_place_tokens(start(), data, config), joined([]))
    stretches = [earlier]
    del saved  # its arrays are as large as the state

    def snapshot() -> tuple[ctm.State, Stretch]:
        return state, joined(stretches)

    progress.skip_to(num_iterations - earlier.num_sweeps)
    checkpoint.save("em", snapshot())
    with checkpoint.holding_interrupts():
        for _ in range(earlier.num_sweeps, num_iterations):
            state, info = _step(key, state, data, config)
            stretches.append(Stretch(*(np.asarray(value).reshape(1, 1) for value in info[:2])))
            progress.swept("EM", stretches[-1])
            checkpoint.offer("em", snapshot)
        checkpoint.save("em", snapshot())
    return snapshot()
