"""The samplers as pure functions: states and steps to `jit`, `vmap` and `scan`."""

from jaxnrt.samplers import ctm, lda, rtm, slice, truncated
from jaxnrt.samplers.data import prepare
from jaxnrt.samplers.density import log_joint
from jaxnrt.samplers.nrt import resize
from jaxnrt.samplers.runner import run
from jaxnrt.samplers.state import Config, read_state

__all__ = [
    "Config",
    "ctm",
    "lda",
    "log_joint",
    "prepare",
    "read_state",
    "resize",
    "rtm",
    "run",
    "slice",
    "truncated",
]
