"""The figures that the page saves and that matplotlib draws, as a paper would print them."""

import csv
import io
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text
from PIL import Image
from selenium.webdriver.support.ui import Select

from jaxnrt import report
from jaxnrt.models.verdict import grade
from tests.themes import field
from tests.themes.field import FIELD

# One paper in 1995 and one in 2013, and none in 2004 or the years next to those two.
YEARS = [1995, *np.where(FIELD.years == 2004, 2005, FIELD.years)[1:-1].tolist(), 2013]
JOURNAL = "Proceedings of the International Society for Sailing, Music, Baking and Astronomy, part"
TREND = {"year": YEARS, "venue": [f"{JOURNAL} {row % 5}" for row in range(400)]}
NAMES = {
    0: "Sailing on rivers, in deltas and between harbours, with or without an anchor or a tide",
    1: "Prices from $5 to $6 of <b>bread</b> & Donaudampfschifffahrtsgesellschaftskapitänsmützen",
    2: "String quartets and other chamber music of the late eighteenth century",
    3: "Stars",
}
TEXTS = """return [...document.querySelectorAll(arguments[0])].map((node) => {
    const { left, top, right, bottom } = node.getBoundingClientRect();
    return [node.textContent, left, top, right, bottom];
})"""


@pytest.fixture(scope="module")
def model():
    (model := field.model(2)).themes().rename(NAMES)
    return model


def save(page, view, name, kind="SVG", place=0):
    page.go(view)
    if view == "trust":
        page.click("#view summary")
    button = page.browser.find_elements("xpath", f"//button[text()='{kind}']")[place]
    page.browser.execute_script("arguments[0].id = arguments[1]", button, f"{kind}{place}")
    return page.download(f"#{kind}{place}", f"{name}.{kind.lower()}")


def boxes(page, selector):
    """Each is its text, and its left, top, right and bottom."""
    return page.browser.execute_script(TEXTS, selector)


def assert_legible(texts, width, height):
    """No text leaves the figure or covers another. A box is taller than its letters."""
    for words, left, top, right, bottom in texts:
        assert min(left, top, width - right, height - bottom) >= 0, words
    for one, other in combinations(texts, 2):
        across = min(one[3], other[3]) - max(one[1], other[1])
        down = min(one[4], other[4]) - max(one[2], other[2])
        assert across < 0.5 or down < 2, (one, other)


def assert_says(texts, phrases):
    whole = "".join("".join(words for words, *_ in texts).split())
    assert [one for one in phrases if "".join(one.split()) not in whole] == []


BANDS = "90% interval", "Share of the documents"
SAVED = [
    ("trends", 0, "themes-by-year", [*NAMES.values(), *BANDS, "Year", "Cochran-Armitage"]),
    ("trends/venue", 0, "themes-by-venue", [*NAMES.values(), *BANDS, f"E: {JOURNAL} 4 (n = 80)"]),
    ("theme/0", 0, "theme-0-*-by-year", [NAMES[0], *BANDS, "Year", "1995 to 2013"]),
    ("theme/1", 1, "theme-1-*-by-venue", [NAMES[1], *BANDS, f"{JOURNAL} 4 (n = 80)"]),
    ("topic/1", 0, "topic-1-*-by-year", [*BANDS, "10% or more of its words"]),
    ("citations", 0, "citations-*", [*NAMES.values(), "Citing theme", "Cited theme", "2 to 4"]),
    ("trust", 0, "runs-fit-*", ["Step", "Log-likelihood per word", "run 0", "run 1"]),
    ("", 0, "map-of-documents", [*NAMES.values(), "Each dot is a document"]),
    ("document/p70", 0, "*map-around*", [*NAMES.values(), "a link of that document"]),
]


def test_saved_figures_have_whole_names_keys_and_axis_titles_and_clip_nothing(page, model):
    page.open(model, 375, trend=TREND)  # a phone's window must not shape them
    paths = [save(page, view, name, place=place) for view, place, name, _ in SAVED]
    page.assert_sound()
    for path, (*_, phrases) in zip(paths, SAVED, strict=True):
        sheet = ElementTree.parse(path).getroot()
        assert 88 <= float(sheet.get("width").removesuffix("mm")) <= 180
        assert not [node for node in sheet.iter() if node.get("href") or node.tag.endswith("}b")]
        assert min(float(node.get("font-size", 11)) for node in sheet.iter()) == 11  # 7 points
        page.browser.get(path.as_uri())
        assert_says(texts := boxes(page, "text:not([stroke])"), phrases)  # without the halos
        assert_legible(texts, *boxes(page, "svg")[0][3:])
    page.browser.get_log("browser")  # a bare SVG file asks for an icon


