"""Read a file of subjects and their words."""

import re
from pathlib import Path

from jaxnrt.readers.files import read_text
from jaxnrt.utils.wording import quoted

_FORM = "write a line for each subject, such as `Flow: vortex, vector field`"


def read_seeds(path: Path, encoding: str = "utf-8") -> dict[str, list[str]]:
    """The last colon of a line ends its name, which may have others."""
    seeds: dict[str, list[str]] = {}
    for number, line in enumerate(read_text(path, encoding).splitlines(), 1):
        if line.strip():
            name, _, words = map(str.strip, line.replace("\uff1a", ":").rpartition(":"))
            entries = list(filter(None, map(str.strip, re.split("[,;\t\uff0c\u3001]", words))))
            if not (name and entries):
                raise ValueError(f"{path}, line {number}, is {quoted(line)}; {_FORM}")
            seeds.setdefault(name, []).extend(entries)
    if not seeds:
        raise ValueError(f"{path} is empty; {_FORM}")
    return seeds
