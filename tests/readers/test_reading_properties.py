"""Whatever is written comes back, and a damaged file gives one line, never a traceback."""

import io
import json
import warnings
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import sparse
from scipy.io import mmwrite

from jaxnrt import Corpus, read

quick = settings(
    max_examples=15,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
IDS = st.sampled_from(["007", "7", "7.0", "1e5", "NA", "null", "True", "a b", "é", "#1", "x,y"])
DOCUMENTS = st.dictionaries(IDS, st.text('ab é,;\t"\n#', max_size=20), min_size=1, max_size=5)
MATRICES = arrays(np.int64, array_shapes(min_dims=2, max_dims=2), elements=st.integers(0, 300))


def written(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def zipped_texts(frame, file):
    with zipfile.ZipFile(file, "w") as archive:
        for name, text in frame.itertuples(index=False):
            archive.writestr(zipfile.ZipInfo(f"{name}.txt"), text)


def uci(counts):
    entries = [f"{row + 1} {word + 1} {counts[row, word]}" for row, word in np.argwhere(counts)]
    return "\n".join(map(str, [*counts.shape, len(entries), *entries])).encode()


def ldac(counts):
    bags = ([f"{word}:{row[word]}" for word in np.flatnonzero(row)] for row in counts)
    return "\n".join(" ".join([str(len(bag)), *bag]) for bag in bags).encode()


def linqs(counts):
    return "\n".join(f"d{at} {' '.join(map(str, row))} A" for at, row in enumerate(counts)).encode()


TEXT_WRITERS = {
    "csv": lambda frame: frame.to_csv(index=False).encode(),
    "jsonl": lambda frame: "\n".join(map(json.dumps, frame.to_dict("records"))).encode(),
    "parquet": lambda frame: frame.to_parquet(),
    "xlsx": lambda frame: written(lambda file: frame.to_excel(file, index=False)),
    "zip": lambda frame: written(lambda file: zipped_texts(frame, file)),
}
COUNT_WRITERS = {
    "mm": lambda counts: written(lambda file: mmwrite(file, sparse.coo_array(counts))),
    "mtx": lambda counts: written(lambda file: mmwrite(file, counts.astype(float))),
    "npz": lambda counts: written(lambda file: sparse.save_npz(file, sparse.csc_array(counts))),
    "uci": uci,
    "ldac": ldac,
    "content": linqs,
}


@pytest.mark.parametrize("suffix", TEXT_WRITERS)
@quick
@given(documents=DOCUMENTS, data=st.data())
def test_texts_and_links_come_back(sample, suffix, documents, data):
    ids, texts = zip(*sorted((documents | {"last": "river"}).items()), strict=True)
    pairs = data.draw(st.lists(st.tuples(*[st.sampled_from(ids)] * 2), min_size=1, max_size=6))
    content = TEXT_WRITERS[suffix](pd.DataFrame({"id": ids, "text": texts}))
    corpus = sample.read(content, [["source", "target"], *pairs], name=f"docs.{suffix}")
    expected = Corpus.from_texts(texts, pairs, ids=ids)
    assert (corpus.ids, corpus.vocabulary) == (ids, expected.vocabulary)
    assert (corpus.counts != expected.counts).nnz == 0
    assert corpus.directed_links.tolist() == expected.directed_links.tolist()
    assert corpus.notices == expected.notices


@pytest.mark.parametrize("suffix", COUNT_WRITERS)
@quick
@given(counts=MATRICES.filter(np.any))
def test_counts_come_back(sample, suffix, counts):
    words = sample.write("words.txt", "\n".join(f"w{word}" for word in range(counts.shape[1])))
    path = sample.write(f"docs.{suffix}", COUNT_WRITERS[suffix](counts))
    assert read(path, vocabulary=words).counts.toarray().tolist() == counts.tolist()


@pytest.mark.parametrize("suffix", TEXT_WRITERS | COUNT_WRITERS)
@quick
@given(place=st.integers(0, 10**6), cut=st.integers(0, 9), noise=st.binary(max_size=3))
def test_a_damaged_file_is_read_or_refused_in_one_line(sample, suffix, place, cut, noise):
    if suffix in TEXT_WRITERS:
        whole = TEXT_WRITERS[suffix](pd.DataFrame({"id": sample.ids, "text": sample.texts}))
    else:
        whole = COUNT_WRITERS[suffix](np.arange(12).reshape(3, 4))
    place %= len(whole)
    path = sample.write(f"docs.{suffix}", whole[:place] + noise + whole[place + cut :])
    try:
        with warnings.catch_warnings(action="ignore"):
            outcome = str(read(path))
    except (ValueError, OSError) as error:
        outcome = str(error)
    assert "\n" not in outcome
    assert any(known in outcome for known in (" tokens, ", path.name, "counts", "no words"))
