"""The four estimators, and opening a saved one.

Each imports its fit only when it runs, so that opening a model loads neither numba nor JAX.
"""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.special import expit

from jaxnrt.corpus import Corpus
from jaxnrt.fitting.estimate import Outcome
from jaxnrt.fitting.plan import check_backend, check_options, check_prior, check_sweeps, plan
from jaxnrt.models.base import TopicModel
from jaxnrt.models.fitted import Fitted
from jaxnrt.models.model_file import blaming
from jaxnrt.models.scikit_learn import RandomState, found
from jaxnrt.posterior.priors import LARGEST, LINK_FUNCTIONS, MOST_BURSTINESS, SMALLEST
from jaxnrt.utils.checks import check_choice, check_number, check_whole
from jaxnrt.utils.files import FilePath

if TYPE_CHECKING:
    from jaxnrt.fitting.job import Job


@dataclass(kw_only=True, eq=False, repr=False)
class NRT(TopicModel):
    """The Nonparametric Relational Topic model: topics, and their number, from words and links.

    Parameters
    ----------
    sampler : "slice" or "truncated"
        The slice sampler has no limit on the number of topics. The truncated one has `max_topics`
        slots and slightly faster sweeps.
    num_topics : int, optional
        The count for the search to end at, in place of the best one. It is also the limit, unless
        `max_topics` is given.
    max_topics : int, optional
        The truncation, or a ceiling for the slice sampler. A fit warns if a draw uses 80% of it,
        or 95% without the search.
    initial_topics : int, "auto" or "paper"
        Tokens start at random in this many topics.
    search : bool
        Find the number of topics by splits and merges before warm-up, and tune each "auto".
        A corpus without structure gets one topic. Without the search, "auto" is a fixed value.
    detail : float
        A factor on the number of topics that the search allows: below 1 for fewer and broader
        topics, above 1 for more and finer ones.
    num_warmup : int or "auto"
        Burn-in: sweeps that are discarded. "auto" is 25 after a search (200 on JAX), and 1,000
        without one. It then goes on until the number of topics and the log-likelihood are level,
        for several chains or where that takes a second or two.
    num_samples : int or "auto"
        Sweeps that are then averaged. "auto" stops once more of them change the estimates little.
    num_chains : int or "auto"
        Chains to run side by side, starting from `initial_topics` down to 1 (without a search,
        to a quarter of it). Their themes and predictions are pooled. "auto", the command line's
        default, is up to 8 short ones for a corpus of up to 200,000 tokens, and else 1.
    dispersed : bool or list of int
        Start the chains at random, from far-apart numbers of topics, and run them until they agree.
        True spreads them from three times the search's count (or from `initial_topics`, if more)
        to a twentieth of that or less. A list has each chain's number. `num_samples` fixes the
        length instead.
    max_sweeps : int, optional
        The budget of each dispersed chain, by default 50,000. A checkpoint can go on with a
        larger one.
    split_merge : int or "auto"
        The sweeps between two rounds of exact moves that split and merge topics; 0 for none.
    field : "binary" or "beta"
        The field that makes linked documents keep the same topics.
    q_method : "metropolis" or "astar"
        How the beta field is drawn. Both have the same posterior.
    a0, c0 : float
        The prior odds that a document keeps a topic are a0 to c0. `c0` may be "auto": 1.25 for the
        binary field after a search, and else 1.
    coupling : float or "auto"
        The strength of a link. 0 ignores the links.
    smoothing : float or "auto"
        The share of each row of `doc_topics_` that is taken from linked documents.
    shared_references : int
        Where references name works outside the corpus, each document is also tied to so many others
        that cite the most like it. Ties count as links only for `coupling`, `smoothing` and themes.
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
        The Dirichlet prior of a topic's words; larger is more even. "auto" fits a value for each
        word.
    burstiness : float or "auto"
        How readily a document repeats a word that it has used, from 0 to 10. Topics then describe
        only the new mentions of words. 0 is the paper's model, and "auto" without the search.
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
        Each topic's share of all mentions. Negligible topics hold the rest.
    backend_ : "native" or "jax"
        The one that ran.
    hyperparameters_ : dict
        The values of eta (its mean over the words), burstiness, b0, c0, mass, coupling and
        smoothing that the fit used.
    tuning_ : dict
        Whether the corpus "has_structure", and each chain's "start_topics". From the searches and
        the trials, where they ran: the "searched_topics", the "link_likeness" in standard errors,
        and the "field_gain" and "smoothing_gain" in perplexity.
    trace_, warmup_trace_ : dict of arrays of shape (chains, sweeps)
        "active_topics" counts the topics that hold a token. "log_likelihood" is the mean over
        mentions of log p(topic, word), which the native back end approximates. "topic_entropy" is
        that of the topics' shares of the mentions, in nats, and "large_topics" counts the shares
        above 1%. "indicator_share", of NRT alone, is the share of documents whose indicator of a
        topic is on, as a mean over the topics weighted by their shares.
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

    kind = "NRT"

    sampler: str = "slice"
    num_topics: int | None = None
    max_topics: int | None = None
    initial_topics: int | str = "auto"
    search: bool = True
    detail: float = 1.0
    num_warmup: int | str = "auto"
    num_samples: int | str = "auto"
    num_chains: int | str = 1
    dispersed: bool | Sequence[int] = False
    max_sweeps: int | None = None
    split_merge: int | str = "auto"
    field: str = "binary"
    q_method: str = "metropolis"
    a0: float = 1.0
    c0: float | str = "auto"
    coupling: float | str = "auto"
    smoothing: float | str = "auto"
    shared_references: int = 5
    features: str = "fitted"
    normalize_degree: bool = True
    exposure: bool = True
    b0: float | str = "auto"
    eta: float | str = "auto"
    burstiness: float | str = "auto"
    mass: float | str = 1.0
    rate: float = 1.0
    backend: str = "auto"
    num_threads: int | None = None
    devices: int | str = 1
    random_state: RandomState = None
    progress: bool = True

    @classmethod
    def paper(cls, **options: Any) -> Self:
        """The model of Xuan, Lu, Zhang, Xu and Luo, with their settings unless `options` differ."""
        settings: dict[str, Any] = {
            "field": "beta",
            "coupling": 1.0,
            "normalize_degree": False,
            "exposure": False,
            "b0": 1.0,
            "c0": 1.0,
            "eta": 0.05,
            "burstiness": 0.0,
            "smoothing": 0.0,
            "shared_references": 0,
            "initial_topics": "paper",
            "search": False,
            "split_merge": 0,
        }
        return cls(**settings | options)

    def check_options(self) -> None:
        super().check_options()
        check_options(self.get_params())

    def _fit(self, job: "Job") -> Outcome:
        from jaxnrt.fitting.nrt import fit_nrt

        return fit_nrt(job, plan(self.get_params(), job.corpus, job.backend.name))


@dataclass(eq=False, repr=False)
class LDA(TopicModel):
    """Latent Dirichlet allocation (Blei, Ng and Jordan, 2003), by Gibbs sampling.

    Its topics ignore the links, which serve only its predictions. It has the attributes of `NRT`.

    Parameters
    ----------
    num_topics : int
    alpha : float or "auto"
        The Dirichlet prior of a document's topics. "auto" fits a value for each topic.
    eta : float
        The Dirichlet prior of a topic's words; larger is more even.
    burstiness : float or "auto"
        How readily a document repeats a word, as in `NRT`. 0 is plain LDA.
    num_start_sweeps : int
        Sweeps that find the start and any "auto".
    num_warmup : int
        Burn-in: sweeps that are then discarded.
    num_samples : int or "auto"
        Sweeps that are then averaged. "auto" stops once more of them change the estimates little.
    num_chains : int or "auto"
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

    kind = "LDA"

    num_topics: int = 20
    _: KW_ONLY
    alpha: float | str = "auto"
    eta: float = 0.05
    burstiness: float | str = 0.0
    num_start_sweeps: int = 500
    num_warmup: int = 50
    num_samples: int | str = "auto"
    num_chains: int | str = 1
    backend: str = "auto"
    num_threads: int | None = None
    random_state: RandomState = None
    progress: bool = True

    alpha_ = found(lambda fitted: fitted.chain.parameters["alpha"])

    def check_options(self) -> None:
        super().check_options()
        check_whole("num_topics", self.num_topics, 1)
        check_sweeps("num_chains", self.num_chains, 1)
        for name in ("num_start_sweeps", "num_warmup"):
            check_whole(name, getattr(self, name), 0)
        check_sweeps("num_samples", self.num_samples, 1)
        check_backend(self.get_params())
        check_prior("alpha", self.alpha)
        check_prior("burstiness", self.burstiness, 0, MOST_BURSTINESS)
        check_number("eta", self.eta, SMALLEST, LARGEST)

    def _fit(self, job: "Job") -> Outcome:
        from jaxnrt.fitting.baselines import fit_lda

        return fit_lda(job, self.get_params())


