"""Models fitted to the folds of a corpus, kept on disk because several studies use them."""

import sys
import time
from collections.abc import Iterator
from pathlib import Path

import jax

import jaxnrt
from benchmarks.corpora import CORPORA
from jaxnrt.corpus.splits import Fold, document_folds
from jaxnrt.models.base import TopicModel

FITS = Path("build/fits")


def fitted_folds(
    corpus: str, label: str, model: TopicModel, num_folds: int = 5
) -> Iterator[tuple[TopicModel, Fold]]:
    """`label` names the model and its options. Delete the folder when the code changes."""
    FITS.mkdir(parents=True, exist_ok=True)
    for number, fold in enumerate(document_folds(CORPORA[corpus](), num_folds, random_state=0)):
        path = FITS / f"{corpus}, {label}, fold {number + 1} of {num_folds}.npz"
        if not path.exists():
            start = time.perf_counter()
            model.set_params(random_state=number, progress=False).fit(fold.train).save(path)
            jax.clear_caches()  # each fold has programs of its own, and they add up
            print(f"{path.stem}: {time.perf_counter() - start:.0f} s", file=sys.stderr)
        yield jaxnrt.load(path), fold
