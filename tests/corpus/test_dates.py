"""Dates as people write them."""

import numpy as np
import pytest

from jaxnrt.corpus.dates import read_dates


def labelled(values):
    periods, labels = read_dates(values).periods()
    assert len(set(labels)) == len(labels)
    return [labels[period] if period >= 0 else None for period in periods]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ("2001|2007 Mar|1999.0| 2003 ", "2001|2007|1999|2003"),
        ("2001|2002|2003|2004|c. 1999|2019a|Spring 2004", "2001|2002|2003|2004|1999|2019|2004"),
        (
            "Feb 2015|2015 January|2014-12|3/2015|2007 Mar-Apr",
            "2015-02|2015-01|2014-12|2015-03|2007-03",
        ),
        ("2015-02-03T10:00:00Z|20150204|5 Feb 2015", "2015-02-03|2015-02-04|2015-02-05"),
        ("February 6th, 2015|2015/2/7|2007 Dec 15-21", "2015-02-06|2015-02-07|2007-12-15"),
        (
            "1422921600|1422921600000|Tue, 03 Feb 2015 10:00:00 +0000",
            "2015-02-03|2015-02-03|2015-02-03",
        ),
        ("03/02/2015|25/12/2014 10:30", "2015-02-03|2014-12-25"),
        ("03/02/2015|12/25/2014", "2015-03-02|2014-12-25"),
        ("03.02.2015|04.05.2016", "2015|2016"),
        ("2020Q1|2019-20|2017/2018|1990s", "2020|2019|2017|1990"),
        ("Jan-20|Dec-19|Mar-07|Feb-99", "2020-01|2019-12|2007-03|1999-02"),
        ("2007///|2008/05//", "2007|2008"),
        ("15 de marzo de 2007|1er août 2008|3. Dezember 2009", "2007-03-15|2008-08-01|2009-12-03"),
        ("März 2007|outubro de 2008|mag-09|janv. 2010", "2007-03|2008-10|2009-05|2010-01"),
        ("March|jan|Feb.", "March|January|February"),
    ],
)
def test_spellings(values, expected):
    assert labelled(values.split("|")) == expected.split("|")


def test_a_word_alone_is_no_month_of_another_language():
    assert read_dates(["out", "out", "in"]) is None


def test_periods_are_in_time_order():
    dates = read_dates(["Mar 2015", "Jan 2016", "Feb 2015", "Mar 2015"])
    assert dates.periods()[1] == ["2015-02", "2015-03", "2016-01"]
    assert dates.periods("year")[0].tolist() == [0, 1, 0, 0]
    np.testing.assert_allclose(dates.times(), 2015 + np.array([2, 12, 1, 2]) / 12)
    assert read_dates(["March", "May", "January"]).periods()[1] == ["January", "March", "May"]


def test_documents_without_a_date_are_counted():
    dates = read_dates(["2001", "in press", "", "2002", "NA", "in press"], "year")
    assert np.isnan(dates.times()).tolist() == [False, True, True, False, True, True]
    assert dates.notices == [
        "4 documents without a date in 'year' left out of the trends: 'in press', 'NA'"
    ]


def test_an_unsure_day_and_month_are_noticed():
    assert "either number could be the month" in read_dates(["03/02/2015", "04/05/2016"]).notices[0]


@pytest.mark.parametrize(
    "values",
    ["1|2|3", "1500|1999|7|12.5", "Spain|Chad|May", "VIS 2015|CHI 2016", "Mon|Tue", "|NA", "Q1|Q2"],
)
def test_what_is_no_date(values):
    assert read_dates(values.split("|")) is None
