"""Find out before a long fit, not after it, that its results cannot go into a folder."""

import errno
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import filelock

from jaxnrt.results.files import LOCK
from jaxnrt.results.record import mark_as_edited, read_record
from jaxnrt.results.staging import recover
from jaxnrt.utils.wording import examples


@contextmanager
def claiming(
    folder: Path,
    names: Sequence[str],
    inputs: Iterable[Path | None],
    overwrite: bool,
    outdated: Sequence[str] = (),
) -> Iterator[None]:
    """Make the folder, keep other commands out of it, and undo the work of one that was killed.

    `names` are the files to be written, and the `outdated` ones are deleted if they are ours.
    """
    with ExitStack() as held:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            # Making its file also shows that we can write here.
            held.enter_context(filelock.FileLock(folder / LOCK, blocking=False))
        except filelock.Timeout:
            raise OSError(
                f"another jaxnrt command is writing into {folder}; wait until it ends, or use "
                "another folder"
            ) from None
        except OSError as error:
            if error.errno not in (errno.ENOLCK, errno.EOPNOTSUPP):  # a drive without locks
                reason = "it is a file" if folder.is_file() else error.strerror or error
                message = f"cannot write into {folder} ({reason}); use another folder"
                raise OSError(message) from None
        try:
            recover(folder)
            _check_names(folder, names, outdated, inputs, overwrite)
            yield
        finally:
            with suppress(OSError):  # Windows deletes no open file, and there filelock does it
                (folder / LOCK).unlink()


def _check_names(
    folder: Path,
    names: Sequence[str],
    outdated: Sequence[str],
    inputs: Iterable[Path | None],
    overwrite: bool,
) -> None:
    remedy = "use another folder, or add --overwrite"
    taken = {path.resolve() for path in inputs if path}
    for path in (folder / name for name in names):
        if path.is_dir():
            raise ValueError(f"{path} is a folder, and results go there; use another folder")
    ours = read_record(folder)
    for name in (*names, *(name for name in outdated if name in ours)):
        if (folder / name).resolve() in taken:
            if not overwrite:
                raise ValueError(f"{folder / name} is an input file, and would be lost; {remedy}")
            mark_as_edited(folder, name)
    others = [name for name in names if (folder / name).exists() and name not in ours]
    if others and not overwrite:
        raise ValueError(
            f"results would replace {examples(others)} in {folder}, which jaxnrt did not write; "
            f"{remedy}"
        )
