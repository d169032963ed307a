"""Everything that a fit leaves behind, and its layout in a saved file."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from jaxnrt.corpus import Tokenizer
from jaxnrt.models.estimate import Estimate
from jaxnrt.models.inference import DocumentPrior

Arrays = dict[str, np.ndarray]
TRACED = ("active_topics", "log_likelihood")


@dataclass(frozen=True)
class Fitted:
    chains: tuple[Estimate, ...]
    representative: int
    hyperparameters: dict[str, float]
    mean_length: float | None
    trace: Arrays
    warmup_trace: Arrays
    vocabulary: tuple[str, ...]
    ids: tuple[str, ...]
    tokenizer: Tokenizer | None

    @property
    def prior(self) -> DocumentPrior:
        chain = self.chains[self.representative]
        return DocumentPrior(chain.pi, chain.usage, self.hyperparameters["b0"], self.mean_length)

    def only(self, chain: int) -> Self:
        """The same fit, as if it had run this chain alone. The arrays are shared."""
        return dataclasses.replace(
            self,
            chains=(self.chains[chain],),
            representative=0,
            trace={name: draws[chain, None] for name, draws in self.trace.items()},
            warmup_trace={name: draws[chain, None] for name, draws in self.warmup_trace.items()},
        )

    def pack(self) -> tuple[dict[str, Any], Arrays]:
        """A description for JSON, and named arrays."""
        description = {
            "num_chains": len(self.chains),
            "representative": self.representative,
            "hyperparameters": self.hyperparameters,
            "mean_length": self.mean_length,
            "tokenizer": self.tokenizer and dataclasses.asdict(self.tokenizer),
            "vocabulary": self.vocabulary,
            "ids": self.ids,
        }
        arrays = {
            **{
                f"chain{number}.{name}": table
                for number, chain in enumerate(self.chains)
                for name, table in chain._asdict().items()
            },
            **{f"trace.{name}": self.trace[name] for name in TRACED},
            **{f"warmup_trace.{name}": self.warmup_trace[name] for name in TRACED},
        }
        return description, arrays

    @classmethod
    def unpack(cls, description: Mapping[str, Any], arrays: Arrays) -> Self:
        rules = description["tokenizer"]
        fitted = cls(
            chains=tuple(
                Estimate(*(arrays[f"chain{number}.{name}"] for name in Estimate._fields))
                for number in range(description["num_chains"])
            ),
            representative=description["representative"],
            hyperparameters=description["hyperparameters"],
            mean_length=description["mean_length"],
            trace={name: arrays[f"trace.{name}"] for name in TRACED},
            warmup_trace={name: arrays[f"warmup_trace.{name}"] for name in TRACED},
            vocabulary=tuple(description["vocabulary"]),
            ids=tuple(description["ids"]),
            tokenizer=rules and Tokenizer(**rules),
        )
        fitted._check_shapes()
        return fitted

    def _check_shapes(self) -> None:
        for chain in self.chains:
            size = len(chain.topics)
            expected = [(size, len(self.vocabulary)), (len(self.ids), size), *[(size,)] * 3]
            if [table.shape for table in chain] != expected:
                raise ValueError("its arrays disagree in shape")
