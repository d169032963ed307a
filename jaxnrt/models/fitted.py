"""Everything that a fit leaves behind, and its layout in a saved file."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from jaxnrt.corpus import Corpus
from jaxnrt.corpus.packing import own_copy, pack_corpus, unpack_corpus
from jaxnrt.fitting.estimate import Estimate
from jaxnrt.metrics.convergence import central_chain
from jaxnrt.models.model_file import CHAIN_TABLES, read_chains
from jaxnrt.models.pooling import pooled_proportions, pooled_topics
from jaxnrt.predict.learned import Learned

Arrays = dict[str, np.ndarray]
TRACED = ("active_topics", "log_likelihood")


@dataclass(frozen=True)
class Fitted:
    """The corpus is kept because link prediction needs its words and links."""

    corpus: Corpus
    chains: tuple[Estimate, ...]
    representative: int
    hyperparameters: dict[str, float]
    trace: Arrays
    warmup_trace: Arrays
    backend: str
    tuning: dict[str, Any] = dataclasses.field(default_factory=dict)
    # What prediction works out from the rest when it first needs it. Only `learned` is saved.
    learned: Learned = dataclasses.field(default_factory=Learned, init=False, compare=False)
    cache: dict[str, Any] = dataclasses.field(default_factory=dict, init=False, compare=False)

    @classmethod
    def from_chains(
        cls,
        corpus: Corpus,
        chains: Sequence[Estimate],
        hyperparameters: dict[str, float],
        trace: Arrays,
        warmup_trace: Arrays,
        backend: str,
    ) -> Self:
        representative = central_chain([chain.topics for chain in chains])
        corpus = own_copy(corpus)
        return cls(
            corpus, tuple(chains), representative, hyperparameters, trace, warmup_trace, backend
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A pickle of an earlier release lacks some fields, and has another cache."""
        later = {"backend": "jax", "tuning": {}, "learned": Learned()}
        vars(self).update(later | state | {"cache": {}})

    @property
    def chain(self) -> Estimate:
        return self.chains[self.representative]

    @property
    def has_structure(self) -> bool:
        """Earlier releases did not test it."""
        return bool(self.tuning.get("has_structure", True))

    def pooled_proportions(self) -> np.ndarray:
        """Before any smoothing."""
        return pooled_proportions([chain.doc_topics for chain in self.chains])

    def pooled_topics(self) -> np.ndarray:
        return pooled_topics([chain.topics for chain in self.chains])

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
        names, tables = pack_corpus(self.corpus)
        description = {
            "num_chains": len(self.chains),
            "representative": self.representative,
            "backend": self.backend,
            "hyperparameters": self.hyperparameters,
            "tuning": self.tuning,
            **names,
            "learned": self.learned.pack(),
        }
        arrays = {
            **{
                f"chain{number}.{name}": table
                for number, chain in enumerate(self.chains)
                for name, table in (
                    {name: getattr(chain, name) for name in CHAIN_TABLES} | chain.parameters
                ).items()
            },
            **{f"trace.{name}": self.trace[name] for name in TRACED},
            **{f"warmup_trace.{name}": self.warmup_trace[name] for name in TRACED},
            **tables,
        }
        return description, arrays

    @classmethod
    def unpack(
        cls, description: Mapping[str, Any], arrays: Arrays, parameter_ranks: Mapping[str, int]
    ) -> Self:
        chains = tuple(
            Estimate._make([*map(tables.pop, CHAIN_TABLES), tables])
            for tables in read_chains(description, arrays, parameter_ranks)
        )
        fitted = cls(
            corpus=unpack_corpus(description, arrays),
            chains=chains,
            representative=description["representative"],
            backend=description.get("backend", "jax"),
            hyperparameters=description["hyperparameters"],
            tuning=dict(description.get("tuning", {})),
            trace={name: arrays[f"trace.{name}"] for name in TRACED},
            warmup_trace={name: arrays[f"warmup_trace.{name}"] for name in TRACED},
        )
        if description["format_version"] >= 2:
            fitted.learned.unpack(description["learned"])
        return fitted
