"""New documents, and their links to a known corpus."""

from jaxnrt import read
from jaxnrt.readers.new_documents import read_new_documents
from tests.corpus import invented_exports as invented


def test_new_papers_cite_known_ones(sample):
    known = read(sample.write("a.csv", invented.scopus(invented.PAPERS[:2])))
    new = read_new_documents(sample.write("b.csv", invented.scopus(invented.PAPERS[1:])), known)
    assert new.linked_to.toarray().tolist() == [[1, 0], [1, 1], [1, 1]]
