"""The LDA estimator."""

from functools import partial
from typing import Any, ClassVar

import numpy as np
from jax import Array
from scipy import sparse

from jaxnrt.corpus import Corpus
from jaxnrt.corpus.checks import check_number, check_whole
from jaxnrt.models.base import TopicModel
from jaxnrt.models.estimate import largest_first
from jaxnrt.models.fitted import Fitted
from jaxnrt.models.inference import DirichletPrior, infer_proportions
from jaxnrt.models.planning import check_prior, is_auto
from jaxnrt.runner.chains import split_trace
from jaxnrt.runner.checkpoint import Checkpoint
from jaxnrt.runner.fixed import FixedPlan, run_fixed
from jaxnrt.runner.progress import Progress
from jaxnrt.runner.starts import collapsed_start
from jaxnrt.samplers import lda
from jaxnrt.samplers.buffers import check_capacity
from jaxnrt.samplers.config import LARGEST, SMALLEST
from jaxnrt.samplers.data import Data


class LDA(TopicModel):
    """Latent Dirichlet allocation (Blei, Ng and Jordan, 2003), by Gibbs sampling.

    Its topics ignore the links, which serve only its predictions. It has the attributes of `NRT`.

    Parameters
    ----------
    num_topics : int
    alpha : float or "auto"
        How evenly a document is spread over the topics. "auto" fits a value for each topic.
    eta : float
        How evenly a topic is spread over the words.
    num_start_sweeps : int
        Approximate collapsed sweeps, which find the start and any "auto".
    num_warmup, num_samples : int
        Exact sweeps that are discarded, and exact sweeps that are then averaged.
    num_chains : int
        Chains to run, one after another.
    random_state : int, optional
        The same seed gives the same fit on the same device.
    progress : bool
        Show a progress bar on standard error.

    Attributes
    ----------
    alpha_ : array of shape (num_topics_,)
    """

    _kind = "LDA"
    _parameter_ranks: ClassVar = {"alpha": 1}

    def __init__(
        self,
        num_topics: int = 20,
        *,
        alpha: float | str = "auto",
        eta: float = 0.05,
        num_start_sweeps: int = 500,
        num_warmup: int = 50,
        num_samples: int = 3000,
        num_chains: int = 1,
        random_state: int | None = None,
        progress: bool = True,
    ) -> None:
        self.num_topics = num_topics
        self.alpha = alpha
        self.eta = eta
        self.num_start_sweeps = num_start_sweeps
        self.num_warmup = num_warmup
        self.num_samples = num_samples
        self.num_chains = num_chains
        self.random_state = random_state
        self.progress = progress

    def _check_options(self) -> None:
        super()._check_options()
        for name in ("num_topics", "num_samples", "num_chains"):
            check_whole(name, getattr(self, name), 1)
        for name in ("num_start_sweeps", "num_warmup"):
            check_whole(name, getattr(self, name), 0)
        check_prior("alpha", self.alpha)
        check_number("eta", self.eta, SMALLEST, LARGEST)

    def _fit(self, corpus: Corpus, data: Data, key: Array, checkpoint: Checkpoint) -> None:
        check_capacity(data, int(self.num_topics))
        num_sweeps = self.num_start_sweeps + self.num_warmup + self.num_samples
        with Progress(int(self.num_chains * num_sweeps), shown=self.progress) as progress:
            start = partial(
                collapsed_start,
                data=data,
                num_topics=int(self.num_topics),
                alpha=None if is_auto(self.alpha) else float(self.alpha),
                eta=float(self.eta),
                num_sweeps=int(self.num_start_sweeps),
                report=progress.started,
            )
            runs = run_fixed(key, start, data, self._plan(), progress, checkpoint)
        chains = [
            largest_first(
                run.sums.theta.T,
                run.sums.proportions[np.asarray(data.doc_rows)],
                run.sums.sizes,
                {name: getattr(run.config, name) for name in self._parameter_ranks},
            )
            for run in runs
        ]
        traces = split_trace([run.trace for run in runs], self.num_warmup)
        self._adopt(Fitted.from_chains(corpus, chains, {"eta": float(self.eta)}, *traces))
        self._warn_if_chains_disagree(searched=False)

    def _plan(self) -> FixedPlan:
        alpha: Any = np.ones(self.num_topics, np.float32)
        return FixedPlan(
            step=lda.step,
            config=lda.Config(alpha=alpha, eta=float(self.eta)),
            num_warmup=int(self.num_warmup),
            num_samples=int(self.num_samples),
            num_chains=int(self.num_chains),
        )

    def _infer(self, counts: sparse.csr_array) -> np.ndarray:
        return infer_proportions(counts, self.topics_, DirichletPrior(self.alpha_))

    def _adopt(self, fitted: Fitted) -> None:
        super()._adopt(fitted)
        self.alpha_ = fitted.chain.parameters["alpha"]
