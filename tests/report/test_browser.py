"""The page in headless Chromium."""

import csv
from pathlib import Path
from urllib.parse import quote
from xml.etree import ElementTree

import pytest
from selenium.webdriver import Keys

import jaxnrt
from jaxnrt.results.edits import apply_edits
from tests.report import by_hand
from tests.report.by_hand import NASTY
from tests.themes import field
from tests.themes.field import FIELD

FORMATS = Path(__file__).parents[1] / "models" / "formats"
TITLES = [
    "Multi-scale rivers: a user\u2019s guide (2nd ed.)",
    "Rats &amp; Rh&ocirc;ne boats",
    "Integration of rational curves",
    "河流与船的研究",
    *(f"Paper {number}" for number in range(4, 400)),
]
VIEWS = "map", "map/0", "theme/0/cited", "trends", "trends/venue", "citations", "citations/0/0"
VIEWS += "topics", "topic/1", "document/p7", "search/boat", "trust", ""


def open_field(page, width=1280, num_chains=1):
    model = field.model(num_chains)
    model.fitted_.notes.metadata["doi"] = [f"10.1000/A<{row}>#x" for row in range(400)]
    trend = {"year": FIELD.years, "venue": ["A", "B"] * 200}
    page.open(model, width, titles=TITLES, trend=trend, notices=["2 dropped"])
    return model.themes()


def test_from_the_field_down_to_one_paper_and_back(page):
    themes = open_field(page)
    assert page.texts("#view h1, #themes .named bdi") == [
        "4 themes in 400 documents",
        *themes.table.name,
    ]
    page.click("#themes a")
    page.click(".choices a:nth-child(2)")
    page.click(".rows + .tool")
    best = themes.documents(30, by="cited").iloc[0]
    assert page.texts(".rows .figure")[0] == f"cited by {best.cited_in_set} in this set"
    page.click(".rows li:nth-child(25) a")
    row = TITLES.index(page.texts("#view h1")[0])
    assert page.find("#doi").get_attribute("href") == f"https://doi.org/10.1000/A%3C{row}%3E%23x"
    citing = {f"Paper {a}" for a, b in FIELD.links if b == row}
    assert f"Cited by {len(citing)} document" in page.texts("#view h2")[-1]
    assert set(page.texts(".stack + .stack .card:last-child li a")) == citing
    similar = page.texts(".stack:first-child .card:last-child li .number")
    assert similar == ["0"] * 10
    page.back()
    assert page.texts(".choices [aria-current]") == ["Most cited in this set"]
    assert page.browser.execute_script("return scrollY") > 500
    page.go("theme/9")
    assert page.texts("#view h1") == ["Not in this report"]
    page.assert_sound()


@pytest.mark.parametrize(
    ("width", "num_chains"), [(375, 1), pytest.param(1280, 4, marks=pytest.mark.long)]
)
def test_every_view_fits_and_takes_few_tabs(page, width, num_chains):
    open_field(page, width, num_chains)
    for address in VIEWS:
        page.go(address)
        assert page.texts("#view h1") != ["Not in this report"]
        assert len(page.texts("#view :is(a:not([tabindex='-1']), button, svg.map)")) < 30
        page.assert_sound()
    verdict = "You can rely on the themes" if num_chains == 4 else "run only once"
    assert verdict in page.texts("#view .verdict")[0]
    page.go("trust")
    assert len(page.texts("#view polyline")) == num_chains
    assert page.texts("#view .notices li") == ["2 dropped"]


def test_a_flow_has_one_value_everywhere_and_its_citations_are_listed(page):
    themes = open_field(page)
    flow = themes.flows().query("source != target and citations > 0").iloc[0]
    figure = f"{flow.citations} citations{flow.lift:.{2 if flow.lift < 0.995 else 1}f}\u00d7 chance"
    for address in (f"theme/{flow.source}", f"theme/{flow.target}", "citations"):
        page.go(address)
        assert figure in page.texts(".figure")
    page.click(f"svg a[href='#/citations/{flow.source}/{flow.target}']")
    with open(
        page.download(".tools .tool", "citations-from-theme-*.csv"), encoding="utf-8-sig"
    ) as file:
        saved = {(row["source"], row["target"]) for row in csv.DictReader(file)}
    listed = themes.citations(flow.source, flow.target)
    assert saved == set(zip(listed.source, listed.target, strict=True))


def test_a_flow_has_no_ratio_where_chance_gives_under_one_citation(page):
    texts = ["river boat sail harbour " * 5] * 8 + ["violin cello piano concert " * 5] * 2
    links = [*((row, 0) for row in range(1, 8)), (8, 1), (2, 9)]
    corpus = jaxnrt.Corpus.from_texts(texts, links=links)
    page.open(model := jaxnrt.LDA(2, **field.QUICK).fit(corpus), themes=2)
    between = model.themes(2).flows().query("source != target")
    assert between.expected.tolist() == pytest.approx([8 / 9] * 2)
    page.go("citations")
    assert page.texts("#view .figure") == ["1 citationtoo few to compare"] * 2


