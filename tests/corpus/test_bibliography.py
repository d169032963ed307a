"""DOIs in running text."""

import pytest

from jaxnrt.corpus.bibliography import find_doi


@pytest.mark.parametrize(
    ("text", "doi"),
    [
        ("https://doi.org/10.5555/Silt.1", "10.5555/Silt.1"),
        ("(see 10.5555/a(2)b).", "10.5555/a(2)b"),
        ("10.5555/3.0.CO;2-X; 10.5555/b", "10.5555/3.0.CO;2-X"),
        ("Volume 10.5, page 3", ""),
    ],
)
def test_the_first_doi_is_found_bare(text, doi):
    assert find_doi(text) == doi
