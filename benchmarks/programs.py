"""The programs that a fit compiles, as shapes: those of one sampler, or all of a real fit."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple
from unittest import mock

import jax
import numpy as np

from jaxnrt import Corpus, samplers
from jaxnrt.fitting.backends.jax import backend, chains
from jaxnrt.fitting.backends.jax.ctm import CTMChain
from jaxnrt.samplers.data import Data, prepare_on
from jaxnrt.samplers.kernels.xla import Grid


class Call(NamedTuple):
    """Of a jitted function, with shapes in place of arrays."""

    program: Any
    arguments: tuple[Any, ...]
    options: dict[str, Any]

    @property
    def name(self) -> str:
        """Of the function that it maps over the chains, if it is such a program."""
        first = self.arguments[0]
        return (first if callable(first) else self.program).__name__.strip("_")


def lay_out(corpus: Corpus, num_chains: int = 1) -> Data:
    """As a fit on an accelerator does."""
    return prepare_on(None, corpus, Grid.shared(corpus.num_tokens, num_chains, wide=True))


def chunk_arguments(data: Data, kind: str, capacity: int, num_chains: int) -> tuple[Any, ...]:
    """Those of `run_chunk`. `kind` is NRT's field, or "lda", "rtm" or "ctm"."""
    ones = np.ones(capacity)
    if kind == "lda":
        sampler, config = chains.LDA, samplers.lda.Config(alpha=ones)
    elif kind == "rtm":
        sampler, config = (
            chains.RTM,
            samplers.rtm.Config(alpha=ones, link_weights=ones, intercept=0),
        )
    elif kind == "ctm":
        sampler, config = CTMChain.sampler, samplers.ctm.Config(num_topics=capacity)
    else:
        sampler, config = chains.SLICE, samplers.Config(field=kind, capacity=capacity)
    configs = jax.tree.map(lambda value: np.array([value] * num_chains, np.float32), config)
    keys, spans = np.zeros((num_chains, 2), np.uint32), np.zeros((num_chains, 2), np.int32)
    topics = jax.ShapeDtypeStruct((num_chains, *data.tokens.docs.shape), np.int32)
    state, sums = chains.map_chains.eval_shape(sampler.start, keys, topics, data, configs)
    return sampler, keys, state, sums, data, configs, spans, True


@contextmanager
def as_on_an_accelerator(
    wrap: Callable[[Any], Any] = lambda program: program,
) -> Iterator[dict[str, Call]]:
    """Fits get an accelerator's shapes, and the dictionary gets each program that they call."""
    calls: dict[str, Call] = {}

    def shape_of(leaf: Any) -> Any:
        return jax.ShapeDtypeStruct(leaf.shape, leaf.dtype) if hasattr(leaf, "shape") else leaf

    def recording(program: Any) -> Any:
        def record(*arguments: Any, **options: Any) -> Any:
            leaves, tree = jax.tree.flatten((arguments, options))
            if not any(isinstance(leaf, jax.core.Tracer) for leaf in leaves):
                shapes = list(map(shape_of, leaves))
                # A flag is traced, so its value does not matter.
                own = [shape for shape in shapes if not isinstance(shape, bool)]
                calls.setdefault(f"{program} {tree} {own}", Call(program, *tree.unflatten(shapes)))
            return wrap(program)(*arguments, **options)

        return record

    with ExitStack() as stack:
        for name, module in list(sys.modules.items()):
            if name.startswith(("jaxnrt.samplers.", "jaxnrt.fitting.backends.jax.")):
                for own, value in list(vars(module).items()):
                    if isinstance(value, jax.stages.Wrapped):
                        stack.enter_context(mock.patch.object(module, own, recording(value)))
        # Last, since a mock would pass for a jitted function.
        stack.enter_context(mock.patch.object(backend, "on_accelerator", return_value=True))
        yield calls
