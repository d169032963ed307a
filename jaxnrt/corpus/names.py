"""Ids, words, titles and column names as strings, from the values that users give."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeGuard

import numpy as np

from jaxnrt.utils.wording import counted, quoted

if TYPE_CHECKING:
    import pandas as pd

_LONGEST_TITLE = 160


def is_missing(value: Any) -> bool:
    """None, NaN, or one of pandas' marks for a gap."""
    if isinstance(value, str | list | int):
        return False
    import pandas as pd

    return pd.isna(value) is True


def as_name(value: Any) -> str:
    """A value as text, empty if missing. 7.0 is '7': a gap turns a pandas column into floats."""
    if isinstance(value, str):
        return str(value)
    if is_missing(value):
        return ""
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))
    return str(value)


def as_title(text: Any) -> str:
    """The start of a text or of a list of tokens, on one line."""
    if isinstance(text, list | tuple | np.ndarray):
        text = " ".join(text[:_LONGEST_TITLE])
    most_words = _LONGEST_TITLE // 2 + 1
    start = " ".join(as_name(text).split(maxsplit=most_words)[:most_words])
    return start if len(start) <= _LONGEST_TITLE else start[: _LONGEST_TITLE - 1].rstrip() + "…"


def as_ordered_list(values: Any, argument: str) -> list[Any]:
    """The items of a collection whose order means something."""
    is_table = getattr(values, "ndim", 1) != 1
    if is_table or isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise ValueError(f"{argument} must be a flat list, in order, not a {type(values).__name__}")
    if isinstance(values, set | frozenset):
        raise ValueError(f"{argument} must be a list: a set has no order")
    return list(values)


def first_repeat(names: Sequence[str]) -> tuple[int, int] | None:
    """The two positions of the first name that comes twice."""
    seen: dict[str, int] = {}
    for position, name in enumerate(names):
        if seen.setdefault(name, position) != position:
            return seen[name], position
    return None


def distinct_names(values: Any, size: int, argument: str, noun: str) -> tuple[str, ...]:
    """One name for each of `size` documents or words; their numbers by default."""
    if values is None:
        return tuple(map(str, range(size)))
    names = tuple(map(as_name, as_ordered_list(values, argument)))
    if len(names) != size:
        raise ValueError(
            f"{argument} has length {len(names):,} for {counted(size, noun)}; give one for each"
        )
    if "" in names:
        raise ValueError(f"{argument}[{names.index('')}] is missing; every {noun} needs a name")
    if repeat := first_repeat(names):
        raise ValueError(
            f"{argument} has a duplicate, {quoted(names[repeat[0]])}, at positions "
            f"{repeat[0]} and {repeat[1]}; rename or remove one"
        )
    return names


def column_key(name: Any) -> str:
    """What the spellings of a column's name share."""
    return " ".join(str(name).replace("_", " ").casefold().split())


def is_token_list(text: Any) -> bool:
    return isinstance(text, list | tuple | np.ndarray)


def is_frame(value: Any) -> TypeGuard["pd.DataFrame"]:
    """Without importing pandas, which is slow."""
    return "pandas" in sys.modules and isinstance(value, sys.modules["pandas"].DataFrame)
