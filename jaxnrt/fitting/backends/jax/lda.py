"""Chains of LDA or RTM, whose number of topics is fixed."""

import dataclasses
from collections.abc import Sequence
from typing import Any, ClassVar

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxnrt.fitting.backends.jax.base import ADAPTING, JaxChains, Room
from jaxnrt.fitting.backends.jax.chunks import Sampler
from jaxnrt.posterior.draws import FixedSums, Trace
from jaxnrt.posterior.link_weights import LinkModel, fit_link_weights
from jaxnrt.samplers import lda, rtm
from jaxnrt.samplers.data import Data, doc_rows
from jaxnrt.utils.archive import Arrays


class LDAChains(JaxChains):
    """With a `link_model`, chains of RTM. A start has "topics" and "alpha"."""

    variables: ClassVar = {"topics", "proportions", "theta", "alpha", "link_weights", "intercept"}

    def __init__(
        self,
        seed: Sequence[int],
        data: Data,
        eta: float,
        link_model: LinkModel | None,
        room: Room | None = None,
    ) -> None:
        super().__init__(seed, data, room)
        self._eta, self._link_model = eta, link_model
        self.sampler = Sampler(rtm.step if link_model else lda.step, _add_draw)

    def start(self, states: Sequence[Arrays], num_done: int) -> None:
        configs = [self._config(state["alpha"]) for state in states]
        self._begin(_start, configs, states, num_done, len(states[0]["alpha"]))

    def advance(self, num_sweeps: int, *, keep: bool) -> Trace:
        """RTM refits its link weights before each chunk of warm-up, and once more at its end."""
        if self._link_model and not np.asarray(self.sums.lifetimes).any():
            random = np.random.default_rng([*self.seed, ADAPTING, self.num_done])
            counts = np.asarray(self.state.tokens.doc_counts)[:, doc_rows(self.data)]
            fits = [fit_link_weights(random, by_doc, self._link_model) for by_doc in counts]
            weights = {name: np.stack([fit[name] for fit in fits]) for name in fits[0]}
            self.configs = dataclasses.replace(self.configs, **weights)
        return super().advance(num_sweeps, keep=keep)

    def _config(self, alpha: Any) -> lda.Config:
        if not self._link_model:
            return lda.Config(alpha=alpha, eta=self._eta)
        unfitted = {"link_weights": 0 * alpha, "intercept": 0 * alpha[0]}
        function = self._link_model.link_function
        return rtm.Config(alpha=alpha, eta=self._eta, link_function=function, **unfitted)


def _start(key: Array, topics: Array, data: Data, config: Any) -> tuple[lda.State, FixedSums]:
    state = lda.place_tokens(key, topics, data, config)
    like = config.alpha, config.alpha, state.theta, state.proportions
    return state, FixedSums._make(map(jnp.zeros_like, like))


def _add_draw(sums: FixedSums, state: lda.State, data: Data, config: lda.Config) -> FixedSums:
    by_doc, by_word = lda.concentrations(state.tokens, data, config)
    return FixedSums(
        sums.lifetimes + 1,
        sums.sizes + state.tokens.word_counts.sum(axis=0, dtype=jnp.int32),
        sums.theta + by_word / by_word.sum(axis=0),
        sums.proportions + by_doc / by_doc.sum(axis=1, keepdims=True),
    )
