import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from jaxnrt.corpus import Corpus, Tokenizer, hold_out_tokens
from jaxnrt.corpus.notices import DroppedInputWarning

COUNTS = np.array([[2, 0, 1], [0, 0, 0], [1, 4, 0], [0, 1, 1]])


@pytest.mark.parametrize(
    "convert",
    [
        np.array,
        np.ndarray.tolist,
        pd.DataFrame,
        lambda counts: pd.DataFrame(counts, dtype="Int64"),
        lambda counts: pd.DataFrame(counts, dtype=pd.SparseDtype(int, 0)),
        lambda counts: counts.astype(np.float16),
        sparse.csr_matrix,
        sparse.csc_array,
        sparse.lil_array,
        sparse.dok_array,
    ],
)
def test_counts_take_one_form(convert):
    corpus = Corpus(convert(COUNTS))
    assert isinstance(corpus.counts, sparse.csr_array)
    assert corpus.counts.dtype == np.int32
    assert corpus.counts.has_canonical_format
    assert corpus.counts.toarray().tolist() == COUNTS.tolist()


def test_summary():
    corpus = Corpus(COUNTS, [(0, 2)])
    assert repr(corpus) == "Corpus(4 documents, 3 words, 10 tokens, 1 link)"
    assert len(corpus) == 4
    assert (corpus.ids, corpus.vocabulary) == (("0", "1", "2", "3"), ("0", "1", "2"))
    assert (corpus.tokenizer, corpus.labels) == (None, None)
    assert corpus.notices == ("1 empty document kept: '1'",)


@pytest.mark.parametrize("dtype", [np.int8, np.int32])
def test_input_is_neither_changed_nor_shared(dtype):
    given = sparse.csr_array((np.array([100, 0, 100], dtype), [1, 0, 1], [0, 3]), shape=(1, 2))
    corpus = Corpus(given)
    assert (corpus.counts.data.tolist(), corpus.counts.indices.tolist()) == ([200], [1])
    assert (given.data.tolist(), given.indices.tolist()) == ([100, 0, 100], [1, 0, 1])
    again = Corpus(corpus.counts)
    for part in ("data", "indices", "indptr"):
        assert not np.shares_memory(getattr(again.counts, part), getattr(corpus.counts, part))


def test_no_tokens_is_allowed():
    assert Corpus(np.zeros((2, 3))).num_tokens == 0


def test_nothing_is_made_dense():
    size = 100_000
    corpus = Corpus(sparse.eye_array(size), sparse.eye_array(size, k=1))
    assert (corpus.num_tokens, corpus.num_links) == (size, size - 1)


@pytest.mark.parametrize(
    ("counts", "message"),
    [
        ([[1, -1]], r"counts\[0, 1\] is -1.*negative"),
        ([[1, 0.5]], "whole counts.*weights"),
        ([[np.nan]], "finite"),
        (sparse.csr_array([[np.inf]]), "finite"),
        ([1, 2], "2-D"),
        (np.ones((2, 2, 2)), "2-D"),
        (np.ones((0, 2)), "at least one document"),
        (np.ones((2, 0)), "one word"),
        ([[2**30, 2**30]], "limit"),
        ([[2**32 + 1]], "limit"),
        ([[1, 2], [3]], "matrix of numbers"),
        (["some text"], "from_texts"),
        (pd.Series(["some text"]), "from_texts"),
    ],
)
def test_bad_counts(counts, message, refused):
    with refused(message):
        Corpus(counts)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"links": [(0, 4)]}, "4, out of range"),
        ({"links": [(-1, 2)]}, "-1, out of range"),
        ({"links": [(1, 4)]}, "look 1-based"),
        ({"links": [(0, 1.5)]}, "whole numbers"),
        ({"links": [(0, np.nan)]}, "whole numbers"),
        ({"links": [("a", "b")]}, "from_texts"),
        ({"links": np.ones((3, 3))}, "shape.*4 x 4"),
        ({"links": sparse.csr_array((4, 2))}, "shape.*4 x 4"),
        ({"links": -np.ones((4, 4))}, "adjacency matrix holds 1"),
        ({"ids": ["a"]}, "ids has length 1 for 4 documents"),
        ({"ids": ["a", "b", "c", "a"]}, "duplicate, 'a', at positions 0 and 3"),
        ({"ids": ["a", None, "c", "d"]}, r"ids\[1\] is missing"),
        ({"ids": "abcd"}, "flat list"),
        ({"vocabulary": ["x", "y", "y"]}, "duplicate, 'y'"),
        ({"vocabulary": {"x": 2, "y": 0, "z": 1}}, "not a dict"),
        ({"vocabulary": {"x", "y", "z"}}, "no order"),
    ],
)
def test_bad_links_and_names(arguments, message, refused):
    with refused(message):
        Corpus(COUNTS, **arguments)


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), max_size=12))
def test_pairs_and_matrices_give_the_same_links(pairs):
    matrix = np.zeros((4, 4), int)
    for source, target in pairs:
        matrix[source, target] = source != target
    for links in (pairs, iter(pairs), matrix, sparse.coo_array(matrix)):
        corpus = Corpus(COUNTS, links)
        assert corpus.links.toarray().tolist() == (matrix | matrix.T).tolist()
        assert sorted(corpus.directed_links.tolist()) == np.argwhere(matrix).tolist()


