"""The LDA estimator."""

from functools import partial
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from jaxnrt.corpus import Corpus
from jaxnrt.fitting.backends.choice import check_backend
from jaxnrt.fitting.driver import Length
from jaxnrt.fitting.estimate import Estimate, largest_first
from jaxnrt.fitting.plan import check_prior, check_sweeps, is_auto, run_length
from jaxnrt.models.base import TopicModel
from jaxnrt.models.fitted import Fitted
from jaxnrt.models.scikit_learn import RandomState
from jaxnrt.posterior.draws import CHUNK_SWEEPS, Trace, stacked
from jaxnrt.posterior.link_weights import LinkModel
from jaxnrt.posterior.priors import LARGEST, SMALLEST
from jaxnrt.utils.archive import Arrays, under, within
from jaxnrt.utils.checks import check_number, check_whole

if TYPE_CHECKING:
    from jaxnrt.fitting.job import Job

# The sweeps between two checks of the averages. JAX's uncollapsed ones mix far more slowly.
INTERVALS = {"native": 2 * CHUNK_SWEEPS, "jax": 8 * CHUNK_SWEEPS}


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
        Sweeps that find the start and any "auto".
    num_warmup : int
        Sweeps that are then discarded.
    num_samples : int or "auto"
        Sweeps that are then averaged. "auto" stops once more of them change the estimates little.
    num_chains : int
    backend : "auto", "native" or "jax"
        "auto" is JAX if an accelerator should finish sooner than the native kernels for CPUs.
    num_threads : int, optional
        For the native kernels. By default, all cores that it may use.
    random_state : int, RandomState or Generator, optional
        The same seed gives the same fit with the same back end, threads and device.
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
        num_samples: int | str = "auto",
        num_chains: int = 1,
        backend: str = "auto",
        num_threads: int | None = None,
        random_state: RandomState = None,
        progress: bool = True,
    ) -> None:
        self.num_topics = num_topics
        self.alpha = alpha
        self.eta = eta
        self.num_start_sweeps = num_start_sweeps
        self.num_warmup = num_warmup
        self.num_samples = num_samples
        self.num_chains = num_chains
        self.backend = backend
        self.num_threads = num_threads
        self.random_state = random_state
        self.progress = progress

    def _check_options(self) -> None:
        super()._check_options()
        for name in ("num_topics", "num_chains"):
            check_whole(name, getattr(self, name), 1)
        for name in ("num_start_sweeps", "num_warmup"):
            check_whole(name, getattr(self, name), 0)
        check_sweeps("num_samples", self.num_samples, 1)
        check_backend(self.get_params())
        check_prior("alpha", self.alpha)
        check_number("eta", self.eta, SMALLEST, LARGEST)

    def _fit(self, job: "Job") -> Fitted:
        length = run_length(self.num_warmup, self.num_samples, INTERVALS[job.backend.name])
        numbers = range(self.num_chains)
        # A checkpoint of format 1 has its chains at different sweeps, so they go on one by one.
        batches = (
            [numbers[n : n + 1] for n in numbers] if job.checkpoint.has("one_by_one") else [numbers]
        )
        chains, traces = [], []
        for batch in batches:
            results = job.checkpoint.once(
                f"chain{batch[0]}", partial(self._run, job, batch, length)
            )
            chains += [self._estimate(within(place, results)) for place in range(len(batch))]
            traces.append(Trace(**within("trace", results)))
            length = Length(*results["length"].tolist())  # the traces must be equally long
        return job.fitted(chains, {"eta": float(self.eta)}, stacked(traces), length.num_warmup)

    def _run(self, job: "Job", numbers: range, length: Length) -> Arrays:
        size, eta = int(self.num_topics), float(self.eta)
        alpha = None if is_auto(self.alpha) else float(self.alpha)
        start = size, alpha, eta, int(self.num_start_sweeps)
        seed = (*job.chain_seed, numbers[0]) if numbers[0] else job.chain_seed
        chains = job.backend.lda_chains(
            seed, (len(numbers), size), eta, self._link_model(job.corpus)
        )
        trace, length = job.run(
            chains, lambda: [job.start_as_lda(n, *start) for n in numbers], length
        )
        results = under("trace", trace._asdict()) | {"length": np.array(length)}
        for place, state in enumerate(chains.states()):
            kept = (name for name in state if name in self._parameter_ranks or "sums/" in name)
            results |= under(place, {name: state[name] for name in kept})
        return results

    def _estimate(self, state: Arrays) -> Estimate:
        sums, own = within("sums", state), {name: state[name] for name in self._parameter_ranks}
        return largest_first(sums["theta"].T, sums["proportions"], sums["sizes"], own)

    def _link_model(self, corpus: Corpus) -> LinkModel | None:
        return None

    def _adopt(self, fitted: Fitted) -> None:
        super()._adopt(fitted)
        self.alpha_ = fitted.chain.parameters["alpha"]
