"""What makes a model a scikit-learn estimator: clones, folds, pickles, and a look in notebooks."""

import traceback
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from html import escape
from io import BytesIO
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from jaxnrt.corpus import Corpus
from jaxnrt.models.fitted import Fitted
from jaxnrt.models.predictor import Predictor
from jaxnrt.utils.archive import dump_archive
from jaxnrt.utils.checks import is_whole
from jaxnrt.utils.wording import counted

RandomState = int | np.random.RandomState | np.random.Generator | None
# The modules that fit on some of the rows, and pass other arguments on as they are.
SPLITTERS = "sklearn.model_selection", "sklearn.calibration", "sklearn.ensemble"
TOPICS_SHOWN, WORDS_SHOWN = 20, 10
_LEFT = 'style="text-align: left"'


class Estimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Its state is its options and, once it is fitted, `fitted_`."""

    fitted_: Fitted
    _is_for_a_fold = False

    @property
    def _fitted(self) -> Fitted:
        """Or scikit-learn's usual error."""
        check_is_fitted(self, "fitted_")
        return self.fitted_

    @cached_property
    def _predictor(self) -> Predictor:
        """Kept between calls, since it builds tables of the whole corpus."""
        return Predictor(self._fitted)

    def _holding(self, fitted: Fitted) -> Self:
        """A new estimator of the same kind."""
        model = type(self)(**fitted.options)
        model.fitted_ = fitted
        return model

    def _check_fold(self, corpus: Corpus, links: Any) -> None:
        """A matrix shows by its shape which rows it is for, and row numbers cannot."""
        is_sure = links is None or getattr(links, "shape", None) == corpus.links.shape
        if self._is_for_a_fold and corpus.num_links and not is_sure:
            raise ValueError(
                "scikit-learn's cross-validation renumbers the documents but not links=, which "
                "would join the wrong ones; use jaxnrt.evaluation.cross_validate, or fit each fold "
                "with links=corpus.links[train][:, train]"
            )
        self.__dict__.pop("_is_for_a_fold", None)  # a search hands its last clone to the user

    def __sklearn_clone__(self) -> Self:
        clone: Self = super().__sklearn_clone__()
        # A splitter clones in its own process, wherever the clone is fitted later.
        modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(None))
        if self._is_for_a_fold or any(module.startswith(SPLITTERS) for module in modules):
            clone._is_for_a_fold = True
        return clone

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        """With the bytes of the model file, which later releases open, in place of our objects."""
        state = {name: value for name, value in vars(self).items() if name != "_predictor"}
        if fitted := state.pop("fitted_", None):
            # A subclass may have options that JSON cannot hold.
            dump_archive(file := BytesIO(), *replace(fitted, options={}).pack())
            state |= {"model_file": file.getvalue(), "fitted_options": fitted.options}
            if callable(split := getattr(fitted.corpus.tokenizer, "split", None)):
                state["split"] = split  # no file can hold a function
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if "model_file" in state:
            self.fitted_ = Fitted.load(BytesIO(self.__dict__.pop("model_file")))
            self.fitted_.options = self.__dict__.pop("fitted_options")
            if "split" in state and (tokenizer := self.fitted_.corpus.tokenizer):
                self.fitted_.corpus.tokenizer = replace(tokenizer, split=self.__dict__.pop("split"))

    @property
    def _repr_html_(self) -> Callable[[], str]:
        """Until it is fitted, a model has scikit-learn's diagram. Its `display` setting holds."""
        diagram = super()._repr_html_
        return self._topics_html if hasattr(self, "fitted_") else diagram

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        bundle = {"text/plain": repr(self)}
        if hasattr(self, "_repr_html_"):
            bundle["text/html"] = self._repr_html_()
        return bundle

    def _topics_html(self) -> str:
        fitted, size = self.fitted_, self.fitted_.chain.num_topics
        figures = {"share": [f"{share:.1%}" for share in fitted.chain.shares]}
        if len(fitted.chains) > 1:
            figures["stability"] = [f"{score:.2f}" for score in fitted.matching.stability]
        rows = [
            f"<tr><th>{topic}</th>{''.join(f'<td>{one[topic]}</td>' for one in figures.values())}"
            f"<td {_LEFT}>{escape(', '.join(fitted.words.frequent(topic, WORDS_SHOWN)))}</td></tr>"
            for topic in range(min(size, TOPICS_SHOWN))
        ]
        rest = f"<p>And {counted(size - len(rows), 'smaller topic')}.</p>"
        # The classes keep MathJax away from words with dollar signs.
        page = (
            f'<div class="tex2jax_ignore mathjax_ignore"><p><code>{escape(repr(self))}</code></p>'
            f"<p><b>{counted(size, 'topic')}</b> in {fitted.corpus}.</p><table><thead><tr>"
            f"{''.join(f'<th>{name}</th>' for name in ('topic', *figures))}<th {_LEFT}>words</th>"
            f"</tr></thead><tbody>{''.join(rows)}</tbody></table>"
            f"{rest if size > len(rows) else ''}</div>"
        )
        return page.encode("utf-8", "backslashreplace").decode()


def found(read: Callable[[Fitted], Any]) -> Any:
    """An attribute of a fitted estimator, which is read from its `Fitted`."""
    return property(lambda model: read(model._fitted))


def as_seed(random_state: Any) -> int | None:
    """A generator gives up one number, which a saved model or a checkpoint can hold."""
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int.from_bytes(random_state.bytes(4), "little")
    if random_state is None or is_whole(random_state, 0):
        return random_state
    raise ValueError(
        "random_state must be a whole number of at least 0, a RandomState or a Generator, "
        f"not {random_state!r}"
    )
