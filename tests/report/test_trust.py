"""What the page says of trust."""

import numpy as np
import pytest

from jaxnrt.models.verdict import grade
from jaxnrt.report.page_trust import findings, verdict_data
from tests.report import by_hand
from tests.themes import field


def test_the_findings_say_what_the_chains_show():
    model = by_hand.small()
    assert list(map(grade, model.topic_stability_)) == ["stable", "partly stable", "unstable"]
    stability, _, count, agreement = findings(model.fitted_)
    assert stability.headline.startswith("1 of 3 topics, with 50% of the text, came back")
    assert "1 came back in part and 1 did not" in stability.detail
    assert count.headline == "The runs found from 2 to 3 topics."
    assert (stability.mood, agreement.mood) == ("caution", "caution")
    agreeing = by_hand.small(counts=[[3] * 40] * 2)
    assert "too short to show" in findings(agreeing.fitted_)[-1].headline
    agreeing.trace_.update({name: np.tile(draws, 5) for name, draws in agreeing.trace_.items()})
    agreeing.fitted_.diagnosed.clear()
    assert findings(agreeing.fitted_)[-1].mood == "good"


@pytest.mark.parametrize(
    ("name", "change", "words"),
    [
        ("log_likelihood", 0, "had settled"),
        ("log_likelihood", 8, "still improving"),
        ("active_topics", -20, "still falling"),
    ],
)
def test_a_fit_that_has_not_settled_is_flagged(name, change, words):
    model = by_hand.small(counts=[[100] * 40] * 2)
    model.trace_[name][1] += np.linspace(0, change, 40).astype(model.trace_[name].dtype)
    assert words in findings(model.fitted_)[1].headline


def test_pooled_chains_are_not_faulted_for_being_short():
    model = by_hand.small(counts=[[100] * 40] * 2)
    model.trace_["log_likelihood"][1] += np.linspace(0, 8, 40)
    assert [one.mood for one in findings(model.fitted_)[1:]].count("caution") == 2
    model.fitted_.options["num_chains"] = "auto"
    _, pooling, *others = findings(model.fitted_)
    assert pooling.headline == "The 2 runs were kept short, to be pooled."
    assert "R-hat" in pooling.detail
    assert {one.mood for one in (pooling, *others)} == {"plain"}


def test_one_chain_claims_nothing():
    model = by_hand.small(num_chains=1)
    verdict = verdict_data(model.fitted_, model.themes())
    assert verdict["headline"].startswith("Not checked")
    assert "--chains 4" in verdict["detail"]


@pytest.mark.parametrize(
    ("stability", "mood", "headline", "steps"),
    [
        ([0.9] * 4, "good", "You can rely on the themes", ["Report the 4"]),
        ([0.9, 0.9, 0.6, 0.3], "caution", "Rely on 2 of the 4", ["Report", "Check", "Draw no"]),
        ([0.6, 0.6, 0.3, 0.3], "caution", "Do not rely", ["Check the 2", "Draw no"]),
    ],
)
def test_the_verdict_follows_from_the_themes_stability(stability, mood, headline, steps):
    model = field.model(4)
    grouping = model.fitted_.notes.grouping
    grouping.stability, grouping.overlaps = stability, None
    verdict = verdict_data(model.fitted_, model.themes())
    assert (verdict["mood"], verdict["headline"][: len(headline)]) == (mood, headline)
    assert all(map(str.startswith, verdict["detail"].split(". "), steps))
