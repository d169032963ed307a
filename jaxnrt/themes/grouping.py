"""The groupings of the documents, and what the user has made of them. It needs only NumPy."""

import json
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from typing import Any, NamedTuple, Self

import numpy as np

from jaxnrt.utils.text import WITHHELD
from jaxnrt.utils.wording import quoted

Seeds = tuple[tuple[str, tuple[str, ...]], ...]  # each subject's name, and its words and phrases


def mark_of(names: Iterable[str]) -> str:
    """Tells apart the files of groupings and of fits. The letter keeps it text in a spreadsheet."""
    return f"x{zlib.crc32(json.dumps(list(names)).encode()):08x}"


def labels_of(memberships: np.ndarray) -> np.ndarray:
    return np.where(memberships.any(axis=1), memberships.argmax(axis=1), -1)


def found_again(overlaps: np.ndarray, parts: Any) -> float:
    """The mean Dice coefficient of some themes together with their closest ones in each chain."""
    scores = []
    for shared in overlaps:
        own, others = shared[parts], shared.sum(axis=0)
        sizes = own.sum(axis=1)
        closest = np.unique((own / np.add.outer(sizes, others)).argmax(axis=1))
        scores.append(2 * own[:, closest].sum() / (sizes.sum() + others[closest].sum()))
    return float(np.mean(scores))


@dataclass
class Edits:
    """By the themes' numbers, which no edit changes."""

    names: dict[int, str] = field(default_factory=dict)
    merged_into: dict[int, int] = field(default_factory=dict)  # never into a merged theme
    hidden: set[int] = field(default_factory=set)

    def __bool__(self) -> bool:
        return bool(self.names or self.merged_into or self.hidden)

    def merge(self, themes: Iterable[int], into: int) -> None:
        into = self.merged_into.get(into, into)
        leaving = {self.merged_into.get(theme, theme) for theme in themes} - {into}
        followers = [theme for theme, other in self.merged_into.items() if other in leaving]
        self.merged_into |= dict.fromkeys([*leaving, *followers], into)

    def pack(self) -> dict[str, Any]:
        return {
            "names": sorted(self.names.items()),
            "merged_into": sorted(self.merged_into.items()),
            "hidden": sorted(self.hidden),
        }

    @classmethod
    def unpack(cls, saved: Mapping[str, Any]) -> Self:
        return cls(dict(saved["names"]), dict(saved["merged_into"]), set(saved["hidden"]))


