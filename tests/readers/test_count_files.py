"""Files of word counts, and their vocabularies."""

import gzip
import io
import tarfile
import zipfile

import numpy as np
import pytest
from scipy import sparse

from jaxnrt import Tokenizer, read
from jaxnrt.corpus.notices import DroppedInputWarning

COUNTS = [[2, 0, 1], [0, 0, 0], [0, 3, 0], [1, 1, 0]]
ENTRIES = "1 3 1\n1 1 2\n3 2 3\n4 1 1\n4 2 1\n"
BANNER = "%%MatrixMarket matrix coordinate integer general\n"
MM = f"{BANNER}% a remark\n4 3 5   \n{ENTRIES}"
UCI = f"4  \n3\n5\n{ENTRIES}\n"
LDAC = "2 2:1 0:2.0\n0\n1 1:3\n2 0:1 1:1\n"
CONTENT = "007\t2\t0\t1\tFish\n7\t0\t0\t0\tFish\nc\t0\t3\t0\tBirds\nd\t1\t1\t0\tFish\n"
CITES = "007\t7\nd\tc\n"


def npz(matrix=None, **changes):
    file = io.BytesIO()
    sparse.save_npz(file, sparse.csr_array(COUNTS) if matrix is None else matrix)
    arrays, file = dict(np.load(io.BytesIO(file.getvalue()))), io.BytesIO()
    np.savez(file, **arrays | changes)
    return file.getvalue()


FILES = {
    "docs.mtx": ("mm", MM.encode(), 1),
    "docword.docs.txt": ("uci", UCI.encode(), 1),
    "docs.ldac": ("ldac", LDAC.encode(), 0),
    "docs.npz": ("npz", npz(), 0),
}


@pytest.mark.parametrize("name", FILES)
def test_counts_with_words_and_links(sample, name):
    kind, data, first = FILES[name]
    links = sample.write("links.tsv", f"{first + 3}\t{first}\n")
    words = sample.write("words.txt", "\ufeffsun\r\nnew york\r\nNA\r\n\r\n")
    for path, given in (
        (sample.write(name, data), None),
        (sample.write(f"{name}.gz", gzip.compress(data)), None),
        (sample.write("unnamed", data), kind),
    ):
        corpus = read(path, links, vocabulary=words, format=given)
        assert corpus.counts.toarray().tolist() == COUNTS
        assert corpus.vocabulary == ("sun", "new york", "NA")
        assert corpus.ids == tuple(str(first + row) for row in range(4))
        assert corpus.directed_links.tolist() == [[3, 0]]
        assert corpus.notices == (f"1 empty document kept: '{first + 1}'",)


def test_ldac_takes_its_width_from_a_longer_vocabulary(sample):
    words = sample.write("words", "a\nb\nc\nd")
    with pytest.warns(DroppedInputWarning, match="never used: 'd'; if line 1, 'a', is a header"):
        corpus = read(sample.write("docs.ldac", LDAC), vocabulary=words)
    assert corpus.counts.toarray().tolist() == [[*row, 0] for row in COUNTS]


def test_links_numbered_otherwise_than_the_documents(sample, refused):
    path = sample.write("docs.mtx", MM)
    with refused("look 0-based.*add 1"):
        read(path, [(0, 1), (2, 3)])
    with pytest.warns(DroppedInputWarning, match="numbered from 1 and no link names 4"):
        read(path, [(1, 2), (2, 3)])


def assert_linqs(corpus):
    assert corpus.counts.toarray().tolist() == COUNTS
    assert (corpus.ids, corpus.labels[1:3]) == (("007", "7", "c", "d"), ("Fish", "Birds"))
    assert corpus.directed_links.tolist() == [[1, 0], [2, 3]]


def test_linqs_files_are_found_together(sample):
    content = sample.write("net.content", CONTENT)
    assert "no .cites file" in read(content).notices[0]
    assert_linqs(read(content, sample.write("other.cites", CITES)))
    cites = sample.write("net.cites", CITES)
    assert_linqs(read(content))
    assert_linqs(read(sample.folder))
    with (
        zipfile.ZipFile(sample.folder / "net.zip", "w") as zipped,
        tarfile.open(sample.folder / "net.tgz", "w:gz") as tarred,
    ):
        for file in content, cites:
            zipped.write(file, f"net/{file.name}")
            tarred.add(file, f"./net/{file.name}")
    assert_linqs(read(sample.folder / "net.zip"))
    assert_linqs(read(sample.folder / "net.tgz"))


def test_linqs_without_classes_warns(sample):
    with pytest.warns(DroppedInputWarning, match="last column.*taken as classes"):
        read(sample.write("net.content", "a 1 0 1\nb 0 1 0\n"))


