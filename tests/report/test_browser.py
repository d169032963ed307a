"""The page in headless Chromium."""

import csv
import os
import shutil
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver.support.ui import Select, WebDriverWait

import jaxnrt
from jaxnrt.report import write_html
from jaxnrt.report.reopening import read_names
from tests.report import by_hand
from tests.report.by_hand import DOCUMENTS, NASTY

FORMATS = Path(__file__).parents[1] / "models" / "formats"
FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-sync
    --disable-background-networking --disable-component-update"""


class Page:
    def __init__(self, browser, folder):
        self.browser, self.folder = browser, folder

    def open(self, model, width=1280, **options):
        screen = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        write_html(model, self.folder / "page.html", **options)
        self.browser.get((self.folder / "page.html").as_uri())

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def click(self, selector):
        """Away from the edges, where the sticky bars would take the click."""
        element = self.find(selector)
        self.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
        element.click()

    def type(self, selector, text):
        self.browser.execute_script("arguments[0].select()", field := self.find(selector))
        field.send_keys(text)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((n) => n.textContent)"
        return self.browser.execute_script(script, selector)

    def download(self, button, name):
        target = {"behavior": "allow", "downloadPath": str(self.folder)}
        self.browser.execute_cdp_cmd("Browser.setDownloadBehavior", target)
        self.click(button)
        path = self.folder / name
        WebDriverWait(self.browser, 30, 0.05).until(lambda _: path.exists() and path.stat().st_size)
        return path

    def assert_sound(self):
        assert self.browser.get_log("browser") == []
        assert self.browser.execute_script(
            "return [window.ran, performance.getEntriesByType('resource').length,"
            "document.documentElement.scrollWidth > innerWidth,"
            "/NaN|undefined|Infinity/.test(document.querySelector('main').innerHTML)]"
        ) == [None, 0, False, False]


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("chromium and chromedriver are not on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    for flag in (*FLAGS.split(), *as_root, f"--user-data-dir={tmp_path_factory.mktemp('user')}"):
        options.add_argument(flag)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SE_OFFLINE", "true")
        patch.setenv("SE_AVOID_STATS", "true")
        with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
            yield browser


@pytest.fixture
def page(browser, tmp_path):
    return Page(browser, tmp_path)


def test_the_page_answers_the_questions(page):
    page.open(by_hand.small(), titles=DOCUMENTS.title, trend=DOCUMENTS.year, notices=["2 dropped"])
    assert page.texts("#topic-list .figure") == ["50%", "30%", "20%"]
    page.click("#topic-list button:nth-child(2)")
    assert page.find("#name").get_property("value") == "cello, piano, study"
    assert page.texts("#typical li")[:2] == [
        "Cello suites · 2003 · d100%",
        "Water music · 2002 · c50%",
    ]
    assert page.texts("#topic svg title")[2] == "2003: 75% of the text of 2 documents"

    Select(page.find("#trend-order")).select_by_visible_text("Rising most")
    assert page.texts("#trend-charts .number") == ["1", "2", "0"]
    assert page.texts("#trend-charts .small span")[:2] == ["8.3% in 2001", "70% in 2002 to 2003"]

    assert len(page.texts("#count-trace polyline")) == 2
    assert page.texts("#stability .unstable, #notices li") == ["", "2 dropped"]

    page.type("#search", "RHONE sail")
    assert page.texts("#found-documents li > div > bdi") == ["Sailing the Rhône"]
    page.type("#search", "yeast")
    page.click("#found-topics .topic")
    assert page.texts("#topic .name .number") == ["2"]
    page.assert_sound()


def test_the_page_says_which_topics_link(page):
    page.open(by_hand.citing())
    row, column = (page.texts("#map thead th").index(topic) for topic in "21")
    page.click(f"#map tbody tr:nth-child({row}) td:nth-of-type({column})")
    assert "10 links, where chance would give 3.3: 3.0" in page.find("#map-reading").text
    assert page.texts("#strongest .number") == ["2", "1"]
    page.click("#strongest .topic")
    assert page.texts("#topic .halves > :first-child .rows .number") == ["1"]
    assert "run only once" in page.find("header").text


def test_text_stays_text_through_renaming_and_saving(page):
    page.open(by_hand.nasty(), width=390, titles=NASTY, trend=NASTY, notices=NASTY[:2])
    assert page.texts("#typical li > div > bdi") == [NASTY[0], NASTY[2], NASTY[1]]
    assert page.texts("#notices li") == NASTY[:2]
    name = f'="a", {NASTY[0]}'
    page.type("#name", name)
    assert set(page.texts('[data-name-of="0"]')) == {name}
    page.assert_sound()

    table = page.download("#save-csv", "topics.csv")
    assert read_names(table, 3, "utf-8")[0] == name
    with open(table, encoding="utf-8", newline="") as file:
        assert next(csv.DictReader(file))["name"] == f"'{name}"
    page.browser.get(page.download("#save-page", "report.html").as_uri())
    assert page.texts("#topic-list bdi")[0] == page.texts(".plain-name")[0] == name
    assert len(page.texts("#topic-list button")) == 3
    page.assert_sound()


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: jaxnrt.load(FORMATS / "version-1.npz"), "Every run found 3 topics"),
        (lambda: jaxnrt.load(FORMATS / "version-1-lda.npz"), "LDA does not learn it"),
        (lambda: jaxnrt.load(FORMATS / "version-1-rtm.npz"), "RTM does not learn it"),
        (lambda: jaxnrt.load(FORMATS / "version-1-ctm.npz"), "another --seed"),
        (lambda: by_hand.small(links=None), "came without links"),
        (by_hand.one_topic, "only one topic"),
    ],
    ids=["nrt", "lda", "rtm", "ctm", "no links", "one topic"],
)
def test_every_kind_of_fit_has_a_page(page, make, words):
    page.open(model := make())
    assert words in page.find("main").text
    assert len(page.texts("#topic-list button")) == model.num_topics_
    page.assert_sound()


@pytest.mark.long
def test_many_topics_and_documents_fit_a_phone(page):
    size = 50_000
    titles = [f"Paper {number} " + "long " * 100 for number in range(size)]
    page.open(by_hand.large(size, 300), 390, titles=titles, trend=range(size))
    assert (page.folder / "page.html").stat().st_size < 7e6
    Select(page.find("#map-size")).select_by_visible_text("100 clearest subjects")
    page.click("#topic-list button:last-child")
    assert page.texts("#topic .halves .rows .number") == ["0", "298"]
    page.type("#search", "paper")
    assert len(page.texts("#found-documents li")) == 50
    assert "most typical of the 50,000" in page.find("#found-documents").text
    page.assert_sound()
