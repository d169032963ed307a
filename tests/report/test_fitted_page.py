"""The page of a fit from the command line, as a reviewer uses it in headless Chromium."""

import os
import re
import shutil
from collections import Counter
from functools import cache
from urllib.parse import quote

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.ui import Select

import jaxnrt
from jaxnrt.cli import main
from jaxnrt.models.verdict import grade
from tests.report import fits
from tests.report.fits import LONG_TITLE, PAPERS

TITLES = [title for title, *_ in PAPERS]
NO_DATA = pytest.mark.skipif(not os.environ.get("JAXNRT_DATA"), reason="JAXNRT_DATA is not set")
FIELD, VISPUB = "field", pytest.param("vispub", marks=[pytest.mark.long, NO_DATA])
SIMILAR = ".stack:first-child .card:last-child li a"


def on(*corpora):
    return pytest.mark.parametrize("folder", corpora, indirect=True)


@pytest.fixture(scope="module")
def fit_once(tmp_path_factory):
    return cache(lambda name: getattr(fits, name)(tmp_path_factory.mktemp(name) / "result"))


@pytest.fixture
def folder(request, fit_once, page, tmp_path):
    """A copy of its own, whose report is open."""
    own = shutil.copytree(fit_once(request.param), tmp_path / "result")
    page.load(own / "report.html")
    yield own
    page.assert_sound()


@on(FIELD)
def test_a_plain_tables_authors_and_venues_are_shown_and_found(page, folder):
    assert sorted(page.search("Shneiderman")) == sorted([TITLES[2], TITLES[5]])
    for name in ("Ben Shneiderman", "Shneiderman, Ben", "B. Shneiderman", "shneiderman b"):
        assert page.search(name) == [TITLES[2]]
    assert page.texts("#view li .small")[0] == "Johnson, B.; Shneiderman, B. · 2001 · Vis"
    for words, row in {
        "A. Shneiderman": 5,
        "Jarke van Wijk": 3,
        "Ma, K.-L.": 4,
        "Robert O'Brien": 1,
        "annals of sailing": 5,
    }.items():
        assert page.search(words) == [TITLES[row]]
    assert page.search("Jan Muller") == ["Fe3O4 in E. coli at x<y"]
    assert "authors" in page.find("#search").get_attribute("placeholder")


@on(FIELD)
def test_the_search_joins_word_forms_and_ranks_near_matches(page, folder):
    assert page.search("hierarchical edge bundling") == [TITLES[0]]
    assert page.texts("#view h2")[:2] == ["1 document", "Near matches"]
    assert page.texts(".stack:first-child li a") == TITLES[:2]
    assert page.search("flow visualisation") == TITLES[4:6]
    for words in ("tree map", "treemap", "Tree-Maps"):
        assert sorted(page.search(words)) == sorted(TITLES[2:4])
    for words in ("cushion treemaps for sailors", "cushoin treemaps"):
        assert page.search(words)[0] == TITLES[3]
        assert page.texts("#view h2")[0] == "Near matches"
    assert page.search("zebra") == []


@on(FIELD)
def test_a_doi_is_found_within_any_text(page, folder):
    for pasted in (
        "Doe (2003), doi:10.1000/field.12.",
        "[12](https://doi.org/10.1000/FIELD.12)",
        "https://example.org/find?doi=10.1000%2FField.12&from=list",
        "doi = {10.1000/Field.12},",
    ):
        assert page.search(pasted) == ["Paper 12"]
    assert page.search("10.1000/Field.1234") == []


@on(FIELD)
def test_titles_are_whole_and_have_no_formatting_tags(page, folder):
    assert page.search("estuary") == [LONG_TITLE]
    assert page.search("Fe3O4") == ["Fe3O4 in E. coli at x<y"]
    assert main(["report", str(folder)]) == 0  # doc_info.csv must not pass for an edit
    page.load(folder / "report.html")
    page.go("document/p7")
    assert page.texts("#view h1") == [LONG_TITLE]
    page.open(jaxnrt.load(folder / "model.npz"), titles=[TITLES[6], *[""] * 399])  # as they came
    assert page.search("Fe3O4") == ["Fe₃O₄ in E. coli at x<y"]


@on(VISPUB)
def test_the_searches_of_a_reader_of_vispub(page, folder):
    by_surname = page.search("Shneiderman")
    assert len(by_surname) == 14
    assert page.search("Ben Shneiderman") == by_surname
    for words, first in {
        "hierarchical edge bundling": "Hierarchical Edge Bundles",
        "Holten (2006), doi:10.1109/TVCG.2006.147.": "Hierarchical Edge Bundles",
        "tree map": "Tree-maps: a space-filling approach",
        "paralel coordinates": "Parallel coordinates: a tool",
    }.items():
        assert page.search(words)[0].startswith(first)
    found = page.search("flow visualisation")
    assert len(found) == 20
    assert all(re.search(r"\bflow.visuali", title, re.IGNORECASE) for title in found)


