"""Read links from a column that lists each document's references."""

import re
from collections.abc import Iterator, Sequence

from jaxnrt.corpus.matching import IdIndex

_SEPARATORS = (";", "|", ",")
# How pandas writes a column of Python lists.
_PRINTED_LIST = re.compile(r"\[(.*)\]", re.DOTALL)
_PRINTED_ITEM = re.compile(r"""'([^']*)'|"([^"]*)"|([^\s,;]+)""")
_MOST_SEPARATORS_IN_AN_ID = 4


def reference_pairs(
    sources: Sequence[str], cells: Sequence[str | list[str]], index: IdIndex
) -> list[tuple[str, str]]:
    """(citing id, cited id) for each reference. `index` has the ids that may be cited."""
    separator = _separator([cell for cell in cells if isinstance(cell, str)], index)
    # In Reddit's parent_id, t1_ comes before the id of a comment and t3_ before that of a post.
    prefixes = {
        source: "t1_" if cell else "t3_" for source, cell in zip(sources, cells, strict=True)
    }

    def bare(target: str) -> str:
        kind, name = target[:3], target[3:]
        is_prefixed = kind in ("t1_", "t3_") and target not in index
        return (
            name if is_prefixed and prefixes.get(name, kind) == kind and name in index else target
        )

    return [
        (source, bare(target))
        for source, cell in zip(sources, cells, strict=True)
        for target in _split(cell, separator, index)
        if target
    ]


def _separator(cells: list[str], index: IdIndex) -> str:
    """One for the whole column, so that 'Smith, 12, 2001; ...' does not cite document 12."""
    lists = [cell for cell in cells if cell not in index]
    if found := next((mark for mark in _SEPARATORS if any(mark in cell for cell in lists)), None):
        return found
    are_ids = [word in index for cell in lists if " " in cell for word in cell.split()]
    return " " if 2 * sum(are_ids) > len(are_ids) else ";"


def _split(cell: str | list[str], separator: str, index: IdIndex) -> list[str]:
    if isinstance(cell, list):
        return cell
    if cell in index:
        return [cell]
    if printed := _PRINTED_LIST.fullmatch(cell):
        return ["".join(groups) for groups in _PRINTED_ITEM.findall(printed[1])]
    return [
        name
        for line in cell.splitlines()
        for name in _rejoin(line.split(separator), separator, index)
    ]


def _rejoin(pieces: list[str], separator: str, index: IdIndex) -> Iterator[str]:
    """Mend the ids that hold the separator, as older DOIs hold a semicolon."""
    start = 0
    while start < len(pieces):
        end = start + 1
        if pieces[start].strip() not in index:
            ends = range(end + 1, min(len(pieces), end + _MOST_SEPARATORS_IN_AN_ID) + 1)
            end = next((stop for stop in ends if separator.join(pieces[start:stop]) in index), end)
        yield separator.join(pieces[start:end]).strip()
        start = end
