"""One yardstick for all models: what is hidden from a model, and how it is then scored."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from jaxnrt.corpus import Corpus, hold_out_tokens
from jaxnrt.corpus.splits import Fold, Seed, document_folds
from jaxnrt.metrics.links import link_auc, link_recall
from jaxnrt.metrics.perplexity import (
    from_links_alone,
    paper_link_score,
    paper_word_score,
    perplexity,
)
from jaxnrt.metrics.topics import coherence, diversity, label_nmi
from jaxnrt.models.base import TopicModel
from jaxnrt.models.fitted import fitted_of
from jaxnrt.models.predictor import Predictor
from jaxnrt.utils.checks import check_fraction, check_whole

__all__ = [
    "coherence",
    "completion_perplexity",
    "cross_validate",
    "diversity",
    "document_folds",
    "held_out_perplexity",
    "label_nmi",
    "link_auc",
    "link_recall",
    "paper_link_score",
    "paper_word_score",
    "perplexity",
    "score_fold",
]

SCORES_AT_ONCE = 2**22
# Each hidden document ranks all the others, so a large fold gets a sample, the same for all models.
MOST_RANKED = 2000


def held_out_perplexity(
    model: TopicModel, corpus: Corpus, fraction: float = 0.2, *, random_state: Seed = 0
) -> float:
    """Hide a random `fraction` of the tokens, fit a copy of `model`, and score the hidden ones.

    With a burstiness, the model's prediction includes repeats of the words that it saw.
    """
    train, hidden = hold_out_tokens(corpus, fraction, random_state=random_state)
    fitted = clone(model).fit(train)
    burstiness = fitted.fitted_.burstiness if isinstance(fitted, TopicModel) else 0.0
    return perplexity(*_pooled_tables(fitted), hidden, seen=train.counts, burstiness=burstiness)


def completion_perplexity(
    model: TopicModel, documents: Corpus, observed: float = 0.5, *, random_state: Seed = 0
) -> float:
    """Show a fitted `model` the share `observed` of new documents' tokens, and score the rest."""
    check_fraction("observed", observed)
    return Predictor(fitted_of(model)).completion_perplexity(documents, observed, random_state)


def cross_validate(
    model: TopicModel,
    corpus: Corpus,
    num_folds: int = 5,
    *,
    top: int = 20,
    random_state: Seed = 0,
) -> pd.DataFrame:
    """Fit a copy of `model` to each of `document_folds`, and give a row of `score_fold` for it."""
    check_whole("top", top, 1)
    rows = []
    for number, fold in enumerate(document_folds(corpus, num_folds, random_state=random_state)):
        try:
            fitted = clone(model).fit(fold.train)
        except ValueError as error:
            raise ValueError(f"in fold {number}, which trains on {fold.train}: {error}") from error
        rows.append(score_fold(fitted, fold, top, random_state=random_state))
    return pd.DataFrame(rows).rename_axis("fold")


def score_fold(
    model: TopicModel, fold: Fold, top: int = 20, *, random_state: Seed = 0
) -> dict[str, float]:
    """Every measure of a `model` fitted to `fold.train` that the corpus allows.

    The links' AUC and recall are of at most 2,000 hidden documents, the same for every model.
    """
    check_whole("top", top, 1)
    if model.ids_ != fold.train.ids:
        raise ValueError("the model was fitted to other documents; fit it to fold.train")
    scores = {
        "num_topics": model.num_topics_,
        "completion_perplexity": completion_perplexity(model, fold.test, random_state=random_state),
        "coherence": float(coherence(model.topics_, fold.train.counts).mean()),
        "diversity": diversity(model.topics_),
    }
    if fold.train.labels:
        scores["label_nmi"] = label_nmi(model.doc_topics_, fold.train.labels)
    if fold.links.nnz == 0:
        return scores
    ranks = pd.DataFrame(np.vstack(list(_rank_links(model, fold, top)))).mean()
    known, topics = _pooled_tables(model)
    proportions, counts = from_links_alone(known, fold.test.counts, fold.links)
    tables = model.doc_topics_, model.topics_, fold.test.counts, fold.links
    return scores | {
        "link_auc": float(ranks[0]),
        f"link_recall_at_{top}": float(ranks[1]),
        "perplexity_from_links": perplexity(proportions, topics, counts),
        "paper_link_score": paper_link_score(*tables),
        "paper_word_score": paper_word_score(*tables),
    }


def _rank_links(model: TopicModel, fold: Fold, top: int) -> Iterator[np.ndarray]:
    size = max(SCORES_AT_ONCE // len(fold.train), 1)
    linked = np.flatnonzero(np.diff(fold.links.indptr))  # the others have no measure
    linked = np.sort(np.random.default_rng(0).permutation(linked)[:MOST_RANKED])
    for first in range(0, len(linked), size):
        rows = linked[first : first + size]
        ranking = model.link_scores(fold.test.counts[rows]), fold.links[rows]
        yield np.column_stack([link_auc(*ranking), link_recall(*ranking, top)])


def _pooled_tables(model: Any) -> tuple[np.ndarray, np.ndarray]:
    """Its `doc_topics_` and `topics_`, of all chains. It may be another library's model."""
    if not isinstance(model, TopicModel):
        return model.doc_topics_, model.topics_
    return model.fitted_.pooled_doc_topics(), model.fitted_.pooled_topics()
