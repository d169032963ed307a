"""What a model keeps for its readers, beside the fit. Reading it needs only NumPy."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from jaxnrt.themes.grouping import Edits, Grouping


@dataclass
class Annotations:
    # By the number of themes asked for. Each keeps its edits, so regrouping loses none.
    groupings: dict[int, Grouping] = field(default_factory=dict)
    chosen: int | None = None  # the number that "auto" stands for, once it is settled
    default_topic_names: list[str] | None = None  # fixed by an update, which shifts the words
    topic_edits: Edits = field(default_factory=Edits)
    # What the corpus does not keep itself, as it does the fields of an export.
    titles: list[str] | None = None
    metadata: dict[str, list[str]] = field(default_factory=dict)

    @property
    def grouping(self) -> Grouping | None:
        return self.groupings.get(self.chosen or 0)

    def is_withheld(self, size: int) -> np.ndarray:
        """For each document, whether any grouping hides it. Regrouping must not publish it."""
        return np.any(
            [np.zeros(size, bool), *(one.is_hidden for one in self.groupings.values())], 0
        )

    def describe(self) -> dict[str, Any]:
        """All but the arrays and the documents' columns."""
        groupings = [
            [
                number,
                one.onward,
                one.default_names,
                one.default_phrases,
                one.stability,
                one.edits.pack(),
            ]
            for number, one in self.groupings.items()
        ]
        return {
            "groupings": groupings,
            "chosen": self.chosen,
            "default_topic_names": self.default_topic_names,
            "topic_edits": self.topic_edits.pack(),
        }

    def pack(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        arrays = {f"themes{number}": one.memberships for number, one in self.groupings.items()}
        for number, one in self.groupings.items():
            if one.overlaps is not None:
                arrays[f"overlaps{number}"] = one.overlaps
        # Apart from the description, so that a command that needs no titles need not parse them.
        documents = json.dumps([self.titles, self.metadata]).encode()
        return {"annotations": self.describe()}, arrays | {
            "documents": np.frombuffer(documents, np.uint8)
        }

    @classmethod
    def unpack(
        cls,
        description: Mapping[str, Any],
        arrays: Mapping[str, np.ndarray],
        documents: bool = True,
    ) -> Self:
        """A model of an earlier release has none."""
        if (own := description.get("annotations")) is None:
            return cls()
        groupings = {
            number: Grouping(
                arrays[f"themes{number}"],
                onward,
                names,
                phrases,
                scores,
                edits=Edits.unpack(edits),
                overlaps=arrays.get(f"overlaps{number}"),
            )
            for number, onward, names, phrases, scores, edits in own["groupings"]
        }
        size = len(description["ids"])
        if any(one.memberships.shape != (size, len(one)) for one in groupings.values()):
            raise ValueError("its themes disagree in shape")
        titles, metadata = json.loads(arrays["documents"].tobytes()) if documents else (None, {})
        return cls(
            groupings,
            own["chosen"],
            own["default_topic_names"],
            Edits.unpack(own["topic_edits"]),
            titles,
            metadata,
        )
