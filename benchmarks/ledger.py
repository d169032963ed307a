"""Results kept on disk, so that a study of some hours can be stopped and taken up again."""

import json
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any


class Ledger:
    """One line of JSON for each finished job. Delete the file when the code changes."""

    def __init__(self, path: Path) -> None:
        self._path = path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()

    def results(self, work: Callable[..., Any], jobs: Iterable[tuple[Any, ...]]) -> list[Any]:
        return [self.result(work, *job) for job in jobs]

    def result(self, work: Callable[..., Any], *arguments: Any) -> Any:
        """`work(*arguments)`, unless the file has it."""
        job = f"{work.__name__}{arguments}"
        known = dict(map(json.loads, self._path.read_text(encoding="utf-8").splitlines()))
        if job not in known:
            known[job] = work(*arguments)
            print(job, known[job], file=sys.stderr)
            with self._path.open("a", encoding="utf-8") as file:
                print(json.dumps([job, known[job]]), file=file)
        return known[job]
