"""Read what a user made of themes.csv and topics.csv. It needs only NumPy."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from jaxnrt.readers.delimited import read_delimited
from jaxnrt.readers.files import read_text
from jaxnrt.results.files import THEMES, TOPICS
from jaxnrt.results.record import is_as_written
from jaxnrt.themes.grouping import Annotations, Edits, Grouping, mark_of
from jaxnrt.utils.text import LONGEST_NAME, WITHHELD, from_text_cell, one_line
from jaxnrt.utils.wording import counted, quoted

Row = dict[str, str]
_WHOLE_NUMBER = re.compile(r"(\d+)(?:[.,]0+)?")
_NO, _YES = {"", "no", "n", "false", "0"}, {"yes", "y", "true", "1", "x", "hide", "hidden"}


def apply_edits(
    folder: Path, notes: Annotations, topic_names: Sequence[str], encoding: str = "utf-8"
) -> list[str]:
    """Put the files' edits in place of those in `notes`, and say what is new.

    `topic_names` are the default ones. After an error, `notes` is as it was.
    """
    topic_edits = _topic_edits(folder / TOPICS, notes.topic_edits, topic_names, encoding)
    notices = _apply_to_themes(folder / THEMES, notes, encoding)
    if topic_edits is not None:
        notices += _changes(TOPICS, "topic", notes.topic_edits, topic_edits)
        notices += _on_equal_topics(topic_edits, topic_names)
        notes.topic_edits = topic_edits
    return notices


def encoding_of(path: Path, encoding: str) -> str:
    """The user's `encoding` is that of the files which they saved. Ours are UTF-8."""
    if is_as_written(path):
        return "utf-8"
    data = path.read_bytes()
    is_utf8 = not data.isascii() and data.decode(errors="ignore").encode() == data
    if is_utf8 and read_text(path, encoding) != read_text(path):
        raise ValueError(
            f"{path} is UTF-8, so --encoding {encoding} would garble it; save both {THEMES} and "
            f"{TOPICS} as CSV UTF-8, and leave the option out"
        )
    return encoding


def _apply_to_themes(path: Path, notes: Annotations, encoding: str) -> list[str]:
    """A spreadsheet that stayed open may have saved the file of an earlier grouping."""
    if (current := notes.grouping) is None or (rows := _read_rows(path, "theme", encoding)) is None:
        return []
    requests = {one.mark: asked for asked, one in notes.groupings.items()}
    if not any(row.get("grouping") for row in rows):
        rows = _marked_by_phrases(rows, [current, *notes.groupings.values()])
    mark = _mark(rows, "grouping", [current.mark, *requests], path)
    grouping = current if mark == current.mark else notes.groupings[requests[mark]]
    edits = _theme_edits(_by_number(rows, "theme", len(grouping), path), grouping, path)
    notices, grouping.edits = _changes(THEMES, "theme", grouping.edits, edits), edits
    if grouping is not current:
        current.take_edits(grouping, notes.chosen.seeds if notes.chosen else ())
        notices.append(
            f"{THEMES} is of the earlier {counted(len(grouping), 'theme')}, which keep its edits: "
            f"{requests[mark].flags(notes.chosen)} brings them back. Its names also went to "
            "present themes of much the same documents."
        )
    return notices


def _marked_by_phrases(rows: list[Row], groupings: list[Grouping]) -> list[Row]:
    """A file of an earlier release has no mark. If its phrases fit no grouping, neither does it."""
    listed = {(row["theme"], from_text_cell(row["phrases"])) for row in rows if row.get("phrases")}
    if not listed:
        return rows
    fits = [
        sum((str(theme), "; ".join(own)) in listed for theme, own in enumerate(one.default_phrases))
        for one in groupings
    ]
    mark = groupings[fits.index(max(fits))].mark if max(fits) else "unknown"
    return [row | {"grouping": mark} for row in rows]


def _theme_edits(rows: dict[int, Row], grouping: Grouping, path: Path) -> Edits:
    edits, before, shown = Edits(), grouping.edits, grouping.names
    for theme, default in enumerate(grouping.default_names):
        row, name = rows.get(theme), before.names.get(theme)
        # A merged theme may show the name of a part, which the part takes along when it leaves.
        is_as_listed = row and theme not in before.merged_into and _is_among(row, [shown[theme]])
        if row and not is_as_listed and _name(row) != WITHHELD:
            name = "" if _is_among(row, [default]) else _name(row)
        if name:
            edits.names[theme] = name
        is_hidden = row is not None and _is_yes(row.get("hidden", ""), path)
        if row is None and theme in before.merged_into:  # the spare row of a merge was tidied away
            edits.merge([theme], before.merged_into[theme])
        elif row is None or (is_hidden and not row.get("merge_into")):
            edits.hidden.add(theme)
        elif is_hidden:
            raise ValueError(f"{path} both merges and hides theme {theme}; clear one of the cells")
        elif into := row.get("merge_into"):
            edits.merge([theme], _number(into, len(grouping), f"{path} merges theme {theme} into"))
    edited = replace(grouping, edits=edits)
    edited.merge_equal_names()
    if not edited.shown:
        raise ValueError(f"{path} hides every theme; keep a row, or delete the file to get it back")
    return edits


