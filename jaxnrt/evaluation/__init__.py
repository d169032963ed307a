"""One yardstick for all models."""

from jaxnrt.corpus.splits import document_folds
from jaxnrt.evaluation.protocols import (
    completion_perplexity,
    cross_validate,
    held_out_perplexity,
    score_fold,
)
from jaxnrt.metrics.links import link_auc, link_recall
from jaxnrt.metrics.paper import paper_link_score, paper_word_score
from jaxnrt.metrics.perplexity import perplexity
from jaxnrt.metrics.topics import coherence, diversity, label_nmi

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
