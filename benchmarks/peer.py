"""tomotopy's models, set up for the same counts."""

import os
import platform
import warnings
from importlib.metadata import version

import numpy as np
import tomotopy
from scipy import sparse

ETA = 0.05
warnings.filterwarnings("ignore", "The training result may differ")


def describe_setup() -> str:
    return (
        f"{os.cpu_count()} CPU cores, Python {platform.python_version()}, "
        f"numba {version('numba')}, jax {version('jax')}, "
        f"tomotopy {tomotopy.__version__} ({tomotopy.isa})"
    )


def make_lda(
    counts: sparse.csr_array, num_topics: int, seed: int, alpha: float | str = "auto"
) -> tomotopy.LDAModel:
    """With "auto", tomotopy optimises alpha as it goes."""
    is_auto = alpha == "auto"
    model = tomotopy.LDAModel(k=num_topics, alpha=0.1 if is_auto else alpha, eta=ETA, seed=seed)
    if not is_auto:
        model.optim_interval = 0
    return with_documents(model, counts)


def make_ctm(counts: sparse.csr_array, num_topics: int, seed: int) -> tomotopy.CTModel:
    return with_documents(tomotopy.CTModel(k=num_topics, eta=ETA, seed=seed), counts)


def with_documents(model: tomotopy.LDAModel, counts: sparse.csr_array) -> tomotopy.LDAModel:
    """Empty documents are left out."""
    for start, end in zip(counts.indptr[:-1], counts.indptr[1:], strict=True):
        if end > start:
            words = np.repeat(counts.indices[start:end], counts.data[start:end])
            model.add_doc(list(map(str, words)))
    return model


def fit(model: tomotopy.LDAModel, counts: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """Proportions and topics, averaged over every tenth of 500 sweeps that follow 500 others."""
    model.train(500, workers=1)
    doc_topics = topics = 0
    for _ in range(50):
        model.train(10, workers=1)
        draw = last_draw(model, counts)
        doc_topics, topics = doc_topics + draw[0], topics + draw[1]
    return doc_topics / 50, topics / 50


def last_draw(model: tomotopy.LDAModel, counts: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """Proportions and topics as the model gives them now."""
    has_words = np.diff(counts.indptr) > 0
    doc_topics = np.zeros((counts.shape[0], model.k))
    doc_topics[has_words] = [doc.get_topic_dist() for doc in model.docs]
    if not has_words.all():  # tomotopy's CTM has no alpha, and gets no empty document
        doc_topics[~has_words] = model.alpha / model.alpha.sum()
    weights = np.full((model.k, counts.shape[1]), ETA)
    weights[:, [int(word) for word in model.used_vocabs]] = [
        model.get_topic_word_dist(topic, normalize=False) for topic in range(model.k)
    ]
    return doc_topics, weights / weights.sum(axis=1, keepdims=True)