@on(FIELD)
def test_words_and_links_make_documents_similar(page, folder):
    """In this table, neither the titles nor these citations have to do with the topics."""
    for row, other in {2: TITLES[3], 3: TITLES[2], 6: LONG_TITLE}.items():
        page.go(f"document/p{row}")
        assert other in page.texts(SIMILAR)


@on(VISPUB)
def test_papers_on_treemaps_are_similar_to_the_first(page, folder):
    page.go(f"document/{quote('10.1109/VISUAL.1991.175815', '')}")
    assert any("treemap" in title.lower() for title in page.texts(SIMILAR))


def merge(page, theme, into):
    page.go(f"theme/{theme}")
    page.tool("Merge")
    Select(page.find("#into")).select_by_value(str(into))
    page.tool("Merge")


@on(FIELD, VISPUB)
def test_edits_in_the_page_apply_to_the_folder(page, folder):
    before = jaxnrt.load(folder / "model.npz").themes().table
    merge(page, 3, 2)
    merge(page, 2, 0)
    page.tool("Rename")
    page.press("=Ships & <b>boats</b>", Keys.ENTER)
    page.go("theme/1")
    page.tool("Hide")
    assert "jaxnrt report FOLDER" in page.find("#saving").text
    shown = page.texts("#view h1, #themes .named, #themes .figure")
    shutil.move(page.download("#save-themes", "themes.csv"), folder / "themes.csv")
    page.go("theme/3")
    assert page.browser.current_url.endswith("#/theme/0")

    assert main(["report", str(folder)]) == 0
    after = jaxnrt.load(folder / "model.npz").themes().table
    assert set(after.index) == set(before.index) - {1, 2, 3}
    assert after.name[0] == "=Ships & <b>boats</b>"
    assert after.documents[0] == before.documents[[0, 2, 3]].sum()
    page.load(folder / "report.html")
    assert page.texts("#view h1, #themes .named, #themes .figure") == shown
    for old, new in {
        "theme/3/cited": "theme/0/cited",
        "map/2": "map/0",
        "citations/2/3": "citations/0/0",
    }.items():
        page.go(old)
        assert page.browser.current_url.endswith(f"#/{new}")
    page.go("theme/2")
    assert page.texts("#view h1 bdi") == [after.name[0]]
    page.go("theme/1")
    assert page.texts("#view h1") == ["Not in this report"]


@on(FIELD, VISPUB)
def test_a_merged_theme_has_the_figures_that_the_command_gives_it(page, folder):
    def figures():
        page.go("theme/0")
        # The command also tests the trend, and so may put a badge before the shares.
        shares = re.findall(r"[\d.]+% in \d{4}", page.texts("#view .stack + .stack")[0])
        return shares, sorted(page.texts("#view .figure:has(a[href^='#/citations'])"))

    merge(page, 1, 0)
    shown = figures()
    assert all(shown)
    shutil.move(page.download("#save-themes", "themes.csv"), folder / "themes.csv")
    assert main(["report", str(folder)]) == 0
    page.load(folder / "report.html")
    assert figures() == shown


@on(FIELD, VISPUB)
def test_topics_of_a_hidden_theme_are_counted_apart_from_those_listed(page, folder):
    def counts():
        page.go("topics")
        (heading,), (note,) = page.texts("#view h1"), page.texts("#view > .note")
        listed = page.texts("#view .number.topic")
        assert int(heading.split()[0]) == len(listed)
        hidden = re.search(r"(\d+) (?:is|are) hidden", note)
        return len(listed), int(hidden[1]) if hidden else 0

    (total, _), table = counts(), jaxnrt.load(folder / "model.npz").themes().table
    theme = table.topics.map(len).idxmax()
    page.go(f"theme/{theme}")
    page.tool("Hide")
    expected = total - len(table.topics[theme]), len(table.topics[theme])
    assert counts() == expected
    shutil.move(page.download("#save-themes", "themes.csv"), folder / "themes.csv")
    assert main(["report", str(folder)]) == 0
    page.load(folder / "report.html")
    assert counts() == expected


@on(FIELD)
def test_an_edit_can_be_cancelled_or_undone(page, folder):
    before = page.texts("#view h1, #themes li")
    page.go("theme/0")
    name = page.texts("#view h1")
    for cancel in (lambda: page.tool("Cancel"), lambda: page.press(Keys.ESCAPE)):
        page.tool("Rename")
        page.press("Another name")
        cancel()
        assert (page.texts("#view h1"), page.focused()) == (name, "Rename")
        assert not page.find("#saving").is_displayed()
    merge(page, 0, 1)
    page.tool("Hide")
    page.tool("Undo")
    page.tool("Undo")
    assert page.texts("#view h1, #themes li") == before
    assert not page.find("#saving").is_displayed()