def test_search_finds_what_people_type_and_paste(page):
    open_field(page)
    for words in ("multi scale rivers - a user's guide", "MULTISCALE river, users guide 2nd ed"):
        assert page.search(words) == [TITLES[0]]
    for words in (
        "rat",
        "rhone boat",
        "https://doi.org/10.1000/a%3C1%3E%23X",
        "doi:10.1000/A<1>#x",
    ):
        assert page.search(words) == ["Rats & Rhône boats"]
    assert page.search("integr") == [TITLES[2]]
    assert page.search("船") == [TITLES[3]]
    assert page.search("ation") == []
    page.search("paper")
    page.browser.execute_script(
        "for (let n = 0; n < 8; n++) arguments[0].click()", page.find(".rows + .tool")
    )
    assert len(page.texts("#view .stack:first-child li")) == 396
    page.go("")
    page.find("#search").send_keys("cello")
    page.wait("#view[data-address='#/search/cello']")
    assert page.texts("#view h2")[:2] == ["0 documents", "1 theme"]
    page.browser.back()
    page.wait("#themes")


def test_the_keyboard_reaches_a_theme_and_reads_the_map_on_screen(page):
    themes = open_field(page, 375)
    page.press(*[Keys.TAB] * 10, Keys.ARROW_DOWN, Keys.ENTER)
    assert page.texts("#view h1 bdi") == [themes.table.name[1]]
    page.go("map")
    page.press(*[Keys.TAB] * 4, *[Keys.ARROW_RIGHT] * 30)
    (title,), box = page.texts("#reading a"), page.find("#reading").rect
    assert 0 <= box["x"] <= 375 - box["width"]
    assert 0 <= box["y"] - page.browser.execute_script("return scrollY") <= 900 - box["height"]
    page.press(Keys.ENTER)
    assert page.texts("#view h1") == [title]


def test_text_stays_text_through_renaming_and_saving(page):
    model = by_hand.nasty()
    page.open(model, width=375, titles=NASTY, trend=NASTY, notices=NASTY[:2])
    for address in ("topics", "topic/0", "citations", "trust", f"document/{quote(NASTY[0], '')}"):
        page.go(address)
        page.assert_sound()
    assert page.texts("#view h1") == [NASTY[0]]
    assert NASTY[0] in page.search(NASTY[0])
    page.go("map/0")
    assert page.texts("svg.map .title")
    page.assert_sound()
    name = f'="a", {NASTY[0]}'
    for address in ("topic/0", "theme/0"):
        page.go(address)
        page.click(".note .tool")
        page.press(name, Keys.ENTER)
        assert page.texts("#view h1 bdi") == [name]
    with open(page.download(".card .tool", "theme-0-a-script-*.csv"), encoding="utf-8-sig") as file:
        assert {row["name"] for row in csv.DictReader(file)} == {f"'{name}"}
    page.go("trends")
    figure = ElementTree.parse(page.download(".tools .tool", "themes-by-group.svg"))
    assert any(text.startswith('="a", </script>') for text in figure.getroot().itertext())
    assert (
        page.download(".tools .tool:nth-child(2)", "themes-by-group.png").read_bytes()[1:4]
        == b"PNG"
    )

    leaves = "return dispatchEvent(new Event('beforeunload', {cancelable: true}))"
    for kind in ("themes", "topics"):
        assert not page.browser.execute_script(leaves)
        page.download(f"#save-{kind}", f"{kind}.csv")
    assert page.browser.execute_script(leaves)
    apply_edits(page.folder, model.fitted_.notes, model.fitted_.default_topic_names())
    assert (
        model.themes().statistics.grouping.edits.names
        == model.fitted_.notes.topic_edits.names
        == {0: name}
    )
    page.load(page.download("#save-page", "report.html"), 375)
    assert page.texts("#themes bdi")[0] == page.texts("#plain-themes td:nth-child(2)")[0] == name
    page.assert_sound()


@pytest.mark.parametrize(
    ("make", "address", "words"),
    [
        (lambda: jaxnrt.load(FORMATS / "version-1.npz"), "trust", "Every run found 3 topics"),
        (lambda: jaxnrt.load(FORMATS / "version-1-lda.npz"), "trust", "was set beforehand"),
        (lambda: jaxnrt.load(FORMATS / "version-1-rtm.npz"), "trends", "--trend-column"),
        (lambda: jaxnrt.load(FORMATS / "version-1-ctm.npz"), "trust", "another --seed"),
        (lambda: by_hand.small(links=None), "citations", "came without links"),
        (by_hand.one_topic, "citations", "No theme cites another"),
    ],
    ids=["nrt", "lda", "rtm", "ctm", "no links", "one topic"],
)
def test_every_kind_of_fit_has_a_page(page, make, address, words):
    page.open(model := make())
    assert len(page.texts("#themes li")) == len(model.themes())
    for view in ("theme/0", "topic/0", f"document/{model.ids_[-1]}", address):
        page.go(view)
        page.assert_sound()
    assert words in page.texts("main")[0]


@pytest.mark.long
def test_many_topics_and_documents_fit_a_phone(page):
    size = 50_000
    titles = [f"Paper {number} " + "long " * 100 for number in range(size)]
    page.open(by_hand.large(size, 300), 375, titles=titles, trend=range(size))
    assert (page.folder / "page.html").stat().st_size < 7e6
    assert len(page.search("paper 49999")) == 1
    for address in ("map", "topics", "citations", "trends", "document/49999"):
        page.go(address)
        page.assert_sound()
