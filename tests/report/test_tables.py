import pytest

from jaxnrt.report.text import as_text_cell


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+2", "@SUM(A1)", "\t=1", " =1", "'=1+1"])
def test_a_formula_is_marked_as_text(text):
    assert as_text_cell(text) == f"'{text}"


@pytest.mark.parametrize("text", ["007", "-12", "-0.5", "NA", "<b>x</b>", "a=b", "'tis", ""])
def test_other_text_is_unchanged(text):
    assert as_text_cell(text) == text
