"""Open a folder of results, and list its themes and topics. It needs only NumPy."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from jaxnrt.cli.terminal import say, show
from jaxnrt.models.model_file import Overview, read_overview
from jaxnrt.results.edits import apply_edits
from jaxnrt.results.files import JOURNAL, MODEL, OLD
from jaxnrt.themes.grouping import Annotations, Grouping
from jaxnrt.utils.text import printable

if TYPE_CHECKING:
    from jaxnrt.models.fitted import Fitted

WORDS_SHOWN, MORE_PHRASES, LINE_WIDTH = 10, 4, 100
# More topics than this would push the themes off the screen.
MOST_TOPICS_SHOWN = 25


def topics(result: Path, num_words: int, encoding: str) -> None:
    words, _, notes = overview = read_overview(model_file(result))
    heed_edits(result, notes, notes.default_topic_names or words.names(), encoding)
    if notes.grouping:
        show(f"{themes_text(notes.grouping)}\n")
    show(topics_text(overview, num_words))


def print_results(fitted: "Fitted") -> None:
    """The themes, and the topics if they are few."""
    parts = [themes_text(fitted.notes.grouping)] if fitted.notes.grouping else []
    if fitted.chain.num_topics <= MOST_TOPICS_SHOWN or not parts:
        parts.append(topics_text(fitted, WORDS_SHOWN))
    show("\n\n".join(parts))


def model_file(result: Path, must_be_folder: bool = False) -> Path:
    """It first undoes the work of a command that was killed while it replaced the files."""
    if (result / OLD / JOURNAL).exists():
        from jaxnrt.results.lock import claiming

        with claiming(result, [], [], False):
            pass
    if must_be_folder and result.is_file():
        raise ValueError(f"{result} is a file; give the --out folder of `jaxnrt fit`")
    path = result / MODEL if result.is_dir() else result
    if not path.exists():
        raise FileNotFoundError(f"{path} does not exist; give the --out folder of `jaxnrt fit`")
    return path


def heed_edits(
    result: Path, notes: Annotations, topic_names: Sequence[str], encoding: str = "utf-8"
) -> None:
    """For commands that only read the folder, and can do without its edits."""
    if result.is_dir():
        try:
            say(*apply_edits(result, notes, topic_names, encoding))
        except ValueError as error:
            say(f"warning: the names are those of the last report, since {error}")


def themes_text(grouping: Grouping) -> str:
    """One line for each theme: its name, and as many further phrases as fit."""
    has_stability, sizes, names = grouping.stability is not None, grouping.sizes, grouping.names
    lines = [f"theme   share  documents  {'stability  ' if has_stability else ''}name"]
    for theme in grouping.shown:
        stability = f"{grouping.stability_of(theme):9.2f}  " if has_stability else ""
        figures = f"{theme:5}  {sizes[theme] / sizes.sum():6.1%}  {sizes[theme]:9,}  {stability}"
        line, named = f"{figures}{names[theme]}", names[theme].split(", ")
        more = [phrase for phrase in grouping.phrases(theme) if phrase not in named][:MORE_PHRASES]
        while more and len(f"{line}  ({', '.join(more)})") > LINE_WIDTH:
            more.pop()
        lines.append(printable(f"{line}  ({', '.join(more)})" if more else line))
    return "\n".join(lines)


def topics_text(model: "Overview | Fitted", num_words: int) -> str:
    """One line for each topic, with its stability if there are several chains."""
    shares, scores, edits = model.words.shares, model.matching.stability, model.notes.topic_edits
    leading = [model.words.frequent(topic, num_words) for topic in range(len(shares))]
    # A wider gap sets phrases apart, and a line still splits into plain words.
    separator = "  " if any(" " in word for words in leading for word in words) else " "
    has_stability = not np.isnan(scores).all()
    lines = [f"topic   share  {'stability  ' if has_stability else ''}words"]
    for topic, words in enumerate(leading):
        if topic not in edits.hidden:
            stability = f"{scores[topic]:9.2f}  " if has_stability else ""
            name = f"{edits.names[topic]}: " if topic in edits.names else ""
            figures = f"{topic:5}  {shares[topic]:6.1%}  {stability}"
            lines.append(printable(f"{figures}{name}{separator.join(words)}"))
    return "\n".join(lines)
