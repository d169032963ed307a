"""The Gibbs sampler for NRT truncated at a fixed number of topics (the paper's Algorithm 1)."""

from jax import Array
from jax.typing import ArrayLike

from jaxnrt.samplers import nrt
from jaxnrt.samplers.data import Data
from jaxnrt.samplers.kernels.draws import subkeys, threefry_key
from jaxnrt.samplers.state import Config, Info, State, check_shapes, describe, in_float32, on_shards

__all__ = ["init", "step"]


def init(key: Array, data: Data, config: Config, num_topics: ArrayLike | None = None) -> State:
    """Start a chain as `slice.init` does. `config.capacity` is the truncation."""
    return nrt.start_chain(key, data, config, num_topics)


@on_shards
def step(key: Array, state: State, data: Data, config: Config) -> tuple[State, Info]:
    """Run one Gibbs sweep. It gives what `slice.step` does, and never pauses."""
    check_shapes(state, data)
    config = in_float32(config)
    marks_key, pi_key, tokens_key = subkeys(threefry_key(key), 3)
    slots = nrt.step_marks(marks_key, state.slots, data, config)
    shape = config.mass / state.capacity + slots.sizes
    exposure = nrt.topic_exposures(slots, data, config)
    slots = slots._replace(pi=nrt.draw_pi(pi_key, shape, exposure, config))
    state = nrt.step_tokens(tokens_key, state._replace(slots=slots), data, config)
    return state, describe(state, data)
