"""Split texts into tokens. The rules see each distinct piece of text between spaces only once."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse

from jaxnrt.corpus.names import as_ordered_list, is_missing, is_token_list
from jaxnrt.corpus.text.cleaning import ADDRESS_HINT, PARAGRAPH_BREAK
from jaxnrt.corpus.text.strings import (
    arrow,
    as_lists,
    as_numbers,
    concatenated,
    from_arrow,
    matches,
    to_arrow,
    to_arrow_lists,
)
from jaxnrt.corpus.text.tokens import BREAK, Tokens
from jaxnrt.corpus.text.words import MARKS, PLAIN, Rules
from jaxnrt.utils.threads import gather
from jaxnrt.utils.wording import quoted

Split = str | Callable[[str], Iterable[str]]
Text = str | list[str]
BATCH_LENGTH = 2**19  # in characters, or in the user's own tokens
BATCH_PIECES = 2**14


class _Batch(NamedTuple):
    places: np.ndarray  # each piece's place among the distinct ones of its batch
    starts: np.ndarray  # of each text in `places`, and the end of the last


def split_texts(texts: Iterable[Any], split: Split, rules: Rules) -> Tokens:
    if not (texts := as_ordered_list(texts, "texts")):
        raise ValueError("there are no texts; give at least one document")
    checked = (_checked_text(text, split) for text in texts)
    find_pieces = partial(_find_pieces, rules=rules if split == "words" else None)
    batches, distinct = zip(*gather(find_pieces, _batched(checked)), strict=True)
    firsts = np.cumsum([0, *map(len, distinct)])
    places, distinct = _distinct(concatenated(distinct))
    numbers_of, runs = _number_runs(distinct, split, rules)

    def spell_out(at: int) -> tuple[np.ndarray, np.ndarray]:
        own = arrow("take", numbers_of, places[firsts[at] : firsts[at + 1]])
        own = arrow("take", own, batches[at].places)
        starts = as_numbers(own.offsets)[batches[at].starts]
        return np.insert(as_numbers(own.values), starts[1:], BREAK), np.diff(starts) + 1

    numbers, lengths = zip(*gather(spell_out, range(len(batches))), strict=True)
    starts = np.concatenate([[0], *lengths]).cumsum()
    index_type = sparse.get_index_dtype(maxval=starts[-1])
    return Tokens(np.concatenate(numbers), starts.astype(index_type), runs)


def _batched(texts: Iterable[Text]) -> Iterator[list[Text]]:
    batch, length = list[Text](), 0
    for text in texts:
        if length >= BATCH_LENGTH:
            yield batch
            batch, length = [], 0
        batch.append(text)
        length += len(text)
    yield batch


def _find_pieces(texts: list[Any], rules: Rules | None) -> tuple[_Batch, pa.Array]:
    """With the distinct pieces. Without `rules`, the texts are lists of pieces."""
    if rules:
        texts = [PARAGRAPH_BREAK.sub(" . ", text) for text in rules.clean(texts)]
        pieces = arrow("utf8_split_whitespace", to_arrow(texts))
    else:
        pieces = to_arrow_lists(texts)
    places, distinct = _distinct(pieces.values)
    return _Batch(places, as_numbers(pieces.offsets)), distinct


def _distinct(strings: pa.Array) -> tuple[np.ndarray, pa.Array]:
    """The place of each among the distinct ones, and those."""
    encoded = arrow("dictionary_encode", strings)
    return as_numbers(encoded.indices), encoded.dictionary


def _number_runs(pieces: pa.Array, split: Split, rules: Rules) -> tuple[pa.Array, list[str]]:
    """For each piece a list of the numbers of its runs, and the runs in alphabetical order."""
    if split == "words":
        parts = (pieces[at : at + BATCH_PIECES] for at in range(0, len(pieces) + 1, BATCH_PIECES))
        runs_of = concatenated(gather(partial(_split_pieces, rules=rules), parts))
    else:
        runs_of = as_lists(np.arange(len(pieces) + 1, dtype=np.int32), pieces)
    places, runs = _distinct(concatenated([to_arrow([""]), runs_of.values]))
    order = as_numbers(arrow("array_sort_indices", runs))
    numbers_of = as_lists(runs_of.offsets, _inverse(order)[places[1:]])
    return numbers_of, from_arrow(arrow("take", runs, order))


def _split_pieces(pieces: pa.Array, rules: Rules) -> pa.Array:
    """A list of runs for each. Arrow splits the plain ones, and the rules the rest."""
    lower = arrow("ascii_lower", pieces)
    is_plain = matches(lower, PLAIN) & ~matches(lower, ADDRESS_HINT)
    plain, others = np.flatnonzero(is_plain), np.flatnonzero(~is_plain)
    # "(a.b" becomes "-.-a-.-b", ".-a-.-b" and "-a--b", in which each mark leaves one empty run.
    marked = arrow("replace_substring_regex", arrow("take", lower, plain), MARKS, "-.-")
    marked = arrow("replace_substring", arrow("ascii_trim", marked, "-"), ".", "")
    runs_of = (
        arrow("split_pattern", marked, "-"),
        to_arrow_lists(map(rules.split, from_arrow(arrow("take", pieces, others)))),
    )
    return arrow("take", concatenated(runs_of), _inverse(np.r_[plain, others]))


def _inverse(order: np.ndarray) -> np.ndarray:
    places = np.empty(len(order), np.int32)
    places[order] = np.arange(len(order))
    return places


def _checked_text(text: Any, split: Split) -> Text:
    """A list, unless our rules split it. A user's function may not be safe in other threads."""
    if isinstance(text, str):
        if callable(split):
            return _checked_tokens(split(text), "split must return")
        if split == "lists":
            raise ValueError(
                "these words were split by your own code, which a model does not keep; give a "
                "list of words for each text, split in the same way, or give counts"
            )
        return text if split == "words" else text.split()
    if is_missing(text) or (is_token_list(text) and len(text) == 0):
        return "" if split == "words" else []
    if is_token_list(text) and split != "words":
        return _checked_tokens(text, "each document must be")
    raise ValueError(
        f"texts must be strings, but one has type {type(text).__name__}: {quoted(text)}; "
        "decode bytes, and join lists of words with spaces"
    )


def _checked_tokens(tokens: Any, requirement: str) -> list[str]:
    """Less the blank ones, which segmenters give for spaces."""
    if isinstance(tokens, Iterable) and not isinstance(tokens, str):
        tokens = list(tokens)
        if all(isinstance(token, str) for token in tokens):
            return list(compress(tokens, map(str.strip, tokens)))
    raise ValueError(f"{requirement} a list of strings, not {quoted(tokens)}")
