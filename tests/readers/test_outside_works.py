"""The works that a corpus cites and does not hold, each once however it is spelled."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import jaxnrt
from jaxnrt.corpus.cited_works import cited_works
from jaxnrt.corpus.splits import split_documents
from jaxnrt.readers import citation_search, outside_works
from tests import planted

FULL = "Quill A.B., Pen C., Silt in tidal harbours, J. Tides, 12, 3, pp. 45-60, (2004)"
SHORT = "Quill AB, 2004, J TIDES, V12, P45"
BOOK = "Quill, A., (1999) Knots and Splices, , Leith: Rope Press"


def all_cited(corpus):
    own = corpus.details.outside
    outside = own.cited if own else sparse.csr_array((len(corpus), 0))
    return cited_works(corpus.directed_links, outside)


def citing(*cells, **columns):
    """A paper for each cell of references."""
    texts = [planted.texts()[row] for row in range(len(cells))]
    ids = [f"2-s2.0-{row}" for row in range(len(cells))]
    table = {"EID": ids, "Title": texts, "References": cells}
    return pd.DataFrame(table | columns)


def outside_of(*cells, **columns):
    return jaxnrt.read(citing(*cells, **columns)).details.outside


@pytest.mark.parametrize(
    "spellings",
    [
        (FULL, SHORT, "QUILL AB, 2004, JOURNAL OF TIDES, V12, P45, DOI 10.5555/a"),
        (FULL, "Quill A., Pen C., J. Tides, 12, (2004)", "Quill AB, Pen C, J Tides, 12, (2004)"),
        (FULL, "Quill, A.B., Pen, C., Silt in Tidal Harbours (2004) J. Tides, 12 (3), p. 54"),
        (FULL, "Quill, A. B., & Pen, C. (2004). Silt in tidal harbours, unpublished"),
        (f"{SHORT}, DOI 10.5555/A", "https://doi.org/10.5555/a", "Kwill A, 2005, X, DOI 10.5555/a"),
        (BOOK, "Quill A., Knots and splices, (1999)"),
        ("Quill AB, 1999, KNOTS SPLICES SAILOR", "Quill, 1999, KNOTS SPLICES SAILORS"),
    ],
)
def test_the_spellings_of_a_work_are_joined(spellings):
    outside = outside_of(*spellings)
    assert outside.cited.toarray().tolist() == [[1]] * len(spellings)


@pytest.mark.parametrize(
    "references",
    [
        (SHORT, SHORT.replace("P45", "P46")),
        (f"{SHORT}, DOI 10.5555/a", f"{SHORT}, DOI 10.5555/b"),
        (FULL, "Quill A.B., Pen C., Mud on river banks, J. Tides, 12, (2004)"),
        (FULL, "Quill A.B., Nib D., J. Tides, 12, (2004)"),
        (FULL, "Quill A.B., Pen C., Silt in tidal harbours, Proc. Ports, 2, pp. 7-9, (2004)"),
        (BOOK, BOOK.replace("1999", "2005")),
        ("Quill A, 2004, NATURE", "Quill Z, 2004, NATURE"),
        ("[Anonymous], 2004, A REPORT", "[Anonymous], 2004, ANOTHER REPORT"),
    ],
)
def test_other_works_stay_apart(references):
    assert outside_of(*references).cited.toarray().tolist() == [[1, 0], [0, 1]]


def test_a_vague_reference_joins_the_more_cited_of_two_works_and_not_both():
    other = SHORT.replace("P45", "P90")
    outside = outside_of(other, SHORT, SHORT, "Quill AB, 2004, J TIDES, V12")
    assert outside.cited.toarray().T.tolist() == [[0, 1, 1, 1], [1, 0, 0, 0]]


def test_a_work_is_named_by_a_spelling_with_its_title_and_cited_once_by_a_paper(monkeypatch):
    cells = f"{BOOK}; {SHORT}; {FULL}", SHORT, f"{SHORT}; {BOOK}", "Nib D, 1990, ALONE"
    outside = outside_of(*cells)
    assert (outside.names, outside.cited.sum(axis=0).tolist()) == ([FULL, BOOK], [3, 2, 1])
    monkeypatch.setattr(outside_works, "MOST_NAMED", 1)
    assert outside_of(*cells).names == [FULL]


def test_a_document_is_no_outside_work_though_a_reference_is_too_vague_to_cite_it():
    own = {"Authors": ["Quill A.B.", "Nib D."], "Year": [2004, 2010], "Volume": [12, 1]}
    corpus = jaxnrt.read(citing("", f"Quill A., ibid., 12, (2004); {BOOK}", **own))
    assert all_cited(corpus).toarray().tolist() == [[0, 0, 0], [0, 0, 1]]


@pytest.mark.filterwarnings("ignore::jaxnrt.corpus.notices.DroppedInputWarning")
def test_unknown_ids_are_outside_works_after_the_documents(sample):
    cells = ["p2;10.5555/A", "doi:10.5555/a;x", "", "", "", "p1"]
    corpus = jaxnrt.read(
        pd.DataFrame({"id": sample.ids, "text": sample.texts, "cites": cells}), links_column="cites"
    )
    assert np.argwhere(all_cited(corpus).toarray()).tolist() == [
        *([0, 1], [0, 6], [1, 6], [1, 7], [5, 0])
    ]
    train = split_documents(corpus, np.arange(6) == 0).train
    assert np.argwhere(all_cited(train).toarray()).tolist() == [[0, 5], [0, 6]]
    assert all_cited(sample.read()).shape == (6, 6)


@pytest.mark.parametrize("batch", [1, 2, 1000])
def test_references_keep_their_works_across_batches(batch, monkeypatch):
    monkeypatch.setattr(citation_search, "BATCH", batch)
    corpus = jaxnrt.read(citing(f"{BOOK}; 2-s2.0-2; {FULL}", f"2-s2.0-0; {SHORT}", FULL))
    assert corpus.directed_links.tolist() == [[0, 2], [1, 0]]
    assert corpus.details.outside.cited.toarray().tolist() == [[1, 1], [1, 0], [1, 0]]


@pytest.mark.filterwarnings("ignore::jaxnrt.corpus.notices.DroppedInputWarning")
def test_a_work_that_a_link_and_a_reference_both_name_is_one():
    links = [("2-s2.0-0", "2-s2.0-1"), ("2-s2.0-0", "Annual report 7")]
    corpus = jaxnrt.read(citing("", f"{BOOK}; Annual report 7"), links, links_column="References")
    assert corpus.details.outside.cited.toarray().tolist() == [[1, 0], [1, 1]]
    assert corpus.details.outside.names == ["Annual report 7"]


def test_a_saved_model_keeps_them_and_an_update_may_bring_one_inside(tmp_path):
    corpus = jaxnrt.read(citing(*[f"{FULL}; {BOOK}"] * 30))
    jaxnrt.LDA(3, num_samples=10, random_state=0).fit(corpus).save(tmp_path / "model.npz")
    model = jaxnrt.load(tmp_path / "model.npz")
    assert model.fitted_.corpus.details.outside.names == [FULL, BOOK]
    paper = {"Authors": "Quill A.B.", "Year": 2004, "Volume": 12, "Page start": 45}
    larger = model.update(citing(BOOK, EID="2-s2.0-99", Title="Silt in tidal harbours", **paper))
    assert larger.fitted_.corpus.details.outside.names == [BOOK]
    assert all_cited(larger.fitted_.corpus).sum(axis=0)[-2:].tolist() == [30, 31]
