"""What the commands share in opening and showing a folder of results."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from jaxnrt.cli.terminal import say, show

if TYPE_CHECKING:
    from jaxnrt.models.base import TopicModel
    from jaxnrt.themes.annotations import Annotations

WORDS_SHOWN = 10
# More topics than this would push the themes off the screen.
MOST_TOPICS_SHOWN = 25
Result = Annotated[Path, Argument(metavar="DIR", help="A folder of results, or a model file.")]
Folder = Annotated[Path, Argument(metavar="DIR", help="A folder of results.")]
Overwrite = Annotated[
    bool,
    Option("--overwrite", help="Replace even files that jaxnrt did not write, keeping copies."),
]
NumberOfThemes = Annotated[
    int | None,
    Option("--themes", min=1, help="The number of themes.  [default: by the corpus's size]"),
]


def model_file(result: Path, must_be_folder: bool = False) -> Path:
    """It first undoes the work of a command that was killed while it replaced the files."""
    from jaxnrt.report.files import JOURNAL, MODEL, OLD

    if (result / OLD / JOURNAL).exists():
        from jaxnrt.report.claiming import claiming

        with claiming(result, [], [], False):
            pass
    if must_be_folder and result.is_file():
        raise ValueError(f"{result} is a file; give the --out folder of `jaxnrt fit`")
    path = result / MODEL if result.is_dir() else result
    if not path.exists():
        raise FileNotFoundError(f"{path} does not exist; give the --out folder of `jaxnrt fit`")
    return path


def heed_edits(
    result: Path, notes: "Annotations", topic_names: Sequence[str], encoding: str
) -> None:
    """For commands that only read the folder, and can do without its edits."""
    from jaxnrt.report.edit_files import apply_edits

    if result.is_dir():
        try:
            say(*apply_edits(result, notes, topic_names, encoding))
        except ValueError as error:
            say(f"warning: the names are those of the last report, since {error}")


def print_results(model: "TopicModel") -> None:
    """The themes, and the topics if they are few."""
    from jaxnrt.models.overview import Overview
    from jaxnrt.report.listing import themes_text, topics_text

    notes = model._annotations
    parts = [themes_text(notes.grouping)] if notes.grouping else []
    if model.num_topics_ <= MOST_TOPICS_SHOWN or not parts:
        overview = Overview.of(model._topic_words(), model.topic_stability_, notes, WORDS_SHOWN)
        parts.append(topics_text(overview))
    show("\n\n".join(parts))