@on(FIELD, VISPUB)
def test_trust_opens_with_one_verdict_that_follows_from_the_grades(page, folder):
    grades = Counter(map(grade, jaxnrt.load(folder / "model.npz").themes().table.stability))
    stable, total = grades["stable"], grades.total()
    verdict = f"Rely on {stable} of the {total} themes, and not yet on the other {total - stable}."
    if stable == total:
        verdict = "You can rely on the themes: each was stable over 4 runs."
    assert page.texts("#view .verdict") == [verdict]
    page.go("trust")
    shown = page.find("#view").text
    assert shown.splitlines()[1] == verdict
    assert shown.splitlines()[2].startswith("What to do: Report the")
    assert "R-hat" not in shown
    assert Counter(page.texts(".grades .grade")) == grades
    page.click("#view .checks summary")
    assert "R-hat" in page.find("#view").text


def zoom_of(page):
    page.browser.execute_async_script("requestAnimationFrame(() => setTimeout(arguments[0]))")
    return float(page.find("svg.map").get_attribute("data-zoom"))


def middle_of_map(page):
    box = page.find("svg.map").rect
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


@on(FIELD, VISPUB)
def test_the_wheel_zooms_the_map_until_titles_show(page, folder):
    def turn(amount):
        (x, y), zoom = middle_of_map(page), zoom_of(page)
        event = {"type": "mouseWheel", "x": x, "y": y, "deltaX": 0, "deltaY": amount}
        page.browser.execute_cdp_cmd("Input.dispatchMouseEvent", event)
        page.until(lambda: zoom_of(page) != zoom)

    page.go("map")
    assert not page.texts("svg.map .title")
    turn(-240)
    assert zoom_of(page) == 2
    titles = page.texts("svg.map .title")
    assert len(titles) > 5
    drag = ActionChains(page.browser, 0).click_and_hold(page.find("svg.map"))
    drag.move_by_offset(100, 40).move_by_offset(100, 40).release().perform()
    assert (zoom_of(page), page.texts("#view h1")) == (2, ["Map of the documents"])
    assert page.texts("svg.map .title") != titles
    turn(240)
    assert (zoom_of(page), page.texts("svg.map .title")) == (1, [])
    page.click(".legend a")
    assert len(page.texts("svg.map .title")) > 5


@on(FIELD, VISPUB)
def test_two_fingers_zoom_the_map(page, folder):
    def touch(kind, *heights):
        points = [{"x": x, "y": y + height, "id": at} for at, height in enumerate(heights)]
        event = {"type": kind, "touchPoints": points}
        page.browser.execute_cdp_cmd("Input.dispatchTouchEvent", event)
        return zoom_of(page)

    page.load(folder / "report.html", 375)
    page.go("map")
    x, y = middle_of_map(page)
    page.browser.get_screenshot_as_png()  # the browser drops a touch on what it has not yet drawn
    touch("touchStart", -30, 30)
    zooms = [touch("touchMove", -height, 30) for height in (60, 90, 120, 150)]
    touch("touchEnd")
    assert zooms == pytest.approx([1.5, 2, 2.5, 3], abs=0.01)
    assert page.texts("svg.map .title")
    assert page.browser.execute_script("return scrollY") == 0


@on(FIELD, VISPUB)
def test_back_returns_the_keyboard_to_the_item_that_was_left(page, folder):
    def tab_to(selector):
        script = "return document.activeElement.matches(arguments[0])"
        page.until(lambda: page.press(Keys.TAB) or page.browser.execute_script(script, selector))

    assert not page.find("#list-keys").is_displayed()
    tab_to("#themes a")
    assert "Arrow keys" in page.find("#list-keys").text
    assert page.focused("aria-describedby") == "list-keys"
    page.press(Keys.ARROW_DOWN, Keys.ENTER)
    tab_to("#view .rows + .tool")
    page.press(Keys.ENTER, Keys.ARROW_DOWN)
    left = page.focused()
    page.press(Keys.ENTER)
    assert page.texts("#view h1") == [left]
    page.back()
    assert page.focused() == left
    page.back()
    page.press(Keys.ARROW_DOWN)
    assert page.focused("href").endswith("#/theme/2")

    page.go("map")
    tab_to("svg.map")
    assert "Arrow keys" in page.find("#map-keys").text
    page.press("+", Keys.ARROW_RIGHT, Keys.ARROW_RIGHT)
    read = page.texts("#reading a")
    page.press(Keys.ENTER)
    assert page.texts("#view h1") == read
    page.back()
    page.until(page.find("#reading").is_displayed)
    assert (page.texts("#reading a"), zoom_of(page)) == (read, 2)