def _topic_edits(path: Path, before: Edits, defaults: Sequence[str], encoding: str) -> Edits | None:
    if (listed := _read_rows(path, "topic", encoding)) is None:
        return None
    _mark(listed, "fit", [mark_of(defaults)], path)
    rows, edits = _by_number(listed, "topic", len(defaults), path), Edits()
    for topic, row in rows.items():
        name = before.names.get(topic, "") if _name(row) == WITHHELD else _name(row)
        if name and not _is_among(row, [defaults[topic], _first_release_name(row)]):
            edits.names[topic] = name
    edits.hidden = {*range(len(defaults))} - {*rows} if rows else set()
    return edits


def _mark(rows: list[Row], column: str, known: list[str], path: Path) -> str:
    """One of the `known`. A file without any is taken to be of the first."""
    marks = {row[column].casefold() for row in rows if row.get(column)} or {known[0]}
    if len(marks) > 1 or not marks <= set(known):
        raise ValueError(
            f"{path} has rows of another fit or grouping, so its numbers mean something else; "
            "move it out of the folder"
        )
    return marks.pop()


def _first_release_name(row: Row) -> str:
    """What the first release wrote for a topic that the user had not named."""
    by_stem: dict[str, str] = {}
    for word in from_text_cell(row.get("distinctive_words", "")).split()[:6]:
        by_stem.setdefault(word.removesuffix("s"), word)
    return ", ".join(list(by_stem.values())[:3])


def _name(row: Row) -> str:
    return " ".join(from_text_cell(row["name"]).split())


def _is_among(row: Row, names: list[str]) -> bool:
    """As far as the page shows a name."""
    name = _name(row)
    return any(name in (one_line(one, len(one) + 1), one_line(one, LONGEST_NAME)) for one in names)


def _read_rows(path: Path, noun: str, encoding: str) -> list[Row] | None:
    """A spreadsheet may have sorted the rows, added some, or changed the delimiter."""
    if not path.exists():
        return None
    try:
        records = [one.cells for one in read_delimited(path, encoding_of(path, encoding))]
    except ValueError as error:
        if not isinstance(error.__context__, UnicodeError):
            raise
        remedy = f"save it as CSV UTF-8, or run `jaxnrt report {path.parent} --encoding cp1252`"
        raise ValueError(f"{path} is not {encoding} text; {remedy}") from None
    if not records:
        return None
    # The header is the first row that names one of our columns.
    keys = (["_".join(cell.casefold().split()) for cell in cells] for cells in records)
    for place, header in enumerate(keys, 1):
        if sum(map(bool, header)) > 1 and {noun, "name"} & set(header):
            records = records[place:]
            break
    else:
        remedy = "put it back, or delete the file"
        raise ValueError(f"{path} has no header with {noun!r} and 'name'; {remedy}")
    if "name" not in header and noun == "topic":  # as before topics had names
        return None
    for column in (noun, "name"):
        if column not in header:
            raise ValueError(f"{path} has no column {column!r}; put it back, or delete the file")
    rows = []
    for cells in records:
        row = dict.fromkeys(header, "") | dict(zip(header, cells, strict=False))
        if row[noun].casefold() == noun or not (row["name"] or _WHOLE_NUMBER.fullmatch(row[noun])):
            continue  # a blank row, a total, a remark or the header again
        if any(cells[len(header) :]):
            raise ValueError(
                f"{_naming(path, row, noun)} {row[noun]} in a row of too many cells; put quotes "
                "around it"
            )
        rows.append(row)
    return rows


def _by_number(rows: list[Row], noun: str, size: int, path: Path) -> dict[int, Row]:
    numbered: dict[int, Row] = {}
    for row in rows:
        said = _naming(path, row, noun)
        if (number := _number(row[noun], size, said)) in numbered:
            raise ValueError(f"{said} {number} again; use each number at most once")
        numbered[number] = row
    return numbered


def _naming(path: Path, row: Row, noun: str) -> str:
    return f"{path} gives the name {quoted(row['name'])} to {noun}"


def _number(cell: str, size: int, said: str) -> int:
    if not (number := _WHOLE_NUMBER.fullmatch(cell)) or int(number[1]) >= size:
        raise ValueError(f"{said} {quoted(cell)}; use the numbers from 0 to {size - 1}")
    return int(number[1])


def _is_yes(cell: str, path: Path) -> bool:
    if cell.casefold() not in _NO | _YES:
        raise ValueError(f"{path} has {quoted(cell)} under 'hidden'; write yes, or leave it empty")
    return cell.casefold() in _YES


def _changes(file: str, noun: str, before: Edits, after: Edits) -> list[str]:
    renamed = after.names.items() - before.names.items()
    merged = sorted(after.merged_into.items() - before.merged_into.items())
    parts = [f"{counted(len(renamed), noun)} renamed"] if renamed else []
    parts += [f"{noun} {one} merged into {into}" for one, into in merged]
    if hidden := sorted(after.hidden - before.hidden):
        parts.append(f"{counted(len(hidden), noun)} hidden ({_listed(hidden)})")
    return [f"{file}: {'; '.join(parts)}."] if parts else []


def _on_equal_topics(edits: Edits, defaults: Sequence[str]) -> list[str]:
    with_name = defaultdict(list)
    for topic, default in enumerate(defaults):
        with_name[edits.names.get(topic, default).casefold()].append(topic)
    return [
        f"{TOPICS}: topics {_listed(topics)} have one name but stay apart; only themes merge, "
        f"in {THEMES}."
        for topics in with_name.values()
        if len(topics) > 1 and edits.names.keys() & topics
    ]


def _listed(numbers: list[int]) -> str:
    return ", ".join(map(str, numbers[:10])) + (", ..." if len(numbers) > 10 else "")