def test_weights_are_noticed():
    corpus = Corpus(np.ones((3, 1)), sparse.csr_array([[0, 0.5, 0], [0.5, 0, 0], [0, 0, 0]]))
    assert corpus.links.data.tolist() == [1, 1]
    assert corpus.notices == ("link weights ignored: every nonzero entry is one link",)


def test_two_documents(refused):
    counts = np.ones((2, 1))
    assert Corpus(counts, [(0, 1)]).num_links == 1
    assert Corpus(counts, [[0, 1], [1, 0]]).num_links == 1
    assert Corpus(counts, sparse.eye_array(2)).num_links == 0
    assert Corpus(counts, np.ones((2, 2), bool)).num_links == 1
    for ambiguous in (np.eye(2), np.ones((2, 2)), [(1, 2), (2, 1)]):
        with refused("ambiguous"):
            Corpus(counts, ambiguous)
    by_id = Corpus.from_texts(["sun", "moon"], [("b", "a"), ("a", "b")], ids=["a", "b"])
    assert by_id.directed_links.tolist() == [[1, 0], [0, 1]]


def test_from_texts_takes_pandas():
    links = pd.DataFrame({"source": [30.0], "target": [10]})
    corpus = Corpus.from_texts(pd.Series(["sun", None, "moon"]), links, ids=pd.Series([10, 20, 30]))
    assert corpus.counts.toarray().tolist() == [[0, 1], [0, 0], [1, 0]]
    assert corpus.directed_links.tolist() == [[2, 0]]
    assert corpus.tokenizer == Tokenizer()


def test_from_texts_without_ids_takes_row_numbers():
    assert Corpus.from_texts(["sun", "moon", "sky"], [(2, 0)]).directed_links.tolist() == [[2, 0]]


def test_unknown_ids_warn_at_the_callers_line():
    with pytest.warns(DroppedInputWarning, match="1 unknown id: 'z'") as caught:
        corpus = Corpus.from_texts(["sun", "moon"], [("a", "b"), ("a", "z")], ids=["a", "b"])
    assert caught[0].filename == __file__
    assert corpus.notices == (str(caught[0].message),)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"texts": "one text"}, "flat list"),
        ({"texts": []}, "no texts"),
        ({"texts": [["sun"], "moon"]}, "mixes strings with lists"),
        ({"texts": [["sun", 1]]}, "must be a list of strings"),
        ({"texts": [b"sun"]}, "decode bytes"),
        ({"texts": ["", "12"]}, "no words"),
        ({"links": ["ab"], "ids": ["a", "b"]}, "pairs of ids"),
        ({"tokenizer": str.split}, "must be a jaxnrt.Tokenizer"),
    ],
)
def test_bad_texts(arguments, message, refused):
    with refused(message):
        Corpus.from_texts(**{"texts": ["sun", "moon"], **arguments})


def test_held_out_tokens_are_binomial_and_add_up():
    corpus = Corpus(np.full((100, 100), 3), [(0, 1)])
    train, hidden = hold_out_tokens(corpus, 0.2, random_state=0)
    assert (train.counts + hidden != corpus.counts).nnz == 0
    assert corpus.num_tokens == 30_000
    shares = np.bincount(hidden.toarray().ravel()) / 10_000
    np.testing.assert_allclose(shares, [0.512, 0.384, 0.096, 0.008], atol=0.02)  # 4 standard errors
    assert train.counts.data.all()
    assert (train.num_links, train.ids, hidden.dtype) == (1, corpus.ids, np.int32)
    assert (hold_out_tokens(corpus, random_state=0)[1] != hidden).nnz == 0
    assert (hold_out_tokens(corpus, random_state=1)[1] != hidden).nnz > 0


@pytest.mark.parametrize("fraction", [0, 1, np.nan, "0.2"])
def test_bad_fraction(fraction, refused):
    with refused("between 0 and 1"):
        hold_out_tokens(Corpus(COUNTS), fraction, random_state=0)


def test_untidy_rows_are_tidied_in_a_copy():
    given = sparse.csr_array(([1, 0, 2, 3], [2, 1, 2, 0], [0, 0, 4]), (2, 3))
    counts = Corpus(given).counts
    assert (counts.indices.tolist(), counts.data.tolist()) == ([0, 2], [3, 3])
    assert (given.indices.tolist(), given.data.tolist()) == ([2, 1, 2, 0], [1, 0, 2, 3])


def test_a_wrong_count_after_an_empty_row_is_located(refused):
    with refused(r"counts\[2, 1\] is -1"):
        Corpus(sparse.csr_array([[1, 0], [0, 0], [0, -1]]))


def test_sparse_rows_need_little_beyond_their_copy():
    given = sparse.csr_array(np.ones((1000, 1000), np.int32))
    tracemalloc.start()
    counts = Corpus(given).counts
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.25 * (counts.data.nbytes + counts.indices.nbytes)