@dataclass
class Grouping:
    memberships: np.ndarray  # (documents, themes) before any merge; zeros for no theme
    damping: float  # how far the links were followed
    default_names: list[str]
    default_phrases: list[list[str]]
    stability: list[float] | None  # how well other chains find each theme again, from 0 to 1
    edits: Edits = field(default_factory=Edits)
    # For each of those chains, the documents that each theme shares with each of the chain's.
    overlaps: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.default_names)

    def describe(self) -> list[Any]:
        """Its fields in order, but for the arrays."""
        texts = self.default_names, self.default_phrases
        return [self.damping, *texts, self.stability, self.edits.pack()]

    @property
    def owners(self) -> np.ndarray:
        """The theme that each one now belongs to: itself, unless it was merged."""
        return np.array([self.edits.merged_into.get(theme, theme) for theme in range(len(self))])

    @property
    def names(self) -> list[str]:
        """A merged theme goes by its own name, or else by one that was given to a part of it."""
        given, owners = self.edits.names, self.owners.tolist()
        of_parts = {owners[theme]: given[theme] for theme in sorted(given, reverse=True)}
        return [given.get(one) or of_parts.get(one) or self.default_names[one] for one in owners]

    @property
    def sizes(self) -> np.ndarray:
        labels = self.labels()
        return np.bincount(labels[labels >= 0], minlength=len(self))

    @property
    def shown(self) -> list[int]:
        """The themes that are neither merged away nor hidden, largest first."""
        gone = self.edits.hidden | self.edits.merged_into.keys()
        return [one for one in np.argsort(-self.sizes, kind="stable").tolist() if one not in gone]

    @property
    def is_hidden(self) -> np.ndarray:
        """For each document."""
        return np.isin(self.labels(), list(self.edits.hidden))

    def own_name(self, theme: int) -> str:
        """The one that it would have if it were merged with no other."""
        return self.edits.names.get(theme, self.default_names[theme])

    @property
    def mark(self) -> str:
        return mark_of(chain(self.default_names, *self.default_phrases))

    def labels(self, memberships: np.ndarray | None = None) -> np.ndarray:
        return self.after_merges(
            labels_of(self.memberships if memberships is None else memberships)
        )

    def after_merges(self, labels: np.ndarray) -> np.ndarray:
        return np.where(labels >= 0, self.owners[labels], -1)

    def merged(self, memberships: np.ndarray) -> np.ndarray:
        return np.asarray(memberships @ np.eye(len(self))[self.owners])

    def names_by_label(self) -> dict[int, str]:
        """For tables with a row for every document."""
        return dict(enumerate(self.names)) | dict.fromkeys(self.edits.hidden, WITHHELD) | {-1: ""}

    def doc_themes(self, memberships: np.ndarray | None = None) -> np.ndarray:
        """A document with no theme gets the themes' shares."""
        table = self.memberships if memberships is None else memberships
        merged = self.merged(table)
        merged[~table.any(axis=1)] = self.sizes
        return np.asarray(merged / merged.sum(axis=1, keepdims=True))

    def phrases(self, theme: int) -> list[str]:
        """The parts of a merged theme take turns."""
        parts = [self.default_phrases[part] for part in np.flatnonzero(self.owners == theme)]
        in_turn = dict.fromkeys(filter(None, chain(*zip_longest(*parts))))
        return list(in_turn)[: max(map(len, parts), default=0)]

    def stability_of(self, theme: int) -> float:
        """NaN for one chain."""
        parts = np.flatnonzero(self.owners == theme)
        if self.overlaps is None:  # an earlier release kept none; the weakest part is a lower bound
            return float(np.array(self.stability or [np.nan] * len(self))[parts].min())
        return found_again(self.overlaps, parts)

    def merge_equal_names(self) -> None:
        first_with: dict[str, int] = {}
        for theme, name in enumerate(self.names):
            if theme not in self.edits.merged_into and theme not in self.edits.hidden:
                self.edits.merge([theme], first_with.setdefault(name.casefold(), theme))
        for part, owner in self.edits.merged_into.items():  # or it could never leave again
            if self.own_name(part).casefold() == self.own_name(owner).casefold():
                self.edits.names.pop(part, None)

    def take_edits(self, other: Self, seeds: Seeds = ()) -> dict[int, str]:
        """Copy given names to unnamed themes of mostly the same documents; return the others.

        A theme of mostly hidden documents is hidden, unless that would leave none.
        """
        ours, theirs, left = self.labels(), other.labels(), {}
        was_hidden = other.is_hidden
        hidden = {one for one in self.shown if was_hidden[ours == one].mean() > 0.5}
        self.edits.hidden |= hidden if len(hidden) < len(self.shown) else set()
        for theme in sorted({int(other.owners[named]) for named in other.edits.names}):
            name, is_member = other.names[theme], theirs == theme
            shared = np.bincount(ours[is_member], minlength=len(self))
            best = int(shared.argmax())
            is_same = 2 * shared[best] > max(is_member.sum(), self.sizes[best])
            if (
                is_same
                and name not in self.names
                and self.default_names[best] not in dict(seeds)
                and (best in self.edits.hidden or theme not in other.edits.hidden)
            ):
                self.edits.names.setdefault(best, name)
            if name not in self.names:
                left[theme] = name
        return left


