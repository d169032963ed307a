"""The RTM estimator."""

from typing import Any, ClassVar

import numpy as np
from scipy.special import expit

from jaxnrt.corpus import Corpus
from jaxnrt.models.fitted import Fitted
from jaxnrt.models.lda import LDA
from jaxnrt.models.scikit_learn import RandomState
from jaxnrt.posterior.link_weights import LinkModel
from jaxnrt.posterior.priors import LINK_FUNCTIONS
from jaxnrt.utils.checks import check_choice, check_number

NON_LINKS_RANGE = 0.01, 10_000


class RTM(LDA):
    """The relational topic model (Chang and Blei, 2009): LDA, with links that depend on topics.

    It takes the options of `LDA`, and fits the link weights during warm-up.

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

    _kind = "RTM"
    _parameter_ranks: ClassVar = {"alpha": 1, "link_weights": 1, "intercept": 0}

    def __init__(
        self,
        num_topics: int = 20,
        *,
        link_function: str = "logistic",
        non_links: float = 10.0,
        alpha: float | str = "auto",
        eta: float = 0.05,
        num_start_sweeps: int = 200,
        num_warmup: int = 200,
        num_samples: int | str = "auto",
        num_chains: int = 1,
        backend: str = "auto",
        num_threads: int | None = None,
        random_state: RandomState = None,
        progress: bool = True,
    ) -> None:
        super().__init__(
            num_topics,
            alpha=alpha,
            eta=eta,
            num_start_sweeps=num_start_sweeps,
            num_warmup=num_warmup,
            num_samples=num_samples,
            num_chains=num_chains,
            backend=backend,
            num_threads=num_threads,
            random_state=random_state,
            progress=progress,
        )
        self.link_function = link_function
        self.non_links = non_links

    def link_probabilities(self, X: Any) -> np.ndarray:
        """RTM's own link function, for each new document and each known one.

        The chances are those of a world with `non_links` unlinked pairs for each link.
        """
        predictor = self.intercept_ + (self.transform(X) * self.link_weights_) @ self.doc_topics_.T
        is_exponential = self._fitted_options["link_function"] == "exponential"
        return np.exp(predictor) if is_exponential else expit(predictor)

    def _check_options(self) -> None:
        super()._check_options()
        check_choice("link_function", self.link_function, LINK_FUNCTIONS)
        check_number("non_links", self.non_links, *NON_LINKS_RANGE)

    def _check_corpus(self, corpus: Corpus) -> None:
        if corpus.num_links == 0:
            raise ValueError("RTM needs links, and the corpus has none; give links, or use LDA")

    def _link_model(self, corpus: Corpus) -> LinkModel:
        return LinkModel(corpus.links, self.link_function, float(self.non_links))

    def _adopt(self, fitted: Fitted) -> None:
        super()._adopt(fitted)
        self.link_weights_ = fitted.chain.parameters["link_weights"]
        self.intercept_ = float(fitted.chain.parameters["intercept"])
