"""The report's figures against values worked out by hand."""

import numpy as np
import pandas as pd
import pytest

from jaxnrt import LDA, Corpus, report
from jaxnrt.report import tables
from jaxnrt.report.tables import Ties
from tests.report import by_hand
from tests.report.by_hand import DOCUMENTS

DAYS = pd.date_range("2020-01-01", periods=200)
MONTHS = pd.date_range("2000-01-01", periods=200, freq="MS")


@pytest.fixture(scope="module")
def model():
    return by_hand.small()


def test_a_word_of_every_topic_is_frequent_but_not_distinctive(model):
    # In topic 1, p / overall^0.4 is 0.86 for cello, 0.70 for piano and 0.61 for study.
    table = report.topic_table(model, 4, names={2: " Baking "})
    assert table.words[1][:3] == ["study", "cello", "piano"]
    assert table.distinctive_words[1] == ["cello", "piano", "study"]
    assert table.name.tolist() == ["boat, river, study", "cello, piano, study", "Baking"]
    assert table.share.tolist() == [0.5, 0.3, 0.2]
    np.testing.assert_allclose(table.stability, [1, 0.35 / 0.345**0.5, 0])


def test_the_table_of_documents_is_a_copy(model):
    table = report.document_table(model)
    assert table.loc["c"].to_dict() == {"topic_0": 0.5, "topic_1": 0.5, "topic_2": 0}
    table.iloc[0, 0] = 7
    assert model.doc_topics_[0, 0] == 0.9


@pytest.mark.parametrize("batch_cells", [6, 2**23])
def test_short_documents_are_less_typical_and_empty_ones_are_not(model, batch_cells, monkeypatch):
    monkeypatch.setattr(tables, "_BATCH_CELLS", batch_cells)
    table = report.typical_documents(model, titles=DOCUMENTS.title)
    assert table.groupby("topic").id.sum().tolist() == ["acb", "dca", "e"]
    assert table.iloc[2].tolist() == [0, 3, "b", "Boats", 1]
    assert report.typical_documents(model, 1).title.tolist() == ["a", "d", "e"]


def test_trends_weigh_documents_by_their_words(model):
    table = report.trend_table(model, DOCUMENTS.year)
    assert (table.index.name, table.index.tolist()) == ("year", ["2001", "2002", "2003"])
    expected = [[2, 11 / 12, 1 / 12, 0], [1, 0.5, 0.5, 0], [2, 0, 0.75, 0.25]]
    np.testing.assert_allclose(table, expected)


@pytest.mark.parametrize(
    ("values", "labels", "sizes"),
    [
        ([10, 9.0, None, "9"], ["9", "10"], [100, 50]),
        (["2001"] * 19 + ["in press"], ["2001"], [190]),
        ([*range(1901, 2000), 9999], ["1900 to 1901", "1902 to 1903"], [2, 4]),
        (np.arange(200) / 100, ["0 to 0.05", "0.05 to 0.1"], [5, 5]),
        (["2020-03-02T10:00", "2020-03-01"], ["2020-03-01", "2020-03-02"], [100, 100]),
        (DAYS, ["2020-01", "2020-02"], [31, 29]),
        (MONTHS, ["2000", "2001"], [12, 12]),
        (["2002", "2001", "NA", "n.d."], ["2001", "2002"], [50, 50]),
        (["NA", "NA", "EU", "EU"], ["NA", "EU"], [100, 100]),
        (DAYS.strftime("%Y%m%d"), ["2020-01", "2020-02"], [31, 29]),
        (DAYS.strftime("%Y/%m/%d %H:%M"), ["2020-01", "2020-02"], [31, 29]),
        (MONTHS.strftime("%d/%m/%Y"), ["2000", "2001"], [12, 12]),
        (MONTHS.strftime("%m/%d/%Y %H:%M"), ["2000", "2001"], [12, 12]),
        (MONTHS.strftime("%Y %b %d"), ["2000", "2001"], [12, 12]),
        (["b", "a", " a ", ""], ["a", "b"], [100, 50]),
        ([""], [], []),
    ],
)
def test_values_fall_into_groups(values, labels, sizes):
    repeated = list(values) * (200 // len(values))
    table = report.trend_table(by_hand.large(200, 2, 10), repeated)
    assert (table.index[:2].tolist(), table.documents.iloc[:2].tolist()) == (labels, sizes)


def test_rare_categories_are_pooled():
    table = report.trend_table(by_hand.large(200, 2, 10), [f"venue {n % 50}" for n in range(200)])
    assert (len(table), table.documents["(others)"]) == (21, 120)


def test_a_topic_spread_thinly_is_no_clear_subject(model):
    # Topic 0 has 9, 2 and 5 words in documents that it fills by 0.9, 1 and 0.5.
    np.testing.assert_allclose(tables.focus(model.fitted_), [12.6 / 16, 32.6 / 36, 1])
    thin = [[0.4, 0.6, 0], [0.4, 0, 0.6]], [0.4, 0.3, 0.3]
    spread = by_hand.adopt(Corpus(np.ones((2, 8))), [(by_hand.TOPICS, *thin)])
    assert tables.clearest_first(spread.fitted_).tolist() == [1, 2, 0]


def test_a_link_is_shared_among_topics(model):
    # d -> b is 1 -> 0, e -> d is 2 -> 1, b -> a is 0 -> (0.9, 0.1), e -> c is 2 -> (0.5, 0.5).
    ties, unit = Ties.of(model.fitted_), 32.6 / 36
    np.testing.assert_allclose(ties.links, [[0.9, 0.1, 0], [1, 0, 0], [0.5, 1.5, 0]])
    np.testing.assert_allclose(ties.expected, np.outer([1, 1, 2], [2.4, 1.6, 0]) / 4)
    assert ties.shades()[2, 1] == pytest.approx(np.log2((1.5 + unit) / (0.8 + unit)))
    assert not ties.surprises().any()


def test_only_ties_beyond_chance_are_listed():
    # Chance gives 3.3 links from topic 2 to 1, and 6.7 from 1 to 0. Both have 10.
    assert np.argwhere(Ties.of(by_hand.citing().fitted_).surprises()).tolist() == [[2, 1]]


def test_the_map_puts_linked_topics_together():
    links = np.array([[9, 0, 9, 0], [0, 9, 0, 9]] * 2, float)
    order = Ties(links, np.full((4, 4), 4.5), np.ones((4, 4))).side_by_side(np.arange(4))
    assert set(order[:2]) in ({0, 2}, {1, 3})


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda model: report.topic_table("result"), "must be a fitted NRT.*jaxnrt.load"),
        (lambda model: report.plot_evidence(LDA()), "not fitted yet"),
        (lambda model: report.topic_table(model, names={3: "x"}), "from 0 to 2"),
        (lambda model: report.topic_table(model, names=["x"]), "must be a dict"),
        (lambda model: report.trend_table(model, "year"), "give a value for each document"),
        (lambda model: report.typical_documents(model, titles=["x"]), "length 1 for 6 documents"),
        (lambda model: report.plot_topics(model, topics=[-1]), "from 0 to 2"),
        (lambda model: report.plot_trends(model, [""] * 6), "empty for every document"),
        (lambda model: report.plot_links(by_hand.small(links=None)), "without links"),
        (lambda model: report.write_graphml(model, "unwritten", "words"), "nodes must be"),
    ],
)
def test_a_mistake_gets_one_line(model, call, cause, refused):
    with refused(cause):
        call(model)
