"""Change over time, and comparisons."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from jaxnrt.themes.periods import breaks
from jaxnrt.themes.trends import Trend, fewest_for_scale, find_groups
from tests.themes import field
from tests.themes.field import FIELD, SHARES


def by_subject(themes, table, column, subjects=FIELD.subjects):
    wide = table.pivot(index="group", columns="theme", values=column)
    return wide[field.themes_of_subjects(themes.labels, subjects)].to_numpy()


def test_planted_trends_are_called_and_a_subject_has_no_share_before_it_began():
    themes = field.model().themes()
    table = themes.trends()
    assert by_subject(themes, table, "direction")[0, [0, 1, 3]].tolist() == [
        "falling",
        "",
        "rising",
    ]
    counts = pd.crosstab(FIELD.years, FIELD.subjects).to_numpy()
    assert (by_subject(themes, table, "documents") == counts).all()
    assert not by_subject(themes, table, "share")[:5, 3].any()
    row = table.iloc[3]
    wilson = binomtest(row.documents, row.total).proportion_ci(0.9, "wilson")
    assert (row.low, row.high) == pytest.approx(wilson)


def test_a_theme_whose_time_has_passed_is_not_called_rising():
    passed, growing = [0, 0, 0, 0, 0, 60, 50, 20, 5, 0], list(range(0, 40, 4))
    counts = np.c_[passed, growing, 100 - np.add(passed, growing)]
    years = np.repeat(field.YEARS, 100).astype(str).tolist()
    trend = Trend(find_groups("year", years, np.ones(1000, bool)), counts)
    assert trend.scores()[0] > 3
    assert trend.directions()[:2] == ["", "rising"]


def test_any_number_of_columns_are_compared():
    themes = field.model().themes()
    venues = np.where(FIELD.subjects == 1, "Music &amp; Letters", "Nature")
    venues[0::2] = np.char.upper(venues[0::2]).astype("U20")
    venues = [venue.replace("&AMP;", "&") for venue in venues]
    table = themes.trends(pd.DataFrame({"year": FIELD.years, "venue": venues}))
    assert table.groupby("column").group.nunique().to_dict() == {"venue": 2, "year": 10}
    music = field.themes_of_subjects(themes.labels)[1]
    rows = table.query(f"column == 'venue' and theme == {music}")
    assert (rows.share.tolist(), set(rows.direction)) == ([0, 1], {""})
    assert rows.group.str.casefold().tolist() == ["nature", "music & letters"]


def test_documents_without_a_date_are_told_of():
    with pytest.warns(UserWarning, match="2 documents without a date.*'in press'"):
        table = field.model().themes().trends([*FIELD.years[:-2], "in press", "in press"])
    assert table.total.iloc[-1] == 38


@pytest.mark.parametrize(("size", "num_themes"), [(60, 6), (600, 14), (3000, 20)])
def test_shuffled_years_make_few_trends(size, num_themes):
    rng = np.random.default_rng(0)
    labels = rng.choice(num_themes, size, p=rng.dirichlet(np.full(num_themes, 4)))
    years = 2025 - rng.geometric(0.15, size)  # most fields grow, and have a few early papers
    groups = find_groups("year", list(map(str, years)), labels >= 0)
    called = np.array(
        [Trend.of(groups, rng.permutation(labels), num_themes).directions() for _ in range(300)]
    )
    assert (called != "").mean() < 0.02


@pytest.mark.long
def test_intervals_cover_planted_shares_through_whole_fits():
    covered, called = [], []
    for seed in range(1, 31):
        invented = field.invent(seed=seed)
        themes = field.fit(invented.corpus()).themes(4)
        table = themes.trends()
        low, high = (by_subject(themes, table, end, invented.subjects) for end in ("low", "high"))
        covered += ((low <= SHARES) & (high >= SHARES))[SHARES > 0].tolist()
        shuffled = themes.trends(np.random.default_rng(seed).permutation(invented.years))
        called += (shuffled.groupby("theme").direction.first() != "").tolist()
    print(
        f"covered {np.mean(covered):.3f} of {len(covered)}; called {sum(called)} of {len(called)}"
    )
    assert abs(np.mean(covered) - 0.9) < 0.03
    assert np.mean(called) <= 0.05


def periods_of(values):
    groups = find_groups("when", list(map(str, values)), np.ones(len(values), bool))
    return groups.labels, breaks(groups.steps), groups.codes.tolist()


@pytest.mark.parametrize(
    ("values", "labels", "skips", "codes"),
    [
        ([2004, 2001, 2002], ["2001", "2002", "2003", "2004"], [], [3, 0, 1]),
        ([1990, 2010, 2020], ["1990", "2000", "2010", "2020"], [], [0, 2, 3]),
        ([2001, 2002, 1066], ["1066", "2001", "2002"], [1], [1, 2, 0]),
        ([0.13, 0.57, 100], ["0.13", "0.57", "100"], [1, 2], [0, 1, 2]),
        ([0.1, 0.2, 0.4], ["0.1", "0.2", "0.3", "0.4"], [], [0, 1, 3]),
        (
            ["2020-12", "2021-02", "2020-11"],
            ["2020-11", "2020-12", "2021-01", "2021-02"],
            [],
            [1, 3, 0],
        ),
        (["2020-01-01", "2020-02-01"], ["2020-01", "2020-02"], [], [0, 1]),
        (["2020-02-28", "2020-03-01"], ["2020-02", "2020-03"], [], [0, 1]),
        (["Jan", "Feb", "Apr"], ["January", "February", "March", "April"], [], [0, 1, 3]),
    ],
)
def test_periods_come_in_equal_steps(values, labels, skips, codes):
    assert periods_of(values) == (labels, skips, codes)


def test_days_scattered_over_years_are_grouped_so_that_the_axis_is_unbroken():
    days = pd.Timestamp("2001-01-05") + pd.to_timedelta(3 * np.arange(40) ** 2, "D")
    assert periods_of(days.strftime("%Y-%m-%d"))[:2] == (list(map(str, range(2001, 2014))), [])


def test_a_year_without_documents_has_a_row_and_no_share():
    table = field.model().themes().trends(np.where(FIELD.years == 2004, 2005, FIELD.years))
    empty = table.query("group == '2004'")
    assert empty.total.tolist() == [0] * 4
    assert empty[["share", "low", "high"]].isna().all(axis=None)


@pytest.mark.parametrize(
    ("totals", "fewest"), [([1, 0, 40, 12], 10), ([1, 4, 5, 6], 5), ([1, 1, 1], 1)]
)
def test_the_groups_that_set_a_scale_hold_most_documents(totals, fewest):
    assert fewest_for_scale(np.array(totals)) == fewest