@dataclass(kw_only=True, eq=False, repr=False)
class RTM(LDA):
    """The relational topic model (Chang and Blei, 2009): LDA, with links that depend on topics.

    It takes the options of `LDA` except `burstiness`, and fits the link weights during warm-up.

    Parameters
    ----------
    link_function : "logistic" or "exponential"
    non_links : float
        The number of random pairs, for each link, that count as unlinked when the link weights are
        fitted.

    Attributes
    ----------
    link_weights_ : array of shape (num_topics_,)
    intercept_ : float
    """

    kind = "RTM"

    burstiness: ClassVar[float] = 0.0  # type: ignore[misc]  # which takes it out of the options

    link_function: str = "logistic"
    non_links: float = 10.0
    num_start_sweeps: int = 200
    num_warmup: int = 200

    link_weights_ = found(lambda fitted: fitted.chain.parameters["link_weights"])
    intercept_ = found(lambda fitted: float(fitted.chain.parameters["intercept"]))

    def link_probabilities(self, X: Any) -> np.ndarray:
        """RTM's own link function, for each new document and each known one.

        The probabilities assume `non_links` unlinked pairs for each link.
        """
        predictor = self.intercept_ + (self.transform(X) * self.link_weights_) @ self.doc_topics_.T
        is_exponential = self._fitted.options["link_function"] == "exponential"
        return np.exp(predictor) if is_exponential else expit(predictor)

    def check_options(self) -> None:
        super().check_options()
        check_choice("link_function", self.link_function, LINK_FUNCTIONS)
        check_number("non_links", self.non_links, 0.01, 10_000)

    def _check_corpus(self, corpus: Corpus) -> None:
        if corpus.num_links == 0:
            raise ValueError("RTM needs links, and the corpus has none; give links, or use LDA")


