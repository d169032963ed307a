"""The pure layer: states and steps to `jit`, `vmap` and `scan`."""

from jaxnrt.samplers import ctm, lda, rtm, slice, truncated
from jaxnrt.samplers.buffers import resize
from jaxnrt.samplers.config import Config
from jaxnrt.samplers.data import prepare
from jaxnrt.samplers.state import read_state

__all__ = ["Config", "ctm", "lda", "prepare", "read_state", "resize", "rtm", "slice", "truncated"]
