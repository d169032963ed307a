"""A saved model opened only to predict.

The estimators need scikit-learn, which takes longer to import than a prediction takes.
"""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

import jaxnrt
from jaxnrt.metrics.graph import smooth
from jaxnrt.models.fitted import Fitted
from jaxnrt.models.model_file import reading_model
from jaxnrt.models.prediction import PredictionMixin
from jaxnrt.predict.inference import PRIOR_RANKS
from jaxnrt.themes.annotations import Annotations


class Predictor(PredictionMixin):
    progress = False

    def __init__(self, fitted: Fitted, options: dict[str, Any], notes: Annotations) -> None:
        self._fitted, self._fitted_options, self._annotations = fitted, options, notes
        self.topics_ = fitted.chain.topics

    @cached_property
    def doc_topics_(self) -> np.ndarray:  # type: ignore[override]
        smoothing = self._fitted.hyperparameters.get("smoothing", 0)
        return smooth(self._fitted.chain.doc_topics, self._fitted.corpus.links, smoothing)


def open_predictor(path: Path) -> PredictionMixin:
    with reading_model(path) as (description, arrays):
        if ranks := PRIOR_RANKS.get(description["model"]):
            fitted = Fitted.unpack(description, arrays, ranks)
            return Predictor(
                fitted, description["options"], Annotations.unpack(description, arrays)
            )
    return jaxnrt.load(path)  # it has an inference of its own