@dataclass(eq=False, repr=False)
class CTM(TopicModel):
    """The correlated topic model (Blei and Lafferty, 2006), by variational EM.

    Its topics ignore the links, which serve only its predictions. It has the attributes of `NRT`.

    Parameters
    ----------
    num_topics : int
        At least 2.
    eta : float
        The Dirichlet prior of a topic's words; larger is more even.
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

    kind = "CTM"

    num_topics: int = 20
    _: KW_ONLY
    eta: float = 0.05
    shrinkage: float = 10.0
    num_start_sweeps: int = 200
    num_iterations: int = 200
    random_state: RandomState = None
    progress: bool = True

    mean_ = found(lambda fitted: _less_last(fitted.chain.parameters["mean"]))
    covariance_ = found(
        lambda fitted: _less_last(_less_last(fitted.chain.parameters["covariance"]).T)
    )
    correlation_ = found(lambda fitted: _centred_correlation(fitted.chain.parameters["covariance"]))

    def correlation_graph(self, threshold: float = 0.3) -> pd.DataFrame:
        """The pairs of topics whose correlation is at least `threshold`, strongest first."""
        check_number("threshold", threshold, -1, 1)
        first, second = np.nonzero(np.triu(self.correlation_ >= threshold, 1))
        edges = {"source": first, "target": second, "correlation": self.correlation_[first, second]}
        return pd.DataFrame(edges).sort_values("correlation", ascending=False, ignore_index=True)

    def check_options(self) -> None:
        super().check_options()
        check_whole("num_topics", self.num_topics, 2)
        check_whole("num_start_sweeps", self.num_start_sweeps, 0)
        check_whole("num_iterations", self.num_iterations, 1)
        check_number("eta", self.eta, SMALLEST, LARGEST)
        check_number("shrinkage", self.shrinkage, 0.01, LARGEST)

    def _fit(self, job: "Job") -> Outcome:
        from jaxnrt.fitting.baselines import fit_ctm

        return fit_ctm(job, self.get_params())


def _less_last(table: np.ndarray) -> np.ndarray:
    return table[:-1] - table[-1]


def _centred_correlation(covariance: np.ndarray) -> np.ndarray:
    centring = np.eye(len(covariance)) - 1 / len(covariance)
    centred = centring @ covariance @ centring
    deviations = np.sqrt(np.diag(centred))
    return np.clip(centred / np.outer(deviations, deviations), -1, 1)


MODELS: dict[str, type[TopicModel]] = {model.kind: model for model in (NRT, LDA, RTM, CTM)}
for _model in MODELS.values():
    _model.__module__ = "jaxnrt"  # so that a pickle names no module that may move


def load(path: FilePath) -> TopicModel:
    """The model that `save` wrote to `path`, in this release or an earlier one."""
    fitted = Fitted.load(path)
    with blaming(path):
        model = MODELS[fitted.kind](**fitted.options)
    model.fitted_ = fitted
    return model