REFUSALS = [
    ("a.mm", MM.replace("4 3 5", "4 3 6"), "Truncated"),
    ("a.mm", MM.replace("4 3 5", "4 3 4"), "Too many"),
    ("a.mm", MM.replace("4 3 5", "4 2 5"), "out of bounds"),
    ("a.mm", MM.replace("3 2 3", "3 2 3.5"), "look like weights"),
    ("a.mm", MM.replace("3 2 3", "3 2 3,5"), "line 6"),
    ("a.mm", MM.replace("3 2 3", "3 2 3 9"), "line 6"),
    ("a.mm", UCI, "cannot be read as Matrix Market.*--format"),
    ("a.mm", "", "cannot be read as Matrix Market"),
    ("a.mm", f"{BANNER}{10**12} 3 1\n1 1 1\n", "claims 1,000,000,000,000 documents"),
    ("a.mm", f"{BANNER}4 3 {10**9}\n1 1 1\n", "claims 1,000,000,000 entries"),
    ("a.mm", f"{BANNER}{10**7} 3 1\n1 1 1\n", "only 1 in use"),
    ("a.mm", BANNER.replace("coordinate", "array") + "40000 40000\n1\n", "claims 1,600,000,000"),
    ("a.uci", UCI.replace("5\n", "6\n", 1), "claims 6 entries but has 5"),
    ("a.uci", UCI.replace("3 2 3", "0 2 3"), "names document 0.*from 1 to 4"),
    ("a.uci", UCI.replace("3 2 3", "3 4 3"), "names word 4.*from 1 to 3"),
    ("a.uci", UCI.replace("3 2 3", "3 2"), "cannot be read as UCI"),
    ("a.uci", ENTRIES, "does not begin as UCI"),
    ("a.uci", "4\n3\n5\n", "has none"),
    ("a.uci", f"4\n{10**20}\n1\n1 1 1\n", "claims .* words and the limit"),
    ("a.ldac", LDAC.replace("1 1:3", "2 1:3"), "line 3.*N pairs"),
    ("a.ldac", LDAC.replace("\n0\n", "\n\n"), "line 2 is ''"),
    ("a.ldac", LDAC.replace("1:3", "1:x"), "line 3 cannot be read"),
    ("a.ldac", LDAC.replace("1:3", "1:-3"), "negative"),
    ("a.ldac", f"1 {10**15}:1\n", "claims .* words and the limit"),
    ("a.npz", npz(shape=np.array([4, 10**12])), "claims .* words and the limit"),
    ("a.npz", npz(shape=np.array([4, 2])), "cannot be read as a matrix"),
    ("a.npz", npz(data=np.array([{}] * 5)), "cannot be read as a matrix"),
    ("a.npz", npz(sparse.coo_array([[0.25]])), "look like weights"),
    ("a.npz", npz()[:-30], "cannot be read as a matrix"),
    ("a.content", CONTENT.replace("\t3\t", "\t0.5\t"), "look like weights"),
    ("a.content", CONTENT.replace("\t3\t", "\t"), "same number of counts"),
    ("a.content", CONTENT.replace("\t3\t", "\tx\t"), "not an id, counts and a class"),
    ("a.content", CONTENT.replace("007", "7"), "duplicate id '7'"),
    ("a.svmlight", "0 1:1\n", "load_svmlight_file"),
    ("a.txt", LDAC, "if it is not a table.*--format"),
]


@pytest.mark.parametrize(("name", "content", "message"), REFUSALS, ids=range(len(REFUSALS)))
def test_bad_files(sample, name, content, message, refused):
    with refused(message):
        read(sample.write(name, content))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("a\nb\n", "2 words.*3 columns"),
        ("word\na\nb\nc\nd\n", "5 words, from 'word' to 'd'.*no header"),
        ("a\nb\nc\nd\n", "transpose"),
        ("a\n\nc\n", "line 2 is blank"),
        ("a\nb\na\n", "duplicate word 'a' on lines 1 and 3"),
    ],
)
def test_bad_vocabularies(sample, words, message, refused):
    with refused(message):
        read(sample.write("docs.mm", MM), vocabulary=sample.write("words.txt", words))


def test_options_that_do_not_apply(sample, refused):
    path = sample.write("docs.mm", MM)
    with refused("--text-column.*does not apply"):
        read(path, text_columns="body")
    with refused("--min-df.*does not apply"):
        read(path, tokenizer=Tokenizer(min_df=2))
    with refused("--vocabulary.*does not apply to texts"):
        sample.read(vocabulary=path)
    with refused("--format.*must be one of csv.*not 'arff'"):
        read(path, format="arff")
    with refused("holds no links"):
        read(path, sample.write("docs.cites", ""))
    with refused("not a table of links"):
        read(path, path)
