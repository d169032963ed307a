import csv
import io
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jaxnrt.utils.text import as_text_cell, from_text_cell


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+2", "@SUM(A1)", " =1", "'=1+1"])
def test_a_formula_is_marked_as_text(text):
    assert as_text_cell(text) == f"'{text}"


@pytest.mark.parametrize(
    "text", ["007", "-12", "-0.5", "NA", "<b>x</b>", "a=b", "'tis", "a; b", ""]
)
def test_other_text_is_unchanged(text):
    assert as_text_cell(text) == text


@given(st.text("=+@-1a;,'\" \t\n\r", max_size=8))
def test_no_delimiter_makes_a_formula_and_the_text_comes_back(text):
    assert from_text_cell(as_text_cell(text)) == text
    csv.writer(line := io.StringIO()).writerow(["id", as_text_cell(text), "next"])
    for delimiter in ",;\t":
        for row in csv.reader(io.StringIO(line.getvalue(), newline=""), delimiter=delimiter):
            starts = [cell.lstrip() for cell in row]
            assert not [one for one in starts if re.match(r"[=+@]|-(?!1)", one)]
