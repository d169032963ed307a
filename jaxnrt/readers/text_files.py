"""Plain text as a table: a folder with a file for each document, or a file with a line for each."""

from pathlib import Path, PurePosixPath

from jaxnrt.corpus.names import first_repeat
from jaxnrt.corpus.notices import warn_dropped
from jaxnrt.readers.archives import list_files, read_files
from jaxnrt.readers.files import decode, read_text, split_lines
from jaxnrt.readers.notes import MARKDOWN_SUFFIXES, read_notes
from jaxnrt.readers.tables import Record, Sheet
from jaxnrt.utils.wording import counted, examples, quoted

TEXT_SUFFIXES = ".txt", ".text", ".rst", *MARKDOWN_SUFFIXES
# The second kind counts only without the first, beside which it is a licence or a report.
_KINDS_OF_TEXT = TEXT_SUFFIXES, (".html", ".htm", "")


def lines_sheet(path: Path, encoding: str, skip_rows: int) -> Sheet:
    """A blank line is an empty document, so that the later ones keep their numbers."""
    lines = split_lines(read_text(path, encoding))[skip_rows:]
    rows = [Record(skip_rows + row + 1, [str(row), text]) for row, text in enumerate(lines)]
    return Sheet(str(path), [Record(0, ["id", "text"]), *rows], has_header=True)


def folder_sheet(
    path: Path, encoding: str, reads_markdown: bool
) -> tuple[Sheet, list[tuple[str, str]]]:
    """The columns id, text and folder, in the order of the ids; and the links among notes."""
    names, notices = _text_files(path)
    files = list(map(PurePosixPath, names))
    ids = [file.stem for file in files]
    if repeat := first_repeat(ids):
        ids = _relative_stems(files)
        if clash := first_repeat(ids):
            both = " and ".join(quoted(names[position]) for position in clash)
            raise ValueError(f"{path}: {both} would have the same id; rename or remove one")
        example = quoted(ids[repeat[0]])
        notices.append(f"file names repeat, so ids include the folder, as in {example}")
    texts = {
        name: decode(data, encoding, f"{path}/{name}") for name, data in read_files(path, names)
    }
    pairs = []
    if reads_markdown:
        texts, links, link_notices = read_notes({name: texts[name] for name in names})
        pairs = [(ids[source], ids[target]) for source, target in links]
        notices += link_notices
    cells = zip(ids, map(texts.get, names), (file.parent.name for file in files), strict=True)
    rows = [Record(number, list(row)) for number, row in enumerate(sorted(cells), 1)]
    header = Record(0, ["id", "text", "folder"])
    return Sheet(str(path), [header, *rows], "file", has_header=True, notices=tuple(notices)), pairs


def skipped_files(names: list[str]) -> list[str]:
    notice = f"{counted(len(names), 'file')} of other kinds skipped: {examples(names)}"
    return [warn_dropped(notice)] if names else []


def _text_files(path: Path) -> tuple[list[str], list[str]]:
    """Their names, and a notice of the other files."""
    names = sorted(list_files(path))
    suffixes = {name: PurePosixPath(name).suffix.lower() for name in names}
    for kind in _KINDS_OF_TEXT:
        if texts := [name for name in names if suffixes[name] in kind]:
            others = [name for name in names if suffixes[name] not in kind]
            return texts, skipped_files(others)
    raise ValueError(
        f"{path} holds no .txt files{', only ' + examples(names) if names else ''}; give a folder "
        "with a text file for each document, or the path of one table"
    )


def _relative_stems(files: list[PurePosixPath]) -> list[str]:
    """Without the folder that an archive wraps around them all."""
    stems = [(*file.parent.parts, file.stem) for file in files]
    while len({parts[0] for parts in stems}) == 1 and min(map(len, stems)) > 1:
        stems = [parts[1:] for parts in stems]
    return ["/".join(parts) for parts in stems]
