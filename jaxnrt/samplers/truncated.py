"""The Gibbs sampler for NRT truncated at a fixed number of topics (the paper's Algorithm 1)."""

from jax import Array
from jax.typing import ArrayLike

from jaxnrt.samplers import conditionals
from jaxnrt.samplers.buffers import start_chain
from jaxnrt.samplers.config import Config, in_float32
from jaxnrt.samplers.data import Data
from jaxnrt.samplers.kernels.bits import subkeys
from jaxnrt.samplers.kernels.draws import threefry_key
from jaxnrt.samplers.shards import on_shards
from jaxnrt.samplers.state import Info, State, check_shapes, describe

__all__ = ["init", "step"]


def init(key: Array, data: Data, config: Config, num_topics: ArrayLike | None = None) -> State:
    """A chain truncated at `config.capacity` topics."""
    return start_chain(key, data, config, num_topics)


@on_shards
def step(key: Array, state: State, data: Data, config: Config) -> tuple[State, Info]:
    """One sweep over every variable."""
    check_shapes(state, data)
    config = in_float32(config)
    marks_key, pi_key, tokens_key = subkeys(threefry_key(key), 3)
    slots = conditionals.step_marks(marks_key, state.slots, data, config)
    shape = config.mass / state.capacity + slots.sizes
    exposure = conditionals.topic_exposures(slots, data, config)
    slots = slots._replace(pi=conditionals.draw_pi(pi_key, shape, exposure, config))
    state = conditionals.step_tokens(tokens_key, state._replace(slots=slots), data)
    return state, describe(state, data)
