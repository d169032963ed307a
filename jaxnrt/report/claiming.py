"""Find out before a long fit, not after it, that its results cannot go into a folder."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from jaxnrt.report.files import LOCK
from jaxnrt.report.record import mark_as_edited, read_record
from jaxnrt.report.staging import recover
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
            # It also shows that we can write here. TemporaryFile would try for ever on Windows.
            held.enter_context(_locked(folder / LOCK))
        except BlockingIOError:
            raise OSError(
                f"another jaxnrt command is writing into {folder}; wait until it ends, or use "
                "another folder"
            ) from None
        except OSError as error:
            reason = "it is a file" if folder.is_file() else error.strerror
            raise OSError(f"cannot write into {folder} ({reason}); use another folder") from None
        recover(folder)
        _check_names(folder, names, outdated, inputs, overwrite)
        yield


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


if sys.platform == "win32":

    @contextmanager
    def _locked(path: Path) -> Iterator[None]:
        """Windows deletes no file that is open, so one that can be deleted was left by a kill."""
        try:
            path.unlink(missing_ok=True)
        except PermissionError:
            raise BlockingIOError from None
        file = path.open("xb")
        try:
            yield
        finally:
            file.close()
            path.unlink(missing_ok=True)

else:
    import fcntl

    @contextmanager
    def _locked(path: Path) -> Iterator[None]:
        """The system frees the lock of a process that is killed, so a file left over is no bar."""
        with path.open("ab") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise
            except OSError:  # some network drives have no locks
                pass
            if not (path.exists() and os.path.samestat(os.fstat(file.fileno()), path.stat())):
                raise BlockingIOError  # its holder deleted it just after we opened it
            try:
                yield
            finally:
                path.unlink(missing_ok=True)
