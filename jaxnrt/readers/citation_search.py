"""Go through the references of all documents, each distinct one once, and many on other cores."""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import Future
from functools import partial
from itertools import compress, count, islice
from typing import NamedTuple

import numpy as np

from jaxnrt.corpus.bibliography import Works
from jaxnrt.corpus.matching import IdIndex
from jaxnrt.corpus.notices import Notice
from jaxnrt.readers.citations import Matcher, parse_reference, split_references
from jaxnrt.readers.outside_works import Spellings, facts_of
from jaxnrt.utils.processes import Workers
from jaxnrt.utils.wording import counted, examples

Cells = Sequence[str | list[str]]
LENGTH_FOR_WORKER = 50_000_000  # characters of references, which repay its start
_PARTS = 50  # so that workers begin early and end together
BATCH = 1000  # references; one step at a time suits the processor's caches


class Citations(NamedTuple):
    pairs: np.ndarray  # (citing, cited) rows
    outside: Spellings
    notices: list[str]

    @classmethod
    def none(cls) -> "Citations":
        pairs = np.zeros((0, 2), int)
        return cls(pairs, Spellings([], facts_of(()), pairs), [])


class _Matches(NamedTuple):
    targets: np.ndarray  # a row that each reference fits, or -1
    is_named: np.ndarray  # by id or DOI
    several: dict[int, list[int]]  # the rows of those that fit more than one, by their number
    facts: np.ndarray  # of those that fit none


def find_citations(
    cells: Cells, works: Works, index: IdIndex, sources: Sequence[int] | None = None
) -> Citations:
    """`sources` has the row of each cell among the `works`."""
    if not any(cells):
        return Citations.none()
    with Workers() as workers:
        sources = range(len(cells)) if sources is None else sources
        return CitationSearch(cells, works, index, sources, workers).result()


class CitationSearch:
    """Any workers go on until `result` is asked for. The cells are not kept."""

    def __init__(
        self, cells: Cells, works: Works, index: IdIndex, sources: Sequence[int], workers: Workers
    ) -> None:
        workers.start(sum(map(len, cells)) // LENGTH_FOR_WORKER, partial(Matcher, works, index))
        # A paper is mostly cited in the same words.
        known: dict[str, int] = defaultdict(count().__next__)
        numbers, ends = array("i"), [0]
        self._texts, self._parts = list[str](), list[Future[_Matches]]()
        for batch in np.array_split(np.arange(len(cells)), _PARTS if workers.count else 1):
            for row in batch.tolist():
                texts = split_references(str(cells[row]), index.__contains__)
                numbers.extend(map(known.__getitem__, texts))
                ends.append(len(numbers))
            fresh = list(islice(reversed(known), len(known) - len(self._texts)))[::-1]
            self._parts.append(workers.submit(_match, fresh, len(self._texts)))
            self._texts += fresh
        self._workers = workers
        self._numbers = np.asarray(numbers)  # of each reference's text
        self._citing = np.repeat(np.array(sources, "i"), np.diff(ends))

    def result(self) -> Citations:
        if not self._parts[-1].done():
            self._workers.add()
        parts = [part.result() for part in self._parts]
        targets = np.concatenate([part.targets for part in parts])
        is_named = np.concatenate([part.is_named for part in parts])
        several = {at: rows for part in parts for at, rows in part.several.items()}
        texts, numbers, citing = self._texts, self._numbers, self._citing

        cited, ambiguous = targets[numbers], list[str]()
        for at in np.flatnonzero(np.isin(numbers, list(several))).tolist():
            first, *others = (row for row in several[numbers[at]] if row != citing[at])
            cited[at] = citing[at] if others else first
            if others:
                ambiguous.append(texts[numbers[at]])
        links = np.flatnonzero((cited >= 0) & (cited != citing))
        keys = citing[links].astype(np.int64) << 32 | cited[links]
        links = links[np.sort(np.unique(keys, return_index=True)[1])]

        is_outside = targets < 0
        places = np.cumsum(is_outside, dtype=np.int32) - 1
        outside = Spellings(
            list(compress(texts, is_outside.tolist())),
            np.concatenate([part.facts for part in parts]),
            np.column_stack([citing, places[numbers]])[cited < 0],
        )
        pairs = np.column_stack([citing[links], cited[links]]).astype(int)
        return Citations(pairs, outside, _notices(len(cited), is_named[numbers[links]], ambiguous))


def _match(matcher: Matcher, texts: list[str], first: int) -> _Matches:
    """The texts are numbered from `first`."""
    several, facts = dict[int, list[int]](), [facts_of(())]
    targets, is_named = np.full(len(texts), -1, np.int32), np.zeros(len(texts), bool)
    for start in range(0, len(texts), BATCH):
        references, outside = list(map(parse_reference, texts[start : start + BATCH])), []
        for at, reference in enumerate(references, start):
            named = matcher.by_name(reference)
            if rows := named or matcher.by_text(reference):
                targets[at], is_named[at] = rows[0], bool(named)
                if len(rows) > 1:
                    several[first + at] = rows
            else:
                outside.append(reference)
        facts.append(facts_of(outside))
    return _Matches(targets, is_named, several, np.concatenate(facts))


def _notices(num_references: int, is_named: np.ndarray, ambiguous: list[str]) -> list[str]:
    """`is_named` is of each link."""
    found, by_name = len(is_named), np.count_nonzero(is_named)
    summary = (
        f"{found:,} of {counted(num_references, 'reference')} cite a document of the set "
        f"({by_name:,} by id or DOI, {found - by_name:,} by their text); the others make no link"
    )
    notices: list[str] = [Notice.of(summary)]
    if ambiguous:
        summary = f"{counted(len(ambiguous), 'ambiguous reference')} left out, each fitting several"
        notices.append(Notice.of(f"{summary} documents", examples(ambiguous, 3)))
    return notices
