"""Which document the free text of a reference cites."""

import pytest

from jaxnrt.corpus.bibliography import Works
from jaxnrt.corpus.matching import IdIndex
from jaxnrt.readers.citation_search import find_citations
from jaxnrt.readers.citations import Matcher, parse_reference

LONG = "Frost damage in young apple trees on northern slopes"
# Title, year, authors, venue, DOI, volume, page.
RECORDS = [
    (f"{LONG}: part I", "2001", "van Søren, A; Roe, J", "Orchard Science", "10.5555/a", "7", "101"),
    ("Address", "2004", "Wang Y.", "Orchard Science", "", "10", "1"),
    ("Pears, plums and hail", "2015", "Ada B. Müller", "Open Fruit", "10.5555/c", "3", "e44"),
    ("Nets against hail in cherry orchards", "2015", "Müller, A", "Open Fruit", "", "3", "e45"),
    ("Robots that pick", "2019", "Okafor, N", "Conference on Farm Robots", "", "", "55"),
    ("Drones that spray", "2021", "Okafor, N", "Open Fruit", "", "9", "104417"),
]


def works_of(records):
    blanks = [""] * len(records)
    return Works(*map(list, zip(*records, strict=True)), blanks, blanks)


def rows_of(text, records):
    matcher, reference = Matcher(works_of(records), index_of(records)), parse_reference(text)
    return sorted(matcher.by_name(reference) or matcher.by_text(reference))


def index_of(records):
    return IdIndex([f"p{row}" for row in range(len(records))])


@pytest.mark.parametrize(
    ("reference", "rows"),
    [
        ("p1", [1]),
        ("Anything at all (1990), https://doi.org/10.5555/A.", [0]),
        ("Nobody N, 1990, ELSEWHERE, DOI [10.5555/zero, DOI 10.5555/A]", [0]),
        ("VANSOREN A, 2001, ORCHARD SCI, V7, P101", [0]),
        ("Soren Ada, 2002, ORCHARD SCI, V7, P101", [0]),
        ("van Soren A, 2000, ORCHARD SCI", [0]),  # online first
        ("Roe J, 2001, ORCHARD SCI, V7, P101", [0]),
        ("[Anonymous], 2001, ORCHARD SCI, V7, P101", [0]),
        ("Other X, 2004, ORCHARD SCI, V10, P1", []),  # each issue has a page 1
        ("van Soren A, 2001, ORCHARD SCI, V7, P300", []),
        ("van Soren B, 2001, ORCHARD SCI", []),
        ("van Soren A, 2001, SOIL BIOL", []),
        ("van Soren A, 2001, ORCHARD SCI, V7, DOI 10.5555/another", []),
        ("Muller A, 2015, OPEN FRUIT, V3, ARTN e44", [2]),
        ("Muller A, 2015, OPEN FRUIT, V3", [2, 3]),
        ("Okafor N, 2019, CONF FARM ROBOT, P55", [4]),
        ("Okafor N, 2018, CONF FARM ROBOT", []),
        (f"Van Soren A., Roe J., {LONG} - Part I, Orchard Sci., (2001)", [0]),
        (f"Vansorren A., {LONG}: Part I (2001) Orchard Sci", [0]),
        ("van Søren, A., Frost damages (2001) Orchard Sci, 7 (2), pp. 101-9", [0]),
        (f"van Søren A., {LONG}: part II, Orchard Science, 7, 3, pp. 200-210, (2001)", []),
        (f"van Søren A., {LONG}: part I, Workshop Notes, 2, pp. 5-9, (2001)", []),
        ("Müller, A. B. (2015). Pears, plums and hail. Open Fruit, 3.", [2]),
        ("Muller A., Nets against hail in cherry orchard, Open Fruit, (2015)", [3]),
        ("van Søren, A., (2002) Orchard Sci, 7-8, p. 101", [0]),
        ("(2001) Orchard Science, 7, p. 101", [0]),
        ("Other, X., Preface (2004) Orchard Science, 10, p. 1", []),
        ("Okafor, N., (2021) Open Fruit, 9, 104417", [5]),
        ("Wang Y., Address, Orchard Science, (2004)", [1]),
        ("Smith J., Address, Orchard Science, (2004)", []),
        ("Wang Y., Address, Orchard Science, (1994)", []),
        ("Wang Y., Address to the growers, Orchard Science, (2004)", []),
    ],
)
def test_a_reference(reference, rows):
    assert rows_of(reference, RECORDS) == rows


def test_an_ambiguous_reference_is_left_out_and_counted():
    cells = ["", "", "", "", "Muller A, 2015, OPEN FRUIT, V3;p0; Nobody N, 1990, ELSEWHERE", ""]
    pairs, _, notices = find_citations(cells, works_of(RECORDS), index_of(RECORDS))
    assert pairs.tolist() == [[4, 0]]
    assert notices[0].startswith("1 of 3 references")
    assert notices[1].startswith("1 ambiguous reference left out")


def test_the_work_for_a_reference_does_not_grow_with_its_namesakes(monkeypatch):
    size, graded, grade = 300, [], Matcher._grade
    records = [
        (f"Survey {n}", "2020", "Wang, Y", "Fruit", "", "1", str(n + 1)) for n in range(size)
    ]
    cells = [f"Wang Y, 2020, FRUIT, V1, P{n}; Wang Y, 2020, FRUIT" for n in range(size)]
    monkeypatch.setattr(Matcher, "_grade", lambda *all: graded.append(1) or grade(*all))
    pairs = find_citations(cells, works_of(records), index_of(records)).pairs
    assert pairs.tolist() == [[n, n - 1] for n in range(1, size)]
    assert len(graded) <= size


@pytest.mark.parametrize(
    ("reference", "rows"),
    [
        ("Лунин Д.Ю., Морозы в молодых яблоневых садах, Садоводство, (2011)", [0]),
        ("Лунин Д.Ю., Обрезка груши весной, Садоводство, (2011)", []),
        ("王小明, 苹果园的霜冻防治方法研究, 果树学报, (2012)", [1]),
        ("Lunin D., Hail nets for cherries, Orchards, (2013)", [2]),
    ],
)
def test_titles_in_other_scripts(reference, rows):
    records = [
        ("Морозы в молодых яблоневых садах", "2011", "Лунин Д.Ю.", "", "", "", ""),
        ("苹果园的霜冻防治方法研究", "2012", "王小明", "", "", "", ""),
        ("Hail nets for cherries [Сетки для вишни]", "2013", "Lunin D.", "", "", "", ""),
    ]
    assert rows_of(reference, records) == rows


@pytest.mark.parametrize("title", ["Tides in harbours", "Tides of 1953"])
def test_an_issue_of_four_digits_is_not_the_year(title):
    assert parse_reference(f"Quill, A., {title} (2003) Nature, 424 (6947), pp. 1-4").year == "2003"
    assert (
        parse_reference("Quill, A., Tides (2011) Phil. Trans., 369 (1950), pp. 1-4").year == "2011"
    )