def as_seeds(seeds: Any) -> Seeds:
    """From a user's dict."""
    if not hasattr(seeds, "items"):
        raise ValueError(
            f"seeds must be a dict such as {{'Flow': ['vortex', 'eddy']}}, not {quoted(seeds)}"
        )
    checked: dict[str, tuple[str, tuple[str, ...]]] = {}
    for name, words in seeds.items():
        if not (isinstance(name, str) and (name := " ".join(name.split()))):
            raise ValueError(f"each subject of seeds needs a name, not {name!r}")
        is_list = isinstance(words, Iterable) and not isinstance(words, str)
        if not (is_list and (own := tuple(words)) and all(isinstance(one, str) for one in own)):
            raise ValueError(
                f"the seeds of {quoted(name)} must be a list of words and phrases, "
                f"not {quoted(words)}"
            )
        if name.casefold() in checked:
            raise ValueError(f"seeds has two subjects called {quoted(name)}; rename or join them")
        checked[name.casefold()] = name, tuple(dict.fromkeys(map(str, own)))
    return tuple(checked.values())


class Request(NamedTuple):
    """What a grouping was asked to be."""

    number: int
    seeds: Seeds = ()

    @property
    def key(self) -> str:
        """In the names of its arrays."""
        return f"{self.number}{mark_of(map(json.dumps, self.seeds)) if self.seeds else ''}"

    def flags(self, other: Self | None) -> str:
        """What brings it back on the command line, from the `other`."""
        if other is None or other.seeds == self.seeds:
            return f"--themes {self.number}"
        return f"--themes {self.number} with {'its --seeds' if self.seeds else '--seeds none'}"

    def pack(self) -> Any:
        return self if self.seeds else self.number

    @classmethod
    def unpack(cls, saved: Any) -> Self:
        number, seeds = (saved, ()) if isinstance(saved, int) else saved
        return cls(number, tuple((name, tuple(words)) for name, words in seeds))


@dataclass
class Annotations:
    # Each keeps its edits, so regrouping loses none.
    groupings: dict[Request, Grouping] = field(default_factory=dict)
    chosen: Request | None = None  # what "auto" stands for, once it is settled
    default_topic_names: list[str] | None = None  # fixed by an update, which shifts the words
    topic_edits: Edits = field(default_factory=Edits)
    # What the corpus does not keep itself, as it does the fields of an export.
    titles: list[str] | None = None
    metadata: dict[str, list[str]] = field(default_factory=dict)

    @property
    def grouping(self) -> Grouping | None:
        return self.groupings.get(self.chosen) if self.chosen else None

    def is_withheld(self, size: int) -> np.ndarray:
        """For each document, whether any grouping hides it. Regrouping must not publish it."""
        return np.any(
            [np.zeros(size, bool), *(one.is_hidden for one in self.groupings.values())], 0
        )

    def describe(self) -> dict[str, Any]:
        """All but the arrays and the documents' columns."""
        groupings = [[asked.pack(), *one.describe()] for asked, one in self.groupings.items()]
        return {
            "groupings": groupings,
            "chosen": self.chosen and self.chosen.pack(),
            "default_topic_names": self.default_topic_names,
            "topic_edits": self.topic_edits.pack(),
        }

    def pack(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        arrays = {}
        for asked, one in self.groupings.items():
            arrays[f"themes{asked.key}"] = one.memberships
            if one.overlaps is not None:
                arrays[f"overlaps{asked.key}"] = one.overlaps
        # Apart from the description, so that a command that needs no titles need not parse them.
        documents = json.dumps([self.titles, self.metadata]).encode()
        arrays["documents"] = np.frombuffer(documents, np.uint8)
        return {"annotations": self.describe()}, arrays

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
        groupings = {}
        for saved, *fields, edits in own["groupings"]:
            asked = Request.unpack(saved)
            fields += [Edits.unpack(edits), arrays.get(f"overlaps{asked.key}")]
            groupings[asked] = Grouping(arrays[f"themes{asked.key}"], *fields)
        size = len(description["ids"])
        if any(one.memberships.shape != (size, len(one)) for one in groupings.values()):
            raise ValueError("its themes disagree in shape")
        titles, metadata = json.loads(arrays["documents"].tobytes()) if documents else (None, {})
        edits = Edits.unpack(own["topic_edits"])
        chosen = own["chosen"] and Request.unpack(own["chosen"])
        return cls(groupings, chosen, own["default_topic_names"], edits, titles, metadata)