def test_the_saved_time_axis_is_to_scale_and_a_lone_paper_does_not_set_the_height(page, model):
    table = model.themes().trends(YEARS)
    theme = int(table.query("group == '1995' and documents == 1").theme.iloc[0])
    own = table.query(f"theme == {theme} and total > 0")
    page.open(model, trend=TREND)
    page.browser.get(save(page, f"theme/{theme}", "*-by-year").as_uri())

    def middles(selector):
        found = boxes(page, selector)
        return [one[0] for one in found], np.array([one[1:] for one in found]).reshape(-1, 2, 2)

    years, ticks = middles(".tick")
    assert {"1995", "2013"} < set(years)
    x_of_year = np.polynomial.Polynomial.fit(list(map(int, years)), ticks[..., 0].mean(axis=1), 1)
    points = middles(".points > g")[1].mean(axis=1)
    np.testing.assert_allclose(points[:, 0], x_of_year(own.group.astype(int).to_numpy()), atol=0.3)
    levels, places = middles(".level")
    shares = [float(level[:-1]) / 100 for level in levels]
    assert max(shares) <= 1.05 * own.query("total > 1").high.max() < 1
    share_at = np.polynomial.Polynomial.fit(places[..., 1].mean(axis=1), shares, 1)
    np.testing.assert_allclose(share_at(points[1:-1, 1]), own.share[1:-1], atol=0.005)
    assert len(page.texts(".band")) == 2  # it does not bridge 2004
    assert {"year with under 10 documents", "beyond the scale"} < set(page.texts(".key text"))
    page.browser.get_log("browser")


def test_a_theme_is_not_called_rising_without_its_stability(page, model):
    table = model.themes().trends(YEARS)
    rising = table.query("direction == 'rising'").iloc[0]
    assert rising.stability == model.themes().table.stability[rising.theme]
    verdict = f"rising · {grade(rising.stability)} theme"
    assert verdict in [text.get_text() for text in report.plot_themes(model, YEARS).findobj(Text)]
    page.open(model, trend=TREND)
    for view, name in (("trends", "themes-by-year"), (f"theme/{rising.theme}", "theme-*-by-year")):
        assert verdict in "".join(ElementTree.parse(save(page, view, name)).getroot().itertext())
    with open(save(page, "trends", "themes-by-year", "CSV"), encoding="utf-8-sig") as file:
        rows = {row["group"]: row for row in csv.DictReader(file) if row["name"] == rising["name"]}
    assert list(rows) == list(map(str, range(1995, 2014)))
    empty = rows["2004"]
    assert (empty["total"], empty["share"], empty["direction"]) == ("0", "", "rising")
    assert float(empty["stability"]) == pytest.approx(rising.stability)


def test_a_theme_merged_in_the_page_is_saved_without_a_verdict(page, model):
    page.open(model, trend=TREND)
    page.go("theme/3")
    page.click(".edit-tools .tool:nth-child(2)")
    Select(page.find("#into")).select_by_value("0")
    page.click(".edit-tools form .tool")
    for view, name, words in (
        ("trends", "themes-by-year", "not tested since the merge"),
        ("citations", "citations-*", "merged in the page are not tested"),
    ):
        text = "".join(ElementTree.parse(save(page, view, name)).getroot().itertext())
        assert (words in text, "not yet rated" in text, NAMES[3] in text) == (True, True, False)
    page.assert_sound()
    page.download("#save-themes", "themes.csv")  # or the page would ask before it is left


def test_a_saved_png_has_the_size_and_resolution_of_print(page, model):
    page.open(model, trend=TREND)
    with Image.open(save(page, "theme/0", "*-by-year", "PNG")) as image:
        assert image.info["dpi"] == pytest.approx((600, 600), abs=0.01)
        assert image.width == round(88 / 25.4 * 600)
        assert image.convert("L").getextrema()[0] < 50


def drawn_texts(figure):
    """Those of ticks outside the axes exist, but are not drawn."""
    found, renderer = [], FigureCanvasAgg(figure).get_renderer()
    draw = Text.draw

    def note(text, own):
        if text.get_visible() and text.get_text().strip():
            found.append((text.get_text(), *text.get_window_extent(own).extents))
        draw(text, own)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Text, "draw", note)
        figure.draw(renderer)
    return found


