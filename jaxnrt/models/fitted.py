"""Everything that a fit leaves behind, and its layout in a saved file."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from jaxnrt.corpus import Tokenizer
from jaxnrt.models.inference import DocumentPrior

Arrays = dict[str, np.ndarray]
TRACED = ("active_topics", "log_likelihood")


@dataclass(frozen=True)
class Fitted:
    topics: np.ndarray
    doc_topics: np.ndarray
    topic_shares: np.ndarray
    prior: DocumentPrior
    trace: Arrays
    warmup_trace: Arrays
    vocabulary: tuple[str, ...]
    ids: tuple[str, ...]
    tokenizer: Tokenizer | None

    def pack(self) -> tuple[dict[str, Any], Arrays]:
        """A description for JSON, and named arrays."""
        description = {
            "b0": self.prior.b0,
            "mean_length": self.prior.mean_length,
            "tokenizer": self.tokenizer and dataclasses.asdict(self.tokenizer),
            "vocabulary": self.vocabulary,
            "ids": self.ids,
        }
        arrays = {
            "topics": self.topics,
            "doc_topics": self.doc_topics,
            "topic_shares": self.topic_shares,
            "pi": self.prior.pi,
            "usage": self.prior.usage,
            **{f"trace.{name}": self.trace[name] for name in TRACED},
            **{f"warmup_trace.{name}": self.warmup_trace[name] for name in TRACED},
        }
        return description, arrays

    @classmethod
    def unpack(cls, description: Mapping[str, Any], arrays: Arrays) -> Self:
        rules = description["tokenizer"]
        fitted = cls(
            topics=arrays["topics"],
            doc_topics=arrays["doc_topics"],
            topic_shares=arrays["topic_shares"],
            prior=DocumentPrior(
                arrays["pi"], arrays["usage"], description["b0"], description["mean_length"]
            ),
            trace={name: arrays[f"trace.{name}"] for name in TRACED},
            warmup_trace={name: arrays[f"warmup_trace.{name}"] for name in TRACED},
            vocabulary=tuple(description["vocabulary"]),
            ids=tuple(description["ids"]),
            tokenizer=rules and Tokenizer(**rules),
        )
        fitted._check_shapes()
        return fitted

    def _check_shapes(self) -> None:
        num_topics = len(self.topics)
        by_topic = self.topic_shares, self.prior.pi, self.prior.usage
        if (
            self.topics.shape != (num_topics, len(self.vocabulary))
            or self.doc_topics.shape != (len(self.ids), num_topics)
            or any(values.shape != (num_topics,) for values in by_topic)
        ):
            raise ValueError("its arrays disagree in shape")
