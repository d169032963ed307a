"""What an estimator says about its own chains."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from jaxnrt.corpus.notices import warn_at_caller
from jaxnrt.metrics.convergence import summarize
from jaxnrt.models.fitted import Fitted

LARGEST_R_HAT = 1.1


class DiagnosticsMixin:
    _fitted: Fitted
    trace_: dict[str, np.ndarray]
    warmup_trace_: dict[str, np.ndarray]

    def diagnostics(self) -> pd.DataFrame:
        """The mean, sd, R-hat and effective sample sizes of each quantity in `trace_`."""
        check_is_fitted(self)
        return summarize(self.trace_)

    def topic_count_histogram(self) -> pd.DataFrame:
        """The share of each chain's kept draws (a column) with each number of active topics."""
        check_is_fitted(self)
        draws = self.trace_["active_topics"]
        counts = pd.RangeIndex(draws.min(), draws.max() + 1, name="active_topics")
        shares = [np.bincount(chain - draws.min(), minlength=len(counts)) for chain in draws]
        chains = pd.RangeIndex(len(draws), name="chain")
        return pd.DataFrame(np.transpose(shares) / draws.shape[1], counts, chains)

    def to_arviz(self) -> Any:
        """The traces as an `xarray.DataTree` for ArviZ. It needs the extra `jaxnrt[arviz]`."""
        check_is_fitted(self)
        try:
            from arviz_base import from_dict
        except ModuleNotFoundError as error:
            raise ModuleNotFoundError("to_arviz needs `pip install arviz-base`") from error
        groups: dict[Any, Any] = {"posterior": self.trace_}
        if self.warmup_trace_["active_topics"].size:
            groups["warmup_posterior"] = self.warmup_trace_
        return from_dict(groups, save_warmup=True)

    def _warn_if_chains_disagree(self, searched: bool) -> None:
        if len(self.trace_["active_topics"]) == 1:
            return
        r_hats = self.diagnostics()["r_hat"]
        # Collapsed chains with the same topics can stand still, a fraction of a nat apart.
        if np.ptp(self.trace_["log_likelihood"].mean(axis=1)) * self._fitted.corpus.num_tokens < 1:
            r_hats = r_hats.drop("log_likelihood")
        if r_hats.max() > LARGEST_R_HAT:
            means = self.trace_["active_topics"].mean(axis=1)
            span = f"{means.min():.1f} to {means.max():.1f}"
            # More sweeps do not bring together chains whose searches ended apart.
            longer = "" if searched else "raise num_warmup and num_samples, or "
            counts, advice = f", and they average {span} topics", "report that range and "
            if means.min() == means.max():
                counts = advice = ""
            warn_at_caller(
                f"the chains disagree: R-hat is {r_hats.max():.3g} for {r_hats.idxmax()}{counts}; "
                f"{longer}{advice}rely on the topics of high stability",
                UserWarning,
            )
