"""The parser of delimited text, which commands also use without the other readers."""

import subprocess
import sys

import pytest

from jaxnrt.readers.delimited import read_delimited


@pytest.mark.parametrize("delimiter", ",;\t|")
def test_rows_keep_their_lines_whatever_the_delimiter(sample, delimiter):
    rows = [["theme", "name"], ["", ""], ["0", ' Boats, "sails"; oars '], ["1", "Violins"]]
    path = sample.write(
        "t.csv", f"\ufeffsep={delimiter}\n{sample.as_csv(rows, delimiter=delimiter)}"
    )
    assert read_delimited(path, "utf-8") == [
        (2, ["theme", "name"]),
        (4, ["0", 'Boats, "sails"; oars']),
        (5, ["1", "Violins"]),
    ]


def test_a_blank_file_has_no_rows(sample):
    assert read_delimited(sample.write("t.csv", "\n \n"), "utf-8") == []


@pytest.mark.parametrize(
    ("modules", "slow"),
    [
        (
            "readers.delimited corpus.notices corpus.text.terms corpus.bibliography",
            {"scipy", "pandas", "anyascii"},
        ),
        ("corpus.corpus readers.new_documents", {"pandas", "sklearn"}),
    ],
)
def test_what_the_quick_commands_import_is_light(modules, slow):
    imports = "".join(f"import jaxnrt.{name}; " for name in modules.split())
    command = [sys.executable, "-c", f"{imports}import sys; print(*sys.modules)"]
    assert not slow.intersection(subprocess.check_output(command, text=True).split())