@pytest.mark.parametrize(
    ("plot", "arguments", "phrases"),
    [
        (report.plot_themes, [], [*NAMES.values(), "Share of the documents", "Stability"]),
        (report.plot_themes, [YEARS], [*NAMES.values(), *BANDS, "Year", "1995", "2013"]),
        (report.plot_themes, [TREND["venue"]], [*BANDS, f"E: {JOURNAL} 4 (n = 80)"]),
        (report.plot_flows, [], [*NAMES.values(), "Citing theme", "Cited theme", "2 to 4"]),
        (report.plot_topics, [], ["Share of the words", "Stability"]),
        (report.plot_links, [], ["Linking topic", "Linked topic", "2 to 4"]),
        (report.plot_trends, [YEARS], ["Share of the words", "Year", "2013"]),
        (report.plot_evidence, [], ["Kept sweep", "Log-likelihood per word", "chain 1"]),
    ],
)
def test_plots_have_whole_names_keys_and_axis_titles(model, plot, arguments, phrases):
    figure = plot(model, *arguments)
    assert round(25.4 * figure.get_figwidth()) in (88, 180)
    assert_says(texts := drawn_texts(figure), phrases)
    assert_legible(texts, *figure.bbox.size)


@pytest.mark.long
@pytest.mark.parametrize(
    ("values", "words"),
    [
        ([1066, *YEARS[1:]], "the axis skips"),
        ([f"2020-01-{day % 25 + 1:02}" for day in range(400)], "2020-01-25"),
        ([1850 + row % 170 for row in range(400)], "start of the range"),
        ([f"{JOURNAL} {row % 23}" for row in range(400)], "U: (others)"),
    ],
    ids=["stray year", "days", "ranges", "many categories"],
)
def test_other_axes_are_legible(page, model, values, words):
    figure = report.plot_themes(model, values)
    assert_says(texts := drawn_texts(figure), [words])
    assert_legible(texts, *figure.bbox.size)
    page.open(model, trend=values)
    page.browser.get(save(page, "trends", "themes-by-group").as_uri())
    assert_says(texts := boxes(page, "text"), [words])
    assert_legible(texts, *boxes(page, "svg")[0][3:])


def test_a_plotted_time_axis_is_to_scale_and_a_lone_paper_does_not_set_the_height(model):
    table = model.themes().trends(YEARS).query("total > 0")
    panels = report.plot_themes(model, YEARS).axes
    for axes, (_, own) in zip(panels, table.groupby("theme", sort=False), strict=True):
        ticks = axes.get_xticklabels()
        assert {int(tick.get_text()) - tick.get_position()[0] for tick in ticks} == {1995}
        top = axes.get_ylim()[1]
        assert top == pytest.approx(105 * own.query("total > 1").high.max())
        points = sorted(tuple(point) for line in axes.lines for point in line.get_xydata())
        wanted = np.c_[own.group.astype(int) - 1995, (100 * own.share).clip(upper=top)]
        np.testing.assert_allclose(points, wanted)


def test_a_category_stays_text_in_a_plot_saved_as_svg(model):
    report.plot_themes(model, ["a\x07\nb", "$x$ <b>"] * 200).savefig(
        file := io.StringIO(), format="svg"
    )
    assert ElementTree.fromstring(file.getvalue()).tag.endswith("svg")
    assert r"a\x07 b" in file.getvalue()


def test_the_plot_of_flows_has_the_tables_counts(model):
    flows, (axes,) = model.themes().flows(), report.plot_flows(model).axes
    counts = [int(text.get_text()) for text in axes.texts if text.get_text().isdigit()]
    assert counts == flows.citations[flows.citations > 0].tolist()
    assert len(axes.patches) == flows.above_chance.sum() > 0


def test_a_plot_is_saved_with_the_resolution_and_the_fonts_that_publishers_ask_for(model):
    (figure := report.plot_evidence(model)).savefig(png := io.BytesIO())
    assert Image.open(png).info["dpi"] == pytest.approx((600, 600), abs=0.01)
    figure.savefig(pdf := io.BytesIO(), format="pdf")
    assert (b"/CIDFontType2" in pdf.getvalue(), b"/Type3" in pdf.getvalue()) == (True, False)
