"""What the page offers a review, in headless Chromium."""

import csv

import numpy as np
from selenium.webdriver.support.ui import Select

from jaxnrt import report
from tests.report import reviewed
from tests.report.reviewed import WORKS, led_by
from tests.themes.field import FIELD

LEADING = "#leading .card"


def test_a_theme_shows_its_leaders_and_says_which_citations_it_counts(page):
    model, themes, numbers = reviewed.model()
    page.open(model, 375, themes=themes)
    page.go(f"theme/{numbers[3]}/database")
    row, count = np.flatnonzero(FIELD.subjects == 3)[-1], led_by(3)
    assert page.texts(".rows .figure")[0] == f"cited by {1000 + row:,} in the database"
    assert page.texts(f"{LEADING} li:first-child > div") == [
        *("1<2 & Ink, D.", "mRNA", "Orbits", f"{WORKS[3]}doi:10.5555/old3")
    ]
    assert page.texts(f"{LEADING} li:first-child .figure") == [f"{count} ({count} in all)"] * 4
    page.assert_sound()
    page.click(".rows a")
    assert f"cited by {1000 + row:,} in the database" in page.texts("#view .note")[0]
    assert "Cited by 0 documents in this set" in page.texts("#view h2")

    page.go(f"theme/{numbers[2]}")
    with page.download(f"{LEADING} .tool", "theme-*-authors.csv").open(
        encoding="utf-8-sig"
    ) as file:
        header, best, _ = csv.reader(file)
    assert header == list(themes.leading("authors"))
    assert best[3:5] == ["'=Nib, C.", str(led_by(2))]
    page.click(f"{LEADING} li a")
    assert "Nib" in page.texts("#view li .small")[0]


def test_the_methods_are_a_click_from_the_first_view_and_can_be_saved(page):
    model, themes, _ = reviewed.model()
    page.open(model, 375, themes=themes)
    page.click("#view a[href='#/methods']")
    text = report.methods_text(model, themes=themes)
    assert page.texts("#methods") == text.splitlines()[:1]
    assert page.download("#view .tool", "methods.txt").read_text("utf-8") == text
    page.assert_sound()


def test_a_merge_in_the_page_does_not_show_one_parts_leaders_as_those_of_both(page):
    model, themes, _ = reviewed.model()
    page.open(model, themes=themes)
    page.go("theme/3")
    page.click(".edit-tools .tool:nth-child(2)")
    Select(page.find("#into")).select_by_value("0")
    page.click(".edit-tools form .tool")
    assert (page.texts(LEADING), "counted again" in page.texts("#view")[0]) == ([], True)
    page.go("methods")
    assert "from before the merging" in page.texts("#view")[0]
