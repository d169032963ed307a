"""The NRT estimator."""

from typing import TYPE_CHECKING, Any, ClassVar, Self

from jaxnrt.fitting.plan import check_options, plan
from jaxnrt.models.base import TopicModel
from jaxnrt.models.fitted import Fitted
from jaxnrt.models.scikit_learn import RandomState

if TYPE_CHECKING:
    from jaxnrt.fitting.job import Job


class NRT(TopicModel):
    """The Nonparametric Relational Topic model: topics, and their number, from words and links.

    Parameters
    ----------
    sampler : "slice" or "truncated"
        The slice sampler has no limit on the number of topics.
    num_topics : int, optional
        The count for the search to end at, in place of the best one. It is also the limit, unless
        `max_topics` is given.
    max_topics : int, optional
        The truncation, or a ceiling for the slice sampler. A fit warns if it binds.
    initial_topics : int, "auto" or "paper"
        Tokens start at random in this many topics.
    search : bool
        Find the number of topics by splits and merges before warm-up, and tune each "auto".
        A corpus without structure gets one topic. Without the search, "auto" is a fixed value.
    detail : float
        Below 1, the search prefers fewer and broader topics; above 1, more and finer ones.
    num_warmup : int or "auto"
        Sweeps that are discarded. "auto" is 25 after a search (200 on JAX), and 1,000 without one.
        Several chains then go on until their log-likelihood is level.
    num_samples : int or "auto"
        Sweeps that are then averaged. "auto" stops once more of them change the estimates little.
    num_chains : int
        Chains to run side by side, starting from `initial_topics` down to 1 (without a search,
        to a quarter of it). Their predictions are pooled.
    split_merge : int or "auto"
        The sweeps between two rounds of exact moves that split and merge topics; 0 for none.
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
    features : "fitted" or "text"
        What `fit_transform` gives: `doc_topics_`, which has seen the links, or what `transform`
        makes of the same words. A pipeline that predicts from text alone needs "text".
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
    backend : "auto", "native" or "jax"
        "auto" is JAX with `devices`, for the beta field, or if an accelerator should finish sooner
        than the native kernels for CPUs. Both have the same posterior.
    num_threads : int, optional
        For the native kernels, and the host's part of a search. By default, all cores it may use.
    devices : int or "all"
        Spread the chains, and then the documents, over so many devices. On a CPU this makes a
        device of each core, for the whole process; it does not limit the cores in use.
    random_state : int, RandomState or Generator, optional
        The same seed gives the same fit with the same back end, threads and devices.
    progress : bool
        Show a progress bar on standard error.

    Attributes
    ----------
    num_topics_ : int
        The topics reported: those of the last draw, less the negligible ones.
    topics_, components_ : array of shape (num_topics_, words)
        Rows sum to 1. The largest topic is first.
    doc_topics_ : array of shape (documents, num_topics_)
        Rows sum to 1, in the order of the input.
    topic_shares_ : array of shape (num_topics_,)
        Each topic's share of all tokens. Negligible topics hold the rest.
    backend_ : "native" or "jax"
        The one that ran.
    hyperparameters_ : dict
        The values of eta, b0, mass, coupling and smoothing that the fit used.
    tuning_ : dict
        Whether the corpus "has_structure"; and from the search and the trials, where they ran, each
        chain's "searched_topics", the "link_likeness" in standard errors, and the "field_gain" and
        "smoothing_gain" in perplexity.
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
        num_topics: int | None = None,
        max_topics: int | None = None,
        initial_topics: int | str = "auto",
        search: bool = True,
        detail: float = 1.0,
        num_warmup: int | str = "auto",
        num_samples: int | str = "auto",
        num_chains: int = 1,
        split_merge: int | str = "auto",
        field: str = "binary",
        q_method: str = "metropolis",
        a0: float = 1.0,
        c0: float = 1.0,
        coupling: float | str = "auto",
        smoothing: float | str = "auto",
        features: str = "fitted",
        normalize_degree: bool = True,
        exposure: bool = True,
        b0: float | str = "auto",
        eta: float | str = "auto",
        mass: float | str = 1.0,
        rate: float = 1.0,
        backend: str = "auto",
        num_threads: int | None = None,
        devices: int | str = 1,
        random_state: RandomState = None,
        progress: bool = True,
    ) -> None:
        self.sampler = sampler
        self.num_topics = num_topics
        self.max_topics = max_topics
        self.initial_topics = initial_topics
        self.search = search
        self.detail = detail
        self.num_warmup = num_warmup
        self.num_samples = num_samples
        self.num_chains = num_chains
        self.split_merge = split_merge
        self.field = field
        self.q_method = q_method
        self.a0 = a0
        self.c0 = c0
        self.coupling = coupling
        self.smoothing = smoothing
        self.features = features
        self.normalize_degree = normalize_degree
        self.exposure = exposure
        self.b0 = b0
        self.eta = eta
        self.mass = mass
        self.rate = rate
        self.backend = backend
        self.num_threads = num_threads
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
            "split_merge": 0,
        }
        return cls(**settings | options)

    def _check_options(self) -> None:
        super()._check_options()
        check_options(self.get_params())

    def _fit(self, job: "Job") -> Fitted:
        from jaxnrt.fitting.nrt import fit_nrt  # so that opening a model does not load numba

        return fit_nrt(job, plan(self.get_params(), job.corpus, job.backend.name))
