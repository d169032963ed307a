"""One author, venue or keyword under several spellings."""

import pytest

from jaxnrt.corpus.spellings import author_keys, keyword_keys, name_parts, venue_keys


def distinct(find_keys, *names):
    return len(set(find_keys([[name] for name in names]).values()))


@pytest.mark.parametrize(
    ("find_keys", "names"),
    [
        (author_keys, ("Quill, A.B.", "Quill AB", "QUILL, AB", "Ada B. Quill", "Quill, Ada Bea")),
        (author_keys, ("Mei-Lin Ho", "Ho, M.-L.", "Ho ML")),
        (author_keys, ("de la Peña, B.", "Bo de la Pena", "De La Pena B", "de la Peña, Bo, Jr.")),
        (author_keys, ("Słup, A.", "SLUP, ADA")),
        (venue_keys, ("The Journal of Tides & Silt", "JOURNAL OF TIDES AND SILT.")),
        (keyword_keys, ("Tidal flats", "tidal-flat", "Tidalflat", "Tidal flat (TF)", "TF")),
        (keyword_keys, ("Quill-Pen (QP) equation", "QP equations", "Quill\u2013Pen equation")),
    ],
)
def test_spellings_are_joined(find_keys, names):
    assert distinct(find_keys, *names) == 1


@pytest.mark.parametrize(
    ("find_keys", "names"),
    [
        (author_keys, ("Wang, Y", "Wang, YY", "Wang, YZ", "Wang")),
        (author_keys, ("Quill, Ada", "Quill, Abe", "Quill, A.")),
        (author_keys, ("王伟", "王芳", "?", "...")),
        (venue_keys, ("Tides A", "Tides B", "The", "&")),
        (keyword_keys, ("C", "C++", "C#", "2.5D", "25D", "Iron (II)", "Iron (III)", "Iron")),
        (keyword_keys, ("Tidal flat (TF)", "Tuning fork (TF)", "TF", "-", "は", "ば")),
    ],
)
def test_other_things_stay_apart(find_keys, names):
    assert distinct(find_keys, *names) == len(names)


def test_a_co_author_shows_whose_name_a_short_one_is():
    teams = ["Wang, Y", "Pen, C."], ["Wang, YY", "Pen C"], ["Wang, YZ", "Nib, D"]
    keys = author_keys(teams)
    assert keys["Wang, Y"] == keys["Wang, YY"] != keys["Wang, YZ"]
    keys = author_keys([*teams, ["Wang, Y", "Nib, D"]])
    assert len({keys["Wang, Y"], keys["Wang, YY"], keys["Wang, YZ"]}) == 3


def test_the_surname_is_found_in_any_order():
    names = "van Quill, Ada", "van Quill AB", "van Quill A.B.", "Ada B. van Quill", "A. van Quill"
    assert {name_parts(name)[0] for name in names} == {"van Quill"}
