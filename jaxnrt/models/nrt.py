"""The NRT estimator."""

from typing import Any, ClassVar, Self

import numpy as np
from jax import Array
from jax.sharding import Mesh
from scipy import sparse

from jaxnrt.corpus import Corpus
from jaxnrt.corpus.notices import warn_at_caller
from jaxnrt.models.base import TopicModel
from jaxnrt.models.estimate import estimate
from jaxnrt.models.fitted import Fitted
from jaxnrt.models.inference import GammaPrior, infer_proportions
from jaxnrt.models.planning import TUNABLE, check_options, plan
from jaxnrt.runner.checkpoint import Checkpoint
from jaxnrt.runner.loop import run_chains
from jaxnrt.samplers.data import Data
from jaxnrt.samplers.placement import make_mesh

BINDING_SHARE = 0.95
# A search that reaches the limit then merges a little way back from it.
BINDING_SHARE_AFTER_SEARCH = 0.8


class NRT(TopicModel):
    """The Nonparametric Relational Topic model: topics, and their number, from words and links.

    Parameters
    ----------
    sampler : "slice" or "truncated"
        The slice sampler has no limit on the number of topics.
    max_topics : int, optional
        The truncation, or a ceiling for the slice sampler. A fit warns if it binds.
    initial_topics : int, "auto" or "paper"
        Tokens start at random in this many topics.
    search : bool
        Find the number of topics by splits and merges before warm-up, and tune each "auto".
        Without it, or on fewer than 5,000 tokens, "auto" is a fixed value.
    detail : float
        Below 1, the search prefers fewer and broader topics; above 1, more and finer ones.
    num_warmup, num_samples : int
        Sweeps that are discarded, and sweeps that are then averaged. `num_warmup="auto"` is 200
        after a search, and 1,000 without one.
    num_chains : int
        Chains to run in one program, starting from `initial_topics` down to a quarter of it.
    field : "binary" or "beta"
        The field that makes linked documents keep the same topics.
    q_method : "metropolis" or "astar"
        How the beta field is drawn. Both have the same posterior.
    a0, c0 : float
        The prior odds that a document keeps a topic are a0 to c0.
    coupling : float or "auto"
        The strength of a link. 0 ignores the links.
    smoothing : float or "auto"
        The share of each row of `doc_topics_` that is taken from linked documents.
    normalize_degree : bool
        Divide a link's strength by the geometric mean of its documents' degrees.
    exposure : bool
        Scale a document's rates by its length, so that length says nothing about topics.
    b0 : float or "auto"
        How evenly a topic is used by the documents that keep it.
    eta : float or "auto"
        How evenly a topic is spread over the words.
    mass, rate : float
        The gamma process over the topics' weights. `mass` may be "auto".
    devices : int or "all"
        Spread the chains, and then the documents, over so many devices. On a CPU this makes a
        device of each core, for the whole process; it does not limit the cores in use.
    random_state : int, optional
        The same seed gives the same fit on the same devices.
    progress : bool
        Show a progress bar on standard error.

    Attributes
    ----------
    num_topics_ : int
        The topics reported: those of the last draw, less the passing specks.
    topics_, components_ : array of shape (num_topics_, words)
        Rows sum to 1. The largest topic is first.
    doc_topics_ : array of shape (documents, num_topics_)
        Rows sum to 1, in the order of the input.
    topic_shares_ : array of shape (num_topics_,)
        Each topic's share of all tokens. The specks hold the rest.
    hyperparameters_ : dict
        The values of eta, b0, mass, coupling and smoothing that the fit used.
    trace_, warmup_trace_ : dict of arrays of shape (chains, sweeps)
        "active_topics" counts the topics that hold a token. "log_likelihood" is the mean over
        tokens of log p(topic, word).
    vocabulary_, ids_ : tuple of str
    representative_chain_ : int
        The chain whose topics agree best with the others'. The topics above are its own.
    chains_ : tuple of NRT
        Each chain as a fitted model.
    topic_matches_ : array of shape (chains, num_topics_)
        The number of each topic's partner in each chain, or -1.
    topic_stability_ : array of shape (num_topics_,)
        From 0 to 1, a topic's mean cosine with its partners in the other chains. NaN for one chain.
    """

    _kind = "NRT"
    _parameter_ranks: ClassVar = {"pi": 1, "usage": 1}

    def __init__(
        self,
        *,
        sampler: str = "slice",
        max_topics: int | None = None,
        initial_topics: int | str = "auto",
        search: bool = True,
        detail: float = 1.0,
        num_warmup: int | str = "auto",
        num_samples: int = 800,
        num_chains: int = 1,
        field: str = "binary",
        q_method: str = "metropolis",
        a0: float = 1.0,
        c0: float = 1.0,
        coupling: float | str = "auto",
        smoothing: float | str = "auto",
        normalize_degree: bool = True,
        exposure: bool = True,
        b0: float | str = "auto",
        eta: float | str = "auto",
        mass: float | str = 1.0,
        rate: float = 1.0,
        devices: int | str = 1,
        random_state: int | None = None,
        progress: bool = True,
    ) -> None:
        self.sampler = sampler
        self.max_topics = max_topics
        self.initial_topics = initial_topics
        self.search = search
        self.detail = detail
        self.num_warmup = num_warmup
        self.num_samples = num_samples
        self.num_chains = num_chains
        self.field = field
        self.q_method = q_method
        self.a0 = a0
        self.c0 = c0
        self.coupling = coupling
        self.smoothing = smoothing
        self.normalize_degree = normalize_degree
        self.exposure = exposure
        self.b0 = b0
        self.eta = eta
        self.mass = mass
        self.rate = rate
        self.devices = devices
        self.random_state = random_state
        self.progress = progress

    @classmethod
    def paper(cls, **options: Any) -> Self:
        """The model of Xuan, Lu, Zhang, Xu and Luo, with their settings unless `options` differ."""
        settings: dict[str, Any] = {
            "field": "beta",
            "coupling": 1.0,
            "normalize_degree": False,
            "exposure": False,
            "b0": 1.0,
            "eta": 0.05,
            "smoothing": 0.0,
            "initial_topics": "paper",
            "search": False,
        }
        return cls(**settings | options)

    def _check_options(self) -> None:
        super()._check_options()
        check_options(self.get_params())

    def _mesh(self) -> Mesh | None:
        return make_mesh(self.devices, int(self.num_chains))

    def _fit(self, corpus: Corpus, data: Data, key: Array, checkpoint: Checkpoint) -> None:
        planned = plan(self.get_params(), corpus, data)
        run = run_chains(key, data, corpus.links, planned, checkpoint)
        sizes = int(self.num_samples), corpus.counts.sum(axis=0)
        chains = [estimate(sums, *sizes, np.asarray(data.doc_rows)) for sums in run.sums]
        settings = vars(run.config) | {"smoothing": run.smoothing}
        used = {name: settings[name] for name in TUNABLE}
        self._adopt(Fitted.from_chains(corpus, chains, used, run.trace, run.warmup_trace))
        self._warn_if_binding(run.limit, planned.search)
        self._warn_if_chains_disagree(planned.search)

    def _infer(self, counts: sparse.csr_array) -> np.ndarray:
        corpus, parameters = self._fitted.corpus, self._fitted.chain.parameters
        has_exposure = self._fitted_options["exposure"]
        prior = GammaPrior(
            pi=parameters["pi"],
            usage=parameters["usage"],
            b0=self._fitted.hyperparameters["b0"],
            mean_length=corpus.num_tokens / corpus.num_documents if has_exposure else None,
        )
        return infer_proportions(counts, self.topics_, prior)

    def _warn_if_binding(self, limit: int | None, searched: bool) -> None:
        most = self.trace_["active_topics"].max()
        share = BINDING_SHARE_AFTER_SEARCH if searched else BINDING_SHARE
        if limit is not None and most >= share * limit:
            kind = "truncation" if self.sampler == "truncated" else "ceiling"
            warn_at_caller(
                f"the {kind} binds: {most} of at most {limit} topics were in use, so the data may "
                "call for more; raise max_topics",
                UserWarning,
            )
