"""The CTM estimator."""

from typing import TYPE_CHECKING, ClassVar, cast

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import softmax
from sklearn.utils.validation import check_is_fitted

from jaxnrt.fitting.driver import Length
from jaxnrt.fitting.estimate import largest_first
from jaxnrt.models.base import TopicModel
from jaxnrt.models.fitted import Fitted
from jaxnrt.models.scikit_learn import RandomState
from jaxnrt.posterior.priors import LARGEST, SMALLEST
from jaxnrt.utils.arrays import normalize_rows
from jaxnrt.utils.checks import check_number, check_whole

if TYPE_CHECKING:
    from jaxnrt.fitting.backends.jax.backend import JaxBackend
    from jaxnrt.fitting.job import Job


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
    random_state : int, RandomState or Generator, optional
        The same seed gives the same fit on the same device.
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
        random_state: RandomState = None,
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

    def _fit(self, job: "Job") -> Fitted:
        num_topics, eta = int(self.num_topics), float(self.eta)
        settings = {"num_topics": num_topics, "eta": eta, "shrinkage": float(self.shrinkage)}
        chain = cast("JaxBackend", job.backend).ctm_chain(job.chain_seed, **settings)
        trace, _ = job.run(
            chain,
            lambda: [job.start_as_lda(0, num_topics, None, eta, int(self.num_start_sweeps))],
            Length(0, int(self.num_iterations)),
            stages=("", "EM"),
        )
        (state,) = chain.states()
        counts = state["word_counts"].astype(np.float64)
        proportions = softmax(state["means"] + state["variances"] / 2, axis=1)
        parameters = {name: state[name] for name in self._parameter_ranks}
        estimate = largest_first(counts.T + eta, proportions, counts.sum(axis=0), parameters)
        return job.fitted([estimate], {"eta": eta}, trace, 0)

    def _infer(self, counts: sparse.csr_array) -> np.ndarray:
        from jaxnrt.fitting.backends.jax.ctm import (
            infer,  # so that opening a model does not load JAX
        )

        own = self._fitted.chain.parameters
        return normalize_rows(infer(counts, self.topics_.T, own["mean"], own["covariance"]))

    def _adopt(self, fitted: Fitted) -> None:
        super()._adopt(fitted)
        mean, covariance = (fitted.chain.parameters[name] for name in self._parameter_ranks)
        identity = np.eye(len(mean))
        ratios, centring = identity[:-1] - identity[-1], identity - 1 / len(mean)
        self.mean_, self.covariance_ = ratios @ mean, ratios @ covariance @ ratios.T
        centred = centring @ covariance @ centring
        deviations = np.sqrt(np.diag(centred))
        self.correlation_ = np.clip(centred / np.outer(deviations, deviations), -1, 1)
