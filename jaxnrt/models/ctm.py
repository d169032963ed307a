"""The CTM estimator."""

from functools import partial
from typing import ClassVar

import jax
import numpy as np
import pandas as pd
from jax import Array
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from jaxnrt.corpus import Corpus
from jaxnrt.corpus.checks import check_number, check_whole
from jaxnrt.kernels.tokens import Tokens
from jaxnrt.kernels.xla import COMPILER_OPTIONS
from jaxnrt.models.base import TopicModel
from jaxnrt.models.estimate import largest_first, normalize_rows
from jaxnrt.models.fitted import Fitted
from jaxnrt.runner.chains import split_trace
from jaxnrt.runner.checkpoint import Checkpoint
from jaxnrt.runner.em import run_em
from jaxnrt.runner.progress import Progress
from jaxnrt.runner.starts import collapsed_start
from jaxnrt.samplers import ctm
from jaxnrt.samplers.buffers import check_capacity
from jaxnrt.samplers.config import LARGEST, SMALLEST
from jaxnrt.samplers.data import Data

INFERENCE_STEPS = 50
# New documents go in batches of few shapes, since each shape is compiled.
BATCH_DOCUMENTS, FEWEST_BATCH_TOKENS = 128, 1024
_infer = jax.jit(ctm.infer, static_argnames="num_docs", compiler_options=COMPILER_OPTIONS)


class CTM(TopicModel):
    """The correlated topic model (Blei and Lafferty, 2006), by variational EM.

    Its topics ignore the links, which serve only its predictions. It has the attributes of `NRT`.

    Parameters
    ----------
    num_topics : int
        At least 2.
    eta : float
        How evenly a topic is spread over the words.
    shrinkage : float
        The covariance is fitted as if this many more documents had uncorrelated topics.
    num_start_sweeps : int
        Sweeps of LDA, which find the start.
    num_iterations : int
        Rounds of EM. Each updates the covariance.
    random_state : int, optional
        The same seed gives the same fit on a CPU, and the same up to rounding on a GPU.
    progress : bool
        Show a progress bar on standard error.

    Attributes
    ----------
    mean_, covariance_ : arrays of shape (num_topics_ - 1,) and (num_topics_ - 1, num_topics_ - 1)
        Of the log ratio of each topic's proportion to that of the last topic.
    correlation_ : array of shape (num_topics_, num_topics_)
        Of the log proportions less their mean in the document, so that no topic is the reference.
        Unrelated topics have about -1 / (num_topics_ - 1).
    """

    _kind = "CTM"
    _parameter_ranks: ClassVar = {"mean": 1, "covariance": 2}

    def __init__(
        self,
        num_topics: int = 20,
        *,
        eta: float = 0.05,
        shrinkage: float = 10.0,
        num_start_sweeps: int = 200,
        num_iterations: int = 200,
        random_state: int | None = None,
        progress: bool = True,
    ) -> None:
        self.num_topics = num_topics
        self.eta = eta
        self.shrinkage = shrinkage
        self.num_start_sweeps = num_start_sweeps
        self.num_iterations = num_iterations
        self.random_state = random_state
        self.progress = progress

    def correlation_graph(self, threshold: float = 0.3) -> pd.DataFrame:
        """The pairs of topics whose correlation is at least `threshold`, strongest first."""
        check_is_fitted(self)
        check_number("threshold", threshold, -1, 1)
        first, second = np.nonzero(np.triu(self.correlation_ >= threshold, 1))
        edges = {"source": first, "target": second, "correlation": self.correlation_[first, second]}
        return pd.DataFrame(edges).sort_values("correlation", ascending=False, ignore_index=True)

    def _check_options(self) -> None:
        super()._check_options()
        check_whole("num_topics", self.num_topics, 2)
        check_whole("num_start_sweeps", self.num_start_sweeps, 0)
        check_whole("num_iterations", self.num_iterations, 1)
        check_number("eta", self.eta, SMALLEST, LARGEST)
        check_number("shrinkage", self.shrinkage, 0.01, LARGEST)

    def _fit(self, corpus: Corpus, data: Data, key: Array, checkpoint: Checkpoint) -> None:
        config = ctm.Config(
            num_topics=int(self.num_topics), eta=float(self.eta), shrinkage=float(self.shrinkage)
        )
        check_capacity(data, config.num_topics)
        num_sweeps, num_iterations = int(self.num_start_sweeps), int(self.num_iterations)
        with Progress(num_sweeps + num_iterations, shown=self.progress) as progress:
            start = partial(
                collapsed_start,
                key,
                data,
                num_topics=config.num_topics,
                alpha=None,
                eta=config.eta,
                num_sweeps=num_sweeps,
                report=progress.started,
            )
            state, trace = run_em(
                key, lambda: start()[0], data, config, num_iterations, progress, checkpoint
            )
        word_counts = np.asarray(state.word_counts, np.float64)
        chain = largest_first(
            word_counts.T + config.eta,
            np.asarray(state.docs.proportions)[np.asarray(data.doc_rows)],
            word_counts.sum(axis=0),
            {"mean": state.mean, "covariance": state.covariance},
        )
        traces = split_trace([trace], 0)
        self._adopt(Fitted.from_chains(corpus, [chain], {"eta": config.eta}, *traces))

    def _infer(self, counts: sparse.csr_array) -> np.ndarray:
        own = self._fitted.chain.parameters
        tables = self.topics_.T, own["mean"], own["covariance"]
        model = [jax.device_put(table.astype(np.float32)) for table in tables]
        batches = [
            _infer(
                _as_tokens(counts[first : first + BATCH_DOCUMENTS]),
                *model,
                BATCH_DOCUMENTS,
                INFERENCE_STEPS,
            )
            for first in range(0, counts.shape[0], BATCH_DOCUMENTS)
        ]
        return normalize_rows(np.vstack(batches)[: counts.shape[0]])

    def _adopt(self, fitted: Fitted) -> None:
        super()._adopt(fitted)
        mean, covariance = (fitted.chain.parameters[name] for name in self._parameter_ranks)
        identity = np.eye(len(mean))
        ratios, centring = identity[:-1] - identity[-1], identity - 1 / len(mean)
        self.mean_, self.covariance_ = ratios @ mean, ratios @ covariance @ ratios.T
        centred = centring @ covariance @ centring
        deviations = np.sqrt(np.diag(centred))
        self.correlation_ = np.clip(centred / np.outer(deviations, deviations), -1, 1)


def _as_tokens(counts: sparse.csr_array) -> Tokens:
    docs = np.repeat(np.arange(counts.shape[0]), counts.sum(axis=1))
    words = np.repeat(counts.indices, counts.data)
    padding = max(FEWEST_BATCH_TOKENS, 2 ** len(docs).bit_length()) - len(docs)
    return Tokens(
        *(
            jax.device_put(np.pad(owners, (0, padding), constant_values=end).astype(np.int32)[None])
            for owners, end in ((docs, BATCH_DOCUMENTS), (words, counts.shape[1]))
        )
    )
